"""The most positives caught within a share of flagged rows."""

from typing import Literal

import numpy as np
from pydantic import Field

from cutline.decision.counts import Counts, Figures
from cutline.decision.objectives.objective import Cuts, Objective, Recut, Standing
from cutline.decision.sweep import Sweep
from cutline.numerals import percent
from cutline.runtime.rules import Rule

# A budget is met on average, so only an overrun beyond this factor breaks it.
ALLOWANCE = 1.1
# On its own training rows a model flags somewhat more than on new ones, but only through positives that it has learned.
UNSPENT, LEARNED = 0.9, 1.5


class AlertBudget(Objective):
    kind: Literal["alert_budget"] = "alert_budget"
    rate: float = Field(gt=0, lt=1, description="the largest share of rows to flag")

    limit = "rate"

    def value(self, counts: Counts) -> np.ndarray:
        return counts.recall

    def cuts(self, sweep: Sweep, smoothed: Counts) -> Cuts:
        cut = self._last_cut(sweep)
        return Cuts(cut, cut)

    def slack(self, counts: Counts) -> np.ndarray:
        return self.rate * ALLOWANCE - counts.flag_rate

    def strays(self, validated: Sweep, final: Sweep, rule: Rule) -> bool:
        has_more_false_alarms = final.counts.fp[final.cut(rule)] > validated.counts.fp[validated.cut(rule)]
        most = self.rate if has_more_false_alarms else LEARNED * self.rate
        return not UNSPENT * self.rate <= final.flag_rate(rule) <= most

    def cut_again(self, validated: Sweep, final: Sweep, rule: Rule, retuned: Recut) -> Recut:
        return self._spent_on(final)

    def cut_on_test(self, tested: Sweep, rule: Rule, is_checked: bool) -> Recut | None:
        is_unspent = not is_checked and tested.cut(rule) == 0
        return self._spent_on(tested) if is_unspent or self.is_clearly_broken(tested, rule) else None

    def _last_cut(self, sweep: Sweep) -> int:
        return int(np.flatnonzero(sweep.counts.flag_rate <= self.rate)[-1])

    def _spent_on(self, sweep: Sweep) -> Recut:
        """If the highest tie alone is over the budget, its share is the smallest budget that works."""
        cut = self._last_cut(sweep)
        return Recut(sweep.rule(cut), None if cut else float(sweep.counts.flag_rate[1]))

    @property
    def measure(self) -> str:
        return "recall"

    @property
    def goal(self) -> str:
        return f"the most positives caught while flagging at most {100 * self.rate:g}% of rows"

    def achieved(self, figures: Figures) -> list[str]:
        return []

    def achieved_at_half(self, figures: Figures) -> None:
        return None

    def standing(self, figures: Figures) -> Standing:
        found = figures["flag_rate"]
        return Standing(
            found <= self.rate, f"{percent(found)} of rows are flagged", f"a budget of {percent(self.rate)}"
        )

    def out_of_reach(self, reachable: float) -> str:
        tied = f"the {percent(reachable)} of rows that score highest are tied"
        if reachable == 1:
            tied = "it cannot separate the classes and all its scores are tied"
        return (
            f"The model cannot keep the budget: {tied}, so it flags all of those rows or nobody. "
            "Nothing was registered. Raise objective.rate, or add columns that tell the rows apart."
        )

    @property
    def curve_label(self) -> str:
        return "recall in budget"

    def curve(self, counts: Counts) -> np.ndarray:
        return np.where(counts.flag_rate <= self.rate, self.value(counts), np.nan)
