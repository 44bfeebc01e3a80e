"""Taking up a training run again, with the same data and settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cutline.config import Tree, flatten
from cutline.data.preparation import Method
from cutline.errors import InputError, redact
from cutline.runtime.model import Labels
from cutline.search.trial import Trial
from cutline.settings import Settings
from cutline.store.connection import Store
from cutline.store.lease import lease
from cutline.store.migration import method_of
from cutline.store.run_settings import read_settings
from cutline.store.runs import PARENT, Run, check_format, find_run, tagged_labels
from cutline.store.trials import load_trials

# A file may move, as its hash is checked. The others say how long and where to search, and not what for.
FREE = ("data", "test", "trials", "experiment", "search.jobs", "search.timeout")


@dataclass(frozen=True)
class Resumed:
    """A run lacks its `settings` if it was stopped at its very start."""

    run: Run
    settings: Tree | None
    labels: Labels | None
    method: Method

    def check_unchanged(self, settings: Settings, digest: str) -> None:
        if self.settings is None:
            return
        before, now = flatten(self.settings), flatten(settings.stored())
        for name in sorted(before.keys() | now.keys()):
            if name not in FREE and before.get(name) != now.get(name):
                raise InputError(
                    f"{name} was {before.get(name)!r} in that run and is now {now.get(name)!r}. "
                    "Resume with the same settings, or start a new run."
                )
        if self.run.fetch().data.tags["data_hash"] != digest:
            raise InputError("The data has changed since that run. Resume with the same data, or start a new run.")

    def take_trials(self, wanted: int) -> list[Trial]:
        """The whole trials. If the search goes on, its blend is deleted, to be made again."""
        done = load_trials(self.run)
        searched = [trial for trial in done.values() if not trial.is_blend]
        started = searched[-1].number + 1 if searched else 0  # more than are left, if the user has deleted some
        if started > wanted:
            raise InputError(f"That run has {started} trials already. Set trials to that many or more.")
        if len(searched) == wanted:
            return list(done.values())
        for run_id, trial in done.items():
            if trial.is_blend:
                self.run.store.client.delete_run(run_id)
        return searched


@contextmanager
def reopen(store: Store, run_id: str) -> Iterator[Resumed]:
    """The run, for this process alone."""
    if not (run := find_run(store, run_id.strip())):
        raise InputError(
            f"There is no run {run_id!r} in {redact(store.uri)}. Give the id that the stopped run printed."
        )
    record = run.fetch()
    tags = record.data.tags
    if "trial" in tags:
        raise InputError(f"{run_id} is one trial. Resume its parent, {tags.get(PARENT)}.")
    # A run that was stopped before its first tag may have been a training run.
    verb = tags.get("cutline.verb", None if record.info.status == "FINISHED" else "train")
    if verb != "train":
        raise InputError(f"{run_id} is not a training run, so it cannot be resumed.")
    check_format(tags.get("cutline.format", 0), f"The run {run_id}")
    with lease(run):
        yield Resumed(run, read_settings(run), tagged_labels(tags), method_of(run.format))
