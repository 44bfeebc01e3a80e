"""What the checks on a table found, in words."""

from collections.abc import Mapping, Sequence

import numpy as np

from cutline.data.columns import MAX_LEVELS
from cutline.data.dataset import Dataset
from cutline.data.hashing import BLANK, hash_untyped
from cutline.data.identifiers import names_returning_entities
from cutline.data.kinds import infer_kind
from cutline.data.labels import same_label
from cutline.data.leaks import Leak
from cutline.data.options import Roles
from cutline.errors import listing
from cutline.report.words import percent
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.model import Labels
from cutline.runtime.profile import OPEN_ENDED, Profile

EARLIER_SPLIT = (
    "This run keeps the split that an earlier Cutline made, which can part copies and the rows of an entity. "
    "That may flatter the figures, so train anew."
)


def leak(found: Leak, left_out: bool) -> str:
    several, names = len(found.columns) > 1, listing(found.columns, 40)
    subject = f"Each of the columns {names}" if several else f"Column {names}"
    if found.way == "missing":
        subject = f"Whether {'any of ' * several}{names} is missing"
    elif found.way == "gap":
        subject = f"The time between {found.dates[0]!r} and {found.dates[1]!r}"
    elif found.way != "value":
        subject += f" is {found.way} alone, and so"

    each = "each that is" if several else f"{names} if it is"
    if found.extent == "hint":
        said = f"{subject} gives {percent(found.size)} of them away."
        return f"{said} In drop, name {each} not known at the time of the decision."
    if found.extent == "whole":
        said = f"{subject} nearly gives the target away (AUC {found.size:.3f} on its own)."
    else:
        said = f"{subject} gives the target away for {found.size:.0%} of the positives."
    vouch = f"In keep, name {each} known at the time of the decision"
    if left_out:
        return f"Left out as a leak: {listing(found.columns)}. {said} {vouch}."
    return f"{said} {vouch}, and otherwise use drop: promote requires one of the two."


def entity(name: str | None) -> list[str]:
    if name is None:
        return []
    return [
        f"The values of {name!r} repeat, each with one outcome, so the split is by that column and the figures are "
        f"about new entities. If the same ones will be decided again, name {name!r} in keep."
    ]


def assumptions(rows: Dataset, roles: Roles) -> list[str]:
    """What the kind of split means for the figures."""
    if roles.time and roles.group:
        return [
            f"With both split.time and split.group, the figures are about new entities alone: later rows of a known "
            f"{roles.group!r} are not scored. If those will be decided too, unset split.group."
        ]
    dropped = (name for name in rows.others if key(name) in map(key, roles.drop))
    dates = [column.name for column in rows.columns if column.kind == "date"]
    dates += [name for name in dropped if infer_kind(rows.others[name], ()) == "date"]
    if roles.time or not dates:
        return []
    return [
        f"The table has dates in {listing(dates, 5)}, but was not split by time. The figures assume that later rows "
        "will be like these, and may not hold if they are not. If rows arrive over time, name that date as split.time."
    ]


def ungrouped(rows: Dataset, roles: Roles) -> list[str]:
    """About identifiers that repeat, where nothing keeps their rows together."""
    if roles.time or rows.truth.group is not None:
        return []
    others = (values for name, values in rows.others.items() if name not in roles.needed)
    return [
        f"The values of {values.name!r} repeat, so one entity's rows may be on both sides of the split. If the figures "
        "should be about new entities, name that column as split.group."
        for values in others
        if names_returning_entities(values)
    ]


def many_values(columns: Sequence[Column], profile: Sequence[Profile]) -> list[str]:
    return [
        f"Column {column.name!r} has more values than the {MAX_LEVELS} that a model keeps, so the "
        f"{each.strange.rows:.0%} of rows with a rarer one are not told apart by it."
        for column, each in zip(columns, profile)
        if len(column.levels) == MAX_LEVELS and each.strange.rows >= OPEN_ENDED
    ]


def overlaps(training: Dataset, tested: Dataset, entity: str | None) -> list[str]:
    """How a separate test file differs from the split that validation used."""
    found, shared = [], 0
    if training.truth.group is not None and tested.truth.group is not None:
        shared = np.isin(tested.truth.group, training.truth.group).sum()
    elif entity and (names := tested.column(entity)) is not None:
        cells = hash_untyped(names)
        shared = np.isin(cells[cells != BLANK], hash_untyped(training.column(entity))).sum()
    if shared:
        found.append(f"{shared:,} test rows belong to groups that training saw, which may flatter the figures.")
    if training.time is not None and (early := (tested.time <= training.time.max()).sum()):
        found.append(f"{early:,} test rows are not later than the training rows, which may flatter the figures.")
    return found


def missing_labels(rows: Dataset) -> list[str]:
    if not rows.lacks_many_labels:
        return []
    return [
        f"{rows.unlabelled:,} rows have no label. If they differ from the others, as when only one class is recorded "
        "reliably, the figures do not hold for all rows."
    ]


def changed_label(labels: Labels, versions: Mapping[str, Labels]) -> list[str]:
    """A warning for each of these versions that looks for another label."""
    return [
        f"The positive label is {labels.positive!r}, but {ref} looks for {own.positive!r}: "
        "their probabilities and flags do not mean the same."
        for ref, own in versions.items()
        if not same_label(own.positive, labels.positive)
    ]
