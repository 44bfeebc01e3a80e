"""Trials as child runs. They are all that a resumed search needs."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cutline.decision.assessment import Assessment
from cutline.decision.counts import Counts
from cutline.decision.curve import Curve
from cutline.decision.threshold import Tuning
from cutline.families.problem import Candidate
from cutline.runtime.rules import Rule
from cutline.search.trial import Bar, Trial
from cutline.store.migration import upgrade_assessment
from cutline.store.runs import Run, pack, unpack, weight_tag

SAVED = "resume/trial.npz"
WON = " (winner)"


def log_trial(
    parent: Run, trial: Trial, name: str, fixed: Mapping[str, Any], plots: Mapping[str, bytes], weight: str | None
) -> None:
    """The child's status is set last, so a child that has one is whole."""
    candidate = trial.candidate
    params = {**fixed, **candidate.params, "family": candidate.family}
    tags = {"trial": trial.number, "state": trial.state} | weight_tag(weight)
    if candidate.undersample:
        params["undersample"] = candidate.undersample
    if trial.rounds:
        params["rounds"] = trial.rounds
    if trial.state == "pruned":
        tags["pruned"] = "true"
    if trial.reason:
        tags["reason"] = trial.reason
    child = parent.child(name, trial.seconds)
    child.log(params, trial.metrics, tags)
    child.write({**plots, SAVED: _to_bytes(trial)})
    child.end("FAILED" if trial.state == "failed" else "FINISHED")


def load_trials(parent: Run) -> dict[str, Trial]:
    """The whole trials in order, by the ids of their runs."""
    parent.discard_unfinished()
    whole = [each.info.run_id for each in parent.children() if each.info.status != "KILLED"]
    found = {run_id: _from_bytes(replace(parent, id=run_id).read(SAVED)) for run_id in whole}
    return dict(sorted(found.items(), key=lambda item: item[1].number))


def mark_winner(parent: Run, number: int) -> None:
    """An extended search may have had another."""
    client = parent.store.client
    for earlier in parent.store.persist(lambda: parent.children("tags.winner = 'true'")):
        client.update_run(earlier.info.run_id, name=str(earlier.info.run_name).removesuffix(WON))
        client.delete_tag(earlier.info.run_id, "winner")
    winner = parent.children(f"tags.trial = '{number}' and attributes.status = 'FINISHED'")[0].info
    replace(parent, id=winner.run_id).log(tags={"winner": "true"})
    client.update_run(winner.run_id, name=f"{winner.run_name}{WON}")


def _to_bytes(trial: Trial) -> bytes:
    record = json.dumps(asdict(replace(trial, margin=None)), default=lambda array: array.tolist())
    return pack({"record": record.encode(), "margin": trial.margin})


def _from_bytes(content: bytes) -> Trial:
    arrays = unpack(content)
    record = json.loads(arrays["record"].item())
    record["assessment"] = record["assessment"] and _assessment(upgrade_assessment(record["assessment"]))
    record["candidate"] = Candidate(**record["candidate"])
    record["opening"] = record["opening"] and Bar(**record["opening"])
    record["shares"] = {int(number): share for number, share in record["shares"].items()}
    return Trial(**record | {"margin": arrays.get("margin")})


def _assessment(saved: dict[str, Any]) -> Assessment:
    curve, tuning = saved["curve"], saved["tuning"]
    counts = Counts(**{name: np.array(values) for name, values in curve["counts"].items()})
    return Assessment(
        calibration=tuple(saved["calibration"]),
        tuning=Tuning(**tuning | {"rule": Rule(**tuning["rule"])}),
        metrics=saved["metrics"],
        curve=Curve(np.array(curve["thresholds"]), counts, curve["chosen"], curve["half"]),
    )
