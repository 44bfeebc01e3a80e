"""Finding the row of column names, and matching those names to the ones asked for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile, zip_longest
from typing import Any, NamedTuple

from cutline.errors import InputError, listing, suggestion
from cutline.runtime.cells import key

MAX_COLUMNS = 20_000
HEAD_ROWS = 100


class Merit(NamedTuple):
    """Of a row as the header: the number of wanted names in it, and of filled cells."""

    hits: int
    width: int


def rate_header(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> tuple[Merit, int]:
    """The merit and position of the likeliest header: the most wanted names, then the most cells."""
    keys = {key(name) for name in wanted}
    texts = [[key(cell) for cell in row] for row in rows] or [[]]
    merits = []
    for row in texts:
        width = sum(map(bool, row))
        # A title may well be the target's name, but it stands alone, with no index column before it.
        is_title = width == 1 and (len(row) == 1 or not row[-1])
        merits.append(Merit(0 if is_title else len(keys.intersection(row)), width))
    best = merits.index(max(merits))
    place = next((place for place in range(best) if _heads(texts[place], texts[best], keys)), best)
    return merits[best], place


def _heads(upper: list[str], lower: list[str], wanted: set[str]) -> bool:
    """Whether `lower` is data that only outdoes its header, by an unnamed column and a label like the target's name."""
    pairs = list(zip_longest(upper[: len(lower)], lower, fillvalue=""))
    if sum(map(bool, upper)) < 2 or any(below in wanted and above != below for above, below in pairs):
        return False
    names_all_but_an_index = all(dropwhile(lambda text: not text, (above for above, _ in pairs)))
    stands_over_numbers = any(above and not _is_number(above) and _is_number(below) for above, below in pairs)
    signs = (names_all_but_an_index, stands_over_numbers)
    return all(signs) if wanted.isdisjoint(lower) else any(signs)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?[\d.,]*\d(e[+-]?\d+)?", text))


def choose_table(merits: Mapping[str, Merit], source: str, header: bool) -> str:
    """The sheet of a workbook, or the file of a zip, whose header has the most merit."""
    best = max(merits, key=merits.__getitem__)
    hits, width = merits[best]
    # A cover sheet that describes the columns names the target too, but in a far narrower row.
    rivals = [name for name, merit in merits.items() if merit.hits == hits and 2 * merit.width > width]
    if len(rivals) > 1 and (hits or not header):
        raise InputError(f"{listing(rivals)} of {source} could each be the table. Name one in read.sheet.")
    return best


def column_names(cells: Sequence[Any], header: bool = True) -> list[str]:
    if len(cells) > MAX_COLUMNS:
        raise InputError(f"The table has {len(cells):,} columns, and the limit is {MAX_COLUMNS:,}.")
    texts = [_name(cell) if header else "" for cell in cells]
    names = [text or f"column_{place}" for place, text in enumerate(texts, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Rename or remove the repeats.")
    return names


def _name(cell: Any) -> str:
    """A parser leaves the quotes around a name that follows a space."""
    return re.sub(r'^"([^"]*)"$', r"\1", cell.strip()) if isinstance(cell, str) else key(cell)


def whole_names(names: Sequence[str], columns: Iterable[str]) -> tuple[str, ...]:
    """A list of names is split at its commas. This joins again the pieces of a column's name that holds one."""
    pieces = {tuple(map(key, column.split(","))): column for column in columns}
    keys, whole, start = tuple(map(key, names)), [], 0
    while start < len(names):
        ends = [end for end in range(start + 2, len(names) + 1) if keys[start:end] in pieces]
        # Pieces that are all columns themselves mean those columns.
        end = max((end for end in ends if not all((each,) in pieces for each in keys[start:end])), default=None)
        whole.append(pieces[keys[start:end]] if end else names[start])
        start = end or start + 1
    return tuple(whole)


def find_columns(columns: Sequence[str], wanted: Sequence[str], source: str) -> dict[str, str]:
    """The column that each wanted name means. `source` names the table in an error."""
    spellings: dict[str, list[str]] = {}
    for name in columns:
        spellings.setdefault(key(name), []).append(name)
    found, absent = {}, []
    for name in wanted:
        alike = spellings.get(key(name), [])
        matches = [name] if name in alike else alike
        if len(matches) > 1:
            raise InputError(f"{name!r} could be any of the columns {listing(matches)}. Give the exact name.")
        if matches:
            found[name] = matches[0]
        else:
            absent.append(name)
    if absent:
        advice = suggestion(absent[0], columns)
        if sum(_is_number(key(name)) for name in columns) > len(columns) / 4:
            advice = (
                "Its first row looks like data. If the file has no header, set read.header=false: "
                f"the columns are then named column_1 to column_{len(columns)}."
            )
        raise InputError(f"{source} has no column {listing(absent)}. {advice}")
    return found
