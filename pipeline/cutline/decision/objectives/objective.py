"""What every objective is: a value to maximise, perhaps a constraint, and the words for both."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from cutline.decision.counts import Counts, Figures, Truth
from cutline.numerals import number, span
from cutline.runtime.rules import Rule
from cutline.section import Section

if TYPE_CHECKING:
    from cutline.decision.sweep import Sweep

DRAWS = 1000


class Cuts(NamedTuple):
    """The best cut by calibrated probabilities, and by the real labels. With `reachable`, neither is allowed."""

    smooth: int
    luckiest: int
    reachable: float | None = None  # the nearest limit that could be kept
    shortfall: float = 0.0


class Recut(NamedTuple):
    """A rule that was set again for the final model. With `reachable`, no rule keeps the limit."""

    rule: Rule
    reachable: float | None = None


class Standing(NamedTuple):
    """How some rows stand against a limit, with each side in words."""

    met: bool
    found: str
    promised: str


class Objective(Section):
    """A subclass needs `kind`, `value`, `measure` and `goal`. The rest has defaults for one without a constraint."""

    kind: str
    beta: float = Field(default=1.0, gt=0, le=1000, description="of F-beta: below 1 favours precision, above 1 recall")
    confidence: float = Field(default=0.95, ge=0.5, lt=1, description="at which a floor holds, or is called broken")

    incidental: ClassVar[set[str]] = {"beta", "confidence"}  # the settings that do not move the rule
    limit: ClassVar[str | None] = None  # the setting that constrains it
    counts_money: ClassVar[bool] = False

    @property
    def terms(self) -> dict[str, Any]:
        """The settings that make this objective what it is."""
        return self.model_dump(exclude=self.incidental)

    # Its value

    def value(self, counts: Counts) -> np.ndarray:
        """The figure to maximise, at each cut."""
        raise NotImplementedError

    def further_figures(self, counts: Counts) -> dict[str, np.ndarray]:
        """What to log besides the figures that every decision has."""
        return {}

    @property
    def columns(self) -> list[str]:
        """The columns of the table that it reads."""
        return []

    def gains(self, truth: Truth) -> tuple[np.ndarray, np.ndarray] | None:
        """What flagging each row saves if it is positive, and if it is negative."""
        return None

    def check(self, truth: Truth) -> None:
        """Raises `InputError` if it makes no sense on these rows."""

    def cuts(self, sweep: "Sweep", smoothed: Counts) -> Cuts:
        """`smoothed` are the sweep's counts with each label replaced by its probability."""
        # One imagined false alarm keeps a cut from resting on a handful of rows, and flagging nobody on new ones.
        wary = replace(smoothed, fp=smoothed.fp + sweep.truth.weights.mean())
        return Cuts(int(self.value(wary).argmax()), int(self.value(sweep.counts).argmax()))

    # Its constraint

    @property
    def is_constrained(self) -> bool:
        return self.limit is not None

    def slack(self, counts: Counts) -> np.ndarray | None:
        """The room left under the limit: negative where it is broken."""
        return None

    def is_clearly_broken(self, sweep: "Sweep", rule: Rule) -> bool:
        """Whether these rows show, at the objective's confidence, that the rule breaks the limit."""
        if not self.is_constrained:
            return False
        slack = self.slack(sweep.resample(np.array([sweep.cut(rule)]), DRAWS))
        return slack is not None and bool(np.quantile(slack[:, 0], self.confidence) < 0)

    def strays(self, validated: "Sweep", final: "Sweep", rule: Rule) -> bool:
        """Whether the final model decides the validation rows otherwise than the fold models did."""
        return final.flag_rate(rule) < validated.flag_rate(rule) / 2

    def cut_again(self, validated: "Sweep", final: "Sweep", rule: Rule, retuned: Recut) -> Recut:
        """The rule for a final model that strays. `retuned` is the best one on its scores of the validation rows."""
        # These rows flatter the model, so it flags no further than it takes to reach validation's share.
        as_many = np.searchsorted(final.counts.flag_rate, validated.flag_rate(rule))
        cut = min(int(as_many), final.cut(retuned.rule))
        return Recut(final.rule(cut), retuned.reachable)

    def cut_on_test(self, tested: "Sweep", rule: Rule, is_checked: bool) -> Recut | None:
        """Another rule, if the scores of the test rows call for one. It must not depend on their labels.

        `is_checked` says that the final model has scored the validation rows.
        """
        return None

    # Its words

    @property
    def measure(self) -> str:
        """The name of `value`."""
        raise NotImplementedError

    @property
    def goal(self) -> str:
        """What follows "Tuned for"."""
        raise NotImplementedError

    @property
    def plain_goal(self) -> str:
        """The same, for a reader who knows no metric."""
        return self.goal

    def achieved(self, figures: Figures) -> list[str]:
        """What precision and recall leave unsaid about a decision."""
        return [f"{self.measure[0].upper()}{self.measure[1:]} is {span(figures, 'objective')}."]

    def achieved_at_half(self, figures: Figures) -> str | None:
        """The same for deciding at 0.5, as what follows "would give"."""
        return f"{self.measure} {number(figures['objective_at_half'])}"

    def standing(self, figures: Figures) -> Standing | None:
        return None

    def out_of_reach(self, reachable: float) -> str:
        """Why nothing was registered, and what to do."""
        raise NotImplementedError

    @property
    def curve_label(self) -> str:
        return self.measure

    def curve(self, counts: Counts) -> np.ndarray:
        """Its line in the plot against the threshold, which runs from 0 to 1."""
        return self.value(counts)

    @property
    def guide(self) -> tuple[float, str] | None:
        """A level to mark in that plot, and its label."""
        return None
