"""Splitting rows as the model will meet them: at random, by entity or by time."""

from itertools import pairwise

import numpy as np

from cutline.decision.counts import Truth
from cutline.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]


def hold_out(truth: Truth, time: np.ndarray | None, share: float, seed: int) -> Fold:
    """The rows to train on and the rows to test on."""
    if time is None:
        tested = position(truth, seed) < share
        return _checked(truth, (np.flatnonzero(~tested), np.flatnonzero(tested)), "the test part")
    start = np.sort(time)[min(int(len(time) * (1 - share)), len(time) - 1)]
    return _checked(truth, _later(truth, time < start, time >= start), "the test part")


def make_folds(truth: Truth, time: np.ndarray | None, count: int, seed: int) -> list[Fold]:
    """(fit, score) rows. By time, each fold scores one period from all before it, the latest period first."""
    if time is None:
        fold = (position(truth, seed + 1) * count).astype(int)
        folds = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(count)]
    else:
        starts = np.unique(np.sort(time)[np.arange(1, count + 1) * len(time) // (count + 1)])
        after = [time >= start for start in starts if start > time.min()] + [np.zeros(len(time), bool)]
        folds = [_later(truth, ~this, this & ~following) for this, following in pairwise(after)][::-1]
        folds = [fold for fold in folds if truth[fold[0]].has_both and len(fold[1])]
    if not folds or not all(truth[fit].has_both and len(score) for fit, score in folds):
        raise _too_thin("validation")
    _checked(truth, (folds[0][0], np.concatenate([score for _, score in folds])), "validation")
    return folds


def position(truth: Truth, seed: int) -> np.ndarray:
    """A place from 0 to 1 for each row, shared by a group, along which each class is spread evenly."""
    entity = np.arange(len(truth)) if truth.group is None else np.unique(truth.group, return_inverse=True)[1]
    hits, rows = np.bincount(entity, truth.positive), np.bincount(entity)
    order, place = np.random.default_rng(seed).permutation(len(rows)), np.zeros(len(rows))
    for side, size in ((hits > 0, hits), (hits == 0, rows)):
        members = order[side[order]]
        place[members] = (size[members].cumsum() - size[members] / 2) / size[members].sum()
    return place[entity]


def _later(truth: Truth, before: np.ndarray, after: np.ndarray) -> Fold:
    if truth.group is not None:
        after = after & ~np.isin(truth.group, truth.group[before])
    return np.flatnonzero(before), np.flatnonzero(after)


def _checked(truth: Truth, fold: Fold, purpose: str) -> Fold:
    if not all(truth[rows].has_both for rows in fold):
        raise _too_thin(purpose)
    return fold


def _too_thin(purpose: str) -> InputError:
    return InputError(
        f"Splitting off {purpose} leaves one side without both classes: the rarer class lies in too few "
        "groups or periods. Add rows, or change split.group, split.time, split.folds or split.test_size. "
        "If Cutline found the groups itself, naming their column in keep turns that off."
    )
