"""What the business wants from a decision."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from cutline.decision.counts import Counts, Truth

Share = Annotated[float, Field(gt=0, lt=1)]
Amount = Annotated[float | str, Field(union_mode="left_to_right")]

# A budget is met on average, so only an overrun beyond this factor breaks it.
BUDGET_ALLOWANCE = 1.1


class Section(BaseModel):
    """A frozen group of settings that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Aim(Section):
    """What every objective has. `beta` sets the F-beta that is reported, whatever the aim."""

    beta: float = Field(default=1.0, gt=0, le=1000)
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    is_constrained: ClassVar[bool] = False  # by a floor or a budget
    incidental: ClassVar[set[str]] = {"beta", "confidence"}  # the settings that do not move the threshold

    @property
    def terms(self) -> dict[str, Any]:
        """The settings that make this objective what it is."""
        terms = self.model_dump(exclude=self.incidental)
        return {"kind": terms.pop("kind")} | terms

    @property
    def measure(self) -> str:
        """The name of `value`."""
        raise NotImplementedError

    @property
    def goal(self) -> str:
        raise NotImplementedError

    @property
    def columns(self) -> list[str]:
        return []

    def value(self, counts: Counts) -> np.ndarray:
        """The figure to maximise."""
        return getattr(counts, self.measure)

    def slack(self, counts: Counts) -> np.ndarray | None:
        """The room left under a floor or budget: negative where it is broken."""
        return None

    def gains(self, truth: Truth) -> tuple[np.ndarray, np.ndarray] | None:
        """What flagging each row saves if it is positive, and if it is negative."""
        return None


class FBeta(Aim):
    kind: Literal["fbeta"] = "fbeta"
    incidental: ClassVar[set[str]] = {"confidence"}

    @property
    def measure(self) -> str:
        return f"F{self.beta:g}"

    @property
    def goal(self) -> str:
        return f"the highest {self.measure}"

    def value(self, counts: Counts) -> np.ndarray:
        return counts.fbeta(self.beta)


class Cost(Aim):
    """The cost of each outcome, as a number or the name of a column. A gain is a negative cost."""

    kind: Literal["cost"] = "cost"
    tp: Amount = 0.0
    fp: Amount = 0.0
    fn: Amount = 0.0
    tn: Amount = 0.0

    @model_validator(mode="after")
    def _has_a_trade_off(self) -> "Cost":
        for wrong, right, names in ((self.fn, self.tp, "fn than tp"), (self.fp, self.tn, "fp than tn")):
            if isinstance(wrong, float) and isinstance(right, float) and wrong <= right:
                raise ValueError(f"a mistake must cost more than the right decision, so give a higher {names}")
        return self

    @property
    def measure(self) -> str:
        return "savings per row"

    @property
    def goal(self) -> str:
        return "the most money saved"

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cost for cost in (self.tp, self.fp, self.fn, self.tn) if isinstance(cost, str)))

    def value(self, counts: Counts) -> np.ndarray:
        return counts.saved / counts.rows

    def gains(self, truth: Truth) -> tuple[np.ndarray, np.ndarray]:
        tp, fp, fn, tn = (
            truth.amounts[cost] if isinstance(cost, str) else np.full(len(truth), cost)
            for cost in (self.tp, self.fp, self.fn, self.tn)
        )
        return fn - tp, tn - fp


class Floor(Aim):
    floor: Share
    is_constrained = True
    incidental: ClassVar[set[str]] = {"beta"}
    held: ClassVar[str]
    # The best of many cuts and trials is a lucky one, so each is tested at this fraction of the allowed risk.
    risk_share: ClassVar[float]

    @property
    def measure(self) -> str:
        return "recall" if self.held == "precision" else "precision"

    @property
    def goal(self) -> str:
        promise = f"{self.held} at least {100 * self.floor:g}%, at {100 * self.confidence:g}% confidence"
        return f"the most {self.measure} with {promise}"

    def slack(self, counts: Counts) -> np.ndarray:
        return getattr(counts, self.held) - self.floor


class PrecisionFloor(Floor):
    kind: Literal["precision_floor"] = "precision_floor"
    held = "precision"
    risk_share = 0.4


class RecallFloor(Floor):
    kind: Literal["recall_floor"] = "recall_floor"
    held = "recall"
    risk_share = 0.6


class AlertBudget(Aim):
    kind: Literal["alert_budget"] = "alert_budget"
    rate: Share
    is_constrained = True

    @property
    def measure(self) -> str:
        return "recall"

    @property
    def goal(self) -> str:
        return f"the most positives caught while flagging at most {100 * self.rate:g}% of rows"

    def slack(self, counts: Counts) -> np.ndarray:
        return self.rate * BUDGET_ALLOWANCE - counts.flag_rate


Objective = Annotated[FBeta | Cost | PrecisionFloor | RecallFloor | AlertBudget, Field(discriminator="kind")]
