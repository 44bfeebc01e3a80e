"""All that a trial needs, prepared once for the whole search. It never holds the test rows."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cutline.data.splits import Fold
from cutline.decision.counts import Truth
from cutline.decision.objectives import Objective
from cutline.families.cross_fitting import Crossed, inner_splits
from cutline.features import ENCODERS
from cutline.runtime.encoders import Encoder, Inputs, with_encoded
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


class Shared:
    """What the trials of one process have in common. Sent to another, it arrives empty."""

    def __init__(self) -> None:
        self.made: dict[Any, Any] = {}
        self.locks: dict[Any, threading.Lock] = {}
        self.stop = threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, ()

    def once(self, key: Any, make: Callable[[], T]) -> T:
        with self.locks.setdefault(key, threading.Lock()):
            if (made := self.made.get(key)) is None:
                made = self.made[key] = make()
            return made


@dataclass(frozen=True)
class Problem:
    """Wherever a `fold` is asked for, None stands for the refit on all rows."""

    inputs: Inputs
    layout: list[Feature]  # of the inputs' matrix
    truth: Truth
    time: np.ndarray | None
    folds: list[Fold]
    objective: Objective
    families: dict[str, FamilySettings]
    seed: int
    encoders: tuple[type[Encoder], ...] = ()  # whose columns follow those of the matrix
    common: Shared = field(default_factory=Shared)

    def for_candidate(self, candidate: Candidate) -> "Problem":
        """With the encoders that it turns on."""
        params = self.params(candidate)
        encoders = [kind for kind in ENCODERS if params.get(kind.switch) and kind.outputs(self.inputs)]
        return replace(self, encoders=tuple(encoders))

    @cached_property
    def features(self) -> list[Feature]:
        return self.layout + [feature for kind in self.encoders for feature in kind.outputs(self.inputs)]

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
        return self.common.once((self.encoders, key), make)

    def close(self) -> None:
        """Stop the trials that still run, and let go of what they shared."""
        self.common.stop.set()
        self.common.made.clear()

    def check_running(self) -> None:
        if self.common.stop.is_set():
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
            most = min(max_rows, max(1000, MAX_DENSE_CELLS // len(self.features)))
        wanted_negatives = min(negatives, positives * (candidate.undersample or np.inf))
        kept_positives = min(positives, max(most / 2, most - wanted_negatives))
        kept_negatives = min(wanted_negatives, most - kept_positives)
        return kept_negatives / negatives, kept_positives / positives

    def training_sample(self, fold: int | None, rates: tuple[float, float], steps: Sequence[Step]) -> Sample:
        """A fold's training rows after the `steps`, thinned to these shares of negatives and of positives."""
        rows = self.training_rows(fold)
        draw = self.shared("draw", lambda: np.random.default_rng(self.seed).random(len(self.truth), np.float32))
        negative_rate, positive_rate = rates
        rows = rows[draw[rows] < np.where(self.truth.positive[rows], positive_rate, negative_rate)]
        return Sample(
            matrix=apply_steps(steps, self.matrix(fold, rows)),
            features=features_after(steps, self.features),
            seed=self.seed,
            positive=self.truth.positive[rows],
            weight=None if self.weights is None else self.weights[rows],
        )

    def training_rows(self, fold: int | None) -> np.ndarray:
        rows = np.arange(len(self.truth)) if fold is None else self.folds[fold][0]
        return rows if self.weights is None else rows[self.weights[rows] > 0]

    def scored_matrix(self, fold: int) -> np.ndarray:
        return self.matrix(fold, self.folds[fold][1])

    def matrix(self, fold: int | None, rows: np.ndarray) -> np.ndarray:
        """These rows as a fold sees them."""
        encoded = {kind: self.crossed(kind, fold).columns[rows] for kind in self.encoders}
        return with_encoded(self.inputs.matrix[rows], self.inputs, encoded)

    def crossed(self, kind: type[Encoder], fold: int | None) -> Crossed:
        return self.common.once((kind, fold), lambda: self._cross(kind, fold))

    def _cross(self, kind: type[Encoder], fold: int | None) -> Crossed:
        """The inner splits part the fold's training rows alone, so no label of its scored rows reaches any row."""
        columns = np.full((len(self.truth), len(kind.outputs(self.inputs))), np.nan, np.float32)

        def fit(rows: np.ndarray) -> Encoder:
            self.check_running()
            weight = np.ones(len(rows)) if self.weights is None else self.weights[rows]
            return kind.fit(self.inputs, rows, self.truth.positive[rows], weight)

        rows = self.training_rows(fold)
        for others, part in inner_splits(self.truth[rows], None if self.time is None else self.time[rows], self.seed):
            if len(others):  # one group may be all there is
                columns[rows[part]] = fit(rows[others]).encode(self.inputs[rows[part]])
        encoder = fit(rows)
        if fold is not None:
            scored = self.folds[fold][1]
            columns[scored] = encoder.encode(self.inputs[scored])
        return Crossed(encoder, columns)
