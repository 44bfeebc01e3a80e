"""Whether a version keeps its promise, and what has moved since its training, in words."""

from cutline.decision.promise import Promise
from cutline.numerals import number, percent
from cutline.report.words import weighted


def said(promise: Promise) -> str:
    if promise.flaw:
        return f"The model {_flaw(promise)}, so it holds no promise."
    facts = _facts(promise)
    if promise.now.broken:
        return f"The promise is clearly broken: {facts}."
    if promise.is_unchecked:
        return f"Too many labels are missing to check the promise. On the other rows, {facts}."
    if promise.now.objective.is_constrained:
        return f"The promise {'holds' if promise.is_met else 'is missed, but not clearly'}: {facts}."
    return f"The promise {'holds, within the noise' if promise.is_met else 'no longer holds'}: {facts}."


def drift(promise: Promise, name: str) -> str:
    moved = {0: "has not clearly moved", 1: "has risen", -1: "has fallen"}[promise.change(name)]
    then, now = percent(promise.before[name]), percent(promise.now.figures[name])
    return f"The {name.replace('_', ' ')} {moved}: {then} at training, {now} now{weighted(promise.now.weight)}."


def _facts(promise: Promise) -> str:
    objective, figures = promise.now.objective, promise.now.figures
    found = f"{objective.measure} is {number(figures['objective'])}"
    promised = f"{number(promise.before['objective'])} at training"
    if standing := objective.standing(figures):
        found, promised = standing.found, standing.promised
    return f"{found}{weighted(promise.now.weight)}, against {promised}{' (weighted)' if promise.was_weighted else ''}"


def _flaw(promise: Promise) -> str:
    figures = promise.now.figures
    if promise.flaw == "flags nobody":
        return "flags nobody"
    if promise.flaw == "cannot separate":
        return f"cannot separate the classes (ROC AUC {figures['roc_auc']:.3f})"
    now, then = percent(figures["recall"]), percent(promise.before["recall"])
    return f"catches next to nobody ({now} of the positives, against {then} at training)"
