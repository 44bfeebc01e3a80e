"""From the user's files to training rows, test rows and the problem that the search solves."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cutline.config import Settings
from cutline.data.breakage import find_breakage
from cutline.data.checks import require_enough, require_trade_off
from cutline.data.columns import with_labels, with_levels
from cutline.data.dataset import TODAY, Dataset, find_useless, learn_dataset, read_dataset, require_features
from cutline.data.frames import index_names
from cutline.data.grouping import group_rows, with_kept_entities
from cutline.data.header import column_names
from cutline.data.leaks import Leak, find_leaks
from cutline.data.profiling import learn_profile
from cutline.data.reading import Source, read_table
from cutline.data.seen import Seen
from cutline.data.splits import hold_out, make_folds
from cutline.errors import InputError, listing
from cutline.modeling.problem import Problem
from cutline.modeling.vetting import vet
from cutline.report import findings
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.matrix import encode, layout, read_rows
from cutline.runtime.model import Labels
from cutline.runtime.profile import Profile
from cutline.store.migration import RULES_OF_FORMAT_1


@dataclass(frozen=True)
class Prepared:
    """Of the training rows it keeps the encoded matrix and the hashes, and lets the table go."""

    problem: Problem
    test: Dataset
    columns: tuple[Column, ...]
    profile: tuple[Profile, ...]
    labels: Labels
    seen: Seen
    repeats: np.ndarray  # the rows of a separate test file that are copies, and do not count
    digest: str
    rows: int
    positives: int
    notes: list[str]
    warnings: list[str]
    leaks: list[str]  # the features that stop promotion until they are vouched for


def prepare(
    settings: Settings, data: Source, test: Source | None, earlier: Labels | None = None, format_1: bool = False
) -> Prepared:
    """`earlier` are the labels of the model's earlier versions.

    A run of `format_1` that is resumed keeps its label, columns and split, because its trials were scored on those.
    """
    for name, family in settings.searched.items():
        vet(name, family, weighted=settings.weight is not None)
    table, settings = read_training(data, settings)
    roles, split = settings.roles, settings.split
    rules = RULES_OF_FORMAT_1 if format_1 else TODAY
    read = learn_dataset(table, roles, settings.positive, settings.read, earlier, rules)
    if format_1 and settings.positive is None and read.truth.positive.mean() > 0.5:
        read = learn_dataset(table, roles, str(read.labels.negative), settings.read, None, rules)
    del table
    require_enough(read.truth, 2 * split.folds)
    require_trade_off(settings.objective, read.truth)
    whole, entity = screen(read, settings)
    warnings = findings.entity(entity)
    if format_1:
        warnings = [findings.EARLIER_SPLIT] if whole.notes != read.notes else []
        whole, entity = read, None
    notes, digest, training = list(whole.notes), whole.digest(), whole
    if test is None:
        fit, held = hold_out(whole.truth, whole.time, split.test_size, settings.seed)
        training, tested = whole[fit], whole[held]
        if lost := len(whole) - len(fit) - len(held):
            notes.append(f"Later rows of groups that training saw were left out of the test part: {lost:,}.")

    problem, columns, leaks = pose(training, settings, keep_leaks=format_1)
    columns = with_labels(columns, data)
    profile = learn_profile(read_rows(training.features, columns).cells, columns)
    used = {column.name for column in columns}
    left_out = {column.name for column in whole.columns} - used
    training = training.without(left_out)
    warnings = [findings.leak(each, left_out.issuperset(each.columns)) for each in leaks] + warnings
    warnings += findings.assumptions(training, roles) + findings.missing_labels(whole)
    warnings += findings.ungrouped(training, roles) + findings.many_values(columns, profile)
    seen = Seen.of(training)
    if test is None:
        tested, repeats = tested.without(left_out), np.zeros(len(tested), bool)
    else:
        table = read_table(test, roles.needed, settings.read)
        tested = read_dataset(table, roles, training.columns, whole.labels, settings.read)
        require_trade_off(settings.objective, tested.truth)
        digest += f"+{tested.digest()}"
        warnings += findings.overlaps(read, tested, entity)
        warnings += [f"In the test file: {each}" for each in findings.missing_labels(tested)]
        warnings += [f"In the test file: {each}" for each in find_breakage(tested.features, columns, profile).lines]
        tested, repeats = _screen_test_file(tested, training, seen, settings)
        notes += [f"In the test file: {note}" for note in tested.notes]

    stopping = [name for each in leaks if each.extent != "hint" for name in each.columns if name in used]
    size = len(read), int(read.truth.positive.sum())
    return Prepared(
        problem, tested, columns, profile, whole.labels, seen, repeats, digest, *size, notes, warnings, stopping
    )


def read_training(data: Source, settings: Settings) -> tuple[pd.DataFrame, Settings]:
    """The table, and the settings as they apply to it.

    A frame's index is a feature only if `keep` says so, because MLflow would not hand it to the model.
    """
    table = read_table(data, settings.roles.needed, settings.read)
    settings = settings.for_columns(table.columns)
    added = column_names(index_names(data)) if isinstance(data, pd.DataFrame) else []
    index = [name for name in added if key(name) not in map(key, settings.keep)]
    return table, settings.model_copy(update={"drop": (*settings.drop, *index)})


def screen(rows: Dataset, settings: Settings) -> tuple[Dataset, str | None]:
    """The rows with their copies and entities grouped, and the column that names the entities."""
    grouping = group_rows(rows, settings.keep)
    rows = grouping.apply(rows)
    useless, notes = set[str](), list[str]()
    if not grouping.distinct.all():  # copies make an identifier look like a category
        useless, notes = find_useless(rows.columns, rows.features[grouping.distinct], settings.keep)
    features = set(rows.features) - useless
    names = [each.name for each in grouping.entities if not each.measures and each.name in features]
    notes += [f"Left out (names an entity): {listing(names)}."] if names else []
    rows = replace(rows.without({*useless, *names}), notes=(*rows.notes, *notes))[grouping.counted]
    require_features(rows.columns, rows.notes[1:])
    require_enough(rows.truth, 2 * settings.split.folds, "distinct ")
    return rows, grouping.entities[0].name if grouping.entities else None


def pose(
    training: Dataset, settings: Settings, keep_leaks: bool = False
) -> tuple[Problem, tuple[Column, ...], list[Leak]]:
    """The problem, its columns with the category levels of these rows, and the leaks. Whole leaks are left out."""
    columns = tuple(with_levels(column, training.features[column.name]) for column in training.columns)
    folds = make_folds(training.truth, training.time, settings.split.folds, settings.seed)
    truth = with_kept_entities(training, settings.keep)
    leaks: list[Leak] = []
    while True:  # leaving a column out can bring another pair of dates in
        matrix = encode(training.features, columns)
        found = find_leaks(matrix, columns, truth, settings.keep, settings.split.time)
        whole = [] if keep_leaks else [each for each in found if each.extent == "whole"]
        leaks += whole or found
        if not whole:
            break
        columns = tuple(column for column in columns if not any(column.name in each.columns for each in whole))
        require_features(columns, [findings.leak(each, left_out=True) for each in leaks])
    categorical = np.array([column.kind == "category" for column in layout(columns)])
    problem = Problem(matrix, categorical, training.truth, folds, settings.objective, settings.searched, settings.seed)
    return problem, columns, leaks


def _screen_test_file(tested: Dataset, training: Dataset, seen: Seen, settings: Settings) -> tuple[Dataset, np.ndarray]:
    """The test rows with their groups, and which of them do not count."""
    grouping, copies = group_rows(tested, settings.keep), seen.among(tested)
    if training.time is not None:  # a later row is a new one, however little has changed
        copies &= tested.time <= training.time.max()
    repeats, tested = copies | ~grouping.counted, grouping.apply(tested)
    if not tested.truth[~repeats].has_both:
        raise InputError(
            f"{copies.sum():,} of the {len(tested):,} test rows are copies of training rows, and the rest do not hold "
            "both classes. Give other rows as test, or none."
        )
    notes = [f"Copies of training rows were left out of the figures: {copies.sum():,}."] if copies.any() else []
    return replace(tested, notes=(*tested.notes, *notes)), repeats
