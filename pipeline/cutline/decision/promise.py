"""Whether a version keeps, on some labelled rows, the promise of its training."""

from dataclasses import dataclass
from math import hypot
from typing import Literal

from cutline.decision.counts import Figures
from cutline.decision.performance import Performance

# A model that clearly catches less than this share of what it caught at training flags next to nobody.
WITHERED = 0.2


@dataclass(frozen=True)
class Promise:
    """`before` are the test figures at training."""

    now: Performance
    before: Figures
    was_weighted: bool
    lacks_labels: bool

    @property
    def flaw(self) -> Literal["flags nobody", "cannot separate", "withered"] | None:
        """Why the model decides nothing, and so holds no promise."""
        if not self.now.figures["flag_rate"]:
            return "flags nobody"
        if not self.now.separates:
            return "cannot separate"
        if self.now.figures["recall_high"] < WITHERED * self.before["recall_low"]:
            return "withered"
        return None

    @property
    def is_unchecked(self) -> bool:
        """Whether too many labels are missing to tell."""
        return self.lacks_labels and not self.flaw and not self.now.broken

    @property
    def is_met(self) -> bool:
        if standing := self.now.objective.standing(self.now.figures):
            return standing.met
        return self.change("objective") >= 0

    @property
    def holds(self) -> bool:
        """A floor or budget holds until it is clearly broken."""
        if self.flaw or self.now.broken or self.lacks_labels:
            return False
        return self.now.objective.is_constrained or self.is_met

    def change(self, name: str) -> int:
        """The sign of a figure's change, if that is beyond the noise then and now, or else 0."""
        both = (self.before, self.now.figures)
        noise = hypot(*((each[f"{name}_high"] - each[f"{name}_low"]) / 2 for each in both))
        change = self.now.figures[name] - self.before[name]
        if abs(change) <= noise:
            return 0
        return 1 if change > 0 else -1
