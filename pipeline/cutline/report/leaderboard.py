"""The trials of a search, ranked."""

import pandas as pd

from cutline.modeling.trial import Trial

METRICS = ["objective", "fbeta", "precision", "recall", "threshold", "roc_auc", "average_precision", "log_loss"]


def rank(trials: list[Trial], ranked_by: str) -> list[Trial]:
    """Those that can win come first. A pruned trial's figures are from one fold."""

    def place(trial: Trial) -> tuple[int, bool, float]:
        feasible = trial.assessment is not None and trial.assessment.cutoff.feasible
        return ("complete", "pruned", "failed").index(trial.state), not feasible, -trial.metrics.get(ranked_by, 0)

    return sorted(trials, key=place)


def leaderboard(ranked: list[Trial], winner: Trial | None) -> pd.DataFrame:
    rows = [
        {"trial": each.number, "family": each.candidate.family, "state": "winner" if each is winner else each.state}
        | {name: each.metrics.get(name) for name in METRICS}
        for each in ranked
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(METRICS, float))
