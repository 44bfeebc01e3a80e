"""Which columns and which hyperparameters mattered."""

from collections import Counter

import numpy as np
import pandas as pd

from cutline.modeling.trial import Trial
from cutline.runtime.matrix import layout
from cutline.runtime.model import Model
from cutline.runtime.odds import expit

ROWS_PER_CLASS, MAX_COLUMNS = 120, 60


def column_importance(model: Model, matrix: np.ndarray, positive: np.ndarray) -> dict[str, float]:
    """How far shuffling each column moves the probability, on a balanced sample of rows; the strongest first."""
    random = np.random.default_rng(0)
    sides = [random.permutation(np.flatnonzero(positive == side))[:ROWS_PER_CLASS] for side in (True, False)]
    sample = matrix[np.concatenate(sides)]
    before, shuffled = expit(model.margin(sample)), random.permutation(sample)
    sources = np.array([column.name for column in layout(model.columns)])
    # Of a wide table, only the columns that follow the score most closely are tried.
    ranks = pd.DataFrame(sample).rank(na_option="top").to_numpy()
    closeness = np.abs((before - before.mean()) @ (ranks - ranks.mean(0)))
    names = list(dict.fromkeys(sources[np.argsort(-closeness, kind="stable")].tolist()))[:MAX_COLUMNS]
    after = expit(model.margin(np.vstack([np.where(sources == name, shuffled, sample) for name in names])))
    moves = np.abs(after.reshape(len(names), -1) - before).mean(1)
    return dict(sorted(zip(names, moves.tolist()), key=lambda item: -item[1]))


def parameter_importance(trials: list[Trial]) -> dict[str, float]:
    """Each parameter's rank correlation with a low first-fold loss, in the families tried at least six times."""
    tried = Counter(trial.candidate.family for trial in trials if trial.opening)
    found: dict[str, float] = {}
    for family in (name for name, count in tried.items() if count >= 6):
        own = [(each.candidate.params, each.opening) for each in trials if each.candidate.family == family]
        table = pd.DataFrame([params | {"": -opening.log_loss} for params, opening in own if opening])
        links = table.corr("spearman", numeric_only=True)[""].drop("").dropna()
        found |= {f"{family}: {name}": float(link) for name, link in links.items()}
    return dict(sorted(found.items(), key=lambda item: -abs(item[1])))
