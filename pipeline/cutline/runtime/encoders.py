"""The feature steps that turn hashed codes and text into numbers, by what the labels say of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from .steps import Feature


@dataclass(frozen=True)
class Inputs:
    """Rows as a model takes them: a matrix and, by the names of their columns, what no matrix could hold."""

    matrix: np.ndarray
    codes: dict[str, np.ndarray] = field(default_factory=dict)  # a hash for each row
    words: dict[str, Any] = field(default_factory=dict)  # a sparse row of buckets for each row
    code_places: list[int] = field(default_factory=list)  # of the matrix's categories that are among the codes

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, rows: np.ndarray | slice) -> "Inputs":
        codes = {name: hashes[rows] for name, hashes in self.codes.items()}
        words = {name: buckets[rows] for name, buckets in self.words.items()}
        return Inputs(self.matrix[rows], codes, words, self.code_places)


@dataclass(frozen=True)
class Encoder:
    """A subclass is a frozen dataclass whose fields are arrays. Its columns join the matrix before any other step.

    It could know a row's label by heart, so each training row gets its columns from a fit on other rows.
    """

    switch: ClassVar[str]  # the parameter by which the search turns it on and off

    @classmethod
    def outputs(cls, inputs: Inputs) -> list[Feature]:
        """The columns that it makes of these inputs: none if they hold nothing for it."""
        raise NotImplementedError

    @classmethod
    def fit(cls, inputs: Inputs, rows: np.ndarray, positive: np.ndarray, weight: np.ndarray) -> Self:
        """On these `rows` of the inputs, with their labels and weights. They may be few, and of one class."""
        raise NotImplementedError

    def encode(self, inputs: Inputs) -> np.ndarray:
        """Float32 columns. No row may depend on another."""
        raise NotImplementedError

    @classmethod
    def take_over(cls, matrix: np.ndarray, inputs: Inputs) -> None:
        """Blank out, in this copy of the inputs' matrix, what its own columns say better."""

    def knows(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """For any columns of categories, the rows whose value it has seen."""
        return {}


def with_encoded(matrix: np.ndarray, inputs: Inputs, encoded: Mapping[type[Encoder], np.ndarray]) -> np.ndarray:
    """Some rows of the inputs' matrix, followed by the columns that encoders made of them."""
    if not encoded:
        return matrix
    wide = np.hstack([matrix, *encoded.values()])
    for kind in encoded:
        kind.take_over(wide, inputs)
    return wide
