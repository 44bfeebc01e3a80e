"""The most recall while precision holds a floor, and the other way round."""

from typing import ClassVar, Literal

import numpy as np
import scipy
from pydantic import Field

from cutline.decision.counts import Counts, Figures, Truth, ratio
from cutline.decision.objectives.objective import Cuts, Objective, Recut, Standing
from cutline.decision.sweep import Sweep
from cutline.numerals import percent
from cutline.runtime.rules import Rule


class Floor(Objective):
    floor: float = Field(gt=0, lt=1, description="the least precision or recall to accept")

    incidental: ClassVar[set[str]] = {"beta"}
    limit = "floor"
    held: ClassVar[str]
    maximised: ClassVar[str]
    # The best of many cuts and trials is a lucky one, so each is tested at this fraction of the allowed risk.
    risk_share: ClassVar[float]

    def value(self, counts: Counts) -> np.ndarray:
        return getattr(counts, self.maximised)

    def cuts(self, sweep: Sweep, smoothed: Counts) -> Cuts:
        cuts = sweep.landmarks(1000)
        bound = self.lower_bound(sweep, cuts, risk=(1 - self.confidence) * self.risk_share)
        if (highest := float(bound.max())) < self.floor:
            nearest = cuts[bound.argmax()]
            return Cuts(nearest, nearest, reachable=highest, shortfall=self.floor - highest)
        holding = cuts[bound >= self.floor]
        best = holding[self.value(sweep.counts)[holding].argmax()]
        return Cuts(best, best)

    def lower_bound(self, sweep: Sweep, cuts: np.ndarray, risk: float) -> np.ndarray:
        """One-sided Clopper-Pearson bounds on the held measure, at the ascending `cuts`."""
        counts, truth = sweep.counts.at(cuts), sweep.truth
        share = getattr(counts, self.held)[:-1]
        rows = self.rows_behind(counts)
        if truth.weight is not None or truth.group is not None:
            # Weighted or grouped rows are worth as many independent ones as would vary this much.
            draws = getattr(sweep.resample(cuts, draws=400), self.held)[:, :-1]
            mean = draws.mean(0)
            worth = ratio(mean * (1 - mean), draws.var(0)) - 2
            unweighted = Sweep(-sweep.first_cut, Truth(truth.positive), self).counts.at(cuts)
            rows = worth.clip(1e-3, self.rows_behind(unweighted))
        return scipy.special.betaincinv(share * rows, (1 - share) * rows + 1, risk)

    def rows_behind(self, counts: Counts) -> np.ndarray:
        """The rows of which the held measure is a share, at each cut but the last."""
        raise NotImplementedError

    def slack(self, counts: Counts) -> np.ndarray:
        return getattr(counts, self.held) - self.floor

    def strays(self, validated: Sweep, final: Sweep, rule: Rule) -> bool:
        (bound,) = self.lower_bound(final, np.array([final.cut(rule)]), risk=1 - self.confidence)
        shows_floor = bound >= self.floor  # the bound is NaN where nobody is flagged
        return not shows_floor or super().strays(validated, final, rule)

    @property
    def measure(self) -> str:
        return self.maximised

    @property
    def goal(self) -> str:
        promise = f"{self.held} at least {100 * self.floor:g}%, at {100 * self.confidence:g}% confidence"
        return f"the most {self.measure} with {promise}"

    def achieved(self, figures: Figures) -> list[str]:
        return []

    def achieved_at_half(self, figures: Figures) -> None:
        return None

    def standing(self, figures: Figures) -> Standing:
        found = figures[self.held]
        return Standing(found >= self.floor, f"{self.held} is {percent(found)}", f"a floor of {percent(self.floor)}")

    def out_of_reach(self, reachable: float) -> str:
        return (
            f"A {self.held} floor of {self.floor:g} is not reachable at {100 * self.confidence:g}% "
            f"confidence. The best reachable floor is {int(1000 * reachable) / 1000:g}. Nothing was registered. "
            "Lower objective.floor or objective.confidence, or add labelled rows."
        )

    @property
    def curve_label(self) -> str:
        return f"{self.measure} above floor"

    def curve(self, counts: Counts) -> np.ndarray:
        return np.where(self.slack(counts) >= 0, self.value(counts), np.nan)

    @property
    def guide(self) -> tuple[float, str]:
        return self.floor, f"{self.held} floor"


class PrecisionFloor(Floor):
    kind: Literal["precision_floor"] = "precision_floor"

    held = "precision"
    maximised = "recall"
    risk_share = 0.4

    def rows_behind(self, counts: Counts) -> np.ndarray:
        return (counts.tp + counts.fp)[:-1]

    @property
    def plain_goal(self) -> str:
        return f"catching the most positives while at least {100 * self.floor:g} of 100 flagged rows are right"


class RecallFloor(Floor):
    kind: Literal["recall_floor"] = "recall_floor"

    held = "recall"
    maximised = "precision"
    risk_share = 0.6

    def rows_behind(self, counts: Counts) -> np.ndarray:
        return counts.positives

    def cut_again(self, validated: Sweep, final: Sweep, rule: Rule, retuned: Recut) -> Recut:
        """Flagging more is the safe side of this floor."""
        return Recut(min(rule, retuned.rule, key=lambda each: each.threshold), retuned.reachable)

    @property
    def plain_goal(self) -> str:
        return f"the fewest false alarms while at least {100 * self.floor:g} of 100 positives are caught"
