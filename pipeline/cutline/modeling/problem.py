"""All that a trial needs, prepared once for the whole search. It never holds the test rows."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from cutline.data.splits import Fold
from cutline.decision.counts import Truth
from cutline.decision.objectives import Aim
from cutline.modeling.families import Candidate, Family

# Models other than boosted trees hold their rows as a dense matrix, which this keeps within a few hundred MB.
MAX_DENSE_CELLS = 10_000_000


class Stopped(Exception):
    """The search ended while this trial was running."""


@dataclass(frozen=True)
class Problem:
    matrix: np.ndarray
    categorical: np.ndarray
    truth: Truth
    folds: list[Fold]
    objective: Aim
    families: dict[str, Family]
    seed: int
    stop: threading.Event = field(default_factory=threading.Event, init=False)
    _lock: Any = field(default_factory=threading.RLock, init=False)
    _shared: dict[Any, Any] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @cached_property
    def scored(self) -> np.ndarray:
        """The rows that get an out-of-fold score, fold after fold."""
        return np.concatenate([score for _, score in self.folds])

    @cached_property
    def validation(self) -> Truth:
        return self.truth[self.scored]

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Sample weights with a mean of 1, so that their unit does not change the regularisation."""
        weight = self.truth.weight
        return None if weight is None else weight / weight[weight > 0].mean()

    def shared(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` returns, made once for all the trials of this process."""
        with self._lock:
            if (made := self._shared.get(key)) is None:
                made = self._shared[key] = make()
            return made

    def close(self) -> None:
        """Stop the trials that still run, and let go of what they shared."""
        self.stop.set()
        self._shared.clear()

    def check_running(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def params(self, candidate: Candidate) -> dict[str, Any]:
        return self.families[candidate.family].fixed | candidate.params

    def xgboost_options(self, matrix: np.ndarray) -> dict[str, Any]:
        """How XGBoost is to read rows of the matrix, which may have further numbers on their right."""
        types = np.where(np.pad(self.categorical, (0, matrix.shape[1] - len(self.categorical))), "c", "q")
        return {"feature_types": types.tolist(), "enable_categorical": True, "nthread": 1}

    def keep_rates(self, candidate: Candidate) -> tuple[float, float]:
        """The shares of negatives and of positives to train on.

        Folds and the refit use the same shares, so that one calibration undoes the thinning for both.
        """
        family = self.families[candidate.family]
        positives = int(self.truth.positive.sum())
        negatives = len(self.truth) - positives
        most = min(family.max_rows, max(1000, MAX_DENSE_CELLS // self.matrix.shape[1])) if family.max_rows else np.inf
        wanted = min(negatives, positives * (candidate.undersample or np.inf))
        kept_positives = min(positives, max(most / 2, most - wanted))
        return min(wanted, most - kept_positives) / negatives, kept_positives / positives

    def training_rows(self, fold: int | None, rates: tuple[float, float]) -> np.ndarray:
        """The rows of a fold, or of the refit, thinned to these shares of negatives and of positives."""
        rows = np.arange(len(self.truth)) if fold is None else self.folds[fold][0]
        draw = self.shared("draw", lambda: np.random.default_rng(self.seed).random(len(self.truth), np.float32))
        kept = draw[rows] < np.where(self.truth.positive[rows], rates[1], rates[0])
        return rows[kept if self.weights is None else kept & (self.weights[rows] > 0)]
