"""Which columns and which hyperparameters mattered."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import sparse

from cutline.runtime.encoders import Inputs
from cutline.runtime.matrix import layout
from cutline.runtime.model import Model
from cutline.runtime.odds import expit
from cutline.search.trial import Trial

ROWS_PER_CLASS, MAX_COLUMNS, FEWEST_TRIALS = 120, 60, 6


def column_importance(model: Model, inputs: Inputs, positive: np.ndarray) -> dict[str, float]:
    """How far shuffling each column moves the probability, on a balanced sample of rows; the strongest first."""
    random = np.random.default_rng(0)
    sides = [random.permutation(np.flatnonzero(positive == side))[:ROWS_PER_CLASS] for side in (True, False)]
    sample = inputs[np.concatenate(sides)]
    shuffled = sample[random.permutation(len(sample))]
    before = expit(model.margin(sample))
    sources = np.array([feature.sources[-1] for feature in layout(model.columns)])  # of two dates, the second

    # Of a wide table, only the texts, the codes and the columns that follow the score most closely are tried.
    ranks = pd.DataFrame(sample.matrix).rank(na_option="top").to_numpy()
    closeness = np.abs((before - before.mean()) @ (ranks - ranks.mean(0)))
    closest_first = sources[np.argsort(-closeness, kind="stable")].tolist()
    names = list(dict.fromkeys([*sample.words, *sample.codes, *closest_first]))[:MAX_COLUMNS]

    altered = [_with_column_of(shuffled, sample, name, sources) for name in names]
    after = expit(model.margin(_stacked(altered))).reshape(len(names), -1)
    moves = np.abs(after - before).mean(1)
    return dict(sorted(zip(names, moves.tolist()), key=lambda item: -item[1]))


def _with_column_of(other: Inputs, rows: Inputs, name: str, sources: np.ndarray) -> Inputs:
    codes = {each: (other if each == name else rows).codes[each] for each in rows.codes}
    words = {each: (other if each == name else rows).words[each] for each in rows.words}
    return Inputs(np.where(sources == name, other.matrix, rows.matrix), codes, words, rows.code_places)


def _stacked(parts: list[Inputs]) -> Inputs:
    codes = {name: np.concatenate([part.codes[name] for part in parts]) for name in parts[0].codes}
    words = {name: sparse.vstack([part.words[name] for part in parts], format="csr") for name in parts[0].words}
    return Inputs(np.vstack([part.matrix for part in parts]), codes, words, parts[0].code_places)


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
