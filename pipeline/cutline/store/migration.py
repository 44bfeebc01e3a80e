"""Reading what format 1 stored as format 2. The files themselves are never changed."""

import re
from ast import literal_eval
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from cutline.data.columns import guess_column
from cutline.data.dataset import Rules
from cutline.data.identifiers import why_useless
from cutline.data.kinds import sample_of
from cutline.runtime.cells import MISSING, key
from cutline.runtime.columns import Column, Kind

LEAK = re.compile(r"""(?:Column|Whether) ('.*'|".*") (?:is missing )?(?:nearly )?gives the target away""")
NAMED_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index))$|[a-z](?:Id|ID)$|(?i:^id[\W_])|^Unnamed: 0$")
DATE = re.compile(
    r"(\d\d?)([./-])\d\d?\2\d\d|\d{4}([./-])\d\d?\3\d|\d{4}-\d\d$|"
    r"(?:[a-z]+,? )?(?:\d\d?[a-z.]*[ -]?[a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?[a-z]*)[ ,-]+\d\d"
)


def upgrade_training(training: dict[str, Any], source: dict[str, Any] | None) -> dict[str, Any]:
    """`source` is the training of the version that this one was retuned from."""
    settings = training["settings"]
    named = [literal_eval(found[1]) for found in map(LEAK.match, training["findings"]) if found]
    leaks = [name for name in named if key(name) not in map(key, settings["keep"])]
    stated = source is not None and (source["stated"] or source["settings"]["objective"] != settings["objective"])
    return training | {"leaks": leaks, "stated": stated}


def upgrade_evidence(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 1 marked every test row that equals a training row. Where training rows match as often, it is chance."""
    sizes = np.unique(arrays["seen"], return_counts=True)[1]
    by_chance = arrays["repeats"].mean() <= 2 * sizes[sizes > 1].sum() / sizes.sum()
    return arrays | {"repeats": arrays["repeats"] & ~by_chance, "identifiers": np.array([], str)}


def upgrade_model(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept categories as text, and no profile."""

    def upgraded(old: dict[str, Any]) -> dict[str, Any]:
        column = Column(old["name"], old["kind"], old["style"], old["missing"], grouped=old["style"] == ",")
        return asdict(column.knowing(old["levels"]))

    return saved | {"columns": [upgraded(each) for each in saved["columns"]], "profile": []}


def _guess(values: pd.Series, kind: Kind | None, missing: tuple[str, ...]) -> Column:
    """In format 1, yes and no, spans and the rarer spellings of a date were categories, and 20240131 was a number."""
    column = replace(guess_column(values.rename(""), kind, missing), name=str(values.name), first_year=1969)
    texts = set(map(key, sample_of(values.dropna()).tolist())) - {*MISSING, *missing}
    if kind or values.dtype.kind in "bmM" or isinstance(values.dtype, pd.PeriodDtype) or not texts:
        return column
    if column.kind == "date" and all(text.isdigit() for text in texts):
        return Column(column.name, "number")
    is_new = (
        column.holds_spans
        or (column.kind == "boolean" and (values.dtype == "category" or not texts <= {"true", "false"}))
        or (column.kind == "date" and 2 * sum(bool(DATE.match(text)) for text in texts) < len(texts))
    )
    return Column(column.name, "category") if is_new else column


def _why_useless(column: Column, values: pd.Series) -> str | None:
    """Format 1 knew identifiers by fewer names, and took more numbers for them."""
    reason, named = why_useless(replace(column, name=""), values), bool(NAMED_ID.search(column.name))
    if column.kind == "category":
        sample = values.iloc[:: max(1, len(values) // 50_000)]
        many = len(set(column.read(sample)) - {""}) > max(100, 0.2 * len(sample))
        return reason or ("identifier or free text" if named and many else None)
    present = values.dropna().to_numpy()
    if reason == "constant" or column.kind != "number":
        return reason
    if len(present) < 20 or (present[:2000] % 1 == 0).mean() < 0.999:
        return None
    distinct = len(pd.unique(present))
    serial = distinct >= 0.99 * len(values) and np.ptp(present) < 2 * len(values)
    return "identifier" if serial or (named and distinct > 0.2 * len(values)) else None


# A resumed run must find the columns that its trials were scored on.
RULES_OF_FORMAT_1 = Rules(_guess, _why_useless)
