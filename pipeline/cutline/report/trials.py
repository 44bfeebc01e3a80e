"""A search in words: its trials, its winner and its leaderboard."""

import pandas as pd

from cutline.decision.objectives import Objective
from cutline.errors import listing
from cutline.fit import Fitted
from cutline.numerals import number
from cutline.report.words import RANKINGS, weighted_name
from cutline.search.trial import Trial
from cutline.search.winner import Ranking

METRICS = ["objective", "fbeta", "precision", "recall", "threshold", "roc_auc", "average_precision", "log_loss"]
TOO_GOOD_AUC = 0.985


def score_name(objective: Objective, ranked_by: str) -> str:
    return RANKINGS.get(ranked_by, objective.measure)


def run_name(trial: Trial, objective: Objective, ranked_by: str) -> str:
    """The score comes first, because the UI cuts long names short."""
    if trial.state == "failed":
        return f"{trial.name} (failed)"
    is_pruned = trial.state == "pruned"
    if not trial.assessed.tuning.feasible:
        return f"{trial.name} ({'pruned, ' if is_pruned else ''}below the {objective.limit})"
    return f"{number(trial.metrics[ranked_by])} {trial.name}{' (pruned)' if is_pruned else ''}"


def plot_title(trial: Trial, weight: str | None) -> str:
    rows = "the first fold" if trial.state == "pruned" else "validation rows"
    return f"{trial.name}, on {rows}{', weighted' if weight else ''}"


def best_so_far(best: float, objective: Objective, ranked_by: str) -> str:
    return f"best {score_name(objective, ranked_by)} {number(best)}"


def winner(ranking: Ranking, objective: Objective, weight: str | None = None) -> str:
    best, top = ranking.won, ranking.contenders[0]
    own, highest = best.metrics[ranking.ranked_by], top.metrics[ranking.ranked_by]
    name = weighted_name(score_name(objective, ranking.ranked_by), weight)
    members = f" ({best.candidate.params['members']})" if best.is_blend else ""
    said = f"The winner is {best.name}{members}, with {name} {number(own)} in validation."
    if own == highest:
        return said
    return (
        f"{said} It is not the top row: {top.name} has {number(highest)}, "
        "but that lead is within the noise, and the winner's probabilities are better."
    )


def all_failed(ranking: Ranking) -> str:
    first = ranking.trials[0]
    return f"Every trial failed. The first was {first.name}: {first.reason}"


def doubts(fitted: Fitted) -> list[str]:
    trials, found = fitted.ranking.trials, []
    auc = max(fitted.performance.figures["roc_auc"], fitted.ranking.won.metrics["roc_auc"])
    if auc >= TOO_GOOD_AUC:
        found.append(
            f"The scores look too good to be true (ROC AUC {auc:.3f}). The strongest columns are "
            f"{listing(list(fitted.importance)[:3])}. Check that each is known at the time of the decision."
        )
    cut_short = [trial for trial in trials if trial.unconverged and trial.state == "complete"]
    for family, parameter in dict.fromkeys((trial.candidate.family, trial.unconverged) for trial in cut_short):
        found.append(f"A model of the family {family} did not converge. Raise families.{family}.fixed.{parameter}.")
    if failed := [trial for trial in trials if trial.state == "failed"]:
        found.append(f"Trials that failed: {len(failed)}. The first was {failed[0].name}: {failed[0].reason}")
    return found


def leaderboard(ranking: Ranking) -> pd.DataFrame:
    rows = []
    for trial in ranking.ranked:
        state = "winner" if trial is ranking.winner else trial.state
        metrics = {name: trial.metrics.get(name) for name in METRICS}
        rows.append({"trial": trial.number, "family": trial.candidate.family, "state": state} | metrics)
    return pd.DataFrame(rows).astype(dict.fromkeys(METRICS, float))
