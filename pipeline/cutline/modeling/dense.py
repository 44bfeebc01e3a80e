"""Logistic regression and scikit-learn classifiers, which learn from the scaled, one-hot matrix."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from cutline.modeling.families import Candidate, build_estimator, with_class_numbers
from cutline.modeling.problem import Problem
from cutline.runtime.learners import Learner
from cutline.runtime.matrix import expand

KNOTS = [0.005, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995]
MAX_HOT_LEVELS, MAX_EXTRA_COLUMNS = 60, 1500
SAMPLE = 20_000


def _learn_bases(problem: Problem) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], float]:
    """The plain basis, the ramps that make splines of it, and its total variance. No label is used."""
    sample, numeric = problem.matrix[:: max(1, len(problem.matrix) // SAMPLE)], np.flatnonzero(~problem.categorical)
    absent = np.isnan(sample)
    knots = np.nanquantile(np.where(absent.all(0), 0, sample), KNOTS, axis=0).astype(np.float32)
    centre, middle, whole = knots[4], (knots[6] - knots[2]) / 2.5, (knots[-1] - knots[0]) / 5
    spread = np.where(middle > 0, middle, np.where(whole > 0, whole, 1))
    squeezed = np.arcsinh((np.where(absent, centre, sample) - centre) / spread)[:, numeric]
    deviation = squeezed.std(0)

    # Codes go by frequency, so the most common levels of every column come first.
    levels = {column: np.nanmax(sample[:, column], initial=-1) for column in np.flatnonzero(problem.categorical)}
    hot = [(column, code) for code in range(MAX_HOT_LEVELS) for column, last in levels.items() if code <= last]
    hot_column, hot_code = np.array(hot[: max(MAX_EXTRA_COLUMNS, 2 * len(levels))], int).reshape(-1, 2).T
    basis = {
        "centre": centre,
        "spread": spread,
        "numeric": numeric,
        "mean": squeezed.mean(0),
        "deviation": np.where(deviation > 0, deviation, 1),
        "gappy": numeric[absent[:, numeric].any(0)],
        "hot_column": hot_column,
        "hot_code": hot_code.astype(np.float32),
    }
    widths = np.diff(knots, axis=0)
    bends = (widths > 0) & ((widths > 0).sum(0) > 1) & ~problem.categorical
    bends &= bends.sum() <= MAX_EXTRA_COLUMNS
    ramps = {"ramp_column": np.nonzero(bends)[1], "ramp_start": knots[:-1][bends], "ramp_width": widths[bends]}
    return basis, ramps, float(expand(sample[:: max(1, len(sample) // 2000)], basis).var(0).sum()) or 1.0


def _basis(problem: Problem, params: dict[str, Any]) -> dict[str, np.ndarray]:
    """The basis that a logistic candidate asks for. The parameters that describe it are taken out of `params`."""
    basis, ramps, variance = problem.shared("bases", lambda: _learn_bases(problem))
    if params.pop("splines", False):
        basis = basis | ramps
    waves, gamma = params.pop("waves", 0), params.pop("gamma", 1.0)
    if not waves:
        return basis
    random, width = np.random.default_rng(problem.seed), expand(problem.matrix[:1], basis).shape[1]
    return basis | {
        "waves": random.normal(0, np.sqrt(2 * gamma / variance), (width, waves)),
        "phases": random.uniform(0, 2 * np.pi, waves),
        "amplitude": np.array(np.sqrt(2 / waves), np.float32),
        "direct": np.array(np.sqrt(gamma / variance), np.float32),
    }


def fit_dense(problem: Problem, candidate: Candidate, fold: int | None) -> tuple[Learner, bool]:
    """The model of one fold, or of all rows, and whether its solver converged."""
    path, params = problem.families[candidate.family].estimator, problem.params(candidate)
    if path == "logistic":
        basis = _basis(problem, params)
        # The solver's tolerance is absolute, and the gradient shrinks with the share of the rarer class.
        tolerance = 2e-3 * min(problem.truth.base_rate, 1 - problem.truth.base_rate)
        estimator = LogisticRegression(**{"tol": tolerance, "random_state": problem.seed} | with_class_numbers(params))
    else:
        basis, estimator = _basis(problem, {}), build_estimator(path, params, problem.seed)
    rows = problem.training_rows(fold, problem.keep_rates(candidate))
    weights = {} if problem.weights is None else {"sample_weight": problem.weights[rows]}
    dense = expand(problem.matrix[rows], basis)
    # Centred columns let the solver converge in a fraction of the iterations.
    mean = dense.mean(0) if path == "logistic" else 0
    dense -= mean
    estimator.fit(dense, problem.truth.positive[rows].astype(int), **weights)
    limit = getattr(estimator, "max_iter", None) or 0
    converged = not (hasattr(estimator, "tol") and 0 < limit <= np.max(getattr(estimator, "n_iter_", 0)))
    if path != "logistic":
        return Learner("estimator", estimator, basis), converged
    slopes = estimator.coef_[0].astype(float)
    return Learner("linear", np.append(estimator.intercept_ - slopes @ mean, slopes), basis), converged
