"""Which columns are no use as features: identifiers, free text and constants."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from cutline.data.columns import MIN_LEVEL_ROWS, SAMPLE
from cutline.runtime.columns import Column

NAMED_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index))$|[a-z](?:Id|ID)$|(?i:^id[\W_])|^Unnamed: 0$")


def why_useless(column: Column, values: pd.Series) -> str | None:
    """The reason to leave a typed column out, if there is one."""
    if column.kind == "category":
        sample = values.iloc[:: max(1, len(values) // 50_000)]
        counts = Counter(column.read(sample))
        if len(counts) == 1 and len(set(column.read(values))) == 1:
            return "constant"
        counts.pop("", None)
        repeated = sum(rows for rows in counts.values() if rows >= MIN_LEVEL_ROWS)
        nearly_unique = len(counts) > 10 and repeated < 0.1 * counts.total()
        named = NAMED_ID.search(column.name) and len(counts) > max(100, 0.2 * len(sample))
        return "identifier or free text" if nearly_unique or named else None
    present = (values.dropna() if values.hasnans else values).to_numpy()
    if not len(present) or (len(present) == len(values) and present.min() == present.max()):
        return "constant"
    if column.kind != "number" or len(present) < 20 or (present[:SAMPLE] % 1 == 0).mean() < 0.999:
        return None
    distinct = len(pd.unique(present))
    serial = distinct >= 0.99 * len(values) and np.ptp(present) < 2 * len(values)
    named = NAMED_ID.search(column.name) and distinct > 0.2 * len(values)
    return "identifier" if serial or named else None
