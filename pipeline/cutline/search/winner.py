"""Choosing the winning trial so that luck does not."""

from dataclasses import dataclass

from cutline.decision.figures import resampled_figures
from cutline.decision.sweep import Sweep
from cutline.families.problem import Problem
from cutline.search.trial import Trial

IMBALANCED_BELOW = 0.25
STATES = ("complete", "pruned", "failed")


@dataclass(frozen=True)
class Ranking:
    """A finished search. Its `winner`, if it has one, is within one standard error of the top."""

    trials: list[Trial]  # in the order of their numbers
    ranked_by: str
    winner: Trial | None

    @property
    def ranked(self) -> list[Trial]:
        """Those that can win come first. A pruned trial's figures are from one fold."""

        def place(trial: Trial) -> tuple[int, bool, float]:
            is_feasible = trial.assessment is not None and trial.assessment.tuning.feasible
            return STATES.index(trial.state), not is_feasible, -trial.metrics.get(self.ranked_by, 0)

        return sorted(self.trials, key=place)

    @property
    def contenders(self) -> list[Trial]:
        return [trial for trial in self.ranked if trial.can_win]

    @property
    def won(self) -> Trial:
        assert self.winner is not None
        return self.winner

    @property
    def searched(self) -> int:
        return sum(not trial.is_blend for trial in self.trials)


def ranking_metric(rank_by: str, base_rate: float) -> str:
    if rank_by != "auto":
        return rank_by
    return "average_precision" if min(base_rate, 1 - base_rate) < IMBALANCED_BELOW else "roc_auc"


def choose(problem: Problem, trials: list[Trial], ranked_by: str) -> Ranking:
    """Among the trials that noise cannot tell from the top one, the one with the lowest log loss wins."""
    contenders = [trial for trial in trials if trial.can_win]
    if not contenders:
        return Ranking(trials, ranked_by, None)
    top = max(contenders, key=lambda trial: trial.metrics[ranked_by])
    error = top.assessed.tuning.error
    if ranked_by != "objective":
        sweep = Sweep(top.probability, problem.validation, problem.objective)
        error = float(resampled_figures(sweep, top.assessed.tuning.rule)[ranked_by].std())
    close = [trial for trial in contenders if trial.metrics[ranked_by] >= top.metrics[ranked_by] - error]
    return Ranking(trials, ranked_by, min(close, key=lambda trial: trial.metrics["log_loss"]))
