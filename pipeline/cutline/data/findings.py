"""What the checks on a table found that a user should hear of. `report` has the words."""

from dataclasses import dataclass, field

import numpy as np

from cutline.data.dataset import Dataset
from cutline.data.hashing import BLANK, hash_untyped
from cutline.data.identifiers import names_returning_entities
from cutline.data.kinds import infer_kind
from cutline.data.leaks import Leak
from cutline.data.roles import Roles
from cutline.runtime.cells import key


@dataclass(frozen=True)
class TestFileFindings:
    """How a separate test file differs from the split that validation used. The numbers count its rows."""

    notes: tuple[str, ...]
    in_known_groups: int
    not_later: int
    copies: int
    unlabelled: int  # if they are many
    broken_columns: list[str]


@dataclass(frozen=True)
class Findings:
    roles: Roles
    notes: tuple[str, ...]  # on how the table was read
    leaks: list[Leak]
    left_out: set[str]  # the columns of the whole leaks
    entity: str | None  # the column by which rows were grouped without being asked
    dates: list[str]
    ungrouped: list[str] = field(default_factory=list)
    unlabelled: int = 0  # rows, if they are many
    untested: int = 0  # later rows of groups that training saw
    keeps_earlier_split: bool = False  # a resumed run's, where today's would differ
    test_file: TestFileFindings | None = None

    @property
    def unvouched(self) -> list[str]:
        """The features that stop promotion until they are vouched for."""
        names = [name for leak in self.leaks if leak.extent != "hint" for name in leak.columns]
        return [name for name in names if name not in self.left_out]


def date_columns(rows: Dataset, roles: Roles) -> list[str]:
    """Among the features and the columns in `drop`."""
    dropped = [name for name in rows.others if key(name) in map(key, roles.drop)]
    dates = [column.name for column in rows.columns if column.kind == "date"]
    return dates + [name for name in dropped if infer_kind(rows.others[name], ()) == "date"]


def ungrouped_identifiers(rows: Dataset, roles: Roles) -> list[str]:
    """Identifiers that repeat, where nothing keeps their rows together."""
    if roles.time or rows.truth.group is not None:
        return []
    others = [rows.others[name] for name in rows.others if name not in roles.needed]
    codes = [rows.features[column.name] for column in rows.columns if column.coded]
    return [str(values.name) for values in (*others, *codes) if names_returning_entities(values)]


def rows_in_known_groups(training: Dataset, tested: Dataset, entity: str | None) -> int:
    if training.truth.group is not None and tested.truth.group is not None:
        return int(np.isin(tested.truth.group, training.truth.group).sum())
    if entity is None or (names := tested.column(entity)) is None:
        return 0
    cells = hash_untyped(names)
    return int(np.isin(cells[cells != BLANK], hash_untyped(training.column(entity))).sum())


def rows_not_later(training: Dataset, tested: Dataset) -> int:
    return 0 if training.time is None else int((tested.time <= training.time.max()).sum())
