"""Cutline's threshold tuning as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from cutline.data.copies import find_copies
from cutline.data.hashing import hash_untyped
from cutline.data.kinds import is_nested
from cutline.data.labels import usual_positive
from cutline.data.splits import Fold
from cutline.decision.calibration import fit_calibration
from cutline.decision.counts import Truth
from cutline.decision.objectives import AnyObjective
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import tune
from cutline.errors import Refused
from cutline.runtime.odds import calibrate, logit
from cutline.runtime.rules import Rule
from cutline.tables.frames import from_library


def _wrapped_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


def _weight_keyword(estimator: Any) -> str:
    """Without metadata routing, a pipeline takes weights only under the name of the step that they are for."""
    if not isinstance(estimator, Pipeline) or get_config()["enable_metadata_routing"]:
        return "sample_weight"
    name, last = estimator.steps[-1]
    return f"{name}__{_weight_keyword(last)}"


def _originals(X: Any, positive: np.ndarray) -> np.ndarray | None:
    """Each row's original, if X is a table that holds copies."""
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
        X = from_library(X)
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2:
        return None
    columns = [hash_untyped(values) for _, values in pd.DataFrame(X).items() if not is_nested(values)]
    original = find_copies(columns, positive) if columns else None
    return None if original is None or (original == np.arange(len(X))).all() else original


def _counted_once(truth: Truth, scored: np.ndarray) -> Truth:
    """The truth of the scored rows. A row that several splits score is one group, and shares its weight out."""
    times = np.bincount(scored, minlength=len(truth))
    if times.max() > 1:
        group = np.arange(len(truth)) if truth.group is None else truth.group
        truth = Truth(truth.positive, truth.weights / times.clip(1), group)
    return truth[scored]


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
    pos_label : by default 1 or True for labels 0/1, -1/1 or booleans, and otherwise as in training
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
        objective = TypeAdapter(AnyObjective).validate_python({"kind": self.objective} | given | (self.costs or {}))
        if objective.columns:
            raise ValueError(f"costs must be numbers, not {objective.columns}.")
        X, y = indexable(X, self._read_labels(y))
        weight = None if sample_weight is None else check_array(sample_weight, ensure_2d=False, dtype=float)
        if weight is not None and (weight.shape != y.shape or weight.min() < 0 or not weight.any()):
            raise ValueError("sample_weight must hold one number of 0 or more for each row, and not all zero weights.")
        truth = Truth(y == self.pos_label_, weight, None if groups is None else np.asarray(groups))

        def fitted(rows: np.ndarray | None) -> Any:
            def part(values: Any) -> Any:
                return values if rows is None else _safe_indexing(values, rows)

            weighted = {} if weight is None else {_weight_keyword(self.estimator): part(weight)}
            return clone(self.estimator).fit(part(X), part(y), **weighted)

        if self.cv == "prefit":
            self.estimator_ = self.estimator
            scores = self._scores(self.estimator, X)
        else:
            splits, truth = self._splits(X, y, groups, truth)
            parts = []
            for fit, score in splits:
                model = fitted(fit)
                parts.append(self._scores(model, _safe_indexing(X, score)))
            scores = np.concatenate(parts)
            truth = _counted_once(truth, np.concatenate([score for _, score in splits]))
            self.estimator_ = fitted(None) if self.refit else model

        margin = logit(scores) if hasattr(self.estimator_, "predict_proba") else scores
        sweep = Sweep(scores, truth, objective)
        if len(sweep.levels) == 1:
            warnings.warn("Every score is equal: the model cannot separate the classes.", stacklevel=2)
        tuning = tune(sweep, calibrate(margin, fit_calibration(margin, truth)))
        if not tuning.feasible:
            raise Refused(f"The floor {self.floor} is not reachable. The best that is: {tuning.reachable:.3f}.")
        self.threshold_ = tuning.rule.threshold
        self.objective_ = tuning.objective
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        flagged = Rule(self.threshold_).flags(self._scores(self.estimator_, X))
        is_second_class = flagged if self.pos_label_ == self.classes_[1] else ~flagged
        return self.classes_[is_second_class.astype(int)]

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
        usual = self.classes_[1] if conventional else usual_positive(dict(zip(self.classes_, counts)))
        self.pos_label_ = usual if self.pos_label is None else self.pos_label
        if self.pos_label_ not in self.classes_.tolist():
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the labels {self.classes_.tolist()}.")
        return y

    def _splits(self, X: Any, y: np.ndarray, groups: Any, truth: Truth) -> tuple[list[Fold], Truth]:
        """The splits, and the truth with any copies grouped."""
        if self.val_size is None and not isinstance(self.cv, int):
            splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        elif groups is not None:
            raise ValueError("groups needs a group splitter as cv, such as StratifiedGroupKFold, and no val_size.")
        else:
            truth = replace(truth, group=_originals(X, truth.positive))
            splits = self._own_splits(y, np.arange(len(y)) if truth.group is None else truth.group)
        if not self.refit and len(splits) > 1:
            raise ValueError("refit=False keeps the model of one split, so it needs val_size rather than cv.")
        return splits, truth

    def _own_splits(self, y: np.ndarray, original: np.ndarray) -> list[Fold]:
        """Distinct rows are split, and each copy follows its `original`."""
        distinct = np.unique(original)
        rarest = np.unique(y[distinct], return_counts=True)[1].min()
        if rarest < 2:
            raise ValueError("Tuning a threshold needs at least 2 rows of each class, and one class has 1 sample.")
        if self.val_size is not None:
            splitter = StratifiedShuffleSplit(1, test_size=self.val_size, random_state=self.random_state)
        else:
            splitter = StratifiedKFold(min(self.cv, rarest), shuffle=True, random_state=self.random_state)

        def with_copies(part: np.ndarray) -> np.ndarray:
            copies = np.isin(original, distinct[part]) & (original != np.arange(len(y)))
            return np.concatenate([distinct[part], np.flatnonzero(copies)])

        return [(with_copies(fit), with_copies(score)) for fit, score in splitter.split(distinct, y[distinct])]

    def _scores(self, model: Any, X: Any) -> np.ndarray:
        second = self.pos_label_ == self.classes_[1]
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X), float)[:, int(second)]
        return np.asarray(model.decision_function(X), float) * (1 if second else -1)
