"""Settings that say how a file is read and what its columns are for."""

import csv
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from cutline.decision.objectives import Section
from cutline.runtime.columns import Kind

DEMO = "cutline:demo"


def _split(value: Any) -> Any:
    if isinstance(value, str):
        lines = csv.reader(value.splitlines(), skipinitialspace=True)
        return [name.strip() for line in lines for name in line if name.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]


def is_named(source: str) -> bool:
    """Whether a source is a table's name rather than a path."""
    return source == DEMO or source.startswith("openml:")


class Reading(Section):
    """Each of these is found from the file when it is not given."""

    header: bool = True
    sheet: str | None = None  # of a workbook, or the file in a zip
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day_first", "month_first"] | None = None
    missing: Names = ()


@dataclass(frozen=True)
class Roles:
    target: str
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    amounts: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    types: dict[str, Kind] = field(default_factory=dict)

    @property
    def needed(self) -> list[str]:
        """The columns that labelled rows must have besides the features."""
        return [name for name in (self.target, self.weight, self.group, self.time, *self.amounts) if name]
