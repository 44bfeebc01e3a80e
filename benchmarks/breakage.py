"""How often the check of scored tables refuses honest rows, and how often it finds a broken column.

python -m benchmarks.breakage FOLDER...
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cutline import InputError
from cutline.config import resolve
from cutline.data.breakage import Inspection
from cutline.data.preparation import Prepared, prepare
from cutline.data.profiling import selector
from cutline.runtime.columns import UNKNOWN, Column
from cutline.runtime.matrix import encode
from cutline.runtime.profile import notes

FACTORS = {"times 12": 12, "times 30": 30, "times 100": 100, "times 1000": 1000, "over 100": 0.01, "over 1000": 0.001}


def is_broken(prepared: Prepared, cells: list[np.ndarray], rows: np.ndarray) -> bool:
    """Every column counts here, however little a model would rely on it."""
    inspection = Inspection(prepared.columns, prepared.profile)
    inspection.add(prepared.test.features.iloc[rows], [values[rows] for values in cells])
    return bool(inspection.breakage().lines)


def honest_parts(prepared: Prepared, cells: list[np.ndarray], most: int = 60) -> Iterator[tuple[str, np.ndarray]]:
    """The test part, runs of its rows, and the rows of up to `most` values of each column."""
    rows = np.arange(len(prepared.test))
    yield "the test part", rows
    for start in rows[:: len(rows) // most + 1]:
        yield from (("1, 30 or 100 rows in a run", rows[start : start + size]) for size in (1, 30, 100))
    for column, values in zip(prepared.columns, cells):
        written = prepared.test.features[column.name].mask(np.isnan(values))
        groups = written if column.kind in ("category", "text") else pd.Series(selector(values, column))
        sizes = groups.value_counts()
        if column.kind != "number" or len(sizes) <= 60:
            for value in sizes[sizes >= 20].index[:most]:
                yield "one category, small number or month", rows[(groups == value).to_numpy(bool, na_value=False)]


def faults(column: Column, values: np.ndarray) -> dict[str, np.ndarray]:
    found = {"blank": values * np.nan}
    if column.kind in ("category", "boolean", "text"):
        found["recoded"] = np.where(np.isnan(values), np.nan, UNKNOWN)
    elif column.kind == "number" and column.form != "flag":
        found |= {name: values * factor for name, factor in FACTORS.items()}
    return found


def main(folders: list[str]) -> None:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for file in sorted(file for folder in folders for file in Path(folder).glob("*.train.parquet")):
        try:
            prepared = prepare(resolve({"target": "label"}), file, str(file).replace(".train.", ".test."))
        except InputError as error:
            print(f"{file.name}: {error}")
            continue
        inputs, cells = encode(prepared.test.features, prepared.columns)
        rows = np.arange(len(prepared.test))
        known = {name: np.isin(hashes, prepared.inputs.codes[name]) for name, hashes in inputs.codes.items()}
        noted = notes(cells, prepared.columns, prepared.profile, known) != ""
        print(f"{file.name}: {noted.mean():.2%} of rows have a note")
        for name, part in honest_parts(prepared, cells):
            outcomes[name].append(is_broken(prepared, cells, part))
        for place, column in enumerate(prepared.columns):
            for name, values in faults(column, cells[place]).items():
                outcomes[name].append(is_broken(prepared, [*cells[:place], values, *cells[place + 1 :]], rows))
    for name, found in outcomes.items():
        print(f"{name}: {sum(found)} of {len(found)} called broken")


if __name__ == "__main__":
    main(sys.argv[1:])
