"""Training on simulated data, to see the whole job without a table."""

from typing import Any

from cutline.data.options import DEMO
from cutline.errors import InputError
from cutline.workflows.delivering import Trained
from cutline.workflows.train import train


def demo(**settings: Any) -> Trained:
    """Train on 5,000 simulated rows with 10% positives, for F0.1, and register the model as `demo`."""
    if settings.keys() & {"data", "target"}:
        raise InputError("The demo has its own data and target. To train on yours, use train.")
    return train(DEMO, **settings)
