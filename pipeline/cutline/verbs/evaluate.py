"""Scoring a version on fresh labelled rows: does its promise still hold?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.config import given_to
from cutline.data.fresh import fresh_rows
from cutline.data.splits import make_folds
from cutline.decision.assessment import figures_if_retuned
from cutline.decision.counts import Figures, Scores
from cutline.decision.performance import Performance
from cutline.errors import InputError, Refused
from cutline.report import findings, words
from cutline.report import promise as promise_words
from cutline.report.charts import performance_plots
from cutline.report.verbs import evaluate as said
from cutline.store.address import run_page
from cutline.store.opening import command, open_run, open_store
from cutline.store.run_settings import log_settings
from cutline.store.runs import recording, weight_tag
from cutline.store.versions import find_version
from cutline.tables.reading import Source
from cutline.verbs.result import VersionResult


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
    chosen = given_to("evaluate", config, settings)
    with open_store() as store:
        version = find_version(store, model)
        resolved = version.settings_with(chosen)
        fresh = fresh_rows(data, [version], resolved, force)
        promise = version.promise_on(fresh.scores[0], resolved.weight, bool(fresh.rows.many_unlabelled))
        now = promise.now

        retuned, about_retuning = _retuning(fresh.scores[0], now)
        trained = {f"trained_{name}": promise.before[name] for name in ("base_rate", "flag_rate", "objective")}
        metrics = now.metrics | retuned | trained
        tags = {"model": version.ref, "promise_holds": str(promise.holds).lower(), "data_hash": fresh.rows.digest()}
        notes = findings.fresh_notes(fresh) + findings.left_out_as_seen(fresh.seen)
        warnings = version.warnings + findings.fresh_warnings(fresh) + words.doubts(now)
        may_gain = now.separates and not (promise.holds or promise.is_unchecked)
        source = str(data) if isinstance(data, str | Path) else "..."

        run = open_run(store, f"evaluate {version.ref}", resolved.experiment, version.run)
        with recording(run, "evaluate"):
            log_settings(run, resolved, "target", "objective")
            run.log(metrics=metrics, tags=tags | weight_tag(now.weight))
            run.write(performance_plots(now, said.plot_title(version.number)))
            run.describe(said.description(promise, about_retuning, notes, warnings, {"Model version": version.page}))
            result = Evaluated(
                model=version.name,
                version=version.number,
                threshold=now.rule.threshold,
                run_id=run.id,
                rows=len(fresh.rows),
                positives=int(fresh.rows.truth.positive.sum()),
                holds=promise.holds,
                metrics=metrics,
                summary=said.summary(version.ref, promise, about_retuning, notes),
                warnings=warnings,
                links=store.links({"Run": run_page(run.experiment_id, run.id)}),
                next=command(store, "retune", model=version.ref, data=source) if may_gain else None,
            )
            if now.broken or (promise.flaw and now.objective.is_constrained):
                raise Refused(promise_words.said(promise), result)
    return result


def _retuning(scores: Scores, now: Performance) -> tuple[Figures, str]:
    """What retuning on these rows would give, as metrics and in words."""
    try:
        folds = make_folds(scores.truth, None, 5 if len(scores.truth) < 100_000 else 2, 0)
    except InputError:
        return {}, said.TOO_FEW_TO_RETUNE
    if not (figures := figures_if_retuned(scores, folds, now.objective)):
        return {}, said.RETUNING_FALLS_SHORT
    metrics = {f"retuned_{name}": figures[name] for name in ("objective", "precision", "recall", "flag_rate")}
    metrics["retuning_gain"] = figures["objective"] - now.figures["objective"]
    return metrics, said.retuning(now, figures)
