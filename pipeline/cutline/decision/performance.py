"""A decision as measured on rows that did not shape it: the numbers behind every summary, plot and page."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Figures, Scores, Truth
from cutline.decision.curve import Curve, trace
from cutline.decision.figures import measure, point_figures, separates
from cutline.decision.objectives import Objective
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import threshold_interval
from cutline.runtime.rules import Rule


@dataclass(frozen=True)
class Performance:
    """`figures`, `curve` and `reliability` are from the test rows, and `options` from those that chose the rule."""

    objective: Objective
    rule: Rule
    interval: tuple[float, float]  # of the threshold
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
        low, high = self.interval
        threshold = {"threshold": self.rule.threshold, "threshold_low": low, "threshold_high": high}
        return threshold | {f"test_{name}": value for name, value in self.figures.items()}


def measure_performance(
    objective: Objective,
    rule: Rule,
    test: Scores,
    validation: Scores,
    weight: str | None = None,
    chosen_on: Scores | None = None,
) -> Performance:
    """`chosen_on` are the scores that set the rule, if they are not those of `validation`."""
    chosen_on = chosen_on or validation
    tested = Sweep(test.probability, test.truth, objective)
    options = Sweep(chosen_on.probability, chosen_on.truth, objective)
    figures = measure(tested, rule)
    unweighted = None
    if test.truth.weight is not None:
        unweighted = point_figures(Sweep(test.probability, Truth(test.truth.positive), FBeta()), rule)
    return Performance(
        objective=objective,
        rule=rule,
        interval=threshold_interval(options, rule),
        figures=figures,
        curve=trace(tested, rule),
        options=trace(options, rule),
        reliability=_reliability(test),
        broken=objective.is_clearly_broken(tested, rule),
        separates=separates(figures, validation),
        weight=weight if unweighted else None,
        unweighted=unweighted,
    )


def _reliability(scores: Scores) -> np.ndarray:
    """Each band holds an equal share of the expected positives, so that rare positives are not lost in one."""
    ordered = scores[np.argsort(scores.probability)]
    probability, truth = ordered.probability, ordered.truth
    bands = int(np.clip(truth.positive.sum() // 8, 2, 10))
    expected = np.cumsum(probability * truth.weights) + 1e-300
    band = np.minimum(expected / expected[-1] * bands, bands - 1).astype(int)
    weight = np.bincount(band, truth.weights)
    predicted = np.bincount(band, truth.weights * probability)
    positive = np.bincount(band, truth.weights * truth.positive)
    held = weight > 0
    return np.array([predicted[held] / weight[held], positive[held] / weight[held], np.bincount(band)[held]])
