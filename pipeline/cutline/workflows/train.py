"""From a table to a registered model that decides at its tuned threshold."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cutline.config import Settings, Tree, given, resolve
from cutline.data.options import DEMO, is_named
from cutline.data.reading import Source, as_source
from cutline.errors import InputError, Refused
from cutline.modeling.parameters import require_applied
from cutline.modeling.winner import ranking_metric
from cutline.report.findings import changed_label
from cutline.search.loop import SearchLoop
from cutline.search.workers import start_workers
from cutline.store.lease import lease
from cutline.store.rehearsal import rehearse
from cutline.store.runs import LABELS, Run, labels_tag, recording, tagged_labels
from cutline.store.versions import current_labels
from cutline.workflows.caller import caller
from cutline.workflows.delivering import Trained, deliver
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.preparing import prepare
from cutline.workflows.publishing import log_settings, save_settings
from cutline.workflows.resuming import check_unchanged, earlier_trials, reopen
from cutline.workflows.tracking import track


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
    data, test = (None if each is None else as_source(each) for each in (data, test))
    frames = {name: each for name, each in (("data", data), ("test", test)) if isinstance(each, pd.DataFrame)}
    paths = {name: each for name, each in (("data", data), ("test", test)) if name not in frames}
    chosen = given(config, settings | paths | {"target": target})
    with open_store(create=not resume) as store, ExitStack() as stack:
        run, stored = reopen(store, resume) if resume else (None, None)
        if run:
            stack.enter_context(lease(run))
        resolved = _settle(chosen, stored, frames, resuming=bool(run))
        if not stored:  # a resumed run cannot change its parameters
            for name, family in resolved.searched.items():
                require_applied(name, family)
        sources = [frames.get(name, getattr(resolved, name)) for name in ("data", "test")]
        versions = current_labels(store, resolved.model_name, resolved.alias)
        earlier = tagged_labels(run.fetch().data.tags) if run and stored else next(iter(versions.values()), None)
        prepared = prepare(resolved, sources[0], sources[1], earlier, format_1=run is not None and run.format == 1)
        prepared = replace(prepared, warnings=changed_label(prepared.labels, versions) + prepared.warnings)
        if run and stored:
            check_unchanged(run, stored, resolved, prepared.digest)
        done = earlier_trials(run, resolved.trials) if run else []
        ranked_by = ranking_metric(resolved.search.rank_by, prepared.problem.truth.base_rate)
        with start_workers(prepared.problem, resolved.search) as workers:
            # The first trials run while a new store is being created.
            loop = SearchLoop(prepared.problem, resolved, ranked_by, workers, [trial for trial, _ in done])
            run = run or open_run(store, f"train {resolved.model_name}", resolved.experiment)
            stack.enter_context(recording(run, "train"))
            if not resume:
                stack.enter_context(lease(run))
            run.log(tags={"data_hash": prepared.digest, LABELS: labels_tag(prepared.labels)})
            save_settings(run, resolved)
            rehearse(run, resolved.model_name)
            stack.enter_context(_resumable(run))
            log_settings(run, resolved)
            children = track(run, loop, ranked_by, [run_id for _, run_id in done])
        return deliver(run, resolved, prepared, loop.trials, children, ranked_by)


def _settle(chosen: Tree, stored: Tree | None, frames: dict[str, pd.DataFrame], resuming: bool) -> Settings:
    if chosen.get("data", DEMO) == DEMO and not (resuming or frames or "target" in chosen):
        chosen = {"data": DEMO, "target": "label", "model": "demo"} | chosen
        if isinstance(objective := chosen.get("objective", {}), dict) and objective.get("kind", "fbeta") == "fbeta":
            chosen["objective"] = {"beta": 0.1} | objective
    for name in ("data", "test"):
        if isinstance(path := chosen.get(name), str) and not is_named(path) and "://" not in path:
            chosen[name] = str(Path(path).expanduser().absolute())
    settings = resolve(chosen, stored)
    if settings.data is None and "data" not in frames:
        why = "The run does not know where its table is" if resuming else "There is a target but no data"
        raise InputError(f"{why}. Give the table as data.")
    if settings.target is None:
        raise InputError("Name the column to predict as target.")
    return settings


@contextmanager
def _resumable(run: Run) -> Iterator[None]:
    caller().resume = advice = f"To resume: {caller().command('train', resume=run.id)}"
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Refused | InputError):
            error.add_note(advice)
        raise
