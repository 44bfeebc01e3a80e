"""From the user's files to training rows, test rows and the problem that the search solves."""

from dataclasses import dataclass

import numpy as np

from cutline.config import Settings
from cutline.data.checks import find_leaks, require_enough
from cutline.data.columns import with_levels
from cutline.data.dataset import Dataset, learn_dataset, read_dataset
from cutline.data.reading import Source, read_table
from cutline.data.splits import hold_out, make_folds
from cutline.modeling.problem import Problem
from cutline.modeling.vetting import vet
from cutline.scoring import Column, Labels, encode, layout


@dataclass(frozen=True)
class Prepared:
    """Of the training rows it keeps the encoded matrix and the hashes, and lets the table go."""

    problem: Problem
    test: Dataset
    columns: tuple[Column, ...]
    labels: Labels
    hashes: np.ndarray
    repeats: np.ndarray  # the rows of a separate test file that are training rows too
    digest: str
    rows: int
    positives: int
    notes: list[str]
    warnings: list[str]


def prepare(settings: Settings, data: Source, test: Source | None) -> Prepared:
    roles, split = settings.roles, settings.split
    for name, family in settings.searched.items():
        vet(name, family, weighted=settings.weight is not None)
    whole = learn_dataset(read_table(data, roles.needed, settings.read), roles, settings.positive, settings.read)
    require_enough(whole.truth, 2 * split.folds)
    notes, warnings = list(whole.notes), []
    if test is None:
        fit, held = hold_out(whole.truth, whole.time, split.test_size, settings.seed)
        training, tested = whole[fit], whole[held]
        if lost := len(whole) - len(fit) - len(held):
            notes.append(f"Later rows of groups that training saw were left out of the test part: {lost:,}.")
    else:
        table = read_table(test, roles.needed, settings.read)
        training, tested = whole, read_dataset(table, roles, whole.columns, whole.labels, settings.read)
        notes += [f"In the test file: {note}" for note in tested.notes]
        warnings += _overlaps(training, tested)

    problem, columns = pose(training, settings)
    hashes = training.hashes()
    repeats = np.isin(tested.hashes(), hashes)
    if test is not None or repeats.any():
        said = f"{repeats.sum():,} of the {len(tested):,} test rows repeat a training row"
        if repeats.mean() > 0.05:
            warnings.append(f"{said}, which may flatter the figures. If they are one entity's, set split.group.")
        else:
            notes.append(f"{said}.")
    warnings += find_leaks(problem.matrix, columns, training.truth.positive)
    digest = whole.digest() + ("" if test is None else f"+{tested.digest()}")
    size, repeats = (len(whole), int(whole.truth.positive.sum())), repeats & (test is not None)
    return Prepared(problem, tested, columns, whole.labels, hashes, repeats, digest, *size, notes, warnings)


def pose(training: Dataset, settings: Settings) -> tuple[Problem, tuple[Column, ...]]:
    """The problem, and the columns with the category levels of these rows."""
    columns = tuple(with_levels(column, training.features[column.name]) for column in training.columns)
    categorical = np.array([column.kind == "category" for column in layout(columns)])
    folds = make_folds(training.truth, training.time, settings.split.folds, settings.seed)
    matrix, families = encode(training.features, columns), settings.searched
    return Problem(matrix, categorical, training.truth, folds, settings.objective, families, settings.seed), columns


def _overlaps(training: Dataset, tested: Dataset) -> list[str]:
    found = []
    known, groups = training.truth.group, tested.truth.group
    if known is not None and groups is not None and (shared := np.isin(groups, known).sum()):
        found.append(f"{shared:,} test rows belong to groups that training saw, which may flatter the figures.")
    if training.time is not None and (early := (tested.time <= training.time.max()).sum()):
        found.append(f"{early:,} test rows are not later than the training rows, which may flatter the figures.")
    return found
