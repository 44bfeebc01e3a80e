"""The rule that turns a row's probability into a decision."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Rule:
    """Flag a row when its probability is at least `threshold`."""

    threshold: float

    def flags(self, probability: np.ndarray) -> np.ndarray:
        return probability >= self.threshold

    def at(self, threshold: float) -> "Rule":
        """The same rule with another threshold."""
        return replace(self, threshold=threshold)

    def takes(self, threshold: float) -> bool:
        """Whether a caller may ask for this threshold. A rule that flags nobody may have its own just above 1."""
        return threshold == self.threshold or 0 <= threshold <= 1

    @property
    def tags(self) -> dict[str, str]:
        """How the registry shows it."""
        return {"threshold": repr(self.threshold)}


HALF = Rule(0.5)
