"""Imbalanced binary classification that ends in a decision, tracked in MLflow.

Every verb takes settings as keywords, nested (`objective={"kind": "cost"}`) or dotted (`**{"split.group": "id"}`),
and a settings file as `config`. Each name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.errors import CutlineError, InputError, Refused

if TYPE_CHECKING:
    from cutline.classifier import ThresholdClassifier
    from cutline.verbs.demo import demo
    from cutline.verbs.evaluate import evaluate
    from cutline.verbs.predict import predict
    from cutline.verbs.promote import promote
    from cutline.verbs.retune import retune
    from cutline.verbs.rollback import rollback
    from cutline.verbs.study import study
    from cutline.verbs.train import train

__version__ = "0.2.0"
__all__ = [
    "CutlineError",
    "InputError",
    "Refused",
    "ThresholdClassifier",
    "demo",
    "evaluate",
    "predict",
    "promote",
    "retune",
    "rollback",
    "study",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cutline' has no attribute {name!r}")
    module = "classifier" if name == "ThresholdClassifier" else f"verbs.{name}"
    return getattr(import_module(f"cutline.{module}"), name)


def __dir__() -> list[str]:
    return __all__
