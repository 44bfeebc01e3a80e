"""From the user's tables to the dataset that `fit` takes: training rows in folds, and test rows."""

from dataclasses import dataclass

import numpy as np

from cutline.data import findings
from cutline.data.breakage import find_breakage
from cutline.data.checks import require_enough
from cutline.data.codes import find_codes
from cutline.data.columns import with_labels
from cutline.data.dataset import TODAY, Dataset, Guesses, learn_dataset, read_dataset
from cutline.data.findings import Findings, TestFileFindings
from cutline.data.grouping import group_rows
from cutline.data.profiling import learn_profile
from cutline.data.roles import Roles
from cutline.data.screening import read_training, screen_columns, screen_rows
from cutline.data.seen import Seen
from cutline.data.splits import Fold, hold_out, make_folds
from cutline.decision.counts import Truth
from cutline.errors import InputError
from cutline.runtime.columns import Column
from cutline.runtime.encoders import Inputs
from cutline.runtime.model import Labels
from cutline.runtime.profile import Profile
from cutline.settings import Settings
from cutline.tables.reading import Source, read_table


@dataclass(frozen=True)
class Prepared:
    """Of the training rows it keeps the encoded inputs and the hashes, and lets the table go."""

    inputs: Inputs
    truth: Truth
    time: np.ndarray | None
    folds: list[Fold]
    columns: tuple[Column, ...]
    profile: tuple[Profile, ...]
    labels: Labels
    seen: Seen
    test: Dataset
    repeats: np.ndarray  # the rows of a separate test file that are copies, and do not count
    digest: str
    rows: int  # that were read
    positives: int
    findings: Findings


@dataclass(frozen=True)
class Method:
    """How a table is prepared. A resumed run keeps the method that its trials were scored under."""

    guesses: Guesses = TODAY
    rarer_is_positive: bool = False  # whatever the labels say
    screens: bool = True  # whether copies, entities and leaks are taken out, and codes are looked for


def prepare(
    settings: Settings, data: Source, test: Source | None, earlier: Labels | None = None, method: Method | None = None
) -> Prepared:
    """`earlier` are the labels of the model's earlier versions."""
    method = method or Method()
    read, settings = _read(data, settings, earlier, method)
    roles, split = Roles.of(settings), settings.split
    screened, entity = screen_rows(read, settings)
    whole, entity = (screened, entity) if method.screens else (read, None)

    keeps_earlier_split = whole.all_notes != screened.all_notes

    fit, held = np.ones(len(whole), bool), np.array([], int)
    if test is None:
        fit, held = hold_out(whole.truth, whole.time, split.test_size, settings.seed)
    if method.screens:
        whole = whole.with_codes(find_codes(whole[fit], roles), settings.read)
    training = whole[fit]
    folds = make_folds(training.truth, training.time, split.folds, settings.seed)
    usable = screen_columns(training, settings, keep_leaks=not method.screens)
    columns = with_labels(usable.columns, data)
    profile = learn_profile(usable.encoded, columns)
    training = training.without(usable.left_out)
    seen, digest, in_test_file = Seen.of(training), whole.digest(), None

    if test is None:
        tested, repeats = whole[held].without(usable.left_out), np.zeros(len(held), bool)
    else:
        table = read_table(test, roles.needed, settings.read)
        as_read = read_dataset(table, roles, training.columns, whole.labels, settings.read)
        settings.objective.check(as_read.truth)
        digest += f"+{as_read.digest()}"
        tested, repeats, copies = _screen_test_file(as_read, training, seen, settings)
        in_test_file = TestFileFindings(
            notes=tested.notes,
            in_known_groups=findings.rows_in_known_groups(read, as_read, entity),
            not_later=findings.rows_not_later(read, as_read),
            copies=copies,
            unlabelled=as_read.many_unlabelled,
            broken_columns=find_breakage(as_read.features, columns, profile).lines,
        )

    found = Findings(
        roles=roles,
        notes=whole.all_notes,
        leaks=usable.leaks,
        left_out=usable.left_out,
        entity=entity,
        dates=findings.date_columns(training, roles),
        ungrouped=findings.ungrouped_identifiers(training, roles),
        unlabelled=whole.many_unlabelled,
        untested=len(whole) - len(training) - len(held),
        keeps_earlier_split=keeps_earlier_split,
        test_file=in_test_file,
    )
    return Prepared(
        inputs=usable.encoded.inputs,
        truth=training.truth,
        time=training.time,
        folds=folds,
        columns=columns,
        profile=profile,
        labels=whole.labels,
        seen=seen,
        test=tested,
        repeats=repeats,
        digest=digest,
        rows=len(read),
        positives=int(read.truth.positive.sum()),
        findings=found,
    )


def _read(data: Source, settings: Settings, earlier: Labels | None, method: Method) -> tuple[Dataset, Settings]:
    table, settings = read_training(data, settings)
    roles = Roles.of(settings)
    rows = learn_dataset(table, roles, settings.positive, settings.read, earlier, method.guesses)
    if method.rarer_is_positive and settings.positive is None and rows.truth.positive.mean() > 0.5:
        rows = learn_dataset(table, roles, str(rows.labels.negative), settings.read, None, method.guesses)
    require_enough(rows.truth, 2 * settings.split.folds)
    settings.objective.check(rows.truth)
    return rows, settings


def _screen_test_file(
    tested: Dataset, training: Dataset, seen: Seen, settings: Settings
) -> tuple[Dataset, np.ndarray, int]:
    """The test rows with their groups, which of them do not count, and how many are copies of training rows."""
    grouping = group_rows(tested, settings.keep)
    copies = seen.among(tested)
    if training.time is not None:  # a later row is a new one, however little has changed
        copies &= tested.time <= training.time.max()
    repeats = copies | ~grouping.counted
    if not tested.truth[~repeats].has_both:
        raise InputError(
            f"{copies.sum():,} of the {len(tested):,} test rows are copies of training rows, and the rest do not hold "
            "both classes. Give other rows as test, or none."
        )
    return grouping.apply(tested), repeats, int(copies.sum())
