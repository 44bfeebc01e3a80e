"""One trial: a candidate's out-of-fold scores, calibrated, with the rule tuned on them."""

import time
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cutline.decision.assessment import Assessment, assess
from cutline.decision.counts import Figures, Truth
from cutline.errors import cause
from cutline.families import family_of
from cutline.families.family import Stage
from cutline.families.problem import Candidate, Problem, Stopped
from cutline.runtime.odds import calibrate

# A first fold must lower its family's best loss by this share to be worth the other folds.
MIN_GAIN = 3e-3


@dataclass(frozen=True)
class Bar:
    """What a trial must reach on the first fold, in either respect, to be worth the other folds."""

    log_loss: float
    objective: float

    @classmethod
    def set_by(cls, first_fold: Assessment) -> "Bar":
        """As among finished trials, the objective decides beyond a standard error, and the loss within one."""
        tuning = first_fold.tuning
        return cls(first_fold.metrics["log_loss"], tuning.objective + tuning.error if tuning.feasible else 0.0)

    def is_cleared_by(self, first_fold: Assessment) -> bool:
        has_lower_loss = first_fold.metrics["log_loss"] < self.log_loss * (1 - MIN_GAIN)
        return has_lower_loss or first_fold.tuning.objective > self.objective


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
    def is_blend(self) -> bool:
        return bool(self.shares)

    @property
    def can_win(self) -> bool:
        return self.state == "complete" and self.assessed.tuning.feasible

    @property
    def probability(self) -> np.ndarray:
        assert self.margin is not None
        return calibrate(self.margin, self.assessed.calibration)


def run_trial(problem: Problem, number: int, candidate: Candidate, bar: Bar | None) -> Trial:
    """Failure is a result too: the trial comes back with its reason."""
    start = time.perf_counter()
    try:
        trial = _run(problem, number, candidate, bar)
    except Stopped:
        raise
    except Exception as error:
        trial = Trial(number, candidate, "failed", reason=cause(error))
    return replace(trial, seconds=time.perf_counter() - start)


def _run(problem: Problem, number: int, candidate: Candidate, bar: Bar | None) -> Trial:
    family = family_of(problem.families[candidate.family].estimator)
    stages = family.stages(problem.for_candidate(candidate), candidate)

    first, opening = next(stages), None
    truth = problem.truth[problem.folds[0][1]]
    if truth.has_both:
        assessment = _assess(first, truth, problem)
        opening = Bar.set_by(assessment)
        if bar and not bar.is_cleared_by(assessment):
            return Trial(number, candidate, "pruned", assessment, None, opening, first.rounds, first.unconverged)

    whole = next(stages)
    assessment = _assess(whole, problem.validation, problem)
    return Trial(number, candidate, "complete", assessment, whole.margin, opening, whole.rounds, whole.unconverged)


def _assess(stage: Stage, truth: Truth, problem: Problem) -> Assessment:
    if not np.isfinite(stage.margin).all():
        raise ValueError("the model gave scores that are not finite")
    return assess(stage.margin, truth, problem.objective)


def bar_for(family: str, history: list[Trial]) -> Bar | None:
    """The best first fold of the family so far, and the best objective of any."""
    openings = [(trial.candidate.family, trial.opening) for trial in history if trial.opening]
    losses = [opening.log_loss for name, opening in openings if name == family]
    if not losses:
        return None
    return Bar(min(losses), max(opening.objective for _, opening in openings))
