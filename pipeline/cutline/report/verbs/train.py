"""What `train` says."""

from collections import defaultdict
from collections.abc import Mapping

from cutline.data.preparation import Prepared
from cutline.errors import listing
from cutline.features.codes import Codes
from cutline.fit import Fitted
from cutline.report import findings, markdown, trials, words
from cutline.report.account import Account
from cutline.settings import Settings

LEADERS = 5


def account(prepared: Prepared, fitted: Fitted, settings: Settings, about_data: list[str]) -> Account:
    """`about_data` are the warnings from before the search."""
    notes = findings.notes(prepared.findings) + words.moved(fitted.served)
    if fitted.ranking.searched < settings.trials:
        notes.append(f"search.timeout ended the search after {fitted.ranking.searched} trials.")
    return Account(
        name=settings.model_name,
        target=prepared.findings.roles.target,
        model=fitted.model,
        performance=fitted.performance,
        origin=markdown.escaped(_winner(fitted)),
        notes=notes,
        findings=about_data + trials.doubts(fitted),
    )


def summary(prepared: Prepared, fitted: Fitted, told: Account, ref: str) -> list[str]:
    names = defaultdict(list)
    for column in prepared.columns:
        names["duration or time of day" if column.holds_spans else column.kind].append(column.name)
    uses_codes = any(isinstance(encoder, Codes) for encoder in fitted.model.encoders)
    return [
        f"Read {prepared.rows:,} rows with {prepared.positives:,} positives.",
        *told.notes,
        *(f"Read as {kind}: {listing(names[kind], 20)}." for kind in sorted(names)),
        *([f"Also read as codes: {listing(prepared.inputs.codes, 20)}."] if uses_codes else []),
        "",
        _winner(fitted),
        *words.summary(fitted.performance),
        "",
        words.registered(ref),
    ]


def description(fitted: Fitted, told: Account, pages: Mapping[str, str]) -> str:
    objective, ranked_by = fitted.performance.objective, fitted.ranking.ranked_by
    score = words.weighted_name(trials.score_name(objective, ranked_by), fitted.performance.weight)
    leaders = [trials.run_name(trial, objective, ranked_by) for trial in fitted.ranking.contenders[:LEADERS]]
    return markdown.description(
        pages,
        told.origin,
        markdown.decision(fitted.performance, told.warnings),
        f"**Leaders, by {score}**",
        markdown.bullets(leaders),
        "**Data**",
        markdown.bullets(told.notes),
    )


def to_resume(command: str) -> str:
    return f"To resume: {command}"


def _winner(fitted: Fitted) -> str:
    return trials.winner(fitted.ranking, fitted.performance.objective, fitted.performance.weight)
