"""Checks on the training rows, before the search."""

import numpy as np

from cutline.decision.counts import Truth
from cutline.decision.objectives import FBeta
from cutline.decision.sweep import Sweep
from cutline.errors import InputError
from cutline.scoring import Column, layout

TELLING_AUC = 0.985
SAMPLE_PER_CLASS = 10_000


def require_enough(truth: Truth, needed: int, which: str = "") -> None:
    positives = int((truth.positive & (truth.weights > 0)).sum())
    for count, side in ((positives, "positive"), (int((truth.weights > 0).sum()) - positives, "negative")):
        if count < needed:
            raise InputError(
                f"There are {count} {which}{side} rows, and at least {needed} are needed. Add labelled rows."
            )


def find_leaks(matrix: np.ndarray, columns: tuple[Column, ...], positive: np.ndarray) -> list[str]:
    """A warning for each column that alone, or by being missing, nearly gives the target away."""
    random = np.random.default_rng(0)
    sides = [random.permutation(np.flatnonzero(positive == side))[:SAMPLE_PER_CLASS] for side in (True, False)]
    rows = random.permutation(np.concatenate(sides))
    weight = np.where(positive[rows], positive.sum() / len(sides[0]), (~positive).sum() / len(sides[1]))
    truth = Truth(positive[rows], weight)
    found: dict[str, str] = {}
    for column, values in zip(layout(columns), matrix[rows].T):
        absent = values == column.levels.index("") if "" in column.levels else np.isnan(values)
        if column.kind != "category" or "" in column.levels:
            how = absent.any() and _gives_away(absent.astype(int), truth, discrete=True)
            if how:
                found.setdefault(column.name, f"Whether {column.name!r} is missing {how}.")
        distinct, bins = np.unique(values, return_inverse=True)
        if column.kind != "category" and len(distinct) > 32:
            edges = np.nanquantile(values, np.linspace(0, 1, 33)[1:-1])
            bins = np.where(absent, 32, np.searchsorted(edges, values))
        if how := _gives_away(bins, truth, discrete=len(distinct) <= 32):
            found.setdefault(column.name, f"Column {column.name!r} {how}.")
    return [f"{text} If it is not known at the time of the decision, name it in drop." for text in found.values()]


def _gives_away(bins: np.ndarray, truth: Truth, discrete: bool) -> str | None:
    def tally(rows: slice, weights: np.ndarray) -> np.ndarray:
        return np.bincount(bins[rows], weights[rows], bins.max() + 1)

    hits = truth.weights * truth.positive
    scores = np.empty(len(bins))
    for learn, judge in ((slice(0, None, 2), slice(1, None, 2)), (slice(1, None, 2), slice(0, None, 2))):
        scores[judge] = ((tally(learn, hits) + truth.base_rate) / (tally(learn, truth.weights) + 1))[bins[judge]]
    if (auc := Sweep(scores, truth, FBeta()).counts.roc_auc) >= TELLING_AUC:
        return f"nearly gives the target away (AUC {auc:.3f} on its own)"
    caught, rows = tally(slice(None), hits), tally(slice(None), truth.weights)
    share = caught[(caught >= 20) & (caught >= 0.99 * rows)].sum() / hits.sum()
    if discrete and share >= 0.1 and truth.base_rate < 0.5:
        return f"gives the target away for {share:.0%} of the positives"
    return None
