"""A sweep thinned to the few hundred points that a plot needs."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Counts
from cutline.decision.sweep import Sweep
from cutline.runtime.rules import HALF, Rule


@dataclass(frozen=True)
class Curve:
    """`chosen` and `half` are the positions of the tuned threshold and of 0.5."""

    thresholds: np.ndarray
    counts: Counts
    chosen: int
    half: int


def trace(sweep: Sweep, rule: Rule) -> Curve:
    """The counts at thresholds that are spread evenly both over the positives and over 0 to 1."""
    marks = sweep.landmarks(120)
    spread = np.linspace(0, len(sweep.levels) - 1, 40).astype(int)
    places = np.concatenate([marks - 1, (marks - 2).clip(0), spread])
    thresholds = np.unique([*sweep.levels[places], *np.linspace(0, 1, 51), HALF.threshold, rule.threshold])[::-1]
    cuts = np.searchsorted(-sweep.levels, -thresholds[:-1], side="right")
    counts = sweep.counts.at(cuts)
    chosen, half = (int(np.argmax(thresholds == each.threshold)) for each in (rule, HALF))
    return Curve(thresholds, counts, chosen, half)
