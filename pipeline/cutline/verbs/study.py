"""The forest study: what tuning the threshold gains, and how little AUC says about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cutline.caller import progress
from cutline.config import given, given_to, resolve
from cutline.data.checks import require_enough
from cutline.data.codes import find_codes
from cutline.data.dataset import Dataset, learn_dataset
from cutline.data.findings import Findings, date_columns
from cutline.data.roles import Roles
from cutline.data.screening import read_training, screen_columns, screen_rows
from cutline.data.splits import make_folds
from cutline.errors import InputError
from cutline.families.problem import Problem
from cutline.interrupts import stop_if_asked
from cutline.report import findings, markdown, words
from cutline.report.charts import study_plots
from cutline.report.verbs import study as said
from cutline.runtime.matrix import layout
from cutline.search.forest_sizes import draw_sizes, grow_forests, score_sizes, sum_up, with_inner_splits
from cutline.search.workers import thread_pool
from cutline.settings import Settings
from cutline.store.address import run_page
from cutline.store.opening import open_run, open_store
from cutline.store.run_settings import log_settings, save_settings
from cutline.store.runs import recording, weight_tag
from cutline.tables.reading import DEMO, Source, as_source
from cutline.verbs.result import Result

SEED, BETA = 1234, 0.1


@dataclass(frozen=True, repr=False, kw_only=True)
class Studied(Result):
    """`sizes` has a row for each forest: its figures at the tuned threshold, and `_at_half` when deciding at 0.5."""

    run_id: str
    metrics: dict[str, float]
    sizes: pd.DataFrame


def study(
    data: Source | None = None, target: str | None = None, *, config: str | Path | None = None, **settings: Any
) -> Studied:
    """Score random forests of 20 sizes, deciding at 0.5 and at a threshold tuned inside each training fold."""
    in_file = resolve(given(config, {}))
    data = in_file.data if data is None else data
    target = target or in_file.target
    if (data is None) != (target is None):
        raise InputError("Give both data and target, or neither to study the simulated table.")
    chosen = given_to("study", config, settings)
    resolved = resolve({"seed": SEED, "objective": {"beta": BETA}} | chosen | {"target": target or "label"})
    measure, trees = resolved.objective.measure, draw_sizes(resolved.seed)

    with open_store(create=True) as store, thread_pool(resolved.search.jobs) as pool:
        rows, problem, warnings, resolved = _prepare(DEMO if data is None else as_source(data), resolved)
        forests = grow_forests(problem, trees, pool)
        run = open_run(store, "forest study", resolved.experiment)
        with recording(run, "study"):
            save_settings(run, resolved)
            log_settings(run, resolved, "target", "seed", "objective.beta", "split.folds")
            margins = []
            with progress("Growing forests", "fit", len(problem.folds)) as bar:
                for margin in forests:
                    stop_if_asked()
                    margins.append(margin)
                    bar.update()
            sizes = score_sizes(problem, margins, trees)
            metrics = sum_up(sizes)
            summary = said.summary(sizes, metrics, measure, resolved.weight)

            for figures in sizes.to_dict("records"):
                size = figures.pop("trees")
                child = run.child(said.run_name(size, measure, figures["fbeta"]))
                child.log({"trees": size}, figures)
                child.end()
            run.log(metrics=metrics, tags={"data_hash": rows.digest()} | weight_tag(resolved.weight))
            plots = study_plots(sizes, words.weighted_name(measure, resolved.weight))
            run.write(plots | {"sizes.csv": sizes.to_csv(index=False).encode()})
            run.describe(markdown.bullets(summary + warnings))
    return Studied(
        run_id=run.id,
        metrics=metrics,
        sizes=sizes,
        summary=[*rows.all_notes, *summary, *words.ui_hint(store.has_ui)],
        links=store.links({"Plots": run_page(run.experiment_id, run.id, "/artifacts")}),
        warnings=warnings,
    )


def _prepare(data: Source, settings: Settings) -> tuple[Dataset, Problem, list[str], Settings]:
    """As for training, but with no test part. Also gives the warnings, and the settings as they apply to the table."""
    table, settings = read_training(data, settings)
    roles = Roles.of(settings)
    rows = learn_dataset(table, roles, settings.positive, settings.read)
    require_enough(rows.truth, 2 * settings.split.folds)
    rows, entity = screen_rows(rows, settings)
    rows = rows.with_codes(find_codes(rows, roles), settings.read)
    folds = make_folds(rows.truth, rows.time, settings.split.folds, settings.seed)
    usable = screen_columns(rows, settings)
    found = Findings(roles, rows.all_notes, usable.leaks, usable.left_out, entity, date_columns(rows, roles))
    inputs, features = usable.encoded.inputs, layout(usable.columns)
    problem = Problem(inputs, features, rows.truth, rows.time, folds, settings.objective, {}, settings.seed)
    return rows, with_inner_splits(problem, rows), findings.warnings(found), settings
