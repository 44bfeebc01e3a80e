"""One file for each thing that the business can want from a decision."""

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from cutline.decision.objectives.objective import Objective

REGISTERED = (
    "fbeta:FBeta",
    "cost:Cost",
    "floors:PrecisionFloor",
    "floors:RecallFloor",
    "budget:AlertBudget",
)
DEFAULT_KIND = "fbeta"
_classes = [resolve_name(f"{__name__}.{place}") for place in REGISTERED]
OBJECTIVES: dict[str, type[Objective]] = {each.model_fields["kind"].default: each for each in _classes}

# As a setting: whichever of them its `kind` names.
if TYPE_CHECKING:
    AnyObjective = Objective
else:
    AnyObjective = Annotated[reduce(or_, _classes), Field(discriminator="kind")]
