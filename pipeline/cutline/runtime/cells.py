"""Reading one cell as a name, a category or a number."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = frozenset({"", "?", "nan", "nat", "null", "n/a", "#n/a", "<na>", "\\n", "#div/0!", "#value!", "#num!"})
# The rest are missing in a column of numbers, but can be real categories.
MISSING = BLANKS | {"na", "n.a.", "none", "-", "--", ".", "\u2013", "\u2014"}
BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], 1.0) | dict.fromkeys(["false", "f", "no", "n", "0"], 0.0)
_NUMBER = r"[+-]?(?:[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}|\d*)(?:{1}\d*)?(?:e[+-]?\d+)?|[+-]?inf(?:inity)?"
NUMBERS = {".": re.compile(_NUMBER.format("[, ']", r"\.")), ",": re.compile(_NUMBER.format("[. ']", ","))}
SYMBOLS = str.maketrans("\u2212\u2019", "-'", "$€£¥₹%")


class UnreadableValue(ValueError):
    """A cell is not of its column's type, or can be read in two ways."""


def key(value: Any) -> str:
    """The spelling under which a name, label or category is compared: `7.0` is `7`, ` Yes` is `yes`."""
    if not isinstance(value, str) and pd.isna(value) is True:
        return ""
    text = " ".join(normalize("NFKC", str(value)).strip().strip('"').split()).casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def parse_number(value: Any, decimal: str | None) -> float:
    if not isinstance(value, str):
        return float(value)
    text = " ".join(normalize("NFKC", value).strip(' "').casefold().translate(SYMBOLS).split())
    if owed := re.fullmatch(r"\((.+)\)|(.+)-", text):  # as accounts write a negative amount
        text = "-" + (owed[1] or owed[2]).strip()
    if not NUMBERS[decimal or "."].fullmatch(text) or (decimal is None and "," in text):
        raise ValueError(value)
    digits = re.sub("[. ']", "", text).replace(",", ".") if decimal == "," else re.sub("[, ']", "", text)
    return float(digits + "e-2" if "%" in value else digits)


def each_value(values: pd.Series, convert: Callable[[Any], Any], dtype: Any) -> np.ndarray:
    """`convert` applied to every cell, at the cost of one call for each distinct value."""
    if len(values) <= 16 or values.dtype == object:  # among objects, True would be factorized as 1
        return np.array([convert(value) for value in values.tolist()], dtype)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([convert(value) for value in distinct.tolist()], dtype)[codes]


def cast_text(values: pd.Series, to: pa.DataType) -> np.ndarray | None:
    """The quick way through a cleanly written column, or None if it is not one."""
    if isinstance(values.dtype, pd.StringDtype) and len(values) > 16:
        cells = pa.array(values)
        with suppress(pa.ArrowInvalid):
            pc.cast(cells[:64], to)  # a cast that fails is slow, so fail early
            return pc.cast(cells, to).to_numpy(zero_copy_only=False)
    return None


def as_number(level: str) -> str:
    """`007` and `7.00` as `7`, and any other text as it is."""
    with suppress(ValueError):
        return key(float(level))
    return level
