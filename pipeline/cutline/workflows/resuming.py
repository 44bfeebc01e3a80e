"""Taking up a training run again, with the same data and settings."""

import json

from cutline.config import Settings, Tree, flatten
from cutline.errors import InputError, redact
from cutline.modeling.trial import Trial
from cutline.store.connection import Store
from cutline.store.runs import PARENT, Run, check_format, find_run
from cutline.store.trials import load_trials

SETTINGS = "settings.json"
# A file may move, as its hash is checked. The others say how long and where to search, and not what for.
FREE = ("data", "test", "trials", "experiment", "search.jobs", "search.timeout")


def reopen(store: Store, run_id: str) -> tuple[Run, Tree | None]:
    """The run and its settings, which it lacks if it was stopped at its very start."""
    if not (run := find_run(store, run_id.strip())):
        raise InputError(
            f"There is no run {run_id!r} in {redact(store.uri)}. Give the id that the stopped run printed."
        )
    record = run.fetch()
    tags = record.data.tags
    if "trial" in tags:
        raise InputError(f"{run_id} is one trial. Resume its parent, {tags.get(PARENT)}.")
    if tags.get("cutline.verb", "train") != "train" or (
        "cutline.verb" not in tags and record.info.status == "FINISHED"
    ):
        raise InputError(f"{run_id} is not a training run, so it cannot be resumed.")
    check_format(tags.get("cutline.format", 0), f"The run {run_id}")
    # The settings are logged as params only once their file is whole.
    return run, json.loads(run.read(SETTINGS)) if "settings.seed" in record.data.params else None


def check_unchanged(run: Run, stored: Tree, settings: Settings, digest: str) -> None:
    before, now = flatten(stored), flatten(settings.stored())
    for name in sorted(before.keys() | now.keys()):
        if name not in FREE and before.get(name) != now.get(name):
            raise InputError(
                f"{name} was {before.get(name)!r} in that run and is now {now.get(name)!r}. "
                "Resume with the same settings, or start a new run."
            )
    if run.fetch().data.tags["data_hash"] != digest:
        raise InputError("The data has changed since that run. Resume with the same data, or start a new run.")


def earlier_trials(run: Run, wanted: int) -> list[tuple[Trial, str]]:
    """The whole trials with their runs' ids. The blend is made again if the search goes on."""
    done = load_trials(run)
    searched = [pair for pair in done if not pair[0].shares]
    if len(searched) > wanted:
        raise InputError(f"That run has {len(searched)} trials already. Set trials to that many or more.")
    if len(searched) == wanted:
        return done
    for _, run_id in done[len(searched) :]:
        run.store.client.delete_run(run_id)
    return searched
