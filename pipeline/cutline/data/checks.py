"""What labelled rows must have before anything is learned from them."""

import numpy as np

from cutline.decision.counts import Truth
from cutline.decision.objectives import Aim, Cost
from cutline.errors import InputError, listing


def require_enough(truth: Truth, needed: int, which: str = "") -> None:
    positives = int((truth.positive & (truth.weights > 0)).sum())
    for count, side in ((positives, "positive"), (int((truth.weights > 0).sum()) - positives, "negative")):
        if count < needed:
            raise InputError(
                f"There are {count} {which}{side} rows, and at least {needed} are needed. Add labelled rows."
            )


def require_trade_off(objective: Aim, truth: Truth) -> None:
    """Cost columns must make a mistake dearer than the right decision, as numbers must. Some rows may differ."""
    if not isinstance(objective, Cost):
        return
    caught, alarmed = objective.gains(truth)
    for wrong, right, dearer in (("fn", "tp", caught[truth.positive]), ("fp", "tn", -alarmed[~truth.positive])):
        if dearer.sum() <= 0 and np.mean(dearer > 0) < 0.1:
            names = [cost for cost in (getattr(objective, wrong), getattr(objective, right)) if isinstance(cost, str)]
            raise InputError(
                f"A mistake must cost more than the right decision, but with {listing(names)}, objective.{wrong} is "
                f"no higher than objective.{right} in {np.mean(dearer <= 0):.0%} of the rows that it applies to. "
                "Check the sign: a loss is a positive cost, and a gain a negative one."
            )
