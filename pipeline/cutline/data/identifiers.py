"""Which columns are no use as features: identifiers and constants."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from cutline.data.columns import MIN_LEVEL_ROWS
from cutline.data.kinds import NAMED_PERSON, SAMPLE
from cutline.runtime.columns import Column

NAMED_ID = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key))$|[a-z](?:Id|ID)$|(?i:^id[\W_])"
    r"|(?i:(?:customer|cust|client|user|account|member|patient|order|row)(?:id|key))$"
    r"|(?i:^(?:index|idx|level_0|unnamed: 0(?:\.\d+)?|row[\W_]?(?:names?|index|idx|no|num|number))$)"
)
# These name a count or an amount as often as an identifier, so the values must agree.
NAMED_NUMBER = re.compile(
    r"(?i:num|number|nummer|nbr|(?:^|[\W_])(?:no|nr|idx|ref|ssn|phone|account|serial)\.?|#)$|[a-z](?:No|Nr)$"
)
UNNAMED = "column_1"
IDENTIFIER = "identifier"


def why_useless(column: Column, values: pd.Series) -> str | None:
    """The reason to leave a typed column out, if there is one."""
    if column.kind == "text":
        return "constant" if values.nunique(dropna=False) == 1 else None
    if column.kind == "category":
        sample = values.iloc[:: max(1, len(values) // 50_000)]
        counts = Counter(column.read(sample))
        if len(counts) == 1 and len(set(column.read(values))) == 1:
            return "constant"
        counts.pop("", None)
        repeated = sum(rows for rows in counts.values() if rows >= MIN_LEVEL_ROWS)
        nearly_unique = len(counts) > 10 and repeated < 0.1 * counts.total()
        named = any(pattern.search(column.name) for pattern in (NAMED_ID, NAMED_NUMBER, NAMED_PERSON))
        named = named and len(counts) > max(100, 0.2 * len(sample))
        return IDENTIFIER if nearly_unique or named else None
    present = (values.dropna() if values.hasnans else values).to_numpy()
    if not len(present) or (len(present) == len(values) and present.min() == present.max()):
        return "constant"
    if column.kind != "number" or len(present) < 20 or (present[:SAMPLE] % 1 == 0).mean() < 0.999:
        return None
    return IDENTIFIER if _identifies(column.name, present, len(values)) else None


def names_returning_entities(values: pd.Series) -> bool:
    """Whether a column is called an identifier, and yet many of its rows share their value with a few others."""
    if not (NAMED_ID.search(str(values.name)) or NAMED_NUMBER.search(str(values.name))):
        return False
    sizes = values.value_counts()
    return len(sizes) > 0.2 * len(values) and sizes[sizes > 1].sum() > 0.2 * len(values)


def _identifies(name: str, numbers: np.ndarray, rows: int) -> bool:
    """Whether whole numbers name things rather than measure them."""
    distinct = pd.unique(numbers)
    if len(distinct) <= 0.2 * rows:
        return False
    unique = len(distinct) >= 0.99 * len(numbers)
    if NAMED_ID.search(name) or (unique and _avoids_ties(np.sort(distinct), len(numbers))):
        return True
    if name == UNNAMED:
        return _is_frame_index(numbers, unique)
    if not NAMED_NUMBER.search(name) or len(distinct) <= 100:
        return False
    # Counts and amounts crowd at small values and trail off in a long tail.
    median, high = np.quantile(numbers, [0.5, 0.9])
    return bool(high < 2.5 * median and (unique or median >= 10_000))


def _avoids_ties(ordered: np.ndarray, rows: int) -> bool:
    """Two measurements are equal half as often as they differ by one. Two identifiers never are."""
    neighbours, ties = (np.diff(ordered) == 1).sum(), rows - len(ordered)
    return bool(neighbours >= 18 + 20 * ties)


def _is_frame_index(numbers: np.ndarray, unique: bool) -> bool:
    """The index of joined frames counts up several times, and that of a sample is spread evenly from 0."""
    if (np.diff(numbers) == 1).mean() > 0.9:
        return True
    uneven = np.abs(np.sort(numbers) / numbers.max() - np.linspace(0, 1, len(numbers))).max()
    return unique and bool(uneven < 0.1 + 2 / np.sqrt(len(numbers)))
