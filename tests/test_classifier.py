import sys

import numpy as np
import polars
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import fbeta_score, precision_score, recall_score
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from cutline import Refused, ThresholdClassifier
from tests.kit import run

X, Y = make_classification(6000, 6, weights=[0.9], flip_y=0.05, random_state=0)
FIT, NEW = slice(3000), slice(3000, None)
MUST_FAIL = {
    "check_classifiers_train": "it wants predict to agree with predict_proba at 0.5 and decision_function at 0",
}


@parametrize_with_checks([ThresholdClassifier(LogisticRegression())], expected_failed_checks=lambda _: MUST_FAIL)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [LogisticRegression(), SGDClassifier(random_state=0, average=True)])
@pytest.mark.parametrize("how", [{}, {"val_size": 0.3}, {"val_size": 0.3, "refit": False}])
def test_tuning_beats_the_default_and_leaves_the_scores(estimator, how):
    tuned = ThresholdClassifier(estimator, beta=3, **how).fit(X[FIT], Y[FIT])
    own, default = (fbeta_score(Y[NEW], each.predict(X[NEW]), beta=3) for each in (tuned, tuned.estimator_))
    assert own > default
    assert np.array_equal(tuned.decision_function(X), tuned.estimator_.decision_function(X))
    assert hasattr(tuned, "predict_proba") == hasattr(estimator, "predict_proba")
    scores = tuned.predict_proba(X)[:, 1] if hasattr(tuned, "predict_proba") else tuned.decision_function(X)
    assert np.array_equal(tuned.predict(X), scores >= tuned.threshold_)


def test_objectives():
    def decided(**objective):
        return ThresholdClassifier(LogisticRegression(), **objective).fit(X[FIT], Y[FIT]).predict(X[NEW])

    assert precision_score(Y[NEW], decided(objective="precision_floor", floor=0.6)) >= 0.6
    assert recall_score(Y[NEW], decided(objective="recall_floor", floor=0.8)) >= 0.8
    assert decided(objective="alert_budget", rate=0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert decided(objective="cost", costs={"fp": 1, "fn": 20}).mean() > decided().mean()
    with pytest.raises(Refused, match="not reachable"):
        decided(objective="precision_floor", floor=0.999)


def test_the_rarer_text_label_is_positive_in_a_searched_pipeline():
    labels = np.where(Y, "bad", "good")
    pipeline = make_pipeline(StandardScaler(), ThresholdClassifier(LogisticRegression(), beta=3))
    space = {"thresholdclassifier__estimator__C": [0.1, 1, 10]}
    best = RandomizedSearchCV(pipeline, space, n_iter=2, cv=2, random_state=0).fit(X, labels).best_estimator_
    assert best[-1].pos_label_ == "bad" and (best.predict(X) == "bad").mean() > Y.mean()


def test_weights_reach_the_last_step_of_a_pipeline():
    def threshold(estimator):
        return ThresholdClassifier(estimator).fit(X[FIT], Y[FIT], sample_weight=1.0 + 4 * Y[FIT]).threshold_

    expected, nested = (
        threshold(LogisticRegression()),
        make_pipeline("passthrough", make_pipeline(LogisticRegression())),
    )
    assert threshold(nested) == expected
    with config_context(enable_metadata_routing=True):
        assert threshold(make_pipeline(LogisticRegression().set_fit_request(sample_weight=True))) == expected


def test_several_labels_are_each_decided_at_their_threshold():
    model = MultiOutputClassifier(ThresholdClassifier(LogisticRegression(), beta=3)).fit(X, np.c_[Y, Y[::-1]])
    flagged = [each.predict_proba(X)[:, 1] >= each.threshold_ for each in model.estimators_]
    assert np.array_equal(model.predict(X), np.transpose(flagged))


def test_repeats_of_a_row_count_once():
    folds = list(StratifiedKFold(5).split(X[:1500], Y[:1500]))

    def reachable(cv):
        with pytest.raises(Refused) as refusal:
            floor = ThresholdClassifier(LogisticRegression(), objective="precision_floor", floor=0.999, cv=cv)
            floor.fit(X[:1500], Y[:1500])
        return float(str(refusal.value).split()[-1].rstrip("."))

    assert reachable(folds * 10) == pytest.approx(reachable(folds), abs=0.02)


@pytest.mark.parametrize("table", [np.asarray, polars.DataFrame])
def test_copies_stay_in_one_fold(table):
    noise = np.random.default_rng(0).normal(size=(1500, 4))
    rows = np.concatenate([np.arange(1500), np.flatnonzero(Y[:1500])])
    tuned = ThresholdClassifier(DecisionTreeClassifier(random_state=0)).fit(table(noise[rows]), Y[rows])
    assert tuned.objective_ < 0.4


def test_equal_scores_are_said_not_to_separate():
    with pytest.warns(UserWarning, match="cannot separate"):
        ThresholdClassifier(LogisticRegression(), val_size=0.3).fit(np.ones((100, 1)), np.arange(100) < 20)


def test_it_imports_without_mlflow():
    done = run(
        sys.executable, "-c", "import sys; from cutline import ThresholdClassifier; print('mlflow' in sys.modules)"
    )
    assert done.stdout.strip() == "False"
