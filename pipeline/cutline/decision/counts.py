"""What really happened to each row, and the counts that a decision makes of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

Figures = dict[str, float]


@dataclass(frozen=True)
class Truth:
    """Labels, with the weights, groups and cost columns that go with them."""

    positive: np.ndarray
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    amounts: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positive)

    def __getitem__(self, rows: np.ndarray) -> "Truth":
        return Truth(
            self.positive[rows],
            None if self.weight is None else self.weight[rows],
            None if self.group is None else self.group[rows],
            {name: amount[rows] for name, amount in self.amounts.items()},
        )

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def has_both(self) -> bool:
        """Whether rows of both classes count."""
        counted = self.positive[self.weights > 0]
        return bool(counted.any() and not counted.all())

    @property
    def base_rate(self) -> float:
        return float(np.average(self.positive, weights=self.weight))


@dataclass(frozen=True)
class Scores:
    probability: np.ndarray
    truth: Truth

    def __getitem__(self, rows: np.ndarray) -> "Scores":
        return Scores(self.probability[rows], self.truth[rows])


def ratio(above: Any, below: Any) -> np.ndarray:
    """Division in which nothing out of nothing is 0."""
    return above / np.where(below > 0, below, np.inf)


@dataclass(frozen=True)
class Counts:
    """Running totals as the threshold falls along the last axis, whose last entry flags every row."""

    tp: np.ndarray
    fp: np.ndarray
    saved: np.ndarray  # money, against flagging nobody

    @property
    def positives(self) -> np.ndarray:
        return self.tp[..., -1:]

    @property
    def negatives(self) -> np.ndarray:
        return self.fp[..., -1:]

    @property
    def rows(self) -> np.ndarray:
        return self.positives + self.negatives

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.tp, self.positives)

    @property
    def fallout(self) -> np.ndarray:
        return ratio(self.fp, self.negatives)

    @property
    def flag_rate(self) -> np.ndarray:
        return ratio(self.tp + self.fp, self.rows)

    @property
    def roc_auc(self) -> np.ndarray:
        return np.trapezoid(self.recall, self.fallout)

    @property
    def average_precision(self) -> np.ndarray:
        return (np.diff(self.recall) * self.precision[..., 1:]).sum(-1)

    def fbeta(self, beta: float) -> np.ndarray:
        return ratio((1 + beta**2) * self.tp, beta**2 * self.positives + self.tp + self.fp)

    def at(self, cuts: Any) -> "Counts":
        """These cuts alone, followed by the totals."""
        kept = np.append(cuts, -1)
        return Counts(self.tp[..., kept], self.fp[..., kept], self.saved[..., kept])
