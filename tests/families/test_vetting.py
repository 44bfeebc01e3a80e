"""A parameter is applied or refused, and a classifier is shipped or refused."""

from pathlib import Path

import pytest
import xgboost

import cutline
from cutline.config import resolve
from cutline.families import family_of
from cutline.families.problem import Candidate
from cutline.families.vetting import require_applied, require_shippable
from tests import estimators
from tests.fitting import problem_of, settings_of
from tests.kit import measurements

LIGHT = {"estimator": "lightgbm.LGBMClassifier"}


def alone(name, family):
    return settings_of(families={name: family}, search={"families": name})


def check(name, family):
    require_applied(alone(name, family))


@pytest.mark.parametrize(
    ("name", "family", "message"),
    [
        ("xgboost", {"fixed.max_dept": 3}, "ignore max_dept. Did you mean 'max_depth'"),
        ("xgboost", {"space.max_dept": [2, 3]}, "ignore max_dept"),
        ("xgboost", {"fixed.eta": 0.3}, "Write learning_rate"),
        ("xgboost", {"fixed.lambda": 2}, "Write reg_lambda"),
        ("xgboost", {"fixed": {"alpha": 1, "reg_alpha": 2}}, "Write reg_alpha"),
        ("xgboost", {"fixed.random_state": 2}, "Write seed"),
        ("xgboost", {"fixed.n_estimators": 50}, "max_rounds limits it"),
        ("xgboost", {"fixed.eval_metric": "auc"}, "validation log loss"),
        ("xgboost", {"fixed.class_weight": "balanced"}, "ignore class_weight"),
        ("xgboost", {"fixed": {"rate_drop": 0.1, "verbosity": 0}}, "ignore rate_drop"),
        ("xgboost", {"fixed.tree_method": "exact"}, "cannot be fitted"),
        ("xgboost", {"starts": [{"gamma": 1}]}, "not in the space"),
        ("xgboost", {"fixed.gamma": 1, "space.gamma": [1, 2]}, "both fixed and in the space"),
        ("xgboost_forest", {"fixed.num_parallel_tree": 9}, "n_estimators sets its size"),
        ("xgboost_forest", {"fixed.max_rounds": 9}, "n_estimators sets its size"),
        ("logistic", {"fixed.max_itr": 9}, "Did you mean 'max_iter'"),
        ("logistic", {"fixed.gamma": 2}, "without waves"),
        ("logistic", {"fixed.n_jobs": 2}, "ignore n_jobs"),
        ("logistic", {"fixed.class_weight": {"yes": 5}}, "1 for the positive"),
        ("own", {"estimator": "xgboost.XGBClassifier", "fixed.max_dept": 3}, "ignore max_dept"),
        ("own", LIGHT | {"fixed": {"max_dept": 3, "verbose": -1}}, "ignore max_dept"),
        ("own", LIGHT | {"fixed": {"eta": 0.3, "verbose": -1}}, "ignore eta"),
    ],
)
def test_what_would_be_ignored_is_refused(name, family, message):
    with pytest.raises(cutline.InputError, match=f"families.{name}: .*{message}"):
        check(name, family)


def test_what_applies_is_let_through(capsys):
    before = xgboost.get_config()
    for name in resolve({}).families:
        check(name, {})
    check("xgboost", {"fixed": {"alpha": 1, "scale_pos_weight": 3, "monotone_constraints": "(1,0,0,0,0,-1)"}})
    check("xgboost", {"fixed.rate_drop": 0.1, "space.booster": ["gbtree", "dart"]})
    check("own", LIGHT | {"fixed": {"min_data_in_leaf": 5, "verbose": -1}})
    assert xgboost.get_config() == before and not capsys.readouterr().out


def test_nothing_is_stored_before_the_refusal(empty_folder):
    with pytest.raises(cutline.InputError, match="max_dept"):
        cutline.train(measurements(), "y", **{"families.xgboost.fixed.max_dept": 3})
    assert not list(empty_folder.iterdir())


@pytest.mark.parametrize("name", ["logistic", "sgd"])
@pytest.mark.parametrize("weights", [{0: 1, 1: 20}, "{0: 1, 1: 20}"])
def test_class_weights_are_applied(name, weights):
    def flagged(**extra):
        problem = problem_of(measurements(600), target="y", search={"families": name}, **extra)
        learner = family_of(problem.families[name].estimator).fit(problem, Candidate(name, {}), 0).learner
        return (learner.margin(problem.inputs.matrix) > 0).mean()

    assert flagged(**{f"families.{name}.fixed.class_weight": weights}) > 1.5 * flagged()


def test_a_classifier_must_come_from_a_package(tmp_path, monkeypatch):
    site = estimators.install(tmp_path / "site")
    (tmp_path / "mine.py").write_text(Path(estimators.__file__).read_text())
    monkeypatch.syspath_prepend(site)
    monkeypatch.syspath_prepend(tmp_path)
    require_shippable(alone("own", {"estimator": "misfits.Homemade"}))
    with pytest.raises(cutline.InputError, match=r"the module mine.*would load nowhere else"):
        require_shippable(alone("own", {"estimator": "mine.Homemade"}))
