"""Opening the store and the run for a verb. Under `mlflow run`, the run is the one that it opened."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cutline.caller import CALLER, shell_line
from cutline.errors import InputError, redact
from cutline.interrupts import orderly_interrupts
from cutline.store.connection import Store, connect
from cutline.store.local import is_relative
from cutline.store.runs import Run, find_run, start_run


@contextmanager
def open_store(create: bool = False) -> Iterator[Store]:
    with orderly_interrupts(), connect(create) as store:
        if run_id := CALLER.get().run_id:
            _launched(store, run_id)
        yield store


def open_run(store: Store, name: str, experiment: str | None, beside: Run | None = None) -> Run:
    """A new run goes to the experiment that the user names, or else to that of the run `beside`."""
    if not (run_id := CALLER.get().run_id):
        experiment_id = store.experiment(experiment, beside.experiment_id if beside else None)
        with store.trying(f"start a run in the experiment {experiment or experiment_id!r}"):
            return start_run(store, experiment_id, name, {})
    run = _launched(store, run_id)
    if experiment and store.client.get_experiment(run.experiment_id).name != experiment:
        raise InputError(
            f"`mlflow run` chooses the experiment. Give it {shell_line(['--experiment-name', experiment])}."
        )
    return run


def command(store: Store, verb: str, **options: str) -> str:
    """How the caller would run another verb."""
    caller = CALLER.get()
    launch = _launch_words(_launched(store, caller.run_id)) if caller.run_id else ["mlflow", "run", "."]
    return caller.command(verb, options, launch)


def tag_outcome(run_id: str, outcome: str) -> None:
    """`mlflow run` turns every exit status but 0 into 1, so its run keeps the outcome."""
    with connect() as store:
        store.client.set_tag(run_id, "outcome", outcome)


def _launched(store: Store, run_id: str) -> Run:
    if not store.has_own_registry and is_relative(store.registry_uri):
        raise InputError("Under `mlflow run`, which works in the project's folder, make MLFLOW_REGISTRY_URI absolute.")
    if (store.file is None or store.file.exists()) and (run := find_run(store, run_id)):
        return run
    raise InputError(
        f"The run that `mlflow run` opened is not in {redact(store.uri)}. A relative sqlite:/// address names one "
        "file in your folder and another in the project's. Make MLFLOW_TRACKING_URI absolute, as in "
        "sqlite:////home/you/mlflow.db, or unset it."
    )


def _launch_words(run: Run) -> list[str]:
    tags, here = run.fetch().data.tags, Path.cwd()
    source = tags.get("mlflow.source.name", "")
    if ":" in source and here.is_relative_to(Path(tempfile.gettempdir()).resolve()):
        project = redact(source)
    else:
        project = "." if run.store.file and run.store.file.parent == here else str(here)
    return ["mlflow", "run", project, "--env-manager", tags.get("mlflow.project.env", "local")]
