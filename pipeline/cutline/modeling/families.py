"""A model family as the settings describe it, and one candidate drawn from it."""

import importlib
from dataclasses import dataclass
from typing import Any

from pydantic import Field, model_validator

from cutline.decision.objectives import Section
from cutline.errors import InputError, cause

BUILT_IN = ("xgboost", "xgboost_forest", "logistic")


class Range(Section):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> "Range":
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be above 0 on a log scale")
        return self


class Family(Section):
    estimator: str
    default: bool = True
    fixed: dict[str, Any] = Field(default_factory=dict)
    space: dict[str, Range | list[Any]] = Field(default_factory=dict)
    starts: tuple[dict[str, Any], ...] = ()
    max_rows: int | None = Field(default=None, ge=100)


@dataclass(frozen=True)
class Candidate:
    """`params` holds the searched parameters alone; `undersample` is the negatives kept per positive."""

    family: str
    params: dict[str, Any]
    undersample: float | None = None


def with_class_numbers(params: dict[str, Any]) -> dict[str, Any]:
    """The keys of settings are text, and a model's classes are 0 and 1."""
    if not isinstance(weights := params.get("class_weight"), dict):
        return params
    return params | {"class_weight": {int(label): weight for label, weight in weights.items()}}


def build_estimator(path: str, params: dict[str, Any], seed: int) -> Any:
    """A scikit-learn classifier, seeded and on one thread unless `params` say otherwise."""
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path}. Install its package, or mend the path. {cause(error)}") from None
    if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
        raise InputError(f"{path} is not a scikit-learn-compatible classifier.")
    estimator = kind(**with_class_numbers(params))
    known = estimator.get_params().keys() - params.keys()
    defaults = {"random_state": seed, "n_jobs": 1}
    return estimator.set_params(**{name: value for name, value in defaults.items() if name in known})
