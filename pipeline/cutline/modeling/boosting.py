"""XGBoost's boosted trees and random forests."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xgboost

from cutline.modeling.families import Candidate
from cutline.modeling.pairs import pair_basis, paired
from cutline.modeling.problem import Problem
from cutline.runtime.learners import Learner
from cutline.runtime.matrix import PAIRINGS, with_pairs
from cutline.runtime.odds import expit, logit

STEP, PATIENCE, MIN_GAIN = 10, 20, 5e-4
# The final model of a small table learns this many times more slowly than its trial, which steadies it.
SLOWER, SMALL = 3, 50_000


def booster_params(problem: Problem, candidate: Candidate) -> dict[str, Any]:
    chosen = problem.params(candidate)
    width = problem.matrix.shape[1] + len(PAIRINGS) * math.comb(chosen.pop("paired", 0), 2)
    bins = 256 if width <= 40 else 64 if width <= 500 else 32
    params = {"objective": "binary:logistic", "nthread": 1, "seed": problem.seed, "max_bin": bins, "verbosity": 0}
    if problem.families[candidate.family].estimator == "xgboost_forest":
        params |= {"learning_rate": 1, "reg_lambda": 1e-5, "subsample": 0.8, "colsample_bynode": 0.8} | chosen
        params["num_parallel_tree"] = params.pop("n_estimators", 100)
        return params
    return params | {"learning_rate": 0.1, "max_rounds": 1000} | chosen


def _scored(problem: Problem, rows: np.ndarray, basis: dict[str, np.ndarray]) -> xgboost.DMatrix:
    matrix = with_pairs(problem.matrix[rows], basis)
    return xgboost.DMatrix(matrix, **problem.xgboost_options(matrix))


def _binned(problem: Problem, candidate: Candidate, fold: int | None) -> xgboost.DMatrix:
    """The training rows of a fold, or of the refit, binned once for all trials that train on the same rows."""
    rates, bins = problem.keep_rates(candidate), booster_params(problem, candidate)["max_bin"]
    basis = pair_basis(problem, candidate, fold)

    def make() -> xgboost.DMatrix:
        rows = problem.training_rows(fold, rates)
        weight = None if problem.weights is None else problem.weights[rows]
        matrix, label = with_pairs(problem.matrix[rows], basis), problem.truth.positive[rows]
        return xgboost.QuantileDMatrix(matrix, label, weight=weight, max_bin=bins, **problem.xgboost_options(matrix))

    varies = candidate.undersample is not None or "max_bin" in candidate.params
    return make() if varies else problem.shared(("binned", fold, rates, bins, paired(problem, candidate)), make)


class _FoldBooster:
    """One fold's booster, which remembers its validation margins at every step."""

    def __init__(self, problem: Problem, candidate: Candidate, fold: int) -> None:
        rows, basis = problem.folds[fold][1], pair_basis(problem, candidate, fold)
        self.problem, self.truth = problem, problem.truth[rows]
        self.fit = _binned(problem, candidate, fold)
        self.score = problem.shared(("score", fold, paired(problem, candidate)), lambda: _scored(problem, rows, basis))
        params = booster_params(problem, candidate)
        self.max_rounds = params.pop("max_rounds")
        self.booster = xgboost.Booster(params, [self.fit, self.score])
        self.offset = np.log(np.divide(*problem.keep_rates(candidate)))
        self.losses: list[float] = []
        self.margins: list[np.ndarray] = []

    def loss(self, step: int) -> float:
        while len(self.losses) <= step:
            for number in range(STEP * len(self.losses), self.rounds(len(self.losses))):
                self.problem.check_running()
                self.booster.update(self.fit, number)
            margin = self.booster.predict(self.score, output_margin=True, validate_features=False)
            wrongness = np.where(self.truth.positive, -1, 1) * (margin + self.offset)
            self.losses.append(float(-np.log(expit(-wrongness)) @ self.truth.weights))
            self.margins.append(margin)
        return self.losses[step]

    def rounds(self, step: int) -> int:
        return min(STEP * (step + 1), self.max_rounds)


def _best_step(boosters: list[_FoldBooster]) -> int:
    """Boost all folds in step, and stop on their pooled loss."""
    best, lowest = 0, np.inf
    for step in range(-(-boosters[0].max_rounds // STEP)):
        loss = sum(booster.loss(step) for booster in boosters)
        if loss < lowest * (1 - MIN_GAIN):
            best, lowest = step, loss
        elif (step - best) * STEP >= PATIENCE:
            break
    return best


def boosted_margins(problem: Problem, candidate: Candidate) -> Iterator[tuple[np.ndarray, int]]:
    """Out-of-fold margins and the rounds behind them: for the first fold, and then for all."""
    boosters: list[_FoldBooster] = []
    for count in (1, len(problem.folds)):
        boosters += [_FoldBooster(problem, candidate, fold) for fold in range(len(boosters), count)]
        step = _best_step(boosters)
        yield np.concatenate([booster.margins[step] for booster in boosters]), boosters[0].rounds(step)


def refit_boosted(problem: Problem, candidate: Candidate, rounds: int) -> Learner:
    params, rows = booster_params(problem, candidate), _binned(problem, candidate, None)
    del params["max_rounds"]
    slower = SLOWER if len(problem.truth) <= SMALL else 1
    params["learning_rate"] /= slower
    booster = xgboost.Booster(params, [rows])
    for number in range(rounds * slower):
        problem.check_running()
        booster.update(rows, number)
    return Learner("boosted", booster.reset(), pair_basis(problem, candidate, None))


def fit_forest(problem: Problem, candidate: Candidate, fold: int | None) -> Learner:
    params, rows = booster_params(problem, candidate), _binned(problem, candidate, fold)
    booster = xgboost.Booster(params, [rows])
    booster.update(rows, 0)
    basis = pair_basis(problem, candidate, fold)
    return Learner("boosted" if params["objective"] == "binary:logistic" else "forest", booster.reset(), basis)


def margins_by_size(forest: Learner, problem: Problem, rows: np.ndarray) -> np.ndarray:
    """Column `k - 1` holds the margins of a logistic forest's first `k` trees, which are a forest of that size."""
    saved = json.loads(forest.fitted.save_raw("json"))["learner"]
    trees = saved["gradient_booster"]["model"]["trees"]
    leaves = forest.fitted.predict(_scored(problem, rows, forest.basis), pred_leaf=True)
    leaves = leaves.reshape(len(rows), -1).astype(int)
    values = np.column_stack([np.take(tree["split_conditions"], leaf) for tree, leaf in zip(trees, leaves.T)])
    base = logit(np.array(json.loads(saved["learner_model_param"]["base_score"])))
    return base + values.cumsum(1) * len(trees) / np.arange(1, len(trees) + 1)
