"""How a table writes its numbers and dates: found from its own cells, and never guessed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow as pa

from .cells import UnreadableValue, cast_text, key, parse_number
from .columns import Column
from .times import SHORT_DATE, parse_date

STYLES = {"number": (".", ","), "date": ("day_first", "month_first")}
DOUBTS = {
    "number": "has either a decimal mark or a thousands separator",
    "date": "has either the day or the month first",
}


def readings(value: Any, kind: str) -> dict[str, Any]:
    """The value of a cell under each style that can read it."""
    found = {}
    for style in STYLES[kind]:
        try:
            found[style] = (parse_number if kind == "number" else parse_date)(value, style)
        except (ValueError, KeyError, TypeError, OverflowError):
            continue
    return found


@dataclass
class Styles:
    """The style of each column of one table, which may come in chunks.

    `given` has the user's own for a kind. `ahead` gives the other chunks, for a doubt that one leaves open.
    """

    given: Mapping[str, str | None] = field(default_factory=dict)
    ahead: Iterable[pd.DataFrame] = ()
    found: dict[str, str] = field(default_factory=dict)
    proven: set[tuple[str | None, str]] = field(default_factory=set)  # a column's style in training, and here

    def settle(
        self, table: pd.DataFrame, columns: Sequence[Column], separator: str | None = None
    ) -> tuple[list[Column], dict[str, str]]:
        """The columns in this table's style, and a question about each that stays in doubt."""
        doubts, styled, questions = self._gather(table, columns), [], {}
        for column in columns:
            style = self._style(column)
            if doubt := doubts.get(column.name):
                style = style or self._from_later_rows(column, columns) or _as_in_training(column, doubt, separator)
                if style:
                    self.found[column.name] = style  # a later chunk may not be read in another way
                else:
                    row = table.index[table[column.name] == doubt][0]
                    questions[column.name] = f"Column {column.name!r}, row {row}: {doubt!r} {DOUBTS[column.kind]}."
            if column.kind == "date" and not self.given.get("date") and _looks_year_first(table[column.name]):
                questions[column.name] = f"Column {column.name!r} seems to begin with the year, which needs 4 digits."
            styled.append(column if style == column.style else replace(column, style=style))
        return styled, questions

    def _gather(self, table: pd.DataFrame, columns: Sequence[Column]) -> dict[str, str]:
        """Note what these rows prove. Gives a doubtful cell for each column that is still open."""
        doubts = {}
        for column in columns:
            if column.kind in STYLES and column.name not in self.found and not column.holds_spans:
                style, doubt = _clues(table[column.name], column.kind)
                if style:
                    self.found[column.name] = style
                    self.proven.add((column.style, style))
                elif doubt:
                    doubts[column.name] = doubt
        return doubts

    def _style(self, column: Column) -> str | None:
        """The user's, the column's own, or else that of the others that training wrote alike."""
        alike = {here for then, here in self.proven if None in (then, column.style) or then == column.style}
        alike &= set(STYLES.get(column.kind, ()))
        agreed = alike.pop() if len(alike) == 1 else None
        return self.given.get(column.kind) or self.found.get(column.name) or agreed

    def _from_later_rows(self, column: Column, columns: Sequence[Column]) -> str | None:
        for later in self.ahead:
            self._gather(later, columns)
            if self._style(column):
                break
        return self._style(column)


def styled(rows: pd.DataFrame, columns: Sequence[Column]) -> list[Column]:
    """The columns in the style of rows that come with no file around them."""
    found, questions = Styles().settle(rows, columns)
    if questions:
        raise UnreadableValue(" ".join([*questions.values(), "Send plain numbers, and dates as in 2024-01-31."]))
    return found


def texts(values: pd.Series) -> Iterable[str]:
    return [] if values.dtype.kind != "O" else (cell for cell in values.tolist() if isinstance(cell, str))


def _clues(values: pd.Series, kind: str) -> tuple[str | None, str | None]:
    """The style that some cell proves, or else a cell that the two styles read differently."""
    if values.dtype.kind != "O":
        return None, None
    doubt = None
    for part in (values.head(100), values.iloc[100:]) if len(values) > 100 else (values,):
        if cast_text(part, pa.int64() if kind == "number" else pa.date32()) is not None:
            continue
        for cell in texts(part.drop_duplicates() if len(part) > 16 else part):
            if SHORT_DATE.match(key(cell)) if kind == "date" else "." in cell or "," in cell:
                found = readings(cell, kind)
                if len(found) == 1:
                    return next(iter(found)), None
                if doubt is None and len(set(found.values())) == 2:
                    doubt = cell
    return None, doubt


def _looks_year_first(values: pd.Series) -> bool:
    """As `24-01-15` does, in a column whose last part takes the values of a day, and whose first takes few."""
    if len(values) <= 20:
        return False
    found = [re.match(r"(\d\d)[./-]\d\d[./-](\d\d)\b", cell) for cell in texts(values.iloc[:: len(values) // 500 + 1])]
    firsts, lasts = ({int(each[part]) for each in found if each} for part in (1, 2))
    return len(lasts) > max(20, len(firsts)) and min(lasts) >= 1 and 28 <= max(lasts) <= 31


def _as_in_training(column: Column, doubt: str, separator: str | None) -> str | None:
    """The style for a table that proves none. Its separator can speak against that style, but never picks another."""
    style = column.style
    if column.kind == "number" and "," not in doubt:
        style = "," if column.grouped else "."
    # Semicolons go with a decimal comma, and commas with a point.
    against = (separator == ";" and style == ".") or (separator == "," and style == "," and "," not in doubt)
    return None if against else style
