"""Cutline's threshold tuning as a scikit-learn estimator."""

import warnings
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit, check_cv
from sklearn.utils import _safe_indexing, check_array, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from cutline.decision.calibration import fit_calibration
from cutline.decision.counts import Truth
from cutline.decision.objectives import Objective
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from cutline.errors import Refused
from cutline.scoring import calibrate, logit


def _wrapped_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A binary classifier that decides at a threshold tuned on rows it was not fitted to.

    Parameters
    ----------
    estimator : a classifier with `predict_proba` or `decision_function`
    objective : "fbeta", "cost", "precision_floor", "recall_floor" or "alert_budget"
    beta, floor, confidence, rate : the objective's settings
    costs : for "cost", a dict with any of the keys "tp", "fp", "fn" and "tn"
    cv : a number of folds, a splitter, or "prefit" for an estimator already fitted to other rows
    val_size : if given, tune on one stratified split of this size, and ignore `cv`
    refit : fit the final model to all rows. False keeps the model of the one split.
    pos_label : by default 1 or True for labels 0/1, -1/1 or booleans, and otherwise the rarer label
    random_state : seeds the split

    Attributes
    ----------
    threshold_ : a row is positive when the wrapped model's own score for `pos_label_` is at least this
    objective_ : the value of the objective to expect on new rows
    estimator_, classes_, pos_label_
    """

    def __init__(
        self,
        estimator: Any,
        *,
        objective: str = "fbeta",
        beta: float = 1.0,
        floor: float | None = None,
        confidence: float = 0.95,
        rate: float | None = None,
        costs: dict[str, float] | None = None,
        cv: Any = 5,
        val_size: float | None = None,
        refit: bool = True,
        pos_label: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.objective = objective
        self.beta = beta
        self.floor = floor
        self.confidence = confidence
        self.rate = rate
        self.costs = costs
        self.cv = cv
        self.val_size = val_size
        self.refit = refit
        self.pos_label = pos_label
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "ThresholdClassifier":
        """Tune the threshold. `groups` needs a group splitter as `cv`. An unreachable floor raises `Refused`."""
        given = {"beta": self.beta, "floor": self.floor, "confidence": self.confidence, "rate": self.rate}
        given = {name: value for name, value in given.items() if value is not None}
        objective = TypeAdapter(Objective).validate_python({"kind": self.objective} | given | (self.costs or {}))
        if objective.columns:
            raise ValueError(f"costs must be numbers, not {objective.columns}.")
        X, y = indexable(X, self._read_labels(y))
        weight = None if sample_weight is None else check_array(sample_weight, ensure_2d=False, dtype=float)
        if weight is not None and (weight.shape != y.shape or weight.min() < 0 or not weight.any()):
            raise ValueError("sample_weight must hold one number of 0 or more for each row, and not all zero weights.")
        truth = Truth(y == self.pos_label_, weight, None if groups is None else np.asarray(groups))

        def fitted(rows: np.ndarray | None) -> Any:
            part = [each if rows is None or each is None else _safe_indexing(each, rows) for each in (X, y, weight)]
            return clone(self.estimator).fit(*part[:2], **({} if weight is None else {"sample_weight": part[2]}))

        if self.cv == "prefit":
            self.estimator_ = self.estimator
            scores = self._scores(self.estimator, X)
        else:
            splits, parts = self._splits(X, y, groups), []
            for fit, score in splits:
                model = fitted(fit)
                parts.append(self._scores(model, _safe_indexing(X, score)))
            scores, truth = np.concatenate(parts), truth[np.concatenate([score for _, score in splits])]
            self.estimator_ = fitted(None) if self.refit else model

        margin = logit(scores) if hasattr(self.estimator_, "predict_proba") else scores
        sweep = Sweep(scores, truth, objective)
        if len(sweep.levels) == 1:
            warnings.warn("Every score is equal: the model cannot separate the classes.", stacklevel=2)
        cutoff = tune(sweep, calibrate(margin, fit_calibration(margin, truth)))
        if not cutoff.feasible:
            raise Refused(f"The floor {self.floor} is not reachable. The best that is: {cutoff.reachable:.3f}.")
        self.threshold_, self.objective_ = cutoff.threshold, cutoff.objective
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        flagged = self._scores(self.estimator_, X) >= self.threshold_
        return self.classes_[(flagged == (self.pos_label_ == self.classes_[1])).astype(int)]

    @_wrapped_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @_wrapped_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _read_labels(self, y: Any) -> np.ndarray:
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_, counts = np.unique(y, return_counts=True)
        if len(counts) != 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(counts)} class(es).")
        conventional = self.classes_.tolist() in ([0, 1], [-1, 1])
        usual = self.classes_[int(conventional or counts[1] <= counts[0])]
        self.pos_label_ = usual if self.pos_label is None else self.pos_label
        if self.pos_label_ not in self.classes_.tolist():
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the labels {self.classes_.tolist()}.")
        return y

    def _splits(self, X: Any, y: np.ndarray, groups: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        rarest = np.unique(y, return_counts=True)[1].min()
        if groups is not None and (self.val_size is not None or isinstance(self.cv, int)):
            raise ValueError("groups needs a group splitter as cv, such as StratifiedGroupKFold, and no val_size.")
        if rarest < 2:
            raise ValueError("Tuning a threshold needs at least 2 rows of each class, and one class has 1 sample.")
        if self.val_size is not None:
            splitter = StratifiedShuffleSplit(1, test_size=self.val_size, random_state=self.random_state)
        elif isinstance(self.cv, int):
            splitter = StratifiedKFold(min(self.cv, rarest), shuffle=True, random_state=self.random_state)
        else:
            splitter = check_cv(self.cv, y, classifier=True)
        splits = list(splitter.split(X, y, groups))
        if not self.refit and len(splits) > 1:
            raise ValueError("refit=False keeps the model of one split, so it needs val_size rather than cv.")
        return splits

    def _scores(self, model: Any, X: Any) -> np.ndarray:
        second = self.pos_label_ == self.classes_[1]
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X), float)[:, int(second)]
        return np.asarray(model.decision_function(X), float) * (1 if second else -1)
