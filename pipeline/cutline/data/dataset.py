"""Labelled rows: typed features beside the truth, learned from a table or read by a model's types."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cutline.data.columns import guess_column, with_habits
from cutline.data.hashing import hash_cells, hash_levels, hash_rows
from cutline.data.identifiers import IDENTIFIER, why_useless
from cutline.data.kinds import is_nested
from cutline.data.labels import is_positive, labelled, learn_labels
from cutline.data.retyping import each_column, retype
from cutline.data.roles import Roles
from cutline.data.texts import require_bearable
from cutline.decision.counts import Truth
from cutline.errors import InputError, listing
from cutline.runtime.cells import key
from cutline.runtime.columns import UNKNOWN, Column
from cutline.runtime.kinds import Kind
from cutline.runtime.model import Labels
from cutline.runtime.styles import Styles
from cutline.settings import Reading
from cutline.tables.table import Table


@dataclass(frozen=True)
class Dataset:
    """`others` are the columns besides the features and the target, as they were read. They tell rows apart."""

    features: pd.DataFrame
    columns: tuple[Column, ...]
    others: pd.DataFrame
    labels: Labels
    truth: Truth
    time: np.ndarray | None
    notes: tuple[str, ...]
    unlabelled: int
    left_out: dict[str, str] = field(default_factory=dict)  # the columns that are no use as features, and why

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: np.ndarray) -> "Dataset":
        if rows.dtype == bool and rows.all():
            return self
        time = None if self.time is None else self.time[rows]
        features, others = self.features.iloc[rows], self.others.iloc[rows]
        return replace(self, features=features, others=others, truth=self.truth[rows], time=time)

    @property
    def many_unlabelled(self) -> int:
        """The number of rows without a label if they could change the figures much, and otherwise 0."""
        few = min(0.05 * (len(self) + self.unlabelled), 0.5 * self.truth.positive.sum())
        return self.unlabelled if self.unlabelled > few else 0

    def without(self, names: Collection[str]) -> "Dataset":
        """The same rows, with these columns no longer features."""
        moved = [column.name for column in self.columns if column.name in names]
        columns = tuple(column for column in self.columns if column.name not in names)
        others = pd.concat(
            [self.others, self.features[moved].drop(columns=self.others.columns, errors="ignore")], axis=1
        )
        return replace(self, features=self.features.drop(columns=moved), columns=columns, others=others)

    @property
    def identifiers(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason == IDENTIFIER]

    @property
    def all_notes(self) -> tuple[str, ...]:
        return (*self.notes, *_left_out_notes(self.left_out))

    def leaving_out(self, reasons: dict[str, str]) -> "Dataset":
        return replace(self.without(reasons), left_out=self.left_out | reasons)

    def with_codes(self, names: Collection[str], reading: Reading) -> "Dataset":
        """The same rows, with these columns learned from as codes. An identifier among them becomes a category."""
        missing = tuple(map(key, reading.missing))
        added = [name for name in self.left_out if name in names]
        columns = [*self.columns, *(Column(name, "category", missing=missing) for name in added)]
        return replace(
            self,
            features=self.features.assign(**{name: self.others[name] for name in added}),
            columns=tuple(replace(column, coded=column.name in names) for column in columns),
            others=self.others.drop(columns=added),
            left_out={name: reason for name, reason in self.left_out.items() if name not in added},
        )

    def column(self, name: str) -> pd.Series | None:
        """A feature or another column, if the table has it."""
        columns = {key(own): values for part in (self.others, self.features) for own, values in part.items()}
        return columns.get(key(name))

    def feature_cells(self) -> list[np.ndarray]:
        ordered = sorted(self.columns, key=lambda column: key(column.name))
        return [hash_cells(self.features[column.name], column) for column in ordered]

    def hashes(self) -> np.ndarray:
        """A hash of each row's features that does not depend on how a file spells them."""
        return hash_rows(self.feature_cells())

    def fingerprint(self) -> dict[str, str]:
        """A hash of each column, by which models with different features can tell that they had the same rows."""
        return {
            f"{column.kind} {key(column.name)}": hashlib.sha256(
                hash_cells(self.features[column.name], column).tobytes()
            ).hexdigest()[:16]
            for column in self.columns
        }

    def digest(self) -> str:
        """A hash of everything that training reads."""
        truth = self.truth
        digest = hashlib.sha256(repr([column.name for column in self.columns]).encode())
        for values in (self.hashes(), truth.positive, truth.weight, truth.group, self.time, *truth.amounts.values()):
            digest.update(b"" if values is None else values.tobytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Guesses:
    """How the features and their types are found."""

    column: Callable[[pd.Series, Kind | None, tuple[str, ...]], Column] = guess_column
    why_useless: Callable[[Column, pd.Series], str | None] = why_useless


TODAY = Guesses()


def learn_dataset(
    table: Table,
    roles: Roles,
    positive: str | None,
    reading: Reading,
    earlier: Labels | None = None,
    guesses: Guesses = TODAY,
) -> Dataset:
    """Decide the labels, the features and their types. `earlier` are the labels of the model's earlier versions."""
    own = table.find([*roles.needed, *roles.drop, *roles.keep, *roles.types])
    target, keep = own[roles.target], {own[name] for name in roles.keep}
    if target in keep or [own[name] for name in roles.needed].count(target) > 1:
        raise InputError(f"The target {target!r} cannot also be a feature, weight, cost, group or time.")
    rows, notes, unlabelled = labelled(table.rows, target, reading.missing)
    table = table.with_rows(rows)
    labels, said = learn_labels(rows[target], positive, earlier)

    reserved = {own[name] for name in roles.needed} - keep
    if roles.time and guesses.column(rows[own[roles.time]], None, ()).kind == "date":
        reserved.discard(own[roles.time])  # its weekday and month mean something later on; a period's number does not
    reserved |= {own[name] for name in roles.drop}
    types = {own[name]: kind for name, kind in roles.types.items()}
    features, columns = _typed(table, [name for name in rows if name not in reserved], types, reading, guesses)

    left_out = find_useless(columns, features, roles.keep, guesses)
    columns = [column for column in columns if column.name not in left_out]
    require_bearable(features[[column.name for column in columns if column.kind == "text"]])
    names = [column.name for column in columns]
    truth, time = _truth(table, roles, labels, reading, guesses)
    others = _others(rows, [target, *names])
    notes = [said, *table.notes, *notes]
    return Dataset(features[names], tuple(columns), others, labels, truth, time, tuple(notes), unlabelled, left_out)


def _typed(
    table: Table, names: list[str], types: dict[str, Kind], reading: Reading, guesses: Guesses
) -> tuple[pd.DataFrame, list[Column]]:
    """The named columns, parsed, and how each is read. `types` are the user's own choices."""
    rows, missing = table.rows, tuple(map(key, reading.missing))
    if nested := [name for name in names if name not in types and is_nested(rows[name])]:
        raise InputError(f"Columns that hold lists or records: {listing(nested)}. Flatten them, or name them in drop.")

    def guess(column: Column, values: pd.Series) -> Column:
        return guesses.column(values, types.get(column.name), missing)

    def habits(column: Column, values: pd.Series) -> Column:
        return with_habits(column, values, features[column.name])

    guessed = each_column(guess, [Column(name, "category") for name in names], rows)
    features, columns = retype(table, guessed, reading)
    _require_two_values(rows, features, columns)
    return features, each_column(habits, columns, rows)


def _require_two_values(table: pd.DataFrame, features: pd.DataFrame, columns: Sequence[Column]) -> None:
    for name in (column.name for column in columns if column.kind == "boolean"):
        if len(strays := table[name][features[name] == UNKNOWN]):
            raise InputError(
                f"Column {name!r}, row {strays.index[0]}: expected yes or no, found {str(strays.iloc[0])[:60]!r}. "
                f"Name that text in read.missing, or unset types.{name}."
            )


def find_useless(
    columns: Sequence[Column], features: pd.DataFrame, keep: Sequence[str], guesses: Guesses = TODAY
) -> dict[str, str]:
    """The columns to leave out, and why."""
    reasons = zip(columns, each_column(guesses.why_useless, columns, features))
    return {column.name: reason for column, reason in reasons if reason and key(column.name) not in map(key, keep)}


def _left_out_notes(left_out: dict[str, str]) -> list[str]:
    names = {reason: [name for name in left_out if left_out[name] == reason] for reason in left_out.values()}
    return [f"Left out ({reason}): {listing(own)}." for reason, own in names.items()]


def require_features(columns: Sequence[Column], reasons: Sequence[str]) -> None:
    if not columns:
        raise InputError(" ".join(["No column is left to learn from, so no model can separate the classes.", *reasons]))


def read_dataset(
    table: Table,
    roles: Roles,
    columns: tuple[Column, ...],
    labels: Labels,
    reading: Reading,
    styles: Styles | None = None,
) -> Dataset:
    """Read more labelled rows by the types and labels that are already learned."""
    target = table.find(roles.needed)[roles.target]
    rows, notes, unlabelled = labelled(table.rows, target, reading.missing)
    table = table.with_rows(rows)
    names = [column.name for column in columns]
    features, _ = retype(table.select(names), columns, reading, styles)
    truth, time = _truth(table, roles, labels, reading)
    if not 0 < truth.base_rate < 1:
        raise InputError(f"{table.source} has one class only. Rows of both classes are needed.")
    others = _others(rows, [target, *table.find(names).values()])
    return Dataset(features, columns, others, labels, truth, time, (*table.notes, *notes), unlabelled)


def _others(table: pd.DataFrame, used: list[str]) -> pd.DataFrame:
    others = table.drop(columns=used)
    return others[[name for name, values in others.items() if not is_nested(values)]]


def _truth(
    table: Table, roles: Roles, labels: Labels, reading: Reading, guesses: Guesses = TODAY
) -> tuple[Truth, np.ndarray | None]:
    rows, own = table.rows, table.find(roles.needed)
    columns = {name: Column(own[name], "number") for name in (*roles.amounts, roles.weight) if name}
    if roles.time:
        times = rows[own[roles.time]]
        times = times.astype(object) if times.dtype == "category" else times
        kind = guesses.column(times, roles.types.get(roles.time), ()).kind
        columns[roles.time] = guesses.column(times, "number" if kind == "number" else "date", ())
    typed, _ = retype(table, list(columns.values()), reading)
    values = {name: typed[column.name].to_numpy() for name, column in columns.items()}
    for name, cells in values.items():
        wrong = ~np.isfinite(cells) | (cells < 0 if name == roles.weight else False)
        if wrong.any():
            needs = "a number of 0 or more" if name == roles.weight else "a value"
            raise InputError(f"Column {name!r}, row {rows.index[wrong][0]}: every row needs {needs} here.")
    group = None
    if roles.group:
        entity, cells = Column(roles.group, "category"), rows[own[roles.group]]
        # A row that names no entity is an entity of its own.
        group = np.where(entity.read(cells) == "", np.arange(len(cells), dtype=np.uint64), hash_levels(cells, entity))
    weight = values[roles.weight] if roles.weight else None
    if weight is not None and not weight.any():
        raise InputError(f"Every weight in column {roles.weight!r} is 0.")
    positive = is_positive(rows[own[roles.target]], labels)
    truth = Truth(positive, weight, group, {name: values[name] for name in roles.amounts})
    return truth, values[roles.time] if roles.time else None
