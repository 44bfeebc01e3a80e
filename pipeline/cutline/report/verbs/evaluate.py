"""What `evaluate` says."""

from collections.abc import Mapping

from cutline.decision.counts import Figures
from cutline.decision.performance import Performance
from cutline.decision.promise import Promise
from cutline.numerals import number, percent
from cutline.report import markdown, words
from cutline.report.promise import drift, said

ROWS = "new rows"
TOO_FEW_TO_RETUNE = "There are too few positives to tell what retuning would gain."
RETUNING_FALLS_SHORT = "Retuning cannot be shown to meet the floor on these rows. Lower the floor, or train anew."


def retuning(now: Performance, retuned: Figures) -> str:
    return (
        f"Retuning on these rows would take {now.objective.measure} from {number(now.figures['objective'])} to about "
        f"{number(retuned['objective'])}, with precision {percent(retuned['precision'])} "
        f"and {percent(retuned['flag_rate'])} of rows flagged{words.weighted(now.weight)}."
    )


def summary(ref: str, promise: Promise, about_retuning: str, notes: list[str]) -> list[str]:
    decision = words.summary(promise.now, ROWS)
    return [f"Evaluated models:/{ref}.", *notes, *decision, "", *_conclusions(promise), about_retuning]


def description(
    promise: Promise, about_retuning: str, notes: list[str], warnings: list[str], pages: Mapping[str, str]
) -> str:
    conclusions = markdown.bullets([*_conclusions(promise), about_retuning])
    decision = markdown.decision(promise.now, warnings, ROWS)
    return markdown.description(pages, conclusions, decision, markdown.bullets(notes))


def plot_title(version: int) -> str:
    return f"Version {version}, on {ROWS}"


def _conclusions(promise: Promise) -> list[str]:
    return [said(promise), drift(promise, "base_rate"), drift(promise, "flag_rate")]
