"""From a table to a registered model that decides at its tuned threshold."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from cutline.config import Tree, given, resolve
from cutline.data.preparation import Prepared, prepare
from cutline.decision.objectives import DEFAULT_KIND
from cutline.errors import CutlineError, InputError, Refused
from cutline.families.vetting import require_applied, require_shippable
from cutline.fit import Fitted, NoModel, fit
from cutline.report import findings, markdown, trials, words
from cutline.report.page import report_files
from cutline.report.verbs import train as said
from cutline.runtime.model import Labels
from cutline.settings import Settings
from cutline.store.address import report_page, trials_page
from cutline.store.model_code import INSTALLED
from cutline.store.opening import command, open_store
from cutline.store.registration import Contents, register
from cutline.store.resume import Resumed, reopen
from cutline.store.runs import Run, weight_tag
from cutline.store.tracking import logging_trials, training_run
from cutline.store.trials import mark_winner
from cutline.store.versions import Training, current_labels
from cutline.tables.reading import DEMO, Source, as_source, is_named
from cutline.verbs.result import OutOfReach, VersionResult


@dataclass(frozen=True, repr=False, kw_only=True)
class Trained(VersionResult):
    """`metrics` are the parent run's, and `features` gives each column's type."""

    run_id: str
    rows: int
    positives: int
    features: dict[str, str]
    metrics: dict[str, float]
    winner: str
    leaderboard: pd.DataFrame


def train(
    data: Source | None = None,
    target: str | None = None,
    *,
    test: Source | None = None,
    config: str | Path | None = None,
    resume: str | None = None,
    **settings: Any,
) -> Trained:
    """Search for the best decision, and register the model that makes it under the alias `challenger`.

    `data` and `test` are paths or DataFrames. With neither `data` nor `target`, this runs the demo.
    `resume` is the id of a run to finish or extend. A floor or budget that cannot be kept raises `Refused`.
    """
    sources = {name: as_source(each) for name, each in (("data", data), ("test", test)) if each is not None}
    frames = {name: each for name, each in sources.items() if isinstance(each, pd.DataFrame)}
    paths = {name: each for name, each in sources.items() if name not in frames}
    chosen = given(config, settings | paths | {"target": target})

    with open_store(create=not resume) as store, ExitStack() as stack:
        resumed = stack.enter_context(reopen(store, resume)) if resume else None
        resolved = _resolve(chosen, resumed, frames)
        versions = current_labels(store, resolved.model_name, resolved.alias)
        prepared = _prepare(resolved, frames, resumed, versions)
        done = resumed.take_trials(resolved.trials) if resumed else []

        @cache
        def run() -> Run:
            return stack.enter_context(training_run(store, resumed.run if resumed else None, resolved, prepared))

        fitted = fit(prepared, resolved, done, watch=logging_trials(run, resolved, prepared, done))

        board = trials.leaderboard(fitted.ranking).assign(**weight_tag(resolved.weight))
        run().write({"leaderboard.csv": board.to_csv(index=False).encode()})
        warnings = findings.changed_label(prepared.labels, versions) + findings.warnings(prepared.findings)
        if isinstance(fitted, NoModel):
            _refuse(run(), resolved, prepared, fitted, warnings)
        return _register(run(), resolved, prepared, fitted, warnings, board)


def _resolve(chosen: Tree, resumed: Resumed | None, frames: dict[str, pd.DataFrame]) -> Settings:
    """The settings, once all that can be known without the table is known to be right."""
    if chosen.get("data", DEMO) == DEMO and not (resumed or frames or "target" in chosen):
        chosen = _for_the_demo(chosen)
    for name in ("data", "test"):
        if isinstance(path := chosen.get(name), str) and not is_named(path) and "://" not in path:
            chosen[name] = str(Path(path).expanduser().absolute())
    stored = resumed.settings if resumed else None
    settings = resolve(chosen, stored)
    if settings.data is None and "data" not in frames:
        why = "The run does not know where its table is" if resumed else "There is a target but no data"
        raise InputError(f"{why}. Give the table as data.")
    if settings.target is None:
        raise InputError("Name the column to predict as target.")
    if not stored:  # a resumed run cannot change its parameters
        require_applied(settings)
    require_shippable(settings)
    return settings


def _for_the_demo(chosen: Tree) -> Tree:
    objective = chosen.get("objective", {})
    if isinstance(objective, dict) and objective.get("kind", DEFAULT_KIND) == DEFAULT_KIND:
        objective = {"beta": 0.1} | objective
    return {"data": DEMO, "target": "label", "model": "demo"} | chosen | {"objective": objective}


def _prepare(
    settings: Settings, frames: dict[str, pd.DataFrame], resumed: Resumed | None, versions: dict[str, Labels]
) -> Prepared:
    data, test = frames.get("data", settings.data), frames.get("test", settings.test)
    labels = resumed.labels if resumed and resumed.settings else next(iter(versions.values()), None)
    if not resumed:
        return prepare(settings, data, test, labels)
    prepared = prepare(settings, data, test, labels, resumed.method)
    resumed.check_unchanged(settings, prepared.digest)
    return prepared


def _refuse(run: Run, settings: Settings, prepared: Prepared, outcome: NoModel, warnings: list[str]) -> NoReturn:
    if outcome.reachable is None:
        raise CutlineError(trials.all_failed(outcome.ranking))
    reason = settings.objective.out_of_reach(outcome.reachable)
    pages = {"Ranked trials": trials_page(run.experiment_id, run.id, outcome.ranking.ranked_by)}
    run.log(metrics={f"reachable_{settings.objective.limit}": outcome.reachable})
    run.describe(markdown.description(pages, markdown.escaped(reason)))
    found = OutOfReach(
        run_id=run.id,
        reachable=outcome.reachable,
        summary=findings.notes(prepared.findings),
        warnings=warnings,
        links=run.store.links(pages),
    )
    raise Refused(reason, found)


def _register(
    run: Run, settings: Settings, prepared: Prepared, fitted: Fitted, warnings: list[str], board: pd.DataFrame
) -> Trained:
    store, ranking, winner = run.store, fitted.ranking, fitted.ranking.won
    told = said.account(prepared, fitted, settings, warnings)
    mark_winner(run, winner.number)
    run.write(report_files(told, fitted))
    run.log(metrics=fitted.performance.metrics, tags=weight_tag(settings.weight))

    training = Training(settings.stored(), fitted.performance.figures, told.findings, prepared.findings.unvouched)
    contents = Contents(INSTALLED, fitted.scored, training)
    version = register(run, told, contents, {"trials": ranking.searched, "winner": winner.name})

    validation = {f"validation_{name}": value for name, value in winner.metrics.items() if name != "threshold"}
    run.log(metrics=validation, tags={"model": version.ref, "winning_trial": winner.name, "trials": ranking.searched})
    pages = {
        "Ranked trials": trials_page(run.experiment_id, run.id, ranking.ranked_by),
        "Report": report_page(run.experiment_id, run.id),
        "Model version": version.page,
    }
    run.describe(said.description(fitted, told, pages | {"All trials": trials_page(run.experiment_id, run.id, None)}))
    return Trained(
        run_id=run.id,
        model=version.name,
        version=version.number,
        threshold=fitted.model.rule.threshold,
        rows=prepared.rows,
        positives=prepared.positives,
        features={column.name: column.kind for column in prepared.columns},
        metrics=dict(sorted(run.fetch().data.metrics.items())),
        winner=winner.name,
        leaderboard=board,
        summary=said.summary(prepared, fitted, told, version.ref) + words.ui_hint(store.has_ui),
        warnings=told.warnings,
        links=store.links(pages),
        next=command(store, "promote", model=version.ref),
    )
