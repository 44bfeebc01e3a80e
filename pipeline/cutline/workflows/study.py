"""The forest study: what tuning the threshold gains, and how little AUC says about it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import randint
from sklearn.model_selection import ParameterSampler

from cutline.config import given, resolve
from cutline.data.checks import require_enough
from cutline.data.dataset import learn_dataset
from cutline.data.options import DEMO
from cutline.data.reading import Source, as_source
from cutline.data.splits import hold_out
from cutline.decision.figures import point_figures
from cutline.decision.sweep import Sweep
from cutline.errors import InputError
from cutline.modeling.boosting import fit_forest, margins_by_size
from cutline.modeling.families import Candidate, Family
from cutline.modeling.problem import Problem
from cutline.modeling.trial import assess
from cutline.report import findings, words
from cutline.report.charts import study_plots
from cutline.runtime.odds import calibrate, expit
from cutline.search.workers import thread_pool
from cutline.store.address import run_page
from cutline.store.runs import recording
from cutline.workflows.caller import progress
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.preparing import pose, read_training, screen
from cutline.workflows.publishing import describe, links, log_settings, save_settings, ui_hint, weight_tag
from cutline.workflows.result import Result
from cutline.workflows.revisiting import settings_for

SEED, BETA, SIZES, TREES, INNER_SHARE = 1234, 0.1, 20, randint(50, 300), 0.3
APPLIES = ("read", "positive", "drop", "keep", "types", "weight", "split.folds", "split.group", "split.time")
FIGURES = ("roc_auc", "average_precision", "fbeta", "precision", "recall")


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
    data, target = in_file.data if data is None else data, target or in_file.target
    if (data is None) != (target is None):
        raise InputError("Give both data and target, or neither to study the simulated table.")
    chosen = settings_for("study", config, settings, (*APPLIES, "objective.beta", "seed", "experiment", "search.jobs"))
    resolved = resolve({"seed": SEED, "objective": {"beta": BETA}} | chosen | {"target": target or "label"})
    with open_store(create=True) as store:
        table, resolved = read_training(DEMO if data is None else as_source(data), resolved)
        rows = learn_dataset(table, resolved.roles, resolved.positive, resolved.read)
        require_enough(rows.truth, 2 * resolved.split.folds)
        rows, entity = screen(rows, resolved)
        problem, _, leaks = pose(rows, resolved)
        warnings = [findings.leak(each, each.extent == "whole") for each in leaks] + findings.entity(entity)
        warnings += findings.assumptions(rows, resolved.roles)
        measure = "weighted " * bool(resolved.weight) + resolved.objective.measure
        outer, inner = problem.folds, []
        for fit, _ in outer:
            own = rows[fit]
            grow, tune = hold_out(own.truth, own.time, INNER_SHARE, resolved.seed)
            inner.append((fit[grow], fit[tune]))
        problem = replace(problem, folds=[*outer, *inner], families={"forest": Family(estimator="xgboost_forest")})
        trees = [each["trees"] for each in ParameterSampler({"trees": TREES}, SIZES, random_state=resolved.seed)]
        with thread_pool(resolved.search.jobs) as pool:
            fits = pool.map(lambda fold: _margins(problem, fold, trees), range(len(problem.folds)))
            run = open_run(store, "forest study", resolved.experiment)
            with recording(run, "study"):
                save_settings(run, resolved)
                log_settings(run, resolved, "target", "seed", "objective.beta", "split.folds")
                margins = []
                with progress("Growing forests", "fit", len(problem.folds)) as bar:
                    for each in fits:
                        margins.append(each)
                        bar.update()
                sizes = _score(problem, margins, trees)
                metrics, found = _findings(sizes, resolved.objective.measure, resolved.weight)
                for size in sizes.to_dict("records"):
                    child = run.child(f"{size['trees']} trees {resolved.objective.measure} {size['fbeta']:.3f}")
                    child.log({"trees": size.pop("trees")}, size)
                    child.end()
                run.log(metrics=metrics, tags={"data_hash": rows.digest()} | weight_tag(resolved.weight))
                run.write(study_plots(sizes, measure) | {"sizes.csv": sizes.to_csv(index=False).encode()})
                describe(run, [words.bullets(found + warnings)], {})
    shown = links(store, {"Plots": run_page(run.experiment_id, run.id, "/artifacts")})
    return Studied(
        run_id=run.id,
        metrics=metrics,
        sizes=sizes,
        summary=[*rows.notes, *found, *ui_hint(store)],
        links=shown,
        warnings=warnings,
    )


def _margins(problem: Problem, fold: int, trees: list[int]) -> np.ndarray:
    """A column for each size, all from one forest."""
    forest = fit_forest(problem, Candidate("forest", {"n_estimators": max(trees)}), fold)
    return margins_by_size(forest, problem, problem.folds[fold][1])[:, np.array(trees) - 1]


def _score(problem: Problem, margins: list[np.ndarray], trees: list[int]) -> pd.DataFrame:
    """Means over the outer folds, which come first among the problem's folds. Each has its inner split after them."""
    count, objective, records = len(margins) // 2, problem.objective, []
    for fold in range(count):
        truth, inner = (problem.truth[problem.folds[each][1]] for each in (fold, fold + count))
        for draw, (size, margin, tuning) in enumerate(zip(trees, margins[fold].T, margins[fold + count].T)):
            tuned = assess(tuning, inner, objective)
            ways = {
                "": (calibrate(margin, tuned.calibration), tuned.cutoff.threshold),
                "_at_half": (expit(margin), 0.5),
            }
            record = {"draw": draw, "trees": size, "threshold": tuned.cutoff.threshold}
            for end, (probability, threshold) in ways.items():
                figures = point_figures(Sweep(probability, truth, objective), threshold)
                record |= {name + end: figures[name] for name in FIGURES}
            records.append(record)
    return pd.DataFrame(records).groupby(["trees", "draw"]).mean().reset_index().drop(columns="draw")


def _findings(sizes: pd.DataFrame, measure: str, weight: str | None) -> tuple[dict[str, float], list[str]]:
    mean = sizes.drop(columns="trees").mean().to_dict()
    names = words.RANKINGS | {"fbeta": measure, "precision": "precision", "recall": "recall"}
    trees = f"{sizes['trees'].min()} to {sizes['trees'].max()} trees"
    found = [f"Means over {len(sizes)} forests of {trees}{words.weighted(weight)}:"]
    found += [f"  {name}: {mean[f'{key}_at_half']:.4f} at 0.5, {mean[key]:.4f} tuned" for key, name in names.items()]
    ranks = sizes.corr("spearman").fillna(0)
    for key, name in words.RANKINGS.items():
        half, tuned = (float(ranks[key + end][f"fbeta{end}"]) for end in ("_at_half", ""))
        mean |= {f"spearman_{key}_at_half": half, f"spearman_{key}": tuned}
        found.append(f"Rank correlation of {name} with {measure} across sizes: {half:.2f} at 0.5, {tuned:.2f} tuned.")
    return mean, found
