"""Carrying a rule from the fold models over to the model that is served.

Folds score equal rows a little differently, so a cut can fall inside a block that the served model flags whole or not
at all. A weak model's scores lie so close together that refitting moves them across the cut in the same way.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline.decision.counts import Scores
from cutline.decision.objectives import Objective
from cutline.decision.objectives.objective import Recut
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from cutline.runtime.rules import Rule


@dataclass(frozen=True)
class Served:
    """The rule to register. With `reachable` there is none, and that is the nearest floor or budget that holds."""

    rule: Rule
    validated: Rule  # what it was before
    chosen_on: Scores
    source: Literal["validation", "training", "test"] = "validation"  # of those scores
    reachable: float | None = None


def carry_over(
    objective: Objective, rule: Rule, validation: Scores, refitted: np.ndarray | None, test: Scores
) -> Served:
    """`refitted` are the served model's scores of the validation rows. Of `test`, the scores count and no label."""
    served = Served(rule, rule, validation)
    if refitted is not None:
        validated = Sweep(validation.probability, validation.truth, objective)
        final = Sweep(refitted, validation.truth, objective)
        if objective.strays(validated, final, rule):
            retuned = tune(final, refitted)
            recut = objective.cut_again(validated, final, rule, Recut(retuned.rule, retuned.reachable))
            served = Served(recut.rule, rule, Scores(refitted, validation.truth), "training", recut.reachable)
    tested = Sweep(test.probability, test.truth, objective)
    if on_test := objective.cut_on_test(tested, served.rule, is_checked=refitted is not None):
        served = Served(on_test.rule, rule, test, "test", on_test.reachable)
    return served
