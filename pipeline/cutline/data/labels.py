"""Reading the target: which rows have a label, and which label is the positive one."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cutline.errors import InputError, listing
from cutline.runtime.cells import BOOLEANS, MISSING, as_number, each_value, key
from cutline.runtime.model import Labels

TOTALS = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|average|mean")
CLEAR_MINORITY = 0.4


def label_key(value: Any) -> str:
    """Quotes around a label and a full stop after it are no part of it: `'1'` is `1`, and `>50K.` is `>50K`."""
    text = re.sub(r"^b?'(.+)'$", r"\1", re.sub(r"(?<=[^.])\.$", "", key(value)))
    return as_number(re.sub(r"^(-?\d+),(0+)$", r"\1", key(text)))


def labelled(table: pd.DataFrame, target: str, missing: tuple[str, ...]) -> tuple[pd.DataFrame, list[str], int]:
    """The rows that have a label, notes on the others, and their number."""
    notes = []
    if _ends_in_totals(table, target):
        table, notes = table.iloc[:-1], ["The last row holds totals and was left out."]
    keys = pd.Series(each_value(table[target], label_key, object), dtype=object)
    absent = set(map(label_key, [*MISSING, *missing]))
    others = set(keys.unique()) - absent
    if len(others) != 2 or not others <= BOOLEANS.keys():
        absent.discard("none")  # as in a failure type of `None`
    if len(others) == 1:
        absent.discard("-")  # as the opposite of `+` or `x`
    unlabelled = keys.isin(absent).to_numpy()
    if label_key(target) in others:  # the header may be repeated where files were joined
        header = [each_value(table[name], key, object) == key(name) for name in (target, *table.columns[:3])]
        unlabelled = unlabelled | np.all(header, axis=0)
    if unlabelled.all():
        raise InputError(f"Column {target!r} has no labels. Name the column that holds the outcome as target.")
    if unlabelled.any():
        notes.append(f"Rows with no label were left out: {unlabelled.sum():,}.")
        table = table[~unlabelled]
    return table, notes, int(unlabelled.sum())


def _ends_in_totals(table: pd.DataFrame, target: str) -> bool:
    last = table.iloc[-1]
    for name, cell in last.items():
        if TOTALS.fullmatch(key(cell)) and (table[name] == cell).sum() == 1:
            return True
    if label_key(last[target]) in ("0", "1") or not label_key(last[target]).isdigit():
        return False
    numbers = pd.to_numeric(table[target].astype(object), errors="coerce")
    return bool(numbers.iloc[:-1].dropna().isin([0, 1]).all() and numbers.iloc[-1] == numbers.iloc[:-1].sum())


def learn_labels(values: pd.Series, positive: str | None, earlier: Labels | None = None) -> tuple[Labels, str]:
    """The two labels as the user writes them, and a sentence that says which is positive."""
    counts: Counter[str] = Counter()
    spelling: dict[str, Any] = {}
    for value, rows in values.value_counts().items():
        if rows:
            counts[label_key(value)] += rows
            spelling.setdefault(label_key(value), value)
    own = dict(zip(spelling, _native(list(spelling.values()))))
    shown = listing(own.values())
    if len(own) == 1:
        raise InputError(f"Column {values.name!r} has one class only, {shown}. Rows of both classes are needed.")
    chosen, why = (label_key(positive), "") if positive is not None else _default(counts, earlier)
    if chosen is None:
        raise InputError(
            f"Column {values.name!r} has {len(own):,} labels: {shown}. "
            "Name the positive one with --positive, and it will stand against the rest."
        )
    chosen = next((label for label in (chosen, *own) if label in own and _same(label, chosen)), chosen)
    if chosen not in own:
        raise InputError(f"{positive!r} is not a label of column {values.name!r}. Set positive to one of {shown}.")
    said = f"The positive label is {own[chosen]!r}{why}"
    rest = [label for name, label in own.items() if name != chosen]
    if len(rest) > 1:
        labels = Labels(str(own[chosen]), f"not {own[chosen]}", rest=True)
        return labels, f"{said}, against the rest ({listing(rest, 6)})."
    return Labels(own[chosen], rest[0]), f"{said}."


def _default(counts: Counter[str], earlier: Labels | None) -> tuple[str | None, str]:
    """The positive label when the user names none, and the reason for it."""
    usual = usual_positive(counts) if len(counts) == 2 else None
    if earlier and not same_label(earlier.positive, usual):
        known = [earlier.positive] if earlier.rest else [earlier.positive, earlier.negative]
        if (earlier.rest or usual) and all(any(same_label(each, own) for own in counts) for each in known):
            return label_key(earlier.positive), ", as it was for this model before"
    return usual, ", the rarer of the two" if usual and 2 * counts[usual] < counts.total() else ""


def usual_positive(counts: Mapping[Any, int]) -> Any:
    """Of two labels: 1, true or yes, unless its opposite is a clear minority. Of other pairs, the rarer."""
    rarer, commoner = sorted(sorted(counts, reverse=True), key=counts.__getitem__)
    opposite = same_label(rarer, False) or same_label(rarer, -1)
    clear = counts[rarer] < CLEAR_MINORITY * sum(counts.values())
    return commoner if same_label(commoner, True) and opposite and not clear else rarer


def same_label(first: Any, second: Any) -> bool:
    return _same(label_key(first), label_key(second))


def _native(labels: list[Any]) -> list[Any]:
    """Plain Python values: text that spells numbers or booleans becomes them."""
    texts = [str(label).strip() for label in labels]
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    for pattern, kind in ((r"-?(0|[1-9]\d*)", int), (r"-?(0|[1-9]\d*)(\.\d+)?", float)):
        if all(re.fullmatch(pattern, text) for text in texts):
            return [kind(text) for text in texts]
    return texts


def _same(first: str, second: str) -> bool:
    return first == second or BOOLEANS.get(first, -1) == BOOLEANS.get(second)


def is_positive(values: pd.Series, labels: Labels) -> np.ndarray:
    positive, negative = label_key(labels.positive), label_key(labels.negative)

    def side(value: Any) -> bool:
        label = label_key(value)
        if labels.rest or label in (positive, negative):
            return label == positive
        if _same(label, positive) == _same(label, negative):
            raise InputError(
                f"Column {values.name!r} has the label {value!r}, but the model knows "
                f"{labels.positive!r} and {labels.negative!r}. Mend or remove those rows."
            )
        return _same(label, positive)

    return each_value(values, side, bool)
