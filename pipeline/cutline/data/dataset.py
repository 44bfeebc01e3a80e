"""Labelled rows: typed features beside the truth, learned from a table or read by a model's types."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cutline.data.columns import infer_kind, why_useless
from cutline.data.header import find_columns
from cutline.data.labels import is_positive, labelled, learn_labels
from cutline.data.options import Reading, Roles
from cutline.data.styles import each_column, retype
from cutline.decision.counts import Truth
from cutline.errors import InputError, listing
from cutline.scoring import Column, Labels, as_number, each_value, key


@dataclass(frozen=True)
class Dataset:
    features: pd.DataFrame
    columns: tuple[Column, ...]
    labels: Labels
    truth: Truth
    time: np.ndarray | None
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: np.ndarray) -> "Dataset":
        time = None if self.time is None else self.time[rows]
        return replace(self, features=self.features.iloc[rows], truth=self.truth[rows], time=time)

    def hashes(self) -> np.ndarray:
        """A hash of each row's features that does not depend on how a file spells them."""
        hashes = np.zeros(len(self), np.uint64)
        for column in sorted(self.columns, key=lambda column: key(column.name)):
            hashes = pd.util.hash_array(hashes) ^ _hash_cells(self.features[column.name], column)
        return hashes

    def fingerprint(self) -> dict[str, str]:
        """A hash of each column, by which models with different features can tell that they had the same rows."""
        return {
            f"{column.kind} {key(column.name)}": hashlib.sha256(
                _hash_cells(self.features[column.name], column).tobytes()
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


def _hash_cells(values: pd.Series, column: Column) -> np.ndarray:
    if column.kind == "category":
        return _hash_text(values, column)
    if column.kind == "date":
        return pd.util.hash_array(column.read(values).view(np.int64))
    # Single precision, because programs that save a table again round its last digits.
    numbers = np.nan_to_num(column.read(values).clip(-1e30, 1e30), nan=-2e30) + 0.0
    return pd.util.hash_array(numbers.astype(np.float32))


def _hash_text(values: pd.Series, column: Column) -> np.ndarray:
    def spelling(value: object) -> str:
        level = column.level(value)
        return as_number(level) if len(level) < 16 else level  # longer numbers do not survive a float

    return pd.util.hash_array(each_value(values, spelling, object))


def select(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named columns, under those very names."""
    found = find_columns(table, names)
    chosen = pd.DataFrame({name: table[own] for name, own in found.items()}, copy=False)
    chosen.attrs = table.attrs
    return chosen


def learn_dataset(table: pd.DataFrame, roles: Roles, positive: str | None, reading: Reading) -> Dataset:
    """Decide the labels, the features and their types."""
    own = find_columns(table, [*roles.needed, *roles.drop, *roles.keep, *roles.types])
    target, keep = own[roles.target], {own[name] for name in roles.keep}
    if target in keep or [own[name] for name in roles.needed].count(target) > 1:
        raise InputError(f"The target {target!r} cannot also be a feature, weight, cost, group or time.")
    table, notes = labelled(table, target, reading.missing)
    labels, said = learn_labels(table[target], positive)

    reserved = {own[name] for name in roles.needed} - keep
    if roles.time and infer_kind(table[own[roles.time]], ()) == "date":
        reserved.discard(own[roles.time])  # its weekday and month mean something later on; a period's number does not
    reserved |= {own[name] for name in roles.drop}
    types = {own[name]: kind for name, kind in roles.types.items()}
    missing = tuple(map(key, reading.missing))

    def with_kind(column: Column, values: pd.Series) -> Column:
        return replace(column, kind=types.get(column.name) or infer_kind(values, missing))

    columns = [Column(name, "category") for name in table.columns if name not in reserved]
    features, columns = retype(table, each_column(with_kind, columns, table), reading)
    useless: dict[str, list[str]] = {}
    for column, reason in zip(columns, each_column(why_useless, columns, features)):
        if reason and column.name not in keep:
            useless.setdefault(reason, []).append(column.name)
    notes += [f"Left out ({reason}): {listing(names)}." for reason, names in useless.items()]
    left_out = {name for names in useless.values() for name in names}
    columns = [column for column in columns if column.name not in left_out]
    if not columns:
        raise InputError(" ".join(["No column is left to learn from, so no model can separate the classes.", *notes]))
    features = features[[column.name for column in columns]]
    return Dataset(features, tuple(columns), labels, *_truth(table, roles, labels, reading), (said, *notes))


def read_dataset(
    table: pd.DataFrame, roles: Roles, columns: tuple[Column, ...], labels: Labels, reading: Reading
) -> Dataset:
    """Read more labelled rows by the types and labels that are already learned."""
    table, notes = labelled(table, find_columns(table, roles.needed)[roles.target], reading.missing)
    features, _ = retype(select(table, [column.name for column in columns]), columns, reading)
    truth, time = _truth(table, roles, labels, reading)
    if not 0 < truth.base_rate < 1:
        raise InputError(f"{table.attrs['source']} has one class only. Rows of both classes are needed.")
    return Dataset(features, columns, labels, truth, time, tuple(notes))


def _truth(table: pd.DataFrame, roles: Roles, labels: Labels, reading: Reading) -> tuple[Truth, np.ndarray | None]:
    own = find_columns(table, roles.needed)
    columns = {name: Column(own[name], "number") for name in (*roles.amounts, roles.weight) if name}
    if roles.time:
        times = table[own[roles.time]]
        kind = roles.types.get(roles.time) or infer_kind(
            times.astype(object) if times.dtype == "category" else times, ()
        )
        columns[roles.time] = Column(own[roles.time], "number" if kind == "number" else "date")
    typed, _ = retype(table, list(columns.values()), reading)
    values = {name: typed[column.name].to_numpy() for name, column in columns.items()}
    for name, cells in values.items():
        wrong = ~np.isfinite(cells) | (cells < 0 if name == roles.weight else False)
        if wrong.any():
            needs = "a number of 0 or more" if name == roles.weight else "a value"
            raise InputError(f"Column {name!r}, row {table.index[wrong][0]}: every row needs {needs} here.")
    group = None
    if roles.group:
        entity, cells = Column(roles.group, "category"), table[own[roles.group]]
        # A row that names no entity is an entity of its own.
        group = np.where(entity.read(cells) == "", np.arange(len(cells), dtype=np.uint64), _hash_text(cells, entity))
    weight = values[roles.weight] if roles.weight else None
    if weight is not None and not weight.any():
        raise InputError(f"Every weight in column {roles.weight!r} is 0.")
    positive = is_positive(table[own[roles.target]], labels)
    truth = Truth(positive, weight, group, {name: values[name] for name in roles.amounts})
    return truth, values[roles.time] if roles.time else None
