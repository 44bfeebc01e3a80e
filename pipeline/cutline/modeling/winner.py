"""Choosing the winning trial so that luck does not, and refitting it on all training rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from cutline.decision.figures import resampled_figures
from cutline.decision.sweep import Sweep
from cutline.modeling.boosting import refit_boosted
from cutline.modeling.problem import Problem
from cutline.modeling.trial import Trial, fit_learner
from cutline.runtime.columns import Column
from cutline.runtime.model import Labels, Member, Model
from cutline.runtime.odds import IDENTITY

IMBALANCED_BELOW = 0.25


@dataclass(frozen=True)
class Choice:
    """`top` leads on the metric `ranked_by`. `winner` may be another trial within one standard error of it."""

    winner: Trial
    top: Trial
    ranked_by: str


def ranking_metric(rank_by: str, base_rate: float) -> str:
    if rank_by != "auto":
        return rank_by
    return "average_precision" if min(base_rate, 1 - base_rate) < IMBALANCED_BELOW else "roc_auc"


def eligible(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.state == "complete" and trial.assessed.cutoff.feasible]


def choose(problem: Problem, trials: list[Trial], ranked_by: str) -> Choice | None:
    """Among the trials that noise cannot tell from the top one, the one with the lowest log loss."""
    if not (trials := eligible(trials)):
        return None
    top = max(trials, key=lambda trial: trial.metrics[ranked_by])
    error = top.assessed.cutoff.error
    if ranked_by != "objective":
        sweep = Sweep(top.probability, problem.validation, problem.objective)
        error = float(resampled_figures(sweep, top.assessed.cutoff.threshold)[ranked_by].std())
    close = [trial for trial in trials if trial.metrics[ranked_by] >= top.metrics[ranked_by] - error]
    return Choice(min(close, key=lambda trial: trial.metrics["log_loss"]), top, ranked_by)


def refit(
    problem: Problem,
    winner: Trial,
    trials: list[Trial],
    schema: tuple[tuple[Column, ...], Labels],
    mapper: Callable[..., Iterable[Any]] = map,
) -> Model:
    shares = winner.shares or {winner.number: 1.0}

    def member(trial: Trial) -> Member:
        if trial.rounds:
            learner = refit_boosted(problem, trial.candidate, trial.rounds)
        else:
            learner, _ = fit_learner(problem, trial.candidate, None)
        return Member(learner, trial.assessed.calibration, shares[trial.number])

    members = tuple(mapper(member, [trial for trial in trials if trial.number in shares]))
    calibration = winner.assessed.calibration if winner.shares else IDENTITY
    return Model(schema[0], members, calibration, winner.assessed.cutoff.threshold, schema[1])
