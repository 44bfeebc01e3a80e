"""What a set of margins is worth, once it is calibrated and has a rule tuned on it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cutline.decision.calibration import fit_calibration, log_loss
from cutline.decision.counts import Figures, Scores, Truth
from cutline.decision.curve import Curve, trace
from cutline.decision.figures import point_figures
from cutline.decision.objectives import Objective
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import Tuning, tune
from cutline.runtime.odds import Calibration, calibrate, logit
from cutline.runtime.rules import HALF


@dataclass(frozen=True)
class Assessment:
    calibration: Calibration
    tuning: Tuning
    metrics: Figures
    curve: Curve


def assess(margin: np.ndarray, truth: Truth, objective: Objective) -> Assessment:
    calibration = fit_calibration(margin, truth)
    probability = calibrate(margin, calibration)
    sweep = Sweep(probability, truth, objective)
    tuning = tune(sweep, probability)
    metrics = point_figures(sweep, tuning.rule) | {
        "threshold": tuning.rule.threshold,
        "objective": tuning.objective,
        "log_loss": log_loss(probability, truth),
    }
    return Assessment(calibration, tuning, metrics, trace(sweep, tuning.rule))


def figures_if_retuned(
    scores: Scores, folds: Iterable[tuple[np.ndarray, np.ndarray]], objective: Objective
) -> Figures | None:
    """The figures when each row is decided by a rule that was tuned on the others. None if a floor is out of reach."""
    margin = logit(scores.probability)
    flagged = np.zeros(len(margin))
    for fit, score in folds:
        assessment = assess(margin[fit], scores.truth[fit], objective)
        if not assessment.tuning.feasible:
            return None
        probability = calibrate(margin[score], assessment.calibration)
        flagged[score] = assessment.tuning.rule.flags(probability)
    return point_figures(Sweep(flagged, scores.truth, objective), HALF)
