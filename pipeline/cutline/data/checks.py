"""What labelled rows must have before anything is learned from them."""

from cutline.decision.counts import Truth
from cutline.errors import InputError


def require_enough(truth: Truth, needed: int, which: str = "") -> None:
    positives = int((truth.positive & (truth.weights > 0)).sum())
    for count, side in ((positives, "positive"), (int((truth.weights > 0).sum()) - positives, "negative")):
        if count < needed:
            raise InputError(
                f"There are {count} {which}{side} rows, and at least {needed} are needed. Add labelled rows."
            )
