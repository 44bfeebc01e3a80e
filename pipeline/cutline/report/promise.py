"""Whether a version keeps, on some labelled rows, the promise of its training."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from cutline.decision.figures import Figures
from cutline.decision.objectives import AlertBudget, Floor
from cutline.report import words
from cutline.report.verdict import Verdict

# A model that clearly catches less than this share of what it caught at training flags next to nobody.
WITHERED = 0.2


@dataclass(frozen=True)
class Promise:
    """`void`: the model decides nothing. `unchecked`: too many labels are missing to tell."""

    said: str
    holds: bool = False
    void: bool = False
    unchecked: bool = False


def check_promise(verdict: Verdict, before: Figures, was_weighted: bool, lacks_labels: bool) -> Promise:
    """`before` are the test figures at training."""
    objective, now = verdict.objective, verdict.figures
    if flaw := _flaw(verdict, before):
        return Promise(f"The model {flaw}, so it holds no promise.", void=True)
    weighted, then = words.weighted(verdict.weight), " (weighted)" * was_weighted
    if isinstance(objective, Floor):
        met, value = now[objective.held] >= objective.floor, words.percent(now[objective.held])
        facts = f"{objective.held} is {value}{weighted}, against a floor of {words.percent(objective.floor)}{then}"
    elif isinstance(objective, AlertBudget):
        met, value = now["flag_rate"] <= objective.rate, words.percent(now["flag_rate"])
        facts = f"{value} of rows are flagged{weighted}, against a budget of {words.percent(objective.rate)}{then}"
    else:
        met, value = change("objective", before, now) >= 0, words.number(now["objective"])
        facts = (
            f"{objective.measure} is {value}{weighted}, against {words.number(before['objective'])} at training{then}"
        )

    if verdict.broken:
        return Promise(f"The promise is clearly broken: {facts}.")
    if lacks_labels:
        return Promise(f"Too many labels are missing to check the promise. On the other rows, {facts}.", unchecked=True)
    if objective.is_constrained:
        return Promise(f"The promise {'holds' if met else 'is missed, but not clearly'}: {facts}.", holds=True)
    return Promise(f"The promise {'holds, within the noise' if met else 'no longer holds'}: {facts}.", holds=met)


def _flaw(verdict: Verdict, before: Figures) -> str | None:
    now = verdict.figures
    if not now["flag_rate"]:
        return "flags nobody"
    if not verdict.separates:
        return f"cannot separate the classes (ROC AUC {now['roc_auc']:.3f})"
    if now["recall_high"] < WITHERED * before["recall_low"]:
        caught, then = words.percent(now["recall"]), words.percent(before["recall"])
        return f"catches next to nobody ({caught} of the positives, against {then} at training)"
    return None


def change(name: str, before: Figures, now: Figures) -> int:
    """The sign of a change that is beyond the noise of both figures, or else 0."""
    noise = hypot(*((each[f"{name}_high"] - each[f"{name}_low"]) / 2 for each in (before, now)))
    return int(np.sign(now[name] - before[name])) * (abs(now[name] - before[name]) > noise)
