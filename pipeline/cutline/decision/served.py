"""Carrying a threshold from the fold models over to the model that is served.

Folds score equal rows a little differently, so a cut can fall inside a block that the served model flags whole or not
at all. A weak model's scores lie so close together that refitting moves them across the cut in the same way.
"""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Scores
from cutline.decision.figures import clearly_broken
from cutline.decision.objectives import Aim, AlertBudget, Floor
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import budget_cut, lower_bound, tune

# On its own training rows a model flags somewhat more than on new ones, but only through positives that it has learned.
UNSPENT, LEARNED = 0.9, 1.5


@dataclass(frozen=True)
class Served:
    """The threshold to register, unless `reachable` or `smallest` says why there is none."""

    threshold: float
    moved_on: Scores | None = None  # the scores that moved it
    reachable: float | None = None  # the best floor that holds
    smallest: float | None = None  # the smallest budget within which anybody is flagged


def carry_over(
    objective: Aim, threshold: float, validation: Scores, refitted: np.ndarray | None, test: Scores
) -> Served:
    """`refitted` are the served model's scores of the validation rows. Of `test`, the scores count and no label."""
    served = Served(threshold)
    if refitted is not None:
        own = Scores(refitted, validation.truth)
        tuned, sweep = (Sweep(each.probability, each.truth, objective) for each in (validation, own))
        if _strays(tuned, sweep, threshold):
            served = _cut_again(tuned, sweep, threshold, own)
    if isinstance(objective, AlertBudget):
        sweep = Sweep(test.probability, test.truth, objective)
        unspent = refitted is None and not sweep.cut(threshold)
        if unspent or clearly_broken(sweep, served.threshold):
            served = _within_budget(sweep, objective, test)
    return served


def _strays(tuned: Sweep, served: Sweep, threshold: float) -> bool:
    """Whether the served model decides otherwise than validation did, even on rows that flatter it."""
    objective, cut = served.objective, served.cut(threshold)
    rate, validated = served.counts.flag_rate[cut], tuned.counts.flag_rate[tuned.cut(threshold)]
    if isinstance(objective, AlertBudget):
        more_false = served.counts.fp[cut] > tuned.counts.fp[tuned.cut(threshold)]
        return not UNSPENT * objective.rate <= rate <= objective.rate * (1 if more_false else LEARNED)
    if isinstance(objective, Floor) and not _shows_floor(served, cut, objective):
        return True
    return bool(rate < validated / 2)


def _shows_floor(sweep: Sweep, cut: int, objective: Floor) -> bool:
    return bool(lower_bound(sweep, np.array([cut]), objective, 1 - objective.confidence)[0] >= objective.floor)


def _cut_again(tuned: Sweep, served: Sweep, threshold: float, own: Scores) -> Served:
    objective = served.objective
    if isinstance(objective, AlertBudget):
        return _within_budget(served, objective, own)
    cutoff = tune(served, own.probability)
    if isinstance(objective, Floor) and objective.held == "recall":
        return Served(min(threshold, cutoff.threshold), own, cutoff.reachable)
    # These rows flatter the model, so it flags no further than it takes to reach validation's share.
    validated = tuned.counts.flag_rate[tuned.cut(threshold)]
    as_many = served.threshold(min(int(np.searchsorted(served.counts.flag_rate, validated)), len(served.levels)))
    return Served(max(as_many, cutoff.threshold), own, cutoff.reachable)


def _within_budget(sweep: Sweep, objective: AlertBudget, scores: Scores) -> Served:
    cut = budget_cut(sweep.counts, objective)
    return Served(sweep.threshold(cut), scores, smallest=None if cut else float(sweep.counts.flag_rate[1]))
