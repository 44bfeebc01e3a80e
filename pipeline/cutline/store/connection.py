"""Opening the store that MLflow itself would use, creating it safely if it is a new SQLite file."""

import logging
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from cutline.errors import CutlineError, InputError, cause, redact
from cutline.store.address import probe, sqlite_file

T = TypeVar("T")
OUTAGE_SECONDS = 240
QUIET = {
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # it would copy the working folder's uv.lock into the model
}


class Store:
    """Nothing is opened or created until `client` is first used."""

    def __init__(self, uri: str, create: bool) -> None:
        self.file, self.create = sqlite_file(uri), create
        self.uri = uri

    @cached_property
    def client(self) -> MlflowClient:
        if self.create and self.file and not self.exists:
            _create_sqlite(self.file)
        self.require()
        try:
            return MlflowClient(self.uri)
        except MlflowException as error:
            raise InputError(f"Cannot open the store {redact(self.uri)}. {cause(error)}") from None

    @property
    def exists(self) -> bool:
        return not self.file or _exists(self.file)

    def require(self) -> None:
        if not self.exists:
            raise InputError(
                f"There is no MLflow store at {self.file}. Work in the folder where you trained, "
                "or set MLFLOW_TRACKING_URI."
            )

    def experiment(self, name: str | None, fallback: str | None = None) -> str:
        """The id of the experiment of that name, else of the one that the environment names, else `fallback`."""
        name = name or os.environ.get("MLFLOW_EXPERIMENT_NAME")
        found: Experiment | None
        if not name:
            found = self.client.get_experiment(os.environ.get("MLFLOW_EXPERIMENT_ID") or fallback or "0")
        elif not (found := self.client.get_experiment_by_name(name)):
            # MLflow would put the artifacts under the working folder, which under `mlflow run` may be a passing clone.
            beside = (self.file.parent / "mlruns" / uuid.uuid4().hex[:8]).as_uri() if self.file else None
            with unless_it_exists():
                self.client.create_experiment(name, beside)
            found = self.client.get_experiment_by_name(name)
        if found is None or found.lifecycle_stage != "active":
            raise InputError("That experiment is deleted. Restore it, or name another in the setting `experiment`.")
        return found.experiment_id

    def persist(self, step: Callable[[], T]) -> T:
        """Repeat `step` through an outage. It must be safe to repeat after a lost response."""
        deadline = time.monotonic() + (0 if self.file else OUTAGE_SECONDS)
        while True:
            try:
                return step()
            except MlflowException as error:
                passing = error.error_code in ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE")
                if not passing or time.monotonic() > deadline:
                    raise
            time.sleep(1)


@contextmanager
def connect(create: bool = False) -> Iterator[Store]:
    """The store, with MLflow kept quiet and its failures told in one line."""
    store = Store(mlflow.get_tracking_uri(), create)
    probe(store.uri)
    with ExitStack() as stack:
        for name in QUIET.keys() - os.environ.keys():
            stack.callback(os.environ.pop, name, None)
            os.environ[name] = QUIET[name]
        for logger in map(logging.getLogger, ("mlflow", "alembic", "urllib3")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            yield store
        except (MlflowException, SQLAlchemyError, OSError) as error:
            told = CutlineError(_explain(error, store))
            told.__notes__ = getattr(error, "__notes__", [])
            raise told from error


def _explain(error: Exception, store: Store) -> str:
    if any(sign in str(error) for sign in ("No space left", "disk is full", "Disk quota")):
        return "The disk is full. Free some space."
    if "readonly database" in str(error):
        return f"Cannot write to the store {redact(store.uri)}: it is read-only. Get write access to it and its folder."
    if getattr(error, "error_code", None) == "PERMISSION_DENIED":
        return f"The store {redact(store.uri)} denies this user the permission. Ask its administrator. {cause(error)}"
    where = "A file operation" if isinstance(error, OSError) else f"The store {redact(store.uri)}"
    return f"{where} failed. {cause(error)}"


@contextmanager
def unless_it_exists() -> Iterator[None]:
    """Another process may have made the same thing first."""
    try:
        yield
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "BAD_REQUEST"):
            raise


def or_none(fetch: Callable[[], T]) -> T | None:
    try:
        return fetch()
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        return None


def _exists(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def _create_sqlite(file: Path) -> None:
    """A store that is half made cannot be opened again, so it is made aside and then renamed."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    aside = file.with_name(f".{file.name}.new")
    with FileLock(file.with_name(f"{file.name}.lock")):
        if _exists(file):
            return
        with suppress(FileNotFoundError):
            shutil.rmtree(aside)
        aside.mkdir()
        made = aside / f"{uuid.uuid4().hex}.db"
        SqlAlchemyStore(f"sqlite:///{made}", str(file.parent / "mlruns")).engine.dispose()
        made.replace(file)
        aside.rmdir()
