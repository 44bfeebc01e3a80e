"""The most money saved."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, model_validator

from cutline.decision.counts import Counts, Figures, Truth
from cutline.decision.objectives.objective import Objective
from cutline.errors import InputError, listing
from cutline.numerals import number, span

Amount = Annotated[float | str, Field(union_mode="left_to_right")]


class Cost(Objective):
    """The cost of each outcome is a number or the name of a column. A gain is a negative cost."""

    kind: Literal["cost"] = "cost"
    tp: Amount = Field(default=0.0, description="the cost of a positive that is flagged: a number or a column")
    fp: Amount = Field(default=0.0, description="the cost of a false alarm")
    fn: Amount = Field(default=0.0, description="the cost of a positive that is missed")
    tn: Amount = Field(default=0.0, description="the cost of a negative that is left alone")

    counts_money = True

    @model_validator(mode="after")
    def _has_a_trade_off(self) -> "Cost":
        for wrong, right, names in ((self.fn, self.tp, "fn than tp"), (self.fp, self.tn, "fp than tn")):
            if isinstance(wrong, float) and isinstance(right, float) and wrong <= right:
                raise ValueError(f"a mistake must cost more than the right decision, so give a higher {names}")
        return self

    def value(self, counts: Counts) -> np.ndarray:
        return counts.saved / counts.rows

    def further_figures(self, counts: Counts) -> dict[str, np.ndarray]:
        by_flagging_all = counts.saved[..., -1:]
        return {
            "savings_vs_nobody": counts.saved / counts.rows,
            "savings_vs_everybody": (counts.saved - by_flagging_all) / counts.rows,
        }

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cost for cost in (self.tp, self.fp, self.fn, self.tn) if isinstance(cost, str)))

    def gains(self, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
        def of_rows(cost: float | str) -> np.ndarray:
            return truth.amounts[cost] if isinstance(cost, str) else np.full(len(truth), cost)

        return of_rows(self.fn) - of_rows(self.tp), of_rows(self.tn) - of_rows(self.fp)

    def check(self, truth: Truth) -> None:
        """Cost columns must make a mistake dearer than the right decision, as numbers must. Some rows may differ."""
        if_positive, if_negative = self.gains(truth)
        mistakes = (("fn", "tp", if_positive[truth.positive]), ("fp", "tn", -if_negative[~truth.positive]))
        for wrong, right, dearer in mistakes:
            if dearer.sum() <= 0 and np.mean(dearer > 0) < 0.1:
                names = [cost for cost in (getattr(self, wrong), getattr(self, right)) if isinstance(cost, str)]
                raise InputError(
                    f"A mistake must cost more than the right decision, but with {listing(names)}, objective.{wrong} "
                    f"is no higher than objective.{right} in {np.mean(dearer <= 0):.0%} of the rows that it applies "
                    "to. Check the sign: a loss is a positive cost, and a gain a negative one."
                )

    @property
    def measure(self) -> str:
        return "savings per row"

    @property
    def goal(self) -> str:
        return "the most money saved"

    def achieved(self, figures: Figures) -> list[str]:
        return [
            f"Per 1,000 rows it saves {span(figures, 'savings_vs_nobody', 1000)} against flagging nobody, "
            f"and {span(figures, 'savings_vs_everybody', 1000)} against flagging everybody."
        ]

    def achieved_at_half(self, figures: Figures) -> str:
        return f"savings of {number(1000 * figures['savings_vs_nobody_at_half'])} against flagging nobody"

    @property
    def curve_label(self) -> str:
        return "savings, 1 = the most"

    def curve(self, counts: Counts) -> np.ndarray:
        savings = self.value(counts)
        most = savings.max() if savings.max() > 0 else np.abs(savings).max()
        return savings / (most or 1)
