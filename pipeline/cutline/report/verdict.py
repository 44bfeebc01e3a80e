"""A decision as measured on rows that did not shape it: the numbers behind every summary, plot and page."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Scores, Truth
from cutline.decision.curve import Curve, trace
from cutline.decision.figures import Figures, clearly_broken, measure, point_figures, separates
from cutline.decision.objectives import Aim, FBeta
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import threshold_interval


@dataclass(frozen=True)
class Verdict:
    """`figures`, `curve` and `reliability` are from the test rows, and `options` from the validation rows."""

    objective: Aim
    threshold: float
    interval: tuple[float, float]
    figures: Figures
    curve: Curve
    options: Curve
    reliability: np.ndarray  # for each band of probability: its mean, its share of positives and its rows
    broken: bool
    separates: bool
    weight: str | None  # the column by which the figures are weighted
    unweighted: Figures | None  # then, the figures with each row counted once

    @property
    def metrics(self) -> Figures:
        threshold = {"threshold": self.threshold, "threshold_low": self.interval[0], "threshold_high": self.interval[1]}
        return threshold | {f"test_{name}": value for name, value in self.figures.items()}


def judge(
    objective: Aim,
    threshold: float,
    test: Scores,
    validation: Scores,
    weight: str | None = None,
    chosen_on: Scores | None = None,
) -> Verdict:
    """`chosen_on` are the scores that set the threshold, if they are not those of `validation`."""
    tested, options = (Sweep(each.probability, each.truth, objective) for each in (test, chosen_on or validation))
    figures, unweighted = measure(tested, threshold), None
    if test.truth.weight is not None:
        unweighted = point_figures(Sweep(test.probability, Truth(test.truth.positive), FBeta()), threshold)
    return Verdict(
        objective,
        threshold,
        threshold_interval(options, threshold),
        figures,
        trace(tested, threshold),
        trace(options, threshold),
        _reliability(test),
        clearly_broken(tested, threshold),
        separates(figures, validation),
        weight if unweighted else None,
        unweighted,
    )


def _reliability(scores: Scores) -> np.ndarray:
    """Each band holds an equal share of the expected positives, so that rare positives are not lost in one."""
    order = np.argsort(scores.probability)
    probability, truth = scores.probability[order], scores.truth[order]
    expected, bands = np.cumsum(probability * truth.weights) + 1e-300, int(np.clip(truth.positive.sum() // 8, 2, 10))
    band = np.minimum(expected / expected[-1] * bands, bands - 1).astype(int)
    weight, mean, share = (np.bincount(band, truth.weights * values) for values in (1, probability, truth.positive))
    held = weight > 0
    return np.array([mean[held] / weight[held], share[held] / weight[held], np.bincount(band)[held]])
