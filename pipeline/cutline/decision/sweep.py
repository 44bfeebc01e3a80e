"""Every possible cut through a set of scores, counted exactly or resampled."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from cutline.decision.counts import Counts, Truth
from cutline.runtime.rules import Rule

if TYPE_CHECKING:
    from cutline.decision.objectives import Objective


class Sweep:
    """Cut `k` flags the rows with the `k` highest distinct scores, so cut 0 flags nobody."""

    def __init__(self, scores: np.ndarray, truth: Truth, objective: "Objective") -> None:
        self.counted = slice(None) if truth.weight is None else truth.weight > 0
        self.truth = truth if isinstance(self.counted, slice) else truth[self.counted]
        self.objective = objective
        negated, rank = np.unique(-np.asarray(scores, float)[self.counted], return_inverse=True)
        self.levels, self.first_cut = -negated, rank + 1

    @cached_property
    def counts(self) -> Counts:
        return self._tally(self.truth.positive)

    def expected(self, probability: np.ndarray) -> Counts:
        """The counts with each label replaced by its probability."""
        return self._tally(probability[self.counted])

    def rule(self, cut: int) -> Rule:
        """The rule that makes this cut, with its threshold midway between the last score flagged and the next."""
        if cut == len(self.levels):
            return Rule(min(float(self.levels[-1]), 0.0))
        above, below = self.levels[max(cut - 1, 0)], self.levels[cut]
        return Rule(float(max((above + below) / 2, np.nextafter(below, np.inf))))

    def cut(self, rule: Rule) -> int:
        return int(np.count_nonzero(rule.flags(self.levels)))

    def flag_rate(self, rule: Rule) -> float:
        return float(self.counts.flag_rate[self.cut(rule)])

    def landmarks(self, most: int) -> np.ndarray:
        """Up to `most` of the cuts at which a positive is caught, evenly spread."""
        cuts = np.flatnonzero(np.diff(self.counts.tp)) + 1
        return cuts if len(cuts) <= most else cuts[np.linspace(0, len(cuts) - 1, most).astype(int)]

    def resample(self, cuts: np.ndarray, draws: int, units: int = 2000, prior_seed: int = 1) -> Counts:
        """Plausible counts at the ascending `cuts`, one row for each draw of a Bayesian bootstrap.

        Rows, or whole groups, are dealt into at most `units` piles that are reweighted together. Two sweeps
        of the same rows get the same weights, which pairs their draws. Half a row of each class is added above
        and below all scores (Jeffreys' prior), so that three right out of three is not taken for certainty.
        Where weights or groups differ in size, it is as large as those that carry the variance.
        """
        random, prior = np.random.default_rng(0), np.random.default_rng(prior_seed)
        group = self.truth.group
        entity = np.arange(len(self.truth)) if group is None else np.unique(group, return_inverse=True)[1]
        units = min(units, entity.max() + 1)
        pile = (random.permutation(entity.max() + 1) % units)[entity]
        weights = random.standard_exponential((units, draws))
        cell = np.searchsorted(cuts, np.arange(len(self.levels) + 1))[self.first_cut] * units + pile

        def running(values: np.ndarray) -> np.ndarray:
            cells = np.bincount(cell, values, (len(cuts) + 1) * units).reshape(-1, units)
            return (scipy.sparse.csr_array(cells) @ weights).cumsum(0).T

        def imagined(values: np.ndarray) -> np.ndarray:
            sizes = np.bincount(entity, values)
            size = (sizes**3).sum() / (sizes**2).sum() if sizes.any() else 1
            above, below = prior.gamma(0.5, size=(2, draws, 1)) * size
            return above + below * (np.arange(len(cuts) + 1) == len(cuts))

        hits, misses, saved = self._values(self.truth.positive)
        tp, fp = imagined(hits), imagined(misses)
        money = np.zeros_like(tp)
        if saved is not None:
            gain, loss = (saved[side > 0].sum() / (side.sum() or 1) for side in (hits, misses))
            money = running(saved) + tp * gain + fp * loss
        return Counts(running(hits) + tp, running(misses) + fp, money)

    def _values(self, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        weights, gains = self.truth.weights, self.objective.gains(self.truth)
        hits = weights * positive
        misses = weights - hits
        return hits, misses, None if gains is None else hits * gains[0] + misses * gains[1]

    def _tally(self, positive: np.ndarray) -> Counts:
        size = len(self.levels) + 1
        return Counts(
            *(
                np.zeros(size) if values is None else np.bincount(self.first_cut, values, size).cumsum()
                for values in self._values(positive)
            )
        )
