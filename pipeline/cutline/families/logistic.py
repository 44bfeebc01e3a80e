"""Logistic regression, plain, on splines, or on random Fourier features. Its coefficients alone are saved."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from cutline.errors import suggestion
from cutline.families.estimator import AnyEstimator, fit_estimator, with_class_numbers
from cutline.families.family import Family, Fit, Params
from cutline.families.problem import Candidate, Problem
from cutline.features.dense import Dense
from cutline.runtime.learners import Linear


class Logistic(Family):
    needs = (Dense,)
    offers = Dense.options

    def fit(self, problem: Problem, candidate: Candidate, fold: int | None) -> Fit:
        # The solver's tolerance is absolute, and the gradient shrinks with the share of the rarer class.
        tolerance = 2e-3 * min(problem.truth.base_rate, 1 - problem.truth.base_rate)
        chosen = with_class_numbers(self.model_params(problem.params(candidate)))
        model = LogisticRegression(**{"tol": tolerance, "random_state": problem.seed} | chosen)
        sample = self.sample(problem, candidate, fold)
        # Centred columns let the solver converge in a fraction of the iterations.
        mean = sample.matrix.mean(0)
        np.subtract(sample.matrix, mean, out=sample.matrix)
        unconverged = fit_estimator(model, sample)
        slopes = model.coef_[0].astype(float)
        coefficients = np.append(model.intercept_ - slopes @ mean, slopes)
        return Fit(Linear(coefficients, self.steps(problem, candidate, fold)), unconverged)

    def ignored(self, params: Params) -> dict[str, str]:
        if "gamma" in params and not params.get("waves"):
            return {"gamma": "gamma would be ignored without waves. Set waves, or remove it."}
        known = [*LogisticRegression().get_params(), *self.step_parameters]
        if unknown := params.keys() - known:
            return {name: f"there is no parameter {name}. {suggestion(name, known)}" for name in unknown}
        return AnyEstimator("sklearn.linear_model.LogisticRegression").ignored(self.model_params(params))
