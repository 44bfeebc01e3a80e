"""A new version with a new objective and threshold, without retraining."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cutline.config import Settings
from cutline.data.checks import require_enough, require_trade_off
from cutline.data.reading import Source
from cutline.data.seen import Seen
from cutline.data.splits import hold_out
from cutline.decision.counts import Scores
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import Cutoff, tune
from cutline.errors import InputError, Refused, listing
from cutline.modeling.trial import assess
from cutline.report import words
from cutline.report.findings import missing_labels
from cutline.report.page import Subject
from cutline.runtime.cells import key
from cutline.runtime.matrix import encode
from cutline.runtime.model import Model
from cutline.runtime.odds import calibrate
from cutline.store.address import version_page
from cutline.store.evidence import Evidence
from cutline.store.runs import recording
from cutline.store.versions import Version, find_version
from cutline.workflows.caller import caller
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.publishing import describe, in_markdown, in_text, links, log_settings, publish, settle
from cutline.workflows.result import OutOfReach, VersionResult
from cutline.workflows.revisiting import LABELLED, fresh_rows, objective_named, settings_for, version_settings

TEST_SIZE, FEWEST = 0.3, 10


@dataclass(frozen=True, repr=False, kw_only=True)
class Retuned(VersionResult):
    run_id: str
    retuned_from: int
    metrics: dict[str, float]


class Tuned(NamedTuple):
    model: Model
    cutoff: Cutoff
    evidence: Evidence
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
    of_rows = () if data is None else (*LABELLED, "split.time", "split.test_size", "seed")
    chosen = settings_for(
        "retune" if of_rows else "retune without data", config, settings, ("objective", "experiment", *of_rows)
    )
    chosen = objective_named(chosen)
    with open_store() as store:
        old = find_version(store, model)
        resolved = version_settings(old, chosen | {"split": {"test_size": TEST_SIZE} | chosen.get("split", {})})
        tuned = _on_stored(old, resolved) if data is None else _on_fresh(old, resolved, data, force)
        loaded, cutoff, evidence, notes, doubts = tuned
        found = OutOfReach(run_id=None, reachable=cutoff.reachable or 0, summary=notes, warnings=old.warnings)
        if cutoff.reachable is not None:
            raise Refused(words.out_of_reach(resolved.objective, cutoff.reachable), found)
        verdict, set_again = settle(resolved, cutoff.threshold, evidence, found)
        loaded, notes = replace(loaded, threshold=verdict.threshold), notes + set_again
        findings, target = old.training["findings"] + doubts, resolved.roles.target
        warnings = findings + words.doubts(verdict)
        leaks = [name for name in old.training["leaks"] if key(name) not in map(key, resolved.keep)]
        subject = Subject(old.name, target, loaded.labels, loaded.columns, notes, findings, leaks)
        origin = f"Retuned from [version {old.number}]({version_page(old.name, old.number).removeprefix('/')})."
        run = open_run(store, f"retune {old.ref}", resolved.experiment, old.run)
        with recording(run, "retune"):
            log_settings(run, resolved, "target", "objective")
            tags, stated = {"retuned_from": old.number}, "objective" in chosen or old.training["stated"]
            version, pages = publish(run, resolved, loaded, evidence, verdict, subject, origin, tags, stated=stated)
            run.log(tags={"model": version.ref})
            describe(run, [origin, *in_markdown(verdict, warnings)], pages)
    moved = f"from {words.number(old.model.threshold)} to {words.number(loaded.threshold)}"
    return Retuned(
        model=version.name,
        version=version.number,
        threshold=loaded.threshold,
        run_id=run.id,
        retuned_from=old.number,
        metrics=verdict.metrics,
        summary=[
            f"Retuned {old.ref} for {resolved.objective.goal}. The threshold moves {moved}.",
            *notes,
            *in_text(verdict),
            "",
            f"Registered models:/{version.ref} with the alias challenger.",
        ],
        warnings=old.warnings + warnings,
        links=links(store, pages),
        next=caller().command(
            "promote", model=version.ref, **({"data": str(data)} if isinstance(data, str | Path) else {})
        ),
    )


def _on_stored(old: Version, settings: Settings) -> Tuned:
    scores = old.evidence.validation
    if absent := [name for name in settings.objective.columns if name not in scores.truth.amounts]:
        raise InputError(
            f"{old.ref} did not store the costs in {listing(absent)}. Give labelled rows that have them as data."
        )
    require_trade_off(settings.objective, scores.truth)
    cutoff = tune(Sweep(scores.probability, scores.truth, settings.objective), scores.probability)
    note = f"The threshold was chosen on {len(scores.truth):,} stored validation scores."
    return Tuned(old.model, cutoff, old.evidence, [note], [])


def _on_fresh(old: Version, settings: Settings, data: Source, force: bool) -> Tuned:
    (rows,), seen, broken, _ = fresh_rows(data, [old], settings, force, own_costs=False)
    notes = [*rows.notes, *words.left_out_as_seen(seen)]
    require_enough(rows.truth, FEWEST, "new " * bool(seen))
    fit, held = hold_out(rows.truth, rows.time, settings.split.test_size, settings.seed)
    margin = old.model.margin(encode(rows.features, old.model.columns))
    tuned = assess(margin[fit], rows.truth[fit], settings.objective)
    scores = Scores(calibrate(margin, tuned.calibration), rows.truth)
    known, refitted = old.evidence.seen | Seen.of(rows[fit]), scores.probability[fit]
    evidence = Evidence(scores[fit], scores[held], known, np.zeros(len(held), bool), rows[held].fingerprint(), refitted)
    notes.append(
        f"{len(fit):,} new rows recalibrated the model and chose the threshold, and {len(held):,} others test it."
    )
    model = replace(old.model, calibration=tuned.calibration)
    return Tuned(model, tuned.cutoff, evidence, notes, broken + missing_labels(rows))
