"""What the labels say of each code, however many there are, and of codes in pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..runtime.encoders import Encoder, Inputs
from ..runtime.hashes import joined
from ..runtime.steps import Feature
from .sparse_model import marks, slopes, thinned

MAX_PAIRED, MIN_PAIR_ROWS, COMMON_LEVELS = 10, 2, 20
STRENGTH, PRIOR = 2.0, 1.5


@dataclass(frozen=True)
class Codes(Encoder):
    """Gives each code's number of rows and its lift, and one score from a logistic regression on codes and pairs.

    All three are 0 for a code that is new. The hashes of two columns never meet, so one table holds them all.
    """

    code: np.ndarray
    size: np.ndarray  # its number of rows
    lift: np.ndarray  # the log of its positives over those that chance would give it
    paired: np.ndarray  # the places of the columns that the regression takes
    token: np.ndarray  # a code or a pair
    slope: np.ndarray

    switch = "codes"

    @classmethod
    def outputs(cls, inputs: Inputs) -> list[Feature]:
        own = [Feature((name,)) for name in inputs.codes]
        return [*own, *own, Feature.made_from(*own)] if own else []

    @classmethod
    def fit(cls, inputs: Inputs, rows: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> Self:
        columns = [hashes[rows] for hashes in inputs.codes.values()]
        counted = [_count(hashes, positive, weight) for hashes in columns]
        code, size, lift = map(np.concatenate, zip(*counted))
        spread = [np.sum(own_size * own_lift**2) for _, own_size, own_lift in counted]
        paired = np.sort(np.argsort(spread, kind="stable")[-MAX_PAIRED:])

        sample = thinned(positive)
        tokens = np.column_stack(list(_tokens([columns[place][sample] for place in paired])))
        token, design = _repeated(tokens)
        slope = slopes(design, positive[sample], weight[sample], STRENGTH / np.sqrt(tokens.shape[1]))
        return cls(code, size, lift, paired, token, slope)

    def encode(self, inputs: Inputs) -> np.ndarray:
        columns = list(inputs.codes.values())
        places = [self._codes.get_indexer(hashes) for hashes in columns]
        score = np.zeros(len(inputs))
        for tokens in _tokens([columns[place] for place in self.paired]):
            score += _or_zero(self.slope, self._tokens.get_indexer(tokens))
        parts = [_or_zero(values, own) for values in (self.size, self.lift) for own in places]
        return np.column_stack([*parts, score]).astype(np.float32)

    @classmethod
    def take_over(cls, matrix: np.ndarray, inputs: Inputs) -> None:
        """Trees would learn the rarer levels by heart."""
        levels = matrix[:, inputs.code_places]
        matrix[:, inputs.code_places] = np.where(levels < COMMON_LEVELS, levels, np.nan)

    def knows(self, inputs: Inputs) -> dict[str, np.ndarray]:
        return {name: self._codes.get_indexer(hashes) >= 0 for name, hashes in inputs.codes.items()}

    @cached_property
    def _codes(self) -> pd.Index:
        return pd.Index(self.code)

    @cached_property
    def _tokens(self) -> pd.Index:
        return pd.Index(self.token)


def _count(hashes: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """The codes in the order of their hashes, which tells nothing of the rows, with the size and lift of each."""
    place, code = pd.factorize(hashes, sort=True)
    rate = (weight @ positive + 0.5) / (weight.sum() + 1)
    prior = PRIOR * np.sqrt(rate)
    hits, expected = np.bincount(place, weight * positive), rate * np.bincount(place, weight)
    lift = np.log((hits + prior) / (expected + prior))
    return code, np.bincount(place).astype(np.float32), lift.astype(np.float32)


def _tokens(columns: list[np.ndarray]) -> Iterator[np.ndarray]:
    yield from columns
    for first, second in combinations(columns, 2):
        yield joined(first, second)


def _repeated(tokens: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The tokens that several rows have, and a sparse row that marks each row's."""
    place, token = pd.factorize(tokens.ravel())
    kept = np.flatnonzero(np.bincount(place) >= MIN_PAIR_ROWS)
    kept = kept[np.argsort(token[kept])]
    return token[kept], marks(place.reshape(tokens.shape), len(token))[:, kept]


def _or_zero(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The place -1 stands for what is not known."""
    found = np.zeros(len(places), values.dtype)
    found[places >= 0] = values[places[places >= 0]]
    return found
