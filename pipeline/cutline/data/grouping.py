"""Which rows of a table belong together, so that no split parts them: copies, and the rows of one entity."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cutline.data.copies import find_copies
from cutline.data.dataset import Dataset
from cutline.data.entities import Entity, as_entity
from cutline.data.hashing import BLANK, hash_untyped
from cutline.decision.counts import Truth
from cutline.runtime.cells import key

# A class was oversampled when this share of its rows has a copy, and ten times the other class's share.
OVERSAMPLED = 0.2


@dataclass(frozen=True)
class Grouping:
    """`distinct` marks one row of each set of copies, and `counted` all but the copies that oversampling made."""

    group: np.ndarray | None
    distinct: np.ndarray
    counted: np.ndarray
    entities: list[Entity]  # the first is the one to split by
    notes: list[str]

    def apply(self, rows: Dataset) -> Dataset:
        return replace(rows, truth=replace(rows.truth, group=self.group), notes=(*rows.notes, *self.notes))


def group_rows(rows: Dataset, keep: tuple[str, ...]) -> Grouping:
    """Entities are looked for unless the rows have a group or a time, or `keep` says that they will be seen again."""
    truth, columns = rows.truth, dict(rows.features.items()) | dict(rows.others.items())
    cells = {name: hash_untyped(values) for name, values in columns.items()}
    comparable = [cells[name] for name, values in columns.items() if not _numbers_the_rows(values, cells[name])]
    original = find_copies(comparable or list(cells.values()), truth.positive, identified=len(comparable) < len(cells))
    distinct, counted = original == np.arange(len(rows)), np.ones(len(rows), bool)
    links, notes = [] if truth.group is None else [truth.group], []
    if truth.weight is None and (oversampled := _oversampled(original, truth.positive)).any():
        counted = distinct | ~oversampled
        notes.append(
            f"One class was oversampled, so each of its rows counts once. Copies left out: {(~counted).sum():,}."
        )
    if copies := (counted & ~distinct).sum():
        links.append(original)
        notes.append(f"Copies of other rows, which stay on one side of every split: {copies:,}.")

    entities = []
    if truth.group is None and rows.time is None:
        found = (as_entity(values, cells[name], truth.positive, distinct) for name, values in columns.items())
        entities = sorted(filter(None, found), key=lambda each: (each.measures, len(pd.unique(each.codes))))
    if {key(each.name) for each in entities} & set(map(key, keep)):
        entities = []
    if entities:
        links.append(entities[0].codes)
        notes.append(f"Rows are grouped by {entities[0].name!r}: each of its values stays on one side of every split.")
    return Grouping(_joined(links), distinct, counted, entities, notes)


def with_kept_entities(rows: Dataset, keep: tuple[str, ...]) -> Truth:
    """The truth, grouped by any entities that `keep` names, although no split is."""
    for values in (values for values in map(rows.column, keep) if values is not None):
        if entity := as_entity(values, hash_untyped(values), rows.truth.positive, np.ones(len(rows), bool)):
            return replace(rows.truth, group=entity.codes)
    return rows.truth


def _numbers_the_rows(values: pd.Series, cells: np.ndarray) -> bool:
    """A row number or a key that never repeats may have been added after rows were copied."""
    present = cells[cells != BLANK]
    if values.dtype.kind == "M" or 2 * len(present) < len(cells) or len(pd.unique(present)) < len(present):
        return False
    return not (pd.to_numeric(values.head(100).astype(object), errors="coerce") % 1 > 0).any()


def _oversampled(original: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The rows of the rarer class, if that class alone has many copies."""
    rarer = positive if positive[np.unique(original)].mean() <= 0.5 else ~positive
    copied = np.bincount(original)[original] > 1
    return rarer & (copied[rarer].mean() >= max(OVERSAMPLED, 10 * copied[~rarer].mean()))


def _joined(links: list[np.ndarray]) -> np.ndarray | None:
    """Groups in which rows that share a value of either of two arrays are together."""
    if len(links) < 2:
        return links[0] if links else None
    first, second = (pd.factorize(each)[0] for each in links)
    size = 2 * len(first)
    graph = coo_array((np.ones(len(first)), (first, len(first) + second)), shape=(size, size))
    return connected_components(graph, directed=False)[1][first]
