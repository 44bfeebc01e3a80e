"""Fitting the monotone map from a model's margins to probabilities."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from cutline.decision.counts import Truth
from cutline.runtime.odds import Calibration

BINS = 2000


def fit_calibration(margin: np.ndarray, truth: Truth) -> Calibration:
    """Beta calibration (Kull et al., 2017), fitted to finely binned margins so that its cost hardly grows."""
    if truth.weight is not None:
        margin, truth = margin[truth.weight > 0], truth[truth.weight > 0]
    rows, hits, centre = _binned(margin.astype(float), truth)

    # Platt's targets, a little short of 0 and 1, keep the fit finite when the classes are separated.
    positives, negatives = hits.sum(), (rows - hits).sum()
    hits = hits * (positives + 1) / (positives + 2) + (rows - hits) / (negatives + 2)
    prior = float(np.log(hits.sum() / (rows - hits).sum()))
    if len(rows) == 1:
        return 0.0, 0.0, prior

    terms = np.column_stack([log_expit(centre), -log_expit(-centre)])
    mean = rows @ terms / rows.sum()
    scale = np.sqrt(rows @ (terms - mean) ** 2 / rows.sum()) + 1e-12
    design = np.column_stack([(terms - mean) / scale, np.ones(len(rows))])

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ coefficients
        return rows @ np.logaddexp(0, odds) - hits @ odds, (rows * expit(odds) - hits) @ design

    bounds = [(0, None), (0, None), (None, None)]
    fitted = minimize(loss, [0.3, 0.3, prior], jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    slopes = fitted[:2] / scale
    # With one slope at zero the map would go flat at that end and tie scores that the model tells apart.
    slopes = np.maximum(slopes, 1e-6 * slopes.max())
    return float(slopes[0]), float(slopes[1]), float(fitted[2] - slopes @ mean)


def _binned(margin: np.ndarray, truth: Truth) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weight, the weight of the positives and the mean margin of each bin that has rows."""
    weights = truth.weights / truth.weights.mean()
    squeezed = np.arcsinh(margin / (np.abs(margin).mean() or 1))
    bins = ((squeezed - squeezed.min()) * (BINS / (np.ptp(squeezed) or 1))).astype(int)
    rows = np.bincount(bins, weights)
    hits = np.bincount(bins, weights * truth.positive)
    total = np.bincount(bins, weights * margin)
    filled = rows > 0
    return rows[filled], hits[filled], total[filled] / rows[filled]


def log_loss(probability: np.ndarray, truth: Truth) -> float:
    likelihood = np.where(truth.positive, probability, 1 - probability)
    return float(-np.average(np.log(likelihood + 1e-15), weights=truth.weight))
