"""Choosing the rule: a function of scores alone, shared by trials, `retune` and the estimator."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.sweep import Sweep
from cutline.runtime.rules import Rule

# Standard errors by which the real labels must disagree with the calibrated curve to overrule it.
OVERRULE = 2.0


@dataclass(frozen=True)
class Tuning:
    """`objective` is the value to expect on new rows. Under a floor that is out of reach it is minus the shortfall."""

    rule: Rule
    objective: float
    error: float
    reachable: float | None = None  # the best floor that holds, when the one asked for does not

    @property
    def feasible(self) -> bool:
        return self.reachable is None


def tune(sweep: Sweep, probability: np.ndarray) -> Tuning:
    """The best rule on the swept scores, given each row's calibrated probability."""
    objective, counts = sweep.objective, sweep.counts
    smoothed = sweep.expected(probability)
    smooth, luckiest, reachable, shortfall = objective.cuts(sweep, smoothed)
    if reachable is not None:
        return Tuning(sweep.rule(smooth), -shortfall, 0.0, reachable)

    counted = objective.value(counts)
    rivals = np.unique([smooth, luckiest])
    draws = objective.value(sweep.resample(rivals, draws=200, units=500))[:, :-1]
    noise = (draws[:, 0] - draws[:, -1]).std()
    is_separated = counts.recall[luckiest] == 1 and counts.fp[luckiest] == 0
    is_overruled = counted[luckiest] - counted[smooth] > OVERRULE * noise
    cut = luckiest if is_separated or is_overruled else smooth

    error = draws[:, np.searchsorted(rivals, cut)].std()
    expected = objective.value(smoothed)[cut]
    estimate = np.clip(expected, counted[cut] - OVERRULE * error, counted[cut] + error)
    return Tuning(sweep.rule(cut), float(estimate), float(error))


def threshold_interval(sweep: Sweep, rule: Rule) -> tuple[float, float]:
    """The range of thresholds that come out best in 95% of resamples, widened to hold the rule's own."""
    objective, chosen = sweep.objective, sweep.cut(rule)
    cuts = np.union1d(sweep.landmarks(300), [chosen])
    draws = sweep.resample(cuts, draws=400)
    merit = objective.value(draws)
    slack, spare = objective.slack(draws), objective.slack(sweep.counts)
    if slack is not None and spare is not None:
        merit = np.where(slack >= spare[chosen], merit, slack - 2)  # as much room as the chosen cut has
    best_cuts = cuts[merit[:, :-1].argmax(1)]
    fewest, most = np.quantile(best_cuts, [0.025, 0.975], method="nearest")
    return min(sweep.rule(most).threshold, rule.threshold), max(sweep.rule(fewest).threshold, rule.threshold)
