"""One trial: a candidate's out-of-fold scores, calibrated, with the threshold tuned on them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cutline.decision.calibration import fit_calibration, log_loss
from cutline.decision.counts import Truth
from cutline.decision.curve import Curve, trace
from cutline.decision.figures import Figures, point_figures
from cutline.decision.objectives import Aim
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import Cutoff, tune
from cutline.errors import cause
from cutline.modeling.boosting import boosted_margins, booster_params, fit_forest
from cutline.modeling.dense import fit_dense
from cutline.modeling.families import Candidate
from cutline.modeling.problem import Problem, Stopped
from cutline.runtime.learners import Learner
from cutline.runtime.odds import Calibration, calibrate

# A first fold must lower its family's best loss by this share to be worth the other folds.
MIN_GAIN = 3e-3


@dataclass(frozen=True)
class Assessment:
    """What a set of validation margins is worth."""

    calibration: Calibration
    cutoff: Cutoff
    metrics: Figures
    curve: Curve


@dataclass(frozen=True)
class Bar:
    """What a trial must reach on the first fold, in either respect, to be worth the other folds."""

    log_loss: float
    objective: float


@dataclass(frozen=True)
class Trial:
    number: int
    candidate: Candidate
    state: Literal["complete", "pruned", "failed"]
    assessment: Assessment | None = None
    margin: np.ndarray | None = None  # of complete trials alone
    opening: Bar | None = None  # the bar that this trial's first fold sets
    rounds: int = 0
    unconverged: str | None = None  # the parameter to raise
    reason: str | None = None
    seconds: float = 0.0
    shares: dict[int, float] = field(default_factory=dict)  # a blend's members, by trial number

    @property
    def assessed(self) -> Assessment:
        assert self.assessment is not None
        return self.assessment

    @property
    def metrics(self) -> Figures:
        return self.assessment.metrics if self.assessment else {}

    @property
    def name(self) -> str:
        return f"{self.candidate.family} #{self.number}"

    @property
    def probability(self) -> np.ndarray:
        assert self.margin is not None
        return calibrate(self.margin, self.assessed.calibration)


def assess(margin: np.ndarray, truth: Truth, objective: Aim, calibration: Calibration | None = None) -> Assessment:
    calibration = calibration or fit_calibration(margin, truth)
    probability = calibrate(margin, calibration)
    sweep = Sweep(probability, truth, objective)
    cutoff = tune(sweep, probability)
    metrics = point_figures(sweep, cutoff.threshold)
    metrics |= {"threshold": cutoff.threshold, "objective": cutoff.objective, "log_loss": log_loss(probability, truth)}
    return Assessment(calibration, cutoff, metrics, trace(sweep, cutoff.threshold))


def fit_learner(problem: Problem, candidate: Candidate, fold: int | None) -> tuple[Learner, bool]:
    """Fit any family but boosted trees, whose folds are fitted together. Also says whether it converged."""
    problem.check_running()
    if problem.families[candidate.family].estimator == "xgboost_forest":
        return fit_forest(problem, candidate, fold), True
    return fit_dense(problem, candidate, fold)


def _stages(problem: Problem, trial: Trial) -> Iterator[Trial]:
    """The trial with the margins of the first fold, and then with those of all folds."""
    candidate = trial.candidate
    if problem.families[candidate.family].estimator == "xgboost":
        for margin, rounds in boosted_margins(problem, candidate):
            capped = rounds == booster_params(problem, candidate)["max_rounds"]
            yield replace(trial, margin=margin, rounds=rounds, unconverged="max_rounds" if capped else None)
        return
    margins: list[np.ndarray] = []
    for count in (1, len(problem.folds)):
        for fold in range(len(margins), count):
            learner, converged = fit_learner(problem, candidate, fold)
            margins.append(learner.margin(problem.matrix[problem.folds[fold][1]]))
            trial = trial if converged else replace(trial, unconverged="max_iter")
        yield replace(trial, margin=np.concatenate(margins))


def run_trial(problem: Problem, number: int, candidate: Candidate, bar: Bar | None) -> Trial:
    """Failure is a result too: the trial comes back with its reason."""
    start = time.perf_counter()
    try:
        trial = _race(problem, Trial(number, candidate, "complete"), bar)
    except Stopped:
        raise
    except Exception as error:
        trial = Trial(number, candidate, "failed", reason=cause(error))
    return replace(trial, seconds=time.perf_counter() - start)


def _race(problem: Problem, trial: Trial, bar: Bar | None) -> Trial:
    def assessed(stage: Trial, truth: Truth) -> Trial:
        if stage.margin is None or not np.isfinite(stage.margin).all():
            raise ValueError("the model gave scores that are not finite")
        return replace(stage, assessment=assess(stage.margin, truth, problem.objective))

    stages, truth = _stages(problem, trial), problem.truth[problem.folds[0][1]]
    first, opening = next(stages), None
    if 0 < truth.weights @ truth.positive < truth.weights.sum():
        first = assessed(first, truth)
        cutoff, loss = first.assessed.cutoff, first.metrics["log_loss"]
        # As among finished trials, the objective decides beyond a standard error, and the loss within one.
        opening = Bar(loss, cutoff.objective + cutoff.error if cutoff.feasible else 0.0)
        if bar and loss >= bar.log_loss * (1 - MIN_GAIN) and cutoff.objective <= bar.objective:
            return replace(first, state="pruned", margin=None, opening=opening)
    return replace(assessed(next(stages), problem.validation), opening=opening)


def bar_for(family: str, history: list[Trial]) -> Bar | None:
    """The best first fold of the family so far, and the best objective of any."""
    openings = [(trial.candidate.family, trial.opening) for trial in history if trial.opening]
    losses = [opening.log_loss for name, opening in openings if name == family]
    return Bar(min(losses), max(opening.objective for _, opening in openings)) if losses else None
