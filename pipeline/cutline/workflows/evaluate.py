"""Scoring a version on fresh labelled rows: does its promise still hold?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cutline.data.reading import Source
from cutline.data.splits import make_folds
from cutline.decision.counts import Scores
from cutline.decision.figures import Figures, point_figures
from cutline.decision.sweep import Sweep
from cutline.errors import InputError, Refused
from cutline.modeling.trial import assess
from cutline.report import words
from cutline.report.charts import verdict_plots
from cutline.report.findings import missing_labels
from cutline.report.promise import change, check_promise
from cutline.report.verdict import Verdict, judge
from cutline.runtime.odds import calibrate, logit
from cutline.store.address import run_page, version_page
from cutline.store.runs import recording
from cutline.store.versions import find_version
from cutline.workflows.caller import caller
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.publishing import describe, in_markdown, in_text, links, log_settings, weight_tag
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import LABELLED, fresh_rows, settings_for, version_settings


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluated(VersionResult):
    """`holds` is false when the rows clearly fall short of the promise, or cannot show it. `metrics` are the run's."""

    run_id: str
    rows: int
    positives: int
    holds: bool
    metrics: dict[str, float]


def evaluate(
    model: str, data: Source, *, force: bool = False, config: str | Path | None = None, **settings: Any
) -> Evaluated:
    """Score a version on labelled rows and log a run.

    A floor or budget that is clearly broken raises `Refused`, as does one whose model decides nothing.
    `force` scores a table whose columns look broken.
    """
    chosen = settings_for("evaluate", config, settings, (*LABELLED, "experiment"))
    with open_store() as store:
        version = find_version(store, model)
        resolved, loaded, before = version_settings(version, chosen), version.model, version.training["figures"]
        (rows,), seen, broken, _ = fresh_rows(data, [version], resolved, force)
        scores = Scores(loaded.probability(rows.features), rows.truth)
        verdict = judge(resolved.objective, loaded.threshold, scores, version.evidence.validation, resolved.weight)
        promise = check_promise(verdict, before, bool(version.training["settings"]["weight"]), rows.lacks_many_labels)
        retuned, gain = _retuning(scores, verdict)
        drifts = [_drift(name, before, verdict) for name in ("base_rate", "flag_rate")]
        findings, notes = [promise.said, *drifts, gain], [*rows.notes, *words.left_out_as_seen(seen)]
        warnings = version.warnings + broken + missing_labels(rows) + words.doubts(verdict)
        retunable = not (promise.holds or promise.unchecked) and verdict.separates
        source = str(data) if isinstance(data, str | Path) else "..."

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
                tags={"model": version.ref, "promise_holds": str(promise.holds).lower(), "data_hash": rows.digest()}
                | weight_tag(verdict.weight),
            )
            run.write(verdict_plots(verdict, f"Version {version.number}, on new rows"))
            pages = {"Model version": version_page(version.name, version.number)}
            describe(
                run, [words.bullets(findings), *in_markdown(verdict, warnings, "new rows"), words.bullets(notes)], pages
            )
            result = Evaluated(
                model=version.name,
                version=version.number,
                threshold=loaded.threshold,
                run_id=run.id,
                rows=len(rows),
                positives=int(rows.truth.positive.sum()),
                holds=promise.holds,
                metrics=metrics,
                summary=[
                    f"Evaluated models:/{version.ref}.",
                    *notes,
                    *in_text(verdict, "new rows"),
                    "",
                    *findings,
                ],
                warnings=warnings,
                links=links(store, {"Run": run_page(run.experiment_id, run.id)}),
                next=caller().command("retune", model=version.ref, data=source) if retunable else None,
            )
            if verdict.broken or (promise.void and resolved.objective.is_constrained):
                raise Refused(promise.said, result)
    return result


def _drift(name: str, before: Figures, verdict: Verdict) -> str:
    now = verdict.figures
    moved = ("has not clearly moved", "has risen", "has fallen")[change(name, before, now)]
    then, value = words.percent(before[name]), words.percent(now[name])
    return f"The {name.replace('_', ' ')} {moved}: {then} at training, {value} now{words.weighted(verdict.weight)}."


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
        f"and {words.percent(figures['flag_rate'])} of rows flagged{words.weighted(verdict.weight)}."
    )
