"""XGBoost's random forests."""

import json
from typing import ClassVar

import numpy as np
import xgboost

from cutline.families.family import Fit, Params
from cutline.families.problem import Candidate, Problem
from cutline.families.trees import LOGISTIC, OF_LOOPS, Trees, scored_rows
from cutline.runtime.learners import Averaged, Boosted, Learner
from cutline.runtime.odds import logit

SIZING = "n_estimators sets its size."


class Forest(Trees):
    defaults: ClassVar[Params] = {
        "learning_rate": 1,
        "reg_lambda": 1e-5,
        "subsample": 0.8,
        "colsample_bynode": 0.8,
        "n_estimators": 100,
    }
    size = "n_estimators"
    instead: ClassVar[dict[str, str]] = dict.fromkeys((*OF_LOOPS, "max_rounds", "num_parallel_tree"), SIZING)

    def fit(self, problem: Problem, candidate: Candidate, fold: int | None) -> Fit:
        params = self.booster_params(problem, candidate)
        params["num_parallel_tree"] = params.pop("n_estimators")
        rows = self.binned(problem, candidate, fold)
        booster = xgboost.Booster(params, [rows])
        booster.update(rows, 0)
        learner = Boosted if params["objective"] == LOGISTIC else Averaged
        return Fit(learner(booster.reset(), self.steps(problem, candidate, fold)))


def margins_by_size(forest: Learner, problem: Problem, fold: int) -> np.ndarray:
    """Column `k - 1` holds the margins of a logistic forest's first `k` trees, which are a forest of that size."""
    saved = json.loads(forest.fitted.save_raw("json"))["learner"]
    trees = saved["gradient_booster"]["model"]["trees"]
    base = logit(np.array(json.loads(saved["learner_model_param"]["base_score"])))
    rows = scored_rows(problem, fold, forest.steps)
    leaves = forest.fitted.predict(rows, pred_leaf=True).reshape(rows.num_row(), -1).astype(int)
    values = np.column_stack([np.take(tree["split_conditions"], leaf) for tree, leaf in zip(trees, leaves.T)])
    sizes = np.arange(1, len(trees) + 1)
    return base + values.cumsum(1) * len(trees) / sizes
