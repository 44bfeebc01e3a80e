"""A score for each column of free text, from one logistic regression on the hashed words of them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ..runtime.encoders import Encoder, Inputs
from ..runtime.hashes import BUCKETS
from ..runtime.steps import Feature
from .sparse_model import marks, slopes, thinned

# Rarer words teach nothing, and could point at one person.
MIN_ROWS = 3
STRENGTH, PRIOR_ROWS, PLAIN_WORD = 2.0, 4, 0.3
MAX_CONTEXT, BINS, CONTEXT_SIZE = 60, 10, 0.3
BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Text(Encoder):
    """Gives each text's part of the score, and the sum of several.

    A text is a vector of unit length, in which a word counts as much as its `scale`. The regression also sees the
    matrix, so that words get no credit for what another column says already. Those slopes are not kept.
    """

    column: np.ndarray  # for each known bucket, the place of its column among the texts
    bucket: np.ndarray
    scale: np.ndarray
    slope: np.ndarray

    switch = "text"

    @classmethod
    def outputs(cls, inputs: Inputs) -> list[Feature]:
        own = [Feature((name,)) for name in inputs.words]
        return [*own, Feature.made_from(*own)] if len(own) > 1 else own

    @classmethod
    def fit(cls, inputs: Inputs, rows: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> Self:
        kept = thinned(positive)
        sample, positive, weight = inputs[rows[kept]], positive[kept], weight[kept]
        buckets, scales, vectors = zip(*(_weigh(words, positive, weight) for words in sample.words.values()))
        column = np.repeat(np.arange(len(buckets), dtype=np.int16), [len(each) for each in buckets])
        design = sparse.hstack([*vectors, _binned(sample.matrix[:, :MAX_CONTEXT])], format="csr")
        slope = slopes(design, positive, weight, STRENGTH)[: len(column)]
        return cls(column, np.concatenate(buckets), np.concatenate(scales), slope)

    def encode(self, inputs: Inputs) -> np.ndarray:
        scores = np.zeros((len(inputs), len(inputs.words)), np.float32)
        for place, words in enumerate(inputs.words.values()):
            own = self.column == place
            for start in range(0, len(inputs), BATCH_ROWS):
                batch = slice(start, start + BATCH_ROWS)
                scores[batch, place] = _vectors(words[batch][:, self.bucket[own]], self.scale[own]) @ self.slope[own]
        return np.column_stack([scores, scores.sum(1)]) if len(inputs.words) > 1 else scores


def _weigh(
    words: sparse.csr_array, positive: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The buckets to know, their scales and the rows' vectors. A word counts for being rare, and for leaning."""
    rows_with = np.bincount(words.indices, minlength=BUCKETS)
    bucket = np.flatnonzero(rows_with >= MIN_ROWS).astype(np.int32)
    known = words[:, bucket]
    rate = (weight @ positive + 0.5) / (weight.sum() + 1)
    hits, misses = (weight * positive) @ known, (weight * ~positive) @ known
    leaning = np.log((hits / rate + PRIOR_ROWS) / (misses / (1 - rate) + PRIOR_ROWS))
    rarity = 1 + np.log(len(positive) / rows_with[bucket])
    scale = np.sqrt(rarity * (np.abs(leaning) + PLAIN_WORD)).astype(np.float32)
    return bucket, scale, _vectors(known, scale)


def _binned(matrix: np.ndarray) -> sparse.csr_array:
    edges = np.sort(matrix, axis=0)[np.arange(1, BINS) * len(matrix) // BINS]
    bins = [np.searchsorted(own, values, side="right") for own, values in zip(edges.T, matrix.T)]
    return CONTEXT_SIZE * marks(np.column_stack(bins) + BINS * np.arange(len(bins)), BINS * len(bins))


def _vectors(known: sparse.csr_array, scale: np.ndarray) -> sparse.csr_array:
    sizes = scale.astype(float)
    lengths = np.repeat(np.sqrt(known @ sizes**2), np.diff(known.indptr))
    return sparse.csr_array((sizes[known.indices] / lengths, known.indices, known.indptr), shape=known.shape)
