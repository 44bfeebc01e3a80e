"""The best balance of precision and recall."""

from typing import ClassVar, Literal

import numpy as np

from cutline.decision.counts import Counts
from cutline.decision.objectives.objective import Objective


class FBeta(Objective):
    kind: Literal["fbeta"] = "fbeta"

    incidental: ClassVar[set[str]] = {"confidence"}

    def value(self, counts: Counts) -> np.ndarray:
        return counts.fbeta(self.beta)

    @property
    def measure(self) -> str:
        return f"F{self.beta:g}"

    @property
    def goal(self) -> str:
        return f"the highest {self.measure}"

    @property
    def plain_goal(self) -> str:
        balance = "the best balance between catching positives and being right"
        if self.beta == 1:
            return balance
        return f"{balance}, where {'being right' if self.beta < 1 else 'catching'} counts more"
