"""Trials as child runs. They are all that a resumed search needs."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cutline.decision.counts import Counts
from cutline.decision.curve import Curve
from cutline.decision.threshold import Cutoff
from cutline.modeling.families import Candidate
from cutline.modeling.trial import Assessment, Bar, Trial
from cutline.store.runs import Run, pack, unpack

SAVED = "resume/trial.npz"
WON = " (winner)"


def log_trial(
    parent: Run, trial: Trial, name: str, fixed: Mapping[str, Any], plots: Mapping[str, bytes], weight: str | None
) -> str:
    """The child's status is set last, so a child that has one is whole."""
    candidate, child = trial.candidate, parent.child(name, trial.seconds)
    params = {**fixed, **candidate.params, "family": candidate.family}
    params |= {"undersample": candidate.undersample} if candidate.undersample else {}
    params |= {"rounds": trial.rounds} if trial.rounds else {}
    tags: dict[str, Any] = {"trial": trial.number, "state": trial.state}
    tags |= {"pruned": "true"} if trial.state == "pruned" else {}
    tags |= {"reason": trial.reason} if trial.reason else {}
    tags |= {"weighted_by": weight} if weight else {}
    child.log(params, trial.metrics, tags)
    child.write({**plots, SAVED: _to_bytes(trial)})
    child.end("FAILED" if trial.state == "failed" else "FINISHED")
    return child.id


def load_trials(parent: Run) -> list[tuple[Trial, str]]:
    """The whole trials in order, each with its run's id."""
    parent.discard_unfinished()
    whole = [each.info.run_id for each in parent.children() if each.info.status != "KILLED"]
    found = [(_from_bytes(replace(parent, id=run_id).read(SAVED)), run_id) for run_id in whole]
    return sorted(found, key=lambda pair: pair[0].number)


def mark_winner(parent: Run, run_id: str) -> None:
    client, winner = parent.store.client, replace(parent, id=run_id)
    for earlier in parent.children("tags.winner = 'true'"):
        client.update_run(earlier.info.run_id, name=str(earlier.info.run_name).removesuffix(WON))
        client.delete_tag(earlier.info.run_id, "winner")
    winner.log(tags={"winner": "true"})
    client.update_run(run_id, name=f"{winner.fetch().info.run_name}{WON}")


def _to_bytes(trial: Trial) -> bytes:
    record = json.dumps(asdict(replace(trial, margin=None)), default=lambda array: array.tolist())
    return pack({"record": record.encode(), "margin": trial.margin})


def _from_bytes(content: bytes) -> Trial:
    arrays = unpack(content)
    record = json.loads(arrays["record"].item())
    if assessed := record["assessment"]:
        curve = assessed["curve"]
        counts = Counts(**{name: np.array(values) for name, values in curve["counts"].items()})
        curve = Curve(np.array(curve["thresholds"]), counts, curve["chosen"], curve["half"])
        cutoff = Cutoff(**assessed["cutoff"])
        record["assessment"] = Assessment(tuple(assessed["calibration"]), cutoff, assessed["metrics"], curve)
    record["candidate"] = Candidate(**record["candidate"])
    record["opening"] = record["opening"] and Bar(**record["opening"])
    record["shares"] = {int(number): share for number, share in record["shares"].items()}
    return Trial(**record | {"margin": arrays.get("margin")})
