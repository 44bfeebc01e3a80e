"""An encoder's columns for one fold, in which no row's label has shaped its own."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cutline.data.splits import Fold, position
from cutline.decision.counts import Truth
from cutline.runtime.encoders import Encoder

SMALL, LARGE = 5000, 100_000
SNAPSHOT = 0.25  # the share of the rows that one moment must hold


class Crossed(NamedTuple):
    encoder: Encoder  # fitted on all the fold's training rows
    columns: np.ndarray  # for every row of the problem; NaN where the fold has no use for it


def inner_splits(truth: Truth, time: np.ndarray | None, seed: int) -> Iterator[Fold]:
    """Each part is encoded by a fit on the others or, by time, on the earlier ones. So the first period gets none."""
    # More parts leave each fit more rows, which a small table needs and a large one cannot afford.
    parts = 10 if len(truth) <= SMALL else 5 if len(truth) <= LARGE else 3
    if time is None:
        yield from _at_random(np.arange(len(truth)), truth, parts, seed)
        return
    # Of a few snapshots, the first is too much to go without. Its rows have only each other to learn from.
    if len(first := np.flatnonzero(time == time.min())) > SNAPSHOT * len(time):
        yield from _at_random(first, truth, parts, seed)
    periods = 2 * parts + 2  # the early ones are quick to fit
    starts = np.unique(np.sort(time)[np.arange(periods) * len(time) // periods])[1:]
    later = [time >= start for start in starts] + [np.zeros(len(time), bool)]
    for this, following in pairwise(later):
        yield np.flatnonzero(~this), np.flatnonzero(this & ~following)


def _at_random(rows: np.ndarray, truth: Truth, parts: int, seed: int) -> Iterator[Fold]:
    part = (position(truth[rows], seed) * parts).astype(int)
    for each in np.unique(part):
        yield rows[part != each], rows[part == each]
