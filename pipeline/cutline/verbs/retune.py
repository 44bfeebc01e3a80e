"""A new version with a new objective and threshold, without retraining."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutline.config import given_to, with_objective_named
from cutline.data.checks import require_enough
from cutline.data.fresh import fresh_rows
from cutline.data.scored_rows import ScoredRows
from cutline.data.seen import Seen
from cutline.data.splits import hold_out
from cutline.decision.assessment import assess
from cutline.decision.counts import Scores
from cutline.decision.performance import measure_performance
from cutline.decision.served import Served, carry_over
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import Tuning, tune
from cutline.errors import InputError, Refused, listing
from cutline.report import findings, words
from cutline.report.account import Account
from cutline.report.page import report_files
from cutline.report.verbs import retune as said
from cutline.runtime.model import Model
from cutline.settings import Settings
from cutline.store.address import report_page
from cutline.store.opening import command, open_run, open_store
from cutline.store.registration import Contents, register
from cutline.store.rehearsal import rehearse
from cutline.store.run_settings import log_settings
from cutline.store.runs import recording, weight_tag
from cutline.store.versions import Training, Version, find_version
from cutline.tables.reading import Source
from cutline.verbs.result import OutOfReach, VersionResult

TEST_SIZE, FEWEST = 0.3, 10


@dataclass(frozen=True, repr=False, kw_only=True)
class Retuned(VersionResult):
    run_id: str
    retuned_from: int
    metrics: dict[str, float]


class Tuned(NamedTuple):
    model: Model
    tuning: Tuning
    scored: ScoredRows
    notes: list[str]
    findings: list[str]


def retune(
    model: str, data: Source | None = None, *, force: bool = False, config: str | Path | None = None, **settings: Any
) -> Retuned:
    """Register a copy of a version that decides at a new threshold, as the `challenger`.

    The threshold comes from the stored validation scores or, with `data`, from fresh labelled rows, which also
    recalibrate the probabilities. A floor or budget that is out of reach raises `Refused`.
    `force` takes rows whose columns look broken.
    """
    chosen = with_objective_named(given_to("retune without data" if data is None else "retune", config, settings))
    chosen["split"] = {"test_size": TEST_SIZE} | chosen.get("split", {})
    with open_store() as store:
        old = find_version(store, model)
        resolved = old.settings_with(chosen)
        tuned = _on_stored_scores(old, resolved) if data is None else _on_new_rows(old, resolved, data, force)
        served = _carry_over(old, resolved, tuned)
        performance = measure_performance(
            resolved.objective,
            served.rule,
            tuned.scored.counted,
            tuned.scored.validation,
            resolved.weight,
            served.chosen_on,
        )
        told = Account(
            name=old.name,
            target=str(resolved.target),
            model=replace(tuned.model, rule=served.rule),
            performance=performance,
            origin=said.origin(old.number, old.page),
            notes=tuned.notes + words.moved(served),
            findings=old.training.findings + tuned.findings,
        )
        training = Training(
            settings=resolved.stored(),
            figures=performance.figures,
            findings=told.findings,
            leaks=old.training.unvouched(resolved.keep),
            stated="objective" in chosen or old.training.stated,
        )

        run = open_run(store, f"retune {old.ref}", resolved.experiment, old.run)
        with recording(run, "retune"):
            log_settings(run, resolved, "target", "objective")
            rehearse(run, old.name)
            run.write(report_files(told, None))
            run.log(metrics=performance.metrics, tags=weight_tag(performance.weight))
            version = register(run, told, Contents(old.code, tuned.scored, training), {"retuned_from": old.number})
            run.log(tags={"model": version.ref})
            pages = {"Report": report_page(run.experiment_id, run.id), "Model version": version.page}
            run.describe(said.description(told, pages))
        same_rows = {"data": str(data)} if isinstance(data, str | Path) else {}
        return Retuned(
            model=version.name,
            version=version.number,
            threshold=served.rule.threshold,
            run_id=run.id,
            retuned_from=old.number,
            metrics=performance.metrics,
            summary=said.summary(told, old.ref, old.model.rule, version.ref),
            warnings=old.warnings + told.warnings,
            links=store.links(pages),
            next=command(store, "promote", model=version.ref, **same_rows),
        )


def _on_stored_scores(old: Version, settings: Settings) -> Tuned:
    scores = old.scored.validation
    if absent := [name for name in settings.objective.columns if name not in scores.truth.amounts]:
        raise InputError(
            f"{old.ref} did not store the costs in {listing(absent)}. Give labelled rows that have them as data."
        )
    settings.objective.check(scores.truth)
    tuning = tune(Sweep(scores.probability, scores.truth, settings.objective), scores.probability)
    return Tuned(old.model, tuning, old.scored, [said.on_stored_scores(len(scores.truth))], [])


def _on_new_rows(old: Version, settings: Settings, data: Source, force: bool) -> Tuned:
    fresh = fresh_rows(data, [old], settings, force, own_costs=False)
    rows, margin = fresh.rows, fresh.margins[0]
    require_enough(rows.truth, FEWEST, "new " if fresh.seen else "")
    fit, held = hold_out(rows.truth, rows.time, settings.split.test_size, settings.seed)
    assessment = assess(margin[fit], rows.truth[fit], settings.objective)
    model = replace(old.model, calibration=assessment.calibration)
    scores = Scores(model.calibrated(margin), rows.truth)
    scored = ScoredRows(
        validation=scores[fit],
        test=scores[held],
        seen=old.seen | Seen.of(rows[fit]),
        repeats=np.zeros(len(held), bool),
        fingerprint=rows[held].fingerprint(),
        refitted=scores.probability[fit],
    )
    notes = findings.fresh_notes(fresh) + findings.left_out_as_seen(fresh.seen)
    notes.append(said.on_new_rows(len(fit), len(held)))
    return Tuned(model, assessment.tuning, scored, notes, findings.fresh_warnings(fresh))


def _carry_over(old: Version, settings: Settings, tuned: Tuned) -> Served:
    """The rule to register, unless the floor or budget is out of reach."""
    scored, reachable = tuned.scored, tuned.tuning.reachable
    if reachable is None:
        served = carry_over(settings.objective, tuned.tuning.rule, scored.validation, scored.refitted, scored.counted)
        if (reachable := served.reachable) is None:
            return served
    found = OutOfReach(run_id=None, reachable=reachable, summary=tuned.notes, warnings=old.warnings)
    raise Refused(settings.objective.out_of_reach(reachable), found)
