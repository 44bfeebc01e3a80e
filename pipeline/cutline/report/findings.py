"""What the checks on a table found, in words."""

from collections.abc import Mapping

from cutline.data.findings import Findings, TestFileFindings
from cutline.data.fresh import Fresh
from cutline.data.labels import same_label
from cutline.data.leaks import Leak
from cutline.errors import listing
from cutline.numerals import percent
from cutline.runtime.model import Labels


def notes(found: Findings) -> list[str]:
    """How the table was read and split."""
    lines = list(found.notes)
    if found.untested:
        lines.append(f"Later rows of groups that training saw were left out of the test part: {found.untested:,}.")
    if test := found.test_file:
        lines += _in_test_file(list(test.notes))
        if test.copies:
            lines += _in_test_file([f"Copies of training rows were left out of the figures: {test.copies:,}."])
    return lines


def warnings(found: Findings) -> list[str]:
    lines = [_leak(leak, found.left_out.issuperset(leak.columns)) for leak in found.leaks]
    if found.keeps_earlier_split:
        lines.append(
            "This run keeps the split that an earlier Cutline made, which can part copies and the rows of an entity. "
            "That may flatter the figures, so train anew."
        )
    if found.entity:
        lines.append(
            f"The values of {found.entity!r} repeat, each with one outcome, so the split is by that column and the "
            f"figures are about new entities. If the same ones will be decided again, name {found.entity!r} in keep."
        )
    lines += _assumptions(found) + missing_labels(found.unlabelled)
    for name in found.ungrouped:
        lines.append(
            f"The values of {name!r} repeat, so one entity's rows may be on both sides of the split. If the figures "
            "should be about new entities, name that column as split.group."
        )
    return lines + (_test_file(found.test_file) if found.test_file else [])


def fresh_notes(fresh: Fresh) -> list[str]:
    absent = [f"These rows lack the {role} column {name!r}, so they go without." for role, name in fresh.absent.items()]
    return [*fresh.rows.notes, *absent]


def fresh_warnings(fresh: Fresh) -> list[str]:
    return fresh.broken_columns + missing_labels(fresh.rows.many_unlabelled)


def left_out_as_seen(rows: int) -> list[str]:
    return [f"Rows that a model was trained or tuned on were left out: {rows:,}."] if rows else []


def missing_labels(rows: int) -> list[str]:
    if not rows:
        return []
    return [
        f"{rows:,} rows have no label. If they differ from the others, as when only one class is recorded "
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


def _leak(found: Leak, left_out: bool) -> str:
    several, names = len(found.columns) > 1, listing(found.columns, 40)
    subject = f"Each of the columns {names}" if several else f"Column {names}"
    if found.way == "missing":
        subject = f"Whether {'any of ' if several else ''}{names} is missing"
    elif found.way == "gap":
        subject = f"The time between {found.dates[0]!r} and {found.dates[1]!r}"
    elif found.way in ("words", "length"):
        subject = f"The {'wording' if found.way == 'words' else 'length'} of {names}"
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


def _assumptions(found: Findings) -> list[str]:
    """What the kind of split means for the figures."""
    roles = found.roles
    if roles.time and roles.group:
        return [
            f"With both split.time and split.group, the figures are about new entities alone: later rows of a known "
            f"{roles.group!r} are not scored. If those will be decided too, unset split.group."
        ]
    if roles.time or not found.dates:
        return []
    return [
        f"The table has dates in {listing(found.dates, 5)}, but was not split by time. The figures assume that later "
        "rows will be like these, and may not hold if they are not. If rows arrive over time, name that date as "
        "split.time."
    ]


def _test_file(found: TestFileFindings) -> list[str]:
    lines = []
    if rows := found.in_known_groups:
        lines.append(f"{rows:,} test rows belong to groups that training saw, which may flatter the figures.")
    if rows := found.not_later:
        lines.append(f"{rows:,} test rows are not later than the training rows, which may flatter the figures.")
    return lines + _in_test_file(missing_labels(found.unlabelled) + found.broken_columns)


def _in_test_file(lines: list[str]) -> list[str]:
    return [f"In the test file: {line}" for line in lines]
