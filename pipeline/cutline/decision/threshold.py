"""Choosing the threshold: a function of scores alone, shared by trials, `retune` and the estimator."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from cutline.decision.counts import Counts, Truth, ratio
from cutline.decision.objectives import AlertBudget, Floor
from cutline.decision.sweep import Sweep

# Standard errors by which the real labels must disagree with the calibrated curve to overrule it.
OVERRULE = 2.0


@dataclass(frozen=True)
class Cutoff:
    """`objective` is the value to expect on new rows. Under a floor that is out of reach it is the shortfall."""

    threshold: float
    objective: float
    error: float
    reachable: float | None = None  # the best floor that holds, when the one asked for does not

    @property
    def feasible(self) -> bool:
        return self.reachable is None


def tune(sweep: Sweep, probability: np.ndarray) -> Cutoff:
    """The best threshold on the swept scores, given each row's calibrated probability."""
    objective, counts = sweep.objective, sweep.counts
    smoothed = sweep.expected(probability)
    counted, expected = objective.value(counts), objective.value(smoothed)
    if isinstance(objective, Floor):
        cuts = sweep.landmarks(1000)
        bound = lower_bound(sweep, cuts, objective)
        if bound.max() < objective.floor:
            best = float(bound.max())
            return Cutoff(sweep.threshold(cuts[bound.argmax()]), best - objective.floor, 0.0, best)
        holding = cuts[bound >= objective.floor]
        smooth = luckiest = holding[counted[holding].argmax()]
    elif isinstance(objective, AlertBudget):
        smooth = luckiest = budget_cut(counts, objective)
    else:
        # One imagined false alarm keeps a cut from resting on a handful of rows, and flagging nobody on new ones.
        wary = replace(smoothed, fp=smoothed.fp + sweep.truth.weights.mean())
        smooth, luckiest = objective.value(wary).argmax(), counted.argmax()

    rivals = np.unique([smooth, luckiest])
    draws = objective.value(sweep.resample(rivals, draws=200, units=500))[:, :-1]
    noise = (draws[:, 0] - draws[:, -1]).std()
    separated = counts.recall[luckiest] == 1 and counts.fp[luckiest] == 0
    cut = luckiest if separated or counted[luckiest] - counted[smooth] > OVERRULE * noise else smooth
    error = draws[:, np.searchsorted(rivals, cut)].std()
    estimate = np.clip(expected[cut], counted[cut] - OVERRULE * error, counted[cut] + error)
    return Cutoff(sweep.threshold(cut), float(estimate), float(error))


def budget_cut(counts: Counts, objective: AlertBudget) -> int:
    return int(np.flatnonzero(counts.flag_rate <= objective.rate)[-1])


def lower_bound(sweep: Sweep, cuts: np.ndarray, objective: Floor, risk: float | None = None) -> np.ndarray:
    """One-sided Clopper-Pearson bounds on the held measure, at the ascending `cuts`. The default risk is a search's."""
    counts, truth = sweep.counts.at(cuts), sweep.truth
    share = getattr(counts, objective.held)[:-1]
    rows = _trials(counts, objective)
    if truth.weight is not None or truth.group is not None:
        # Weighted or grouped rows are worth as many independent ones as would vary this much.
        draws = getattr(sweep.resample(cuts, draws=400), objective.held)[:, :-1]
        worth = ratio(draws.mean(0) * (1 - draws.mean(0)), draws.var(0)) - 2
        unweighted = Sweep(-sweep.first_cut, Truth(truth.positive), objective).counts.at(cuts)
        rows = worth.clip(1e-3, _trials(unweighted, objective))
    risk = risk or (1 - objective.confidence) * objective.risk_share
    return betaincinv(share * rows, (1 - share) * rows + 1, risk)


def _trials(counts: Counts, objective: Floor) -> np.ndarray:
    return (counts.tp + counts.fp)[:-1] if objective.held == "precision" else counts.positives


def threshold_interval(sweep: Sweep, threshold: float) -> tuple[float, float]:
    """The range of thresholds that come out best in 95% of resamples, widened to hold `threshold`."""
    objective, chosen = sweep.objective, sweep.cut(threshold)
    cuts = np.union1d(sweep.landmarks(300), [chosen])
    draws = sweep.resample(cuts, draws=400)
    merit = objective.value(draws)
    if (slack := objective.slack(draws)) is not None:
        spare = objective.slack(sweep.counts)
        assert spare is not None
        merit = np.where(slack >= spare[chosen], merit, slack - 2)  # as much room as the chosen cut has
    high, low = np.quantile(cuts[merit[:, :-1].argmax(1)], [0.025, 0.975], method="nearest")
    return min(sweep.threshold(low), threshold), max(sweep.threshold(high), threshold)
