"""The ratio, difference and product of every two among the strongest numbers.

A tree splits on one column at a time, so it needs many rows to learn that debt matters only relative to income.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np

from ..runtime.learners import xgboost_options
from ..runtime.steps import Feature, Sample, Step

PAIRINGS = (np.divide, np.subtract, np.multiply)
PROBE = {"objective": "binary:logistic", "max_depth": 4, "max_bin": 64, "colsample_bynode": 0.5, "nthread": 1}
PROBE_ROUNDS = 12


@dataclass(frozen=True)
class Pairs(Step):
    """The parameter `paired` says how many numbers take part."""

    numbers: np.ndarray  # their places in the matrix

    switch = "paired"
    rows_per_class = 10_000

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        """All the numbers with more than two values, ranked by their gain in a few boosted trees."""
        import xgboost

        rows = xgboost.DMatrix(sample.matrix, sample.positive, weight=sample.weight, **xgboost_options(sample.features))
        probe = xgboost.train(PROBE | {"seed": sample.seed}, rows, PROBE_ROUNDS)
        gains = probe.get_score(importance_type="total_gain")
        ranked = [int(name.removeprefix("f")) for name in sorted(gains, key=gains.__getitem__, reverse=True)]
        numeric = [place for place in ranked if not sample.features[place].is_category]
        varied = [place for place in numeric if len(np.unique(sample.matrix[:, place])) > 2]
        return cls(np.array(varied, int))

    def tuned(self, params: Mapping[str, Any], seed: int) -> Self:
        return type(self)(np.sort(self.numbers[: params["paired"]]))

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        if len(self.numbers) < 2:
            return matrix
        left, right = np.transpose(list(combinations(self.numbers, 2)))
        with np.errstate(all="ignore"):
            combined = [combine(matrix[:, left], matrix[:, right]) for combine in PAIRINGS]
        wide = np.hstack([matrix, *combined])
        return wide.clip(-1e30, 1e30, out=wide)

    def outputs(self, inputs: list[Feature]) -> list[Feature]:
        pairs = [Feature.made_from(inputs[left], inputs[right]) for left, right in combinations(self.numbers, 2)]
        return inputs + pairs * len(PAIRINGS)

    @classmethod
    def most_added(cls, params: Mapping[str, Any]) -> int:
        return len(PAIRINGS) * math.comb(params["paired"], 2)
