"""Rows as they were read, with what is known of their file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cutline.tables.header import find_columns


@dataclass(frozen=True)
class Table:
    """A whole table, or one chunk of it."""

    rows: pd.DataFrame
    source: str = "The table"  # its name in messages
    separator: str | None = None  # of a text file, whose cells are all text
    notes: tuple[str, ...] = ()  # on what was guessed
    total: int | None = None  # the rows of all chunks, if the file says

    def with_rows(self, rows: pd.DataFrame) -> "Table":
        return replace(self, rows=rows)

    def find(self, names: Sequence[str]) -> dict[str, str]:
        """The table's own name for each of these, whatever its letter case and spacing."""
        return find_columns(list(self.rows.columns), names, self.source)

    def select(self, names: Sequence[str]) -> "Table":
        """The named columns, under those very names."""
        columns = {name: self.rows[own] for name, own in self.find(names).items()}
        return self.with_rows(pd.DataFrame(columns, copy=False))
