"""Finding the row of column names, and matching those names to the ones asked for."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cutline.errors import InputError, listing, suggestion
from cutline.runtime.cells import NUMBERS, key

MAX_COLUMNS = 20_000
HEAD_ROWS = 100


def rate_header(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """The merit and position of the likeliest header: the most wanted names, then the most cells."""
    keys = {key(name) for name in wanted}
    merits = []
    for row in rows:
        cells = [text for cell in row if (text := key(cell))]
        # A title may well be the target's name, but it stands alone in its row.
        merits.append((len(keys.intersection(cells)) * (len(cells) > 1), len(cells)))
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def column_names(cells: Sequence[Any], header: bool = True) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"The table has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}.")
    texts = [(cell.strip().strip('"') if isinstance(cell, str) else key(cell)) if header else "" for cell in cells]
    names = [text or f"column_{place}" for place, text in enumerate(texts, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Rename or remove the repeats.")
    return names


def find_columns(table: pd.DataFrame, wanted: Sequence[str]) -> dict[str, str]:
    """The table's own name for each wanted one, whatever its letter case and spacing."""
    spellings: dict[str, list[str]] = {}
    for name in table.columns:
        spellings.setdefault(key(name), []).append(name)
    found, absent = {}, []
    for name in wanted:
        matches = [name] if name in table.columns else spellings.get(key(name), [])
        if len(matches) > 1:
            raise InputError(f"{name!r} could be any of the columns {listing(matches)}. Give the exact name.")
        if matches:
            found[name] = matches[0]
        else:
            absent.append(name)
    if absent:
        advice = suggestion(absent[0], table.columns)
        if sum(bool(NUMBERS["."].fullmatch(key(name))) for name in table.columns) > len(table.columns) / 4:
            advice = (
                "Its first row looks like data. If the file has no header, set read.header=false: "
                f"the columns are then named column_1 to column_{len(table.columns)}."
            )
        raise InputError(f"{table.attrs.get('source', 'The table')} has no column {listing(absent)}. {advice}")
    return found
