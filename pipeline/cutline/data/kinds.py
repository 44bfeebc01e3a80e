"""Telling a column's type from its cells."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cutline.runtime.cells import BOOLEANS, MISSING, cast_text, key
from cutline.runtime.kinds import Form, Kind
from cutline.runtime.spans import parse_span
from cutline.runtime.styles import readings

SAMPLE = 2000
PREFIXED = re.compile(r"[a-z]{1,2}-?\d[\d.]*[a-z]?")
NAMED_PERSON = re.compile(r"(?i)(?:(?:^|sur|first|last|full|family|given|customer|user)[\W_]?name|e-?mail|phone)$")
# As numbers, these would be kept in the trees' split points.
NAMES_A_PERSON = re.compile(
    r"(?i)phone|mobil|msisdn|passport|(?:^|[\W_])(?:tel|telefon\w*|cell|fax|ssn)(?:$|[\W_\d])|"
    r"(?:card|account|contact)[\W_]?(?:no|nr|num|number)$"
)
ZONE = re.compile(r"(?<=:\d\d) [A-Z]{3,4}$")  # a date in a zone that is not known is refused, and not passed over
SUFFIXED = re.compile(r"\d+([a-z]{1,2})")


def infer_kind(values: pd.Series, missing: tuple[str, ...]) -> Kind:
    if isinstance(values.dtype, pd.PeriodDtype) or values.dtype.kind == "M":
        return "date"
    if NAMES_A_PERSON.search(str(values.name)) and _are_long_codes(values):
        return "category"
    if values.dtype.kind != "O":
        return "boolean" if values.dtype.kind == "b" else "date" if _are_packed_dates(values, missing) else "number"
    present = values.dropna() if values.hasnans else values
    sample = sample_of(present)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "boolean" if _is_two_valued(present, missing) else "category"
    if cast_text(sample, pa.float64()) is not None:
        return _kind_of_digits(present, Counter(), missing)
    cells = _filled(sample, missing)
    if cells and all(key(cell) in BOOLEANS for cell in cells) and not all(key(cell).isdigit() for cell in cells):
        return "boolean" if _is_two_valued(present, missing) else "category"
    if _mostly(cells, lambda cell: readings(cell, "number")):
        return _kind_of_digits(present.astype("str").str.strip(), cells, missing)
    if _mostly(cells, lambda cell: readings(ZONE.sub("", str(cell)), "date")):
        return "date"
    return "number" if _are_spans(cells) else "category"


def span_form(values: pd.Series, missing: tuple[str, ...]) -> Form:
    """Whether a column of numbers is written as durations or times of day, and how."""
    if values.dtype.kind != "O":
        return "seconds" if values.dtype.kind == "m" else "plain"
    first = _filled(values.head(SAMPLE).dropna().head(20), missing) or _filled(sample_of(values.dropna()), missing)
    if 2 * sum(map(_is_span, first)) <= len(first):
        return "plain"
    pairs = (re.fullmatch(r"(\d+):\d\d", key(cell)) for cell in sample_of(values).tolist())
    return "stopwatch" if 24 < max((int(pair[1]) for pair in pairs if pair), default=0) < 60 else "seconds"


def is_nested(values: pd.Series) -> bool:
    if values.dtype.kind != "O" or isinstance(values.dtype, pd.StringDtype):
        return False
    return any(isinstance(cell, list | dict | set | np.ndarray) for cell in values.dropna().head(20))


def sample_of(values: pd.Series) -> pd.Series:
    return values.iloc[:: max(1, len(values) // SAMPLE)]


def _filled(values: pd.Series, missing: tuple[str, ...]) -> Counter:
    counts = Counter(values.tolist())
    return Counter({cell: rows for cell, rows in counts.items() if key(cell) not in (*MISSING, *missing)})


def _mostly(cells: Counter, fits: Callable[[Any], Any]) -> bool:
    """Whether all but a few stray cells fit. Reading the column then names the strays."""
    strays = {cell: rows for cell, rows in cells.items() if not fits(cell)}
    stray_rows = sum(strays.values())
    few = stray_rows <= max(3, 0.05 * cells.total()) and 2 * stray_rows < cells.total()
    return few or (len(strays) <= 3 and len(cells) > 20)


def _is_two_valued(values: pd.Series, missing: tuple[str, ...]) -> bool:
    words = set(map(key, _filled(values.drop_duplicates(), missing)))
    codes = {"y", "t"} <= words or {"n", "f"} <= words  # two letters on one side are codes for something else
    return bool(words) and words <= BOOLEANS.keys() and not codes


def _kind_of_digits(texts: pd.Series, sampled: Collection[Any], missing: tuple[str, ...]) -> Kind:
    """Of a column that is mostly numbers."""
    cells = pa.array(texts)
    padded = cells.filter(pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:")))
    if pc.any(pc.utf8_is_digit(padded)).as_py():
        return "category"
    lettered = _filled(cells.filter(pc.greater_equal(cells, "A")).to_pandas(), missing)
    if sum(rows for cell, rows in lettered.items() if PREFIXED.fullmatch(key(cell))) >= 3:  # as V57 among diagnoses
        return "category"
    # One or two endings are more likely a unit, as in 12kg.
    endings = {found[1] for found in map(SUFFIXED.fullmatch, map(key, sampled)) if found} - {"k", "m", "b"}
    return "category" if len(endings) >= 3 else "date" if _are_packed_dates(texts, missing) else "number"


def _are_packed_dates(values: pd.Series, missing: tuple[str, ...]) -> bool:
    """Whole numbers such as 20240131, with enough days among them to rule out a code."""

    def fit(cells: Collection[Any]) -> bool:
        return all(re.fullmatch(r"(?:19|20|99)\d{6}", key(cell)) and readings(cell, "date") for cell in cells)

    if not fit(_filled(values.head(5), missing)):
        return False
    cells = _filled(values.drop_duplicates().head(50_000), missing)
    return len({key(cell)[-2:] for cell in cells}) > 20 and fit(cells)


def _are_long_codes(values: pd.Series) -> bool:
    cells = _filled(sample_of(values.dropna()), ())
    long = [text for text in map(key, cells) if re.fullmatch(r"\+?\d{7,}", text)]
    # Amounts, such as the bytes that a phone used, have all lengths.
    return len(long) > 0.9 * len(cells) and len(set(map(len, long))) <= 3


def _are_spans(cells: Counter) -> bool:
    if len(cells) <= 20:  # a few terms, such as 30 days, are categories: the next may be `prepaid`
        return bool(cells) and all(_is_span(cell) and re.search(r":|^p.*t", key(cell)) for cell in cells)
    metres_or_millions = all(re.fullmatch(r"[\d.,]+ ?m", key(cell)) for cell in cells)
    return not metres_or_millions and _mostly(cells, _is_span)


def _is_span(cell: Any) -> bool:
    try:
        parse_span(cell)
    except (ValueError, KeyError, OverflowError):
        return False
    return True
