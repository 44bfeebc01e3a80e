"""All that a trial needs, prepared once for the whole search. It never holds the test rows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cutline.data.splits import Fold
from cutline.decision.counts import Truth
from cutline.decision.objectives import Objective
from cutline.runtime.steps import Feature, Sample, Step, apply_steps, features_after
from cutline.settings import FamilySettings

T = TypeVar("T")
# Models other than boosted trees hold their rows as a dense matrix, which this keeps within a few hundred MB.
MAX_DENSE_CELLS = 10_000_000


class Stopped(Exception):
    """The search ended while this trial was running."""


@dataclass(frozen=True)
class Candidate:
    """`params` holds the searched parameters alone; `undersample` is the negatives kept per positive."""

    family: str
    params: dict[str, Any]
    undersample: float | None = None


@dataclass(frozen=True)
class Problem:
    """Wherever a `fold` is asked for, None stands for the refit on all rows."""

    matrix: np.ndarray
    features: list[Feature]
    truth: Truth
    folds: list[Fold]
    objective: Objective
    families: dict[str, FamilySettings]
    seed: int
    _stop: threading.Event = field(default_factory=threading.Event, init=False)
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

    def shared(self, key: Any, make: Callable[[], T]) -> T:
        """What `make` returns, made once for all the trials of this process."""
        with self._lock:
            if (made := self._shared.get(key)) is None:
                made = self._shared[key] = make()
            return made

    def close(self) -> None:
        """Stop the trials that still run, and let go of what they shared."""
        self._stop.set()
        self._shared.clear()

    def check_running(self) -> None:
        if self._stop.is_set():
            raise Stopped

    def params(self, candidate: Candidate) -> dict[str, Any]:
        return self.families[candidate.family].fixed | candidate.params

    def keep_rates(self, candidate: Candidate) -> tuple[float, float]:
        """The shares of negatives and of positives to train on.

        Folds and the refit use the same shares, so that one calibration undoes the thinning for both.
        """
        positives = int(self.truth.positive.sum())
        negatives = len(self.truth) - positives
        most = np.inf
        if max_rows := self.families[candidate.family].max_rows:
            most = min(max_rows, max(1000, MAX_DENSE_CELLS // self.matrix.shape[1]))
        wanted_negatives = min(negatives, positives * (candidate.undersample or np.inf))
        kept_positives = min(positives, max(most / 2, most - wanted_negatives))
        kept_negatives = min(wanted_negatives, most - kept_positives)
        return kept_negatives / negatives, kept_positives / positives

    def training_sample(self, fold: int | None, rates: tuple[float, float], steps: Sequence[Step]) -> Sample:
        """A fold's training rows after the `steps`, thinned to these shares of negatives and of positives."""
        rows = np.arange(len(self.truth)) if fold is None else self.folds[fold][0]
        draw = self.shared("draw", lambda: np.random.default_rng(self.seed).random(len(self.truth), np.float32))
        negative_rate, positive_rate = rates
        kept = draw[rows] < np.where(self.truth.positive[rows], positive_rate, negative_rate)
        if self.weights is not None:
            kept &= self.weights[rows] > 0
        rows = rows[kept]
        return Sample(
            matrix=apply_steps(steps, self.matrix[rows]),
            features=features_after(steps, self.features),
            seed=self.seed,
            positive=self.truth.positive[rows],
            weight=None if self.weights is None else self.weights[rows],
        )

    def scored_matrix(self, fold: int) -> np.ndarray:
        return self.matrix[self.folds[fold][1]]
