"""The figures of a decision, their intervals, and the comparison of two decisions."""

from dataclasses import dataclass

import numpy as np

from cutline.decision.counts import Counts, Scores
from cutline.decision.objectives import Aim, Cost, FBeta
from cutline.decision.sweep import Sweep

Figures = dict[str, float]
DRAWS = 1000
CLEAR_AUC = 0.55


def _decision(counts: Counts, objective: Aim) -> dict[str, np.ndarray]:
    figures = {
        "fbeta": counts.fbeta(objective.beta),
        "precision": counts.precision,
        "recall": counts.recall,
        "flag_rate": counts.flag_rate,
        "objective": objective.value(counts),
    }
    if isinstance(objective, Cost):
        figures["savings_vs_nobody"] = counts.saved / counts.rows
        figures["savings_vs_everybody"] = (counts.saved - counts.saved[..., -1:]) / counts.rows
    return {name: values[..., 0] for name, values in figures.items()}


def _ranking(counts: Counts) -> dict[str, np.ndarray]:
    base_rate = (counts.positives / counts.rows)[..., 0]
    return {"roc_auc": counts.roc_auc, "average_precision": counts.average_precision, "base_rate": base_rate}


def point_figures(sweep: Sweep, threshold: float) -> Figures:
    figures = _decision(sweep.counts.at(sweep.cut(threshold)), sweep.objective) | _ranking(sweep.counts)
    return {name: float(value) for name, value in figures.items()}


def _cells(counts: Counts, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The confusion matrix, scaled to so many rows."""
    cells = {"tp": counts.tp, "fp": counts.fp, "fn": counts.positives - counts.tp, "tn": counts.negatives - counts.fp}
    return {name: (values * (rows / counts.rows))[..., 0] for name, values in cells.items()}


def resampled_figures(sweep: Sweep, threshold: float) -> dict[str, np.ndarray]:
    marks, cut = sweep.landmarks(250), sweep.cut(threshold)
    cuts = np.unique([0, cut, *marks, *(marks - 1), len(sweep.levels)])
    draws = sweep.resample(cuts, DRAWS)
    curve = Counts(*(np.pad(values, ((0, 0), (1, 0))) for values in (draws.tp, draws.fp, draws.saved)))
    decided = draws.at(np.searchsorted(cuts, cut))
    return _decision(decided, sweep.objective) | _cells(decided, sweep.counts.rows) | _ranking(curve)


def measure(sweep: Sweep, threshold: float) -> Figures:
    """Each figure with its 95% interval (`_low`, `_high`) and its value when deciding at 0.5 (`_at_half`)."""
    figures = point_figures(sweep, threshold)
    for suffix, at in (("", threshold), ("_at_half", 0.5)):
        counts = sweep.counts.at(sweep.cut(at))
        found = _decision(counts, sweep.objective) | _cells(counts, counts.rows)
        figures |= {name + suffix: float(value) for name, value in found.items()}
    for name, draws in resampled_figures(sweep, threshold).items():
        low, high = np.quantile(draws, [0.025, 0.975])
        figures |= {f"{name}_low": min(float(low), figures[name]), f"{name}_high": max(float(high), figures[name])}
    return figures | {"rows": float(len(sweep.truth)), "positives": float(sweep.truth.positive.sum())}


def clearly_broken(sweep: Sweep, threshold: float) -> bool:
    """Whether these rows show, at the objective's confidence, that its floor or budget does not hold."""
    slack = sweep.objective.slack(sweep.resample(np.array([sweep.cut(threshold)]), DRAWS))
    return slack is not None and bool(np.quantile(slack[:, 0], sweep.objective.confidence) < 0)


def separates(figures: Figures, validation: Scores) -> bool:
    """Whether a model with these test figures ranks better than chance.

    A small test part can neither show nor refute that, and one in forty passes by luck, so validation has a say.
    """
    if figures["roc_auc_low"] > CLEAR_AUC:
        return True
    draws = resampled_figures(Sweep(validation.probability, validation.truth, FBeta()), 0.5)["roc_auc"]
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


def compare(challenger: tuple[Sweep, float], champion: tuple[Sweep, float]) -> Comparison:
    """A paired comparison of two (sweep, threshold) decisions under one objective."""
    values, draws = [], []
    for seed, (sweep, threshold) in enumerate((challenger, champion), 1):
        cut = np.array([sweep.cut(threshold)])
        values.append(float(sweep.objective.value(sweep.counts.at(cut))[0]))
        draws.append(sweep.objective.value(sweep.resample(cut, 2 * DRAWS, prior_seed=seed))[:, 0])
    lead = draws[0] - draws[1]
    low, high = np.quantile(lead, [0.025, 0.975])
    return Comparison(values[0], values[1], float(low), float(high), float((lead > 0).mean()))
