"""The figures of a decision, their intervals, and the comparison of two decisions."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Counts, Figures, Scores
from cutline.decision.objectives import Objective
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.objectives.objective import DRAWS
from cutline.decision.sweep import Sweep
from cutline.runtime.rules import HALF, Rule

CLEAR_AUC = 0.55


def _decision(counts: Counts, objective: Objective) -> dict[str, np.ndarray]:
    figures = {
        "fbeta": counts.fbeta(objective.beta),
        "precision": counts.precision,
        "recall": counts.recall,
        "flag_rate": counts.flag_rate,
        "objective": objective.value(counts),
    }
    figures |= objective.further_figures(counts)
    return {name: values[..., 0] for name, values in figures.items()}


def _ranking(counts: Counts) -> dict[str, np.ndarray]:
    base_rate = (counts.positives / counts.rows)[..., 0]
    return {"roc_auc": counts.roc_auc, "average_precision": counts.average_precision, "base_rate": base_rate}


def point_figures(sweep: Sweep, rule: Rule) -> Figures:
    figures = _decision(sweep.counts.at(sweep.cut(rule)), sweep.objective) | _ranking(sweep.counts)
    return {name: float(value) for name, value in figures.items()}


def _cells(counts: Counts, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The confusion matrix, scaled to so many rows."""
    cells = {"tp": counts.tp, "fp": counts.fp, "fn": counts.positives - counts.tp, "tn": counts.negatives - counts.fp}
    return {name: (values * (rows / counts.rows))[..., 0] for name, values in cells.items()}


def resampled_figures(sweep: Sweep, rule: Rule) -> dict[str, np.ndarray]:
    marks, cut = sweep.landmarks(250), sweep.cut(rule)
    cuts = np.unique([0, cut, *marks, *(marks - 1), len(sweep.levels)])
    draws = sweep.resample(cuts, DRAWS)
    curve = Counts(*(np.pad(values, ((0, 0), (1, 0))) for values in (draws.tp, draws.fp, draws.saved)))
    decided = draws.at(np.searchsorted(cuts, cut))
    return _decision(decided, sweep.objective) | _cells(decided, sweep.counts.rows) | _ranking(curve)


def measure(sweep: Sweep, rule: Rule) -> Figures:
    """Each figure with its 95% interval (`_low`, `_high`) and its value when deciding at 0.5 (`_at_half`)."""
    figures = point_figures(sweep, rule)
    for suffix, each in (("", rule), ("_at_half", HALF)):
        counts = sweep.counts.at(sweep.cut(each))
        found = _decision(counts, sweep.objective) | _cells(counts, counts.rows)
        figures |= {name + suffix: float(value) for name, value in found.items()}
    for name, draws in resampled_figures(sweep, rule).items():
        low, high = np.quantile(draws, [0.025, 0.975])
        figures |= {f"{name}_low": min(float(low), figures[name]), f"{name}_high": max(float(high), figures[name])}
    return figures | {"rows": float(len(sweep.truth)), "positives": float(sweep.truth.positive.sum())}


def separates(figures: Figures, validation: Scores) -> bool:
    """Whether a model with these test figures ranks better than chance.

    A small test part can neither show nor refute that, and one in forty passes by luck, so validation has a say.
    """
    if figures["roc_auc_low"] > CLEAR_AUC:
        return True
    draws = resampled_figures(Sweep(validation.probability, validation.truth, FBeta()), HALF)["roc_auc"]
    shown = draws.mean() - 3 * draws.std() > 0.5
    return bool(shown and (figures["roc_auc_low"] > 0.5 or figures["roc_auc_high"] >= draws.mean()))


@dataclass(frozen=True)
class Comparison:
    """Two decisions on the same rows. `confidence` is the chance that the challenger is really ahead."""

    challenger: float
    champion: float
    low: float
    high: float
    confidence: float

    @property
    def difference(self) -> float:
        return self.challenger - self.champion


def compare(challenger: tuple[Sweep, Rule], champion: tuple[Sweep, Rule]) -> Comparison:
    """A paired comparison of two (sweep, rule) decisions under one objective."""
    values, draws = [], []
    for seed, (sweep, rule) in enumerate((challenger, champion), 1):
        cut = np.array([sweep.cut(rule)])
        values.append(float(sweep.objective.value(sweep.counts.at(cut))[0]))
        draws.append(sweep.objective.value(sweep.resample(cut, 2 * DRAWS, prior_seed=seed))[:, 0])
    lead = draws[0] - draws[1]
    low, high = np.quantile(lead, [0.025, 0.975])
    return Comparison(values[0], values[1], float(low), float(high), float((lead > 0).mean()))
