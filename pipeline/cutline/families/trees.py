"""What XGBoost's families share: their parameters, and rows that are binned once."""

from typing import ClassVar

import xgboost

from cutline.errors import cause, suggestion
from cutline.families.family import Family, Params
from cutline.families.fold_steps import steps_key
from cutline.families.problem import Candidate, Problem
from cutline.families.toy import SILENCING, said_to_be_unused, toy_table
from cutline.runtime.learners import xgboost_options
from cutline.runtime.steps import Step, apply_steps, features_after

LOGISTIC = "binary:logistic"
# XGBoost takes either name, and silently drops one if it gets both.
ALIASES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "random_state": "seed",
    "n_jobs": "nthread",
}
# Parameters of XGBoost's own training loops, which Cutline does not use.
OF_LOOPS = ("num_boost_round", "num_round", "early_stopping_rounds", "eval_metric")
BY_COLUMN = ("monotone_constraints", "interaction_constraints")  # a toy table has other columns


class Trees(Family):
    defaults: ClassVar[Params]
    size: ClassVar[str]  # the one of those that sets the number of trees, which XGBoost does not know
    instead: ClassVar[dict[str, str]]  # what to say of a parameter that would be ignored

    def booster_params(self, problem: Problem, candidate: Candidate) -> Params:
        """With `size` among them."""
        params = problem.params(candidate)
        width = len(problem.features) + sum(kind.most_added(params) for kind in self.step_kinds(params))
        bins = 256 if width <= 40 else 64 if width <= 500 else 32
        always = {"objective": LOGISTIC, "nthread": 1, "seed": problem.seed, "max_bin": bins, "verbosity": 0}
        return always | self.defaults | self.model_params(params)

    def binned(self, problem: Problem, candidate: Candidate, fold: int | None) -> xgboost.DMatrix:
        """The training rows of a fold, or of the refit, binned once for all trials that train on the same rows."""
        bins = self.booster_params(problem, candidate)["max_bin"]

        def make() -> xgboost.DMatrix:
            sample = self.sample(problem, candidate, fold)
            options = xgboost_options(sample.features)
            return xgboost.QuantileDMatrix(
                sample.matrix, sample.positive, weight=sample.weight, max_bin=bins, **options
            )

        if candidate.undersample is not None or "max_bin" in candidate.params:
            return make()
        key = ("binned", fold, problem.keep_rates(candidate), bins, self.matrix_key(problem, candidate))
        return problem.shared(key, make)

    def matrix_key(self, problem: Problem, candidate: Candidate) -> str:
        params = problem.params(candidate)
        return steps_key(self.step_kinds(params), params)

    def ignored(self, params: Params) -> dict[str, str]:
        given = {name: value for name, value in self.model_params(params).items() if name != self.size}
        found = {name: f"{name} would be ignored. {self.instead[name]}" for name in given.keys() & self.instead.keys()}
        for alias, name in ALIASES.items():
            if alias in given and name in {*given, *self.defaults, "seed", "nthread"}:
                found[alias] = f"{alias} is another name for {name}, which is set too. Write {name} instead."
        tried = {name: value for name, value in given.items() if name not in (*found, *BY_COLUMN, *SILENCING)}
        try:
            unused = _unused(tried)
        except ValueError as error:
            return found or {"": f"XGBoost cannot be fitted with these parameters. {cause(error)}"}
        for name in unused:
            known = xgboost.XGBClassifier().get_xgb_params().keys() - {name, *self.instead, *ALIASES}
            advice = suggestion(name, sorted({*known, self.size, *self.step_parameters}))
            found[name] = f"XGBoost would ignore {name}. {advice}"
        return found


def scored_rows(problem: Problem, fold: int, steps: tuple[Step, ...]) -> xgboost.DMatrix:
    matrix = apply_steps(steps, problem.scored_matrix(fold))
    return xgboost.DMatrix(matrix, **xgboost_options(features_after(steps, problem.features)))


def _unused(given: Params) -> set[str]:
    params = {"objective": LOGISTIC, "nthread": 1} | given | {"validate_parameters": True}
    rows = xgboost.QuantileDMatrix(*toy_table(), max_bin=params.get("max_bin"), nthread=1)
    return said_to_be_unused(lambda: xgboost.Booster(params, [rows]).update(rows, 0)) & given.keys()
