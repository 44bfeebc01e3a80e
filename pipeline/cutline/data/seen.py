"""Recognising, in a later table, the rows that a model was trained or tuned on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cutline.data.copies import MANY, chance_limit, chance_matches, is_default, matches_tell, patterns
from cutline.data.dataset import Dataset
from cutline.data.hashing import combine, hash_rows, hash_untyped
from cutline.runtime.cells import key

PLACE = ""  # a row's place in its file serves as one more identifier
MAX_IDENTIFIERS, FEWEST_RARE = 2, 20


@dataclass(frozen=True)
class Seen:
    """Hashes of rows' features: alone, and `marked` with each identifier. No identifier is hashed by itself."""

    hashes: np.ndarray
    marked: tuple[tuple[str, np.ndarray], ...] = ()

    @classmethod
    def of(cls, rows: Dataset) -> "Seen":
        cells, identifiers = rows.feature_cells(), _identifiers(rows)
        hashes = hash_rows(cells)
        distinct = {name: len(pd.unique(marks)) for name, marks in identifiers.items() if name != PLACE}
        names = sorted((name for name in distinct if distinct[name] > len(rows) / 2), key=lambda name: -distinct[name])
        marked = tuple(
            (name, np.sort(combine(hashes, identifiers[name]))) for name in (PLACE, *names[:MAX_IDENTIFIERS])
        )
        telling = matches_tell(cells, patterns(cells), rows.truth.positive)
        return cls(np.sort(hashes) if telling else hashes[:0], marked)

    def __or__(self, other: "Seen") -> "Seen":
        return Seen(np.concatenate([self.hashes, other.hashes]), self.marked + other.marked)

    def among(self, rows: Dataset) -> np.ndarray:
        """Which of these rows are copies of seen ones."""
        cells, identifiers = rows.feature_cells(), _identifiers(rows, {name for name, _ in self.marked})
        hashes, found = hash_rows(cells), np.zeros(len(rows), bool)
        for name, marks in self.marked:
            if name in identifiers:
                found |= _by_identifier(hashes, identifiers[name], marks)
        return self._by_features(cells, hashes, found, identified=len(identifiers) > 1)

    def _by_features(
        self, cells: list[np.ndarray], hashes: np.ndarray, found: np.ndarray, identified: bool
    ) -> np.ndarray:
        known, sizes = np.unique(self.hashes, return_counts=True)
        times_seen = pd.Series(sizes, known).reindex(hashes, fill_value=0).to_numpy()
        matched = times_seen > 0
        if not (matched & ~found).any():
            return found
        _, first, pattern = np.unique(hashes, return_index=True, return_inverse=True)
        chance = chance_matches([each[first] for each in cells]) * len(known) / len(first)
        limit = chance_limit(chance, (matched & ~found)[first], identified)
        rare = (chance < limit)[pattern] & ~np.isin(hashes, known[is_default(sizes)])
        copied = matched & rare & ~found
        if rare.sum() < FEWEST_RARE or copied.sum() < MANY * rare.sum():
            return found | copied

        # Common rows were seen as often as rare ones. Leaving out rare ones alone would skew what remains.
        possible = matched & ~rare & ~found & (pd.Series(pattern).groupby(pattern).cumcount().to_numpy() < times_seen)
        wanted = round(copied.sum() / rare.sum() * (~rare).sum())
        copied[np.random.default_rng(0).permutation(np.flatnonzero(possible))[:wanted]] = True
        return found | copied


def _identifiers(rows: Dataset, names: set[str] | None = None) -> dict[str, np.ndarray]:
    """Hashes of the rows' places, and of the columns that are no features."""
    own = {key(name): name for name in rows.others if names is None or key(name) in names}
    hashed = {name: hash_untyped(rows.others[column]) for name, column in own.items()}
    return hashed | {PLACE: hash_untyped(rows.features.index.to_series())}


def _by_identifier(hashes: np.ndarray, identifiers: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Row numbers start again in every file, so rows must match far more often than with their neighbour's number."""
    own = combine(hashes, identifiers)
    found = np.isin(own, marks)
    by_chance = np.isin(combine(hashes, np.roll(identifiers, 1)), marks).sum()
    return found & (found.sum() > 10 * by_chance + 3 or np.isin(marks, own).all())
