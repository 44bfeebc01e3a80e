"""Training on simulated data, to see the whole job without a table."""

from typing import Any

from cutline.errors import InputError
from cutline.tables.reading import DEMO
from cutline.verbs.train import Trained, train


def demo(**settings: Any) -> Trained:
    """Train on 5,000 simulated rows with 10% positives, for F0.1, and register the model as `demo`."""
    if settings.keys() & {"data", "target"}:
        raise InputError("The demo has its own data and target. To train on yours, use train.")
    return train(DEMO, **settings)
