"""A new version with a new objective and threshold, without retraining."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cutline.config import Settings
from cutline.data.checks import require_enough
from cutline.data.reading import Source
from cutline.data.splits import hold_out
from cutline.decision.counts import Scores
from cutline.decision.sweep import Sweep
from cutline.decision.threshold import Cutoff, tune
from cutline.errors import InputError, Refused, listing
from cutline.modeling.trial import assess
from cutline.report import words
from cutline.report.page import Subject
from cutline.report.verdict import judge
from cutline.scoring import Model, calibrate, encode
from cutline.store.address import version_page
from cutline.store.evidence import Evidence
from cutline.store.runs import recording
from cutline.store.versions import Version, find_version
from cutline.workflows.caller import caller
from cutline.workflows.launching import open_run, open_store
from cutline.workflows.publishing import describe, in_markdown, in_text, links, log_settings, publish
from cutline.workflows.result import OutOfReach, VersionResult
from cutline.workflows.revisiting import LABELLED, labelled_rows, labelled_table, settings_for, version_settings

TEST_SIZE, FEWEST = 0.3, 10


@dataclass(frozen=True, repr=False, kw_only=True)
class Retuned(VersionResult):
    run_id: str
    retuned_from: int
    metrics: dict[str, float]


def retune(model: str, data: Source | None = None, *, config: str | Path | None = None, **settings: Any) -> Retuned:
    """Register a copy of a version that decides at a new threshold, as the `challenger`.

    The threshold comes from the stored validation scores or, with `data`, from fresh labelled rows, which also
    recalibrate the probabilities. A floor that is out of reach raises `Refused`.
    """
    of_rows = () if data is None else (*LABELLED, "split.time", "split.test_size", "seed")
    chosen = settings_for(
        "retune" if of_rows else "retune without data", config, settings, ("objective", "experiment", *of_rows)
    )
    if isinstance(aim := chosen.get("objective"), dict) and aim.keys() == {"beta"}:
        aim["kind"] = "fbeta"  # under another objective, a new beta alone would move nothing
    with open_store() as store:
        old = find_version(store, model)
        resolved = version_settings(old, chosen | {"split": {"test_size": TEST_SIZE} | chosen.get("split", {})})
        tuned = _on_stored(old, resolved) if data is None else _on_fresh(old, resolved, data)
        loaded, cutoff, evidence, notes = tuned
        if cutoff.reachable is not None:
            result = OutOfReach(run_id=None, reachable=cutoff.reachable, summary=notes, warnings=old.warnings)
            raise Refused(words.out_of_reach(resolved.objective, cutoff.reachable), result)
        loaded = replace(loaded, threshold=cutoff.threshold)
        verdict = judge(resolved.objective, loaded.threshold, evidence.test, evidence.validation)
        warnings = old.training["findings"] + words.doubts(verdict)
        subject = Subject(
            old.name, resolved.roles.target, loaded.labels, loaded.columns, notes, old.training["findings"]
        )
        origin = f"Retuned from [version {old.number}]({version_page(old.name, old.number).removeprefix('/')})."
        run = open_run(store, f"retune {old.ref}", resolved.experiment, old.run)
        with recording(run, "retune"):
            log_settings(run, resolved, "target", "objective")
            tags = {"retuned_from": old.number}
            version, pages = publish(run, resolved, loaded, evidence, verdict, subject, origin, tags)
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


def _on_stored(old: Version, settings: Settings) -> tuple[Model, Cutoff, Evidence, list[str]]:
    scores = old.evidence.validation
    if absent := [name for name in settings.objective.columns if name not in scores.truth.amounts]:
        raise InputError(
            f"{old.ref} did not store the costs in {listing(absent)}. Give labelled rows that have them as data."
        )
    cutoff = tune(Sweep(scores.probability, scores.truth, settings.objective), scores.probability)
    return (
        old.model,
        cutoff,
        old.evidence,
        [f"The threshold was chosen on {len(scores.truth):,} stored validation scores."],
    )


def _on_fresh(old: Version, settings: Settings, data: Source) -> tuple[Model, Cutoff, Evidence, list[str]]:
    rows = labelled_rows(labelled_table(data, old, settings), old, settings)
    hashes, notes = rows.hashes(), list(rows.notes)
    seen = np.isin(hashes, old.evidence.seen)
    if seen.any():
        notes.append(f"Rows that the model was trained or tuned on were left out: {seen.sum():,}.")
        rows, hashes = rows[~seen], hashes[~seen]
    require_enough(rows.truth, FEWEST, "new " * bool(seen.any()))
    fit, held = hold_out(rows.truth, rows.time, settings.split.test_size, settings.seed)
    margin = old.model.margin(encode(rows.features, old.model.columns))
    tuned = assess(margin[fit], rows.truth[fit], settings.objective)
    scores = Scores(calibrate(margin, tuned.calibration), rows.truth)
    known = np.concatenate([old.evidence.seen, hashes[fit]])
    evidence = Evidence(scores[fit], scores[held], known, np.zeros(len(held), bool), rows[held].fingerprint())
    notes.append(
        f"{len(fit):,} new rows recalibrated the model and chose the threshold, and {len(held):,} others test it."
    )
    return replace(old.model, calibration=tuned.calibration), tuned.cutoff, evidence, notes
