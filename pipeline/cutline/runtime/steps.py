"""What every feature step is: something learned from training rows that turns one matrix into another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np


@dataclass(frozen=True)
class Feature:
    """One column of a matrix. `sources` are the user's columns that it is made from."""

    sources: tuple[str, ...]
    is_category: bool = False

    @classmethod
    def made_from(cls, *inputs: "Feature") -> "Feature":
        """A number that is computed from other features."""
        return cls(tuple(dict.fromkeys(name for each in inputs for name in each.sources)))


@dataclass(frozen=True)
class Sample:
    """Rows to learn from. A step that does not read labels gets neither those nor weights."""

    matrix: np.ndarray
    features: list[Feature]
    seed: int
    positive: np.ndarray | None = None
    weight: np.ndarray | None = None


@dataclass(frozen=True)
class Step:
    """A subclass is a frozen dataclass. Its fields are what it has learned, and each is an array or None."""

    # A family gets the step when it sets the parameter `switch`, or when its model needs the step.
    switch: ClassVar[str | None] = None
    options: ClassVar[tuple[str, ...]] = ()  # further parameters
    # A step that reads labels is fitted on each fold's training rows. Any other is fitted once, on those of all folds.
    reads_labels: ClassVar[bool] = True
    rows_per_class: ClassVar[float] = np.inf  # a sample of about this size is enough to fit it
    packages: ClassVar[tuple[str, ...]] = ()  # that `apply` needs besides NumPy

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        """The slow part, which depends on no parameter, so that all trials share it."""
        raise NotImplementedError

    def tuned(self, params: Mapping[str, Any], seed: int) -> Self:
        """The fitted step as one trial's parameters ask for it."""
        return self

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        """Float32 rows in and out, with NaN for what is missing. No row may depend on another."""
        raise NotImplementedError

    def outputs(self, inputs: list[Feature]) -> list[Feature]:
        """The columns that `apply` gives for these."""
        raise NotImplementedError

    @classmethod
    def most_added(cls, params: Mapping[str, Any]) -> int:
        """How many columns it may add. Trees use fewer bins on a wide matrix."""
        return 0


def save_fields(step: Any, file: Path) -> str:
    """Gives the name by which `load_fields` finds the step's class."""
    arrays = {field.name: getattr(step, field.name) for field in fields(step)}
    np.savez(file, allow_pickle=False, **{name: array for name, array in arrays.items() if array is not None})
    return type(step).__name__


def load_fields(name: str, file: Path, known: Sequence[type]) -> Any:
    kind = next(each for each in known if each.__name__ == name)
    with np.load(file) as arrays:
        return kind(**arrays)


def apply_steps(steps: Sequence[Step], matrix: np.ndarray) -> np.ndarray:
    for step in steps:
        matrix = step.apply(matrix)
    return matrix


def features_after(steps: Sequence[Step], features: list[Feature]) -> list[Feature]:
    for step in steps:
        features = step.outputs(features)
    return features
