"""Scoring a version on fresh labelled rows: does its promise still hold?"""

from dataclasses import dataclass
from math import hypot
from pathlib import Path
from typing import Any

import numpy as np

from cutline.data.reading import Source
from cutline.data.splits import make_folds
from cutline.decision.counts import Scores
from cutline.decision.figures import Figures, point_figures
from cutline.decision.objectives import AlertBudget, Floor
from cutline.decision.sweep import Sweep
from cutline.errors import InputError, Refused
from cutline.modeling.trial import assess
from cutline.report import words
from cutline.report.charts import verdict_plots
from cutline.report.verdict import Verdict, judge
from cutline.scoring import calibrate, logit
from cutline.store.address import run_page, version_page
from cutline.store.runs import recording
from cutline.store.versions import find_version
from cutline.workflows.caller import caller
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.publishing import describe, in_markdown, in_text, links, log_settings
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import LABELLED, labelled_rows, labelled_table, settings_for, version_settings


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluated(VersionResult):
    """`holds` is false when the rows clearly fall short of the promise. `metrics` are the logged run's."""

    run_id: str
    rows: int
    positives: int
    holds: bool
    metrics: dict[str, float]


def evaluate(model: str, data: Source, *, config: str | Path | None = None, **settings: Any) -> Evaluated:
    """Score a version on labelled rows and log a run. A floor or budget that is clearly broken raises `Refused`."""
    chosen = settings_for("evaluate", config, settings, (*LABELLED, "experiment"))
    with open_store() as store:
        version = find_version(store, model)
        resolved, loaded, before = version_settings(version, chosen), version.model, version.training["figures"]
        rows = labelled_rows(labelled_table(data, version, resolved), version, resolved)
        scores = Scores(loaded.probability(rows.features), rows.truth)
        verdict = judge(resolved.objective, loaded.threshold, scores, version.evidence.validation)
        holds, promise = _promise(verdict, before)
        retuned, gain = _retuning(scores, verdict)
        findings = [promise, *(_drift(name, before, verdict.figures) for name in ("base_rate", "flag_rate")), gain]
        warnings = version.warnings + words.doubts(verdict)
        if seen := int(np.isin(rows.hashes(), version.evidence.seen).sum()):
            warnings.append(f"{seen:,} of these rows repeat one that the model was trained or tuned on.")

        run = open_run(store, f"evaluate {version.ref}", resolved.experiment, version.run)
        with recording(run, "evaluate"):
            log_settings(run, resolved, "target", "objective")
            metrics = (
                verdict.metrics
                | retuned
                | {f"trained_{name}": before[name] for name in ("base_rate", "flag_rate", "objective")}
            )
            run.log(
                metrics=metrics,
                tags={"model": version.ref, "promise_holds": str(holds).lower(), "data_hash": rows.digest()},
            )
            run.write(verdict_plots(verdict, f"Version {version.number}, on new rows"))
            pages = {"Model version": version_page(version.name, version.number)}
            describe(run, [words.bullets(findings), *in_markdown(verdict, warnings, "new rows")], pages)
            result = Evaluated(
                model=version.name,
                version=version.number,
                threshold=loaded.threshold,
                run_id=run.id,
                rows=len(rows),
                positives=int(rows.truth.positive.sum()),
                holds=holds,
                metrics=metrics,
                summary=[
                    f"Evaluated models:/{version.ref}.",
                    *rows.notes,
                    *in_text(verdict, "new rows"),
                    "",
                    *findings,
                ],
                warnings=warnings,
                links=links(store, {"Run": run_page(run.experiment_id, run.id)}),
                next=None
                if holds
                else caller().command(
                    "retune", model=version.ref, data=str(data) if isinstance(data, str | Path) else "..."
                ),
            )
            if verdict.broken:
                raise Refused(promise, result)
    return result


def _promise(verdict: Verdict, before: Figures) -> tuple[bool, str]:
    objective, now = verdict.objective, verdict.figures
    if isinstance(objective, Floor):
        met, value = now[objective.held] >= objective.floor, words.percent(now[objective.held])
        facts = f"{objective.held} is {value}, against a floor of {words.percent(objective.floor)}"
    elif isinstance(objective, AlertBudget):
        met, value = now["flag_rate"] <= objective.rate, words.percent(now["flag_rate"])
        facts = f"{value} of rows are flagged, against a budget of {words.percent(objective.rate)}"
    else:
        holds, value = _change("objective", before, now) >= 0, words.number(now["objective"])
        facts = f"{objective.measure} is {value}, against {words.number(before['objective'])} at training"
        return holds, f"The promise {'holds, within the noise' if holds else 'no longer holds'}: {facts}."
    state = "is clearly broken" if verdict.broken else "holds" if met else "is missed, but not clearly"
    return not verdict.broken, f"The promise {state}: {facts}."


def _change(name: str, before: Figures, now: Figures) -> int:
    """The sign of a change that is beyond the noise of both figures, or else 0."""
    noise = hypot(*((each[f"{name}_high"] - each[f"{name}_low"]) / 2 for each in (before, now)))
    return int(np.sign(now[name] - before[name])) * (abs(now[name] - before[name]) > noise)


def _drift(name: str, before: Figures, now: Figures) -> str:
    moved = ("has not clearly moved", "has risen", "has fallen")[_change(name, before, now)]
    then, value = words.percent(before[name]), words.percent(now[name])
    return f"The {name.replace('_', ' ')} {moved}: {then} at training, {value} now."


def _retuning(scores: Scores, verdict: Verdict) -> tuple[Figures, str]:
    """What retuning gives when each row is decided by a threshold that was tuned on the others."""
    objective, margin, flagged = verdict.objective, logit(scores.probability), np.zeros(len(scores.truth))
    try:
        folds = make_folds(scores.truth, None, 5 if len(margin) < 100_000 else 2, 0)
    except InputError:
        return {}, "There are too few positives to tell what retuning would gain."
    for fit, score in folds:
        tuned = assess(margin[fit], scores.truth[fit], objective)
        if not tuned.cutoff.feasible:
            return {}, "Retuning cannot be shown to meet the floor on these rows. Lower the floor, or train anew."
        flagged[score] = calibrate(margin[score], tuned.calibration) >= tuned.cutoff.threshold
    figures, now = point_figures(Sweep(flagged, scores.truth, objective), 1), verdict.figures["objective"]
    metrics = {f"retuned_{name}": figures[name] for name in ("objective", "precision", "recall", "flag_rate")}
    return metrics | {"retuning_gain": figures["objective"] - now}, (
        f"Retuning on these rows would take {objective.measure} from {words.number(now)} to about "
        f"{words.number(figures['objective'])}, with precision {words.percent(figures['precision'])} "
        f"and {words.percent(figures['flag_rate'])} of rows flagged."
    )
