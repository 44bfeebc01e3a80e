"""Logging a decision with its plots and report, and registering the model that makes it."""

import json
from dataclasses import replace
from typing import Any

from cutline.config import Settings, flatten
from cutline.decision.served import carry_over
from cutline.errors import Refused
from cutline.report import words
from cutline.report.charts import verdict_plots
from cutline.report.page import SearchStory, Subject, render
from cutline.report.verdict import Verdict, judge
from cutline.runtime.model import Model
from cutline.store.address import is_server, report_page, ui_address, version_page
from cutline.store.connection import Store
from cutline.store.evidence import Evidence
from cutline.store.rehearsal import rehearse
from cutline.store.runs import DESCRIPTION, Run
from cutline.store.versions import Version, register
from cutline.workflows.result import OutOfReach
from cutline.workflows.resuming import SETTINGS

TAGGED = ("objective", "fbeta", "precision", "recall", "flag_rate", "roc_auc", "average_precision")


def save_settings(run: Run, settings: Settings) -> None:
    """As the run's first file, it also shows whether files can be written."""
    with run.store.trying("write the run's files"):
        run.write({SETTINGS: json.dumps(settings.stored(), indent=1).encode()})


def log_settings(run: Run, settings: Settings, *sections: str) -> None:
    """Under a prefix, because `mlflow run` logs the bare names in its own spelling. Without `sections`, all."""
    flat = flatten({name: value for name, value in settings.stored().items() if name not in ("families", "types")})
    logged = run.fetch().data.params
    run.log(
        {
            f"settings.{name}": value
            for name, value in flat.items()
            if value not in (None, []) and f"settings.{name}" not in logged
            if not sections or name.startswith(sections)
        }
    )


def describe(run: Run, parts: list[str], pages: dict[str, str]) -> None:
    links = " · ".join(f"[{name}]({page.removeprefix('/')})" for name, page in pages.items())
    run.log(tags={DESCRIPTION: "\n\n".join(filter(None, [links, *parts]))[:7900]})


def in_markdown(verdict: Verdict, warnings: list[str], rows: str = "test rows") -> list[str]:
    found = [f"**Warnings**\n\n{words.bullets(warnings)}"] if warnings else []
    return [words.basis(verdict, rows), words.bullets(words.decision(verdict)), *found]


def in_text(verdict: Verdict, rows: str = "test rows") -> list[str]:
    return ["", words.basis(verdict, rows), *(f"  {line}" for line in words.decision(verdict))]


def weight_tag(weight: str | None) -> dict[str, str]:
    """The tag that goes wherever weighted metrics do."""
    return {"weighted_by": weight} if weight else {}


def settle(settings: Settings, threshold: float, evidence: Evidence, found: OutOfReach) -> tuple[Verdict, list[str]]:
    """The decision that the final model can keep, with a note if its threshold moved. `found` goes with a refusal."""
    objective, test = settings.objective, evidence.counted
    served = carry_over(objective, threshold, evidence.validation, evidence.refitted, test)
    if served.reachable is not None:
        raise Refused(words.out_of_reach(objective, served.reachable), replace(found, reachable=served.reachable))
    if served.smallest is not None:
        raise Refused(words.over_budget(served.smallest), replace(found, reachable=served.smallest))
    verdict = judge(objective, served.threshold, test, evidence.validation, settings.weight, served.moved_on)
    return verdict, words.moved(threshold, served, test)


def links(store: Store, pages: dict[str, str]) -> dict[str, str]:
    def server(page: str) -> str:
        return store.registry_uri if page.startswith("/#/models/") else store.uri

    return {name: ui_address(server(page)) + page for name, page in pages.items()}


def ui_hint(store: Store) -> list[str]:
    return [] if is_server(store.uri) else ["The links open once `cutline ui` or `mlflow ui` runs on this store."]


def publish(
    run: Run,
    settings: Settings,
    model: Model,
    evidence: Evidence,
    verdict: Verdict,
    subject: Subject,
    origin: str,
    tags: dict[str, Any],
    search: tuple[SearchStory, dict[str, bytes]] | None = None,
    stated: bool = False,
) -> tuple[Version, dict[str, str]]:
    """The new version, and the pages of it and its report. `origin` says in Markdown where the model came from.

    `stated` says that a retune named the objective.
    """
    if not search:  # a search has done this before its first trial
        rehearse(run, subject.model)
    story, plots = search or (None, {})
    plots = plots | verdict_plots(verdict, "On the test rows")
    run.write(plots | {"report.html": render(subject, verdict, plots, story)})
    run.log(metrics=verdict.metrics, tags=weight_tag(verdict.weight))

    objective, report = settings.objective, report_page(run.experiment_id, run.id)
    tags = tags | {"objective": objective.kind} | {f"test_{name}": repr(verdict.figures[name]) for name in TAGGED}
    tags |= {f"objective.{name}": value for name, value in objective.model_dump(exclude={"kind"}).items()}
    tags |= weight_tag(verdict.weight)
    warnings = subject.findings + words.doubts(verdict)
    tags |= {"findings": " ".join(warnings)} if warnings else {}
    opening = f"Tuned for {words.markdown(objective.goal)}. {origin} [Report]({report.removeprefix('/')})"
    text = "\n\n".join([opening, *in_markdown(verdict, warnings), "**Data**", words.bullets(subject.notes)])
    training = {
        "settings": settings.stored(),
        "figures": verdict.figures,
        "findings": subject.findings,
        "leaks": subject.leaks,
        "stated": stated,
    }
    version = register(run, subject.model, model, evidence, training, tags, text)
    return version, {"Report": report, "Model version": version_page(version.name, version.number)}
