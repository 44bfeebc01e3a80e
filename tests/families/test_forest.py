import numpy as np
import pytest

from cutline.families import family_of
from cutline.families.forest import margins_by_size
from cutline.families.problem import Candidate
from tests.fitting import problem_of
from tests.kit import customers


@pytest.mark.parametrize("size", [1, 7, 20])
def test_the_first_trees_of_a_forest_are_the_smaller_forest(size):
    problem = problem_of(customers(), target="churn", **{"families.forest.estimator": "xgboost_forest"})
    fit = family_of("xgboost_forest").fit
    whole, own = (fit(problem, Candidate("forest", {"n_estimators": trees}), 0).learner for trees in (20, size))
    expected = own.margin(problem.scored_matrix(0))
    np.testing.assert_allclose(margins_by_size(whole, problem, 0)[:, size - 1], expected, atol=1e-4)
