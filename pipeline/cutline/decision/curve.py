"""A sweep thinned to the few hundred points that a plot needs."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Counts
from cutline.decision.sweep import Sweep


@dataclass(frozen=True)
class Curve:
    """`chosen` and `half` are the positions of the tuned threshold and of 0.5."""

    thresholds: np.ndarray
    counts: Counts
    chosen: int
    half: int


def trace(sweep: Sweep, threshold: float) -> Curve:
    """The counts at thresholds that are spread evenly both over the positives and over 0 to 1."""
    marks = sweep.landmarks(120)
    spread = np.linspace(0, len(sweep.levels) - 1, 40).astype(int)
    levels = [*sweep.levels[marks - 1], *sweep.levels[(marks - 2).clip(0)], *sweep.levels[spread]]
    thresholds = np.unique([*levels, *np.linspace(0, 1, 51), 0.5, threshold])[::-1]
    counts = sweep.counts.at([sweep.cut(each) for each in thresholds[:-1]])
    return Curve(thresholds, counts, int(np.argmax(thresholds == threshold)), int(np.argmax(thresholds == 0.5)))
