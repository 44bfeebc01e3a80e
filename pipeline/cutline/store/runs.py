"""Runs, through the client alone, so that a caller's own active run is never touched."""

import getpass
import io
import json
import math
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities import Metric, Param, RunTag
from mlflow.entities import Run as Record
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from cutline.errors import CutlineError, InputError, redact
from cutline.runtime.model import FORMAT, Labels
from cutline.store.connection import Store, or_none
from cutline.store.isolation import without_active_model
from cutline.store.relocation import artifact_root, local_path

PARENT = "mlflow.parentRunId"
LABELS = "cutline.labels"
MAX_DESCRIPTION = 7900


@dataclass(frozen=True)
class Run:
    store: Store
    id: str
    experiment_id: str

    def fetch(self) -> Record:
        return self.store.persist(lambda: self.store.client.get_run(self.id))

    @cached_property
    def files(self) -> ArtifactRepository:
        """The client would remember the place by the run's id, which a copy of the store shares."""
        location = self.fetch().info.artifact_uri
        root = artifact_root(local_path(location))
        if self.store.file and root and not root.parent.exists():
            raise InputError(
                f"The store {self.store.file} keeps this experiment's files in {root}, which is gone. Put that "
                "folder back, or beside the store. To go on without it, name a new experiment."
            )
        return get_artifact_repository(location, tracking_uri=self.store.uri)

    @property
    def format(self) -> int:
        """A run keeps the format in which it was started."""
        return int(self.fetch().data.tags.get("cutline.format", FORMAT))

    def log(
        self,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, Any] | None = None,
        step: int = 0,
    ) -> None:
        now = int(time.time() * 1000)
        batch = (
            [Metric(name, float(value), now, step) for name, value in (metrics or {}).items() if math.isfinite(value)],
            [Param(name, redact(str(value))) for name, value in (params or {}).items()],
            [RunTag(name, str(value)) for name, value in (tags or {}).items()],
        )
        self.store.persist(lambda: without_active_model(lambda: self.store.client.log_batch(self.id, *batch)))

    def describe(self, markdown: str) -> None:
        self.log(tags={"mlflow.note.content": markdown[:MAX_DESCRIPTION]})

    def write(self, files: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.store.persist(lambda: self.files.log_artifacts(folder))

    def read(self, name: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.files.download_artifacts(name, folder)).read_bytes()

    def end(self, status: str = "FINISHED") -> None:
        self.store.persist(lambda: self.store.client.set_terminated(self.id, status))

    def child(self, name: str, seconds: float = 0) -> "Run":
        return start_run(self.store, self.experiment_id, name, {PARENT: self.id}, seconds)

    def children(self, condition: str = "") -> list[Record]:
        query = f"tags.`{PARENT}` = '{self.id}'" + (f" and {condition}" if condition else "")
        found: list[Record] = []
        token = None
        while True:
            page = self.store.client.search_runs([self.experiment_id], query, page_token=token)
            found += page
            if not (token := page.token):
                return found

    def discard_unfinished(self) -> None:
        """Remove the children that a kill or a lost response left half written."""
        for record in self.store.persist(lambda: self.children("attributes.status = 'RUNNING'")):
            self.store.client.set_terminated(record.info.run_id, "KILLED")
            with suppress(MlflowException):  # deleting takes a higher right than training, and KILLED is enough
                self.store.client.delete_run(record.info.run_id)


def start_run(store: Store, experiment_id: str, name: str, tags: dict[str, str], seconds: float = 0) -> Run:
    start = int((time.time() - seconds) * 1000)
    tags = tags | {"mlflow.user": user(), "mlflow.source.name": "cutline"}
    record = store.persist(lambda: store.client.create_run(experiment_id, start, tags, name))
    return Run(store, record.info.run_id, experiment_id)


def find_run(store: Store, run_id: str) -> Run | None:
    record = or_none(lambda: store.client.get_run(run_id))
    if record is None or record.info.lifecycle_stage != "active":
        return None
    return Run(store, run_id, record.info.experiment_id)


def labels_tag(labels: Labels) -> str:
    return json.dumps(astuple(labels))


def weight_tag(weight: str | None) -> dict[str, str]:
    """The tag that goes wherever weighted metrics do."""
    return {"weighted_by": weight} if weight else {}


def tagged_labels(tags: Mapping[str, str]) -> Labels | None:
    with suppress(KeyError, TypeError, ValueError):  # absent, or edited by hand
        return Labels(*json.loads(tags[LABELS]))
    return None


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def check_format(version: object, what: str) -> None:
    if not str(version).isdecimal():
        raise InputError(f"{what} has the format {version!r}, which was edited by hand. Put its number back.")
    if int(str(version)) > FORMAT:
        raise InputError(f"{what} has format {version}, and this Cutline reads up to {FORMAT}. Upgrade Cutline.")


@contextmanager
def recording(run: Run, verb: str) -> Iterator[Run]:
    """Keep the run's status true, and its outcome in a tag too, since `mlflow run` overwrites the status."""
    try:
        with run.store.trying(f"write to the run {run.id}"):
            run.store.client.update_run(run.id, "RUNNING")
        run.log(tags={"cutline.verb": verb, "cutline.format": run.format, "outcome": "running"})
        yield run
        run.discard_unfinished()
        run.log(tags={"outcome": "done"})
        run.end()
    except BaseException as error:
        outcome = _outcome(error)
        status = {"interrupted": "KILLED", "refused": "FINISHED"}.get(outcome, "FAILED")
        with suppress(Exception):  # the store may be what failed
            run.store.client.set_tag(run.id, "outcome", outcome)
            run.store.client.set_terminated(run.id, status)
            run.discard_unfinished()
        raise


def _outcome(error: BaseException) -> str:
    if any(isinstance(each, KeyboardInterrupt) for each in (error, error.__context__)):
        return "interrupted"
    return error.outcome if isinstance(error, CutlineError) else "failed"


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **{name: array for name, array in arrays.items() if array is not None})
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(content)) as file:
        return dict(file)
