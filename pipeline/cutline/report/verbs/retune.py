"""What `retune` says."""

from collections.abc import Mapping

from cutline.numerals import number
from cutline.report import markdown, words
from cutline.report.account import Account
from cutline.runtime.rules import Rule


def on_stored_scores(rows: int) -> str:
    return f"The threshold was chosen on {rows:,} stored validation scores."


def on_new_rows(tuning: int, testing: int) -> str:
    return f"{tuning:,} new rows recalibrated the model and chose the threshold, and {testing:,} others test it."


def origin(version: int, page: str) -> str:
    return f"Retuned from {markdown.link(f'version {version}', page)}."


def summary(told: Account, old_ref: str, old_rule: Rule, ref: str) -> list[str]:
    moves = f"from {number(old_rule.threshold)} to {number(told.model.rule.threshold)}"
    return [
        f"Retuned {old_ref} for {told.performance.objective.goal}. The threshold moves {moves}.",
        *told.notes,
        *words.summary(told.performance),
        "",
        words.registered(ref),
    ]


def description(told: Account, pages: Mapping[str, str]) -> str:
    return markdown.description(pages, told.origin, markdown.decision(told.performance, told.warnings))
