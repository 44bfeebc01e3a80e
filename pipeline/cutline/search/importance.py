"""Which columns and which hyperparameters mattered."""

from collections import defaultdict

import numpy as np
import pandas as pd

from cutline.runtime.matrix import layout
from cutline.runtime.model import Model
from cutline.runtime.odds import expit
from cutline.search.trial import Trial

ROWS_PER_CLASS, MAX_COLUMNS, FEWEST_TRIALS = 120, 60, 6


def column_importance(model: Model, matrix: np.ndarray, positive: np.ndarray) -> dict[str, float]:
    """How far shuffling each column moves the probability, on a balanced sample of rows; the strongest first."""
    random = np.random.default_rng(0)
    sides = [random.permutation(np.flatnonzero(positive == side))[:ROWS_PER_CLASS] for side in (True, False)]
    sample = matrix[np.concatenate(sides)]
    shuffled = random.permutation(sample)
    before = expit(model.margin(sample))
    sources = np.array([feature.sources[-1] for feature in layout(model.columns)])  # of two dates, the second

    # Of a wide table, only the columns that follow the score most closely are tried.
    ranks = pd.DataFrame(sample).rank(na_option="top").to_numpy()
    closeness = np.abs((before - before.mean()) @ (ranks - ranks.mean(0)))
    closest_first = sources[np.argsort(-closeness, kind="stable")].tolist()
    names = list(dict.fromkeys(closest_first))[:MAX_COLUMNS]

    altered = np.vstack([np.where(sources == name, shuffled, sample) for name in names])
    after = expit(model.margin(altered)).reshape(len(names), -1)
    moves = np.abs(after - before).mean(1)
    return dict(sorted(zip(names, moves.tolist()), key=lambda item: -item[1]))


def parameter_importance(trials: list[Trial]) -> dict[str, float]:
    """Each parameter's rank correlation with a low first-fold loss, in the families tried often enough."""
    records = defaultdict(list)
    for trial in trials:
        if trial.opening:
            records[trial.candidate.family].append(trial.candidate.params | {"": -trial.opening.log_loss})
    found: dict[str, float] = {}
    for family, own in records.items():
        if len(own) >= FEWEST_TRIALS:
            links = pd.DataFrame(own).corr("spearman", numeric_only=True)[""].drop("").dropna()
            found |= {f"{family}: {name}": float(link) for name, link in links.items()}
    return dict(sorted(found.items(), key=lambda item: -abs(item[1])))
