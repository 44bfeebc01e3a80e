"""Opening the store and the registry that MLflow itself would use, and telling their failures in one line."""

import os
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import mlflow
from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from cutline.errors import CutlineError, InputError, cause, redact
from cutline.interrupts import stop_if_asked
from cutline.store import local
from cutline.store.address import REGISTRY, TRACKING, is_server, probe, ui_address
from cutline.store.isolation import environment, isolated
from cutline.store.relocation import follow

T = TypeVar("T")
OUTAGE_SECONDS = 240
FAILURES = (MlflowException, SQLAlchemyError, sqlite3.Error, OSError)


class Store:
    """Nothing is opened or created until `client` or `registry` is first used."""

    def __init__(self, uri: str, registry_uri: str, create: bool) -> None:
        self.uri, self.registry_uri, self.create = uri, registry_uri, create
        self.file, self.registry_file = local.sqlite_file(uri), local.sqlite_file(registry_uri)
        self.patience = 0 if self.file and self.registry_file else OUTAGE_SECONDS

    @property
    def has_own_registry(self) -> bool:
        return self.registry_uri.rstrip("/") == self.uri.rstrip("/")

    @property
    def name(self) -> str:
        return redact(self.uri) + ("" if self.has_own_registry else f" or its registry {redact(self.registry_uri)}")

    @property
    def has_ui(self) -> bool:
        return is_server(self.uri)

    def links(self, pages: Mapping[str, str]) -> dict[str, str]:
        """The whole address of each page. A model's is on the registry's server."""
        return {
            name: ui_address(self.registry_uri if page.startswith("/#/models/") else self.uri) + page
            for name, page in pages.items()
        }

    @cached_property
    def client(self) -> MlflowClient:
        with self._opening(self.uri, self.file, TRACKING):
            return MlflowClient(self.uri, self.registry_uri)

    @cached_property
    def registry(self) -> MlflowClient:
        """The same client, once the registry is known to be usable."""
        if self.registry_uri.startswith(("databricks", "uc:")):
            raise InputError(
                f"The registry {redact(self.registry_uri)} is Unity Catalog's or Databricks', which Cutline does not "
                f"support. Set {REGISTRY} to an MLflow server or a database."
            )
        client = self.client
        if not self.has_own_registry:
            probe(self.registry_uri, REGISTRY)
            with self._opening(self.registry_uri, self.registry_file, REGISTRY):
                client.search_registered_models(max_results=1)
        return client

    @property
    def exists(self) -> bool:
        return all(local.is_made(file) for file in (self.file, self.registry_file) if file)

    @contextmanager
    def _opening(self, uri: str, file: Path | None, variable: str) -> Iterator[None]:
        if file and not local.is_made(file):
            if not self.create:
                raise InputError(
                    f"There is no MLflow store at {file}. Work in the folder where you trained, or set {variable}."
                )
            local.make(file)
        stop_if_asked()
        half_made = file is not None and local.is_half_made(file)  # MLflow can finish some of these
        try:
            yield
        except Exception as error:  # a migration that is taken up again fails in many ways
            if _reason(error):
                raise
            if half_made:
                raise InputError(
                    f"The store {file} is half made: MLflow was stopped while creating it, or is still at it. "
                    "It holds no runs or models, so delete that file and try again."
                ) from None
            raise InputError(f"Cannot open the store {redact(uri)}. {cause(error)}") from None
        if file:
            follow(file)

    def experiment(self, name: str | None, fallback: str | None = None) -> str:
        """The id of the experiment of that name, else of the one that the environment names, else `fallback`."""
        number = os.environ.get("MLFLOW_EXPERIMENT_ID")  # `mlflow.set_experiment` sets it, and outranks the name
        name = name or (None if number else os.environ.get("MLFLOW_EXPERIMENT_NAME"))
        number = number or fallback or "0"
        found: Experiment | None
        if not name:
            with self.trying(f"read the experiment {number!r}"):
                found = or_none(lambda: self.client.get_experiment(number))
        elif not (found := if_visible(lambda: self.client.get_experiment_by_name(name))):
            # MLflow would put the artifacts under the working folder, which under `mlflow run` may be a passing clone.
            beside = (self.file.parent / local.ARTIFACTS / uuid.uuid4().hex[:8]).as_uri() if self.file else None
            with self.trying(f"create the experiment {name!r}"), unless_it_exists():
                self.client.create_experiment(name, beside)
            with self.trying(f"read the experiment {name!r}"):
                found = self.client.get_experiment_by_name(name)
        if found is None:
            raise InputError(
                f"There is no experiment {name or number!r} in {redact(self.uri)}. "
                "Name one in the setting `experiment`."
            )
        if found.lifecycle_stage != "active":
            raise InputError("That experiment is deleted. Restore it, or name another in the setting `experiment`.")
        return found.experiment_id

    def persist(self, step: Callable[[], T]) -> T:
        """Repeat `step` through an outage. It must be safe to repeat after a lost response."""
        deadline = time.monotonic() + self.patience
        while True:
            stop_if_asked()
            try:
                return step()
            except MlflowException as error:
                passing = error.error_code in ("INTERNAL_ERROR", "TEMPORARILY_UNAVAILABLE")
                if not passing or _reason(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(1)

    @contextmanager
    def trying(self, act: str) -> Iterator[None]:
        """An early step, whose failure names the `act`. No work is at stake yet, so no outage is waited out."""
        stop_if_asked()
        patience, self.patience = self.patience, 0
        try:
            with environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}):
                yield
        except FAILURES as error:
            raise CutlineError(f"Cannot {act}. {_explain(error, self)}") from error
        finally:
            self.patience = patience


@contextmanager
def connect(create: bool = False) -> Iterator[Store]:
    store = Store(mlflow.get_tracking_uri(), mlflow.get_registry_uri(), create)
    probe(store.uri)
    with isolated():
        try:
            yield store
        except FAILURES as error:
            told = CutlineError(_explain(error, store))
            told.__notes__ = getattr(error, "__notes__", [])
            raise told from error


def _explain(error: Exception, store: Store) -> str:
    if reason := _reason(error):
        return reason.format(store=store.name)
    if isinstance(error, PermissionError) and error.filename:
        return f"This user has no permission for {error.filename}. Get read and write access to it and its folder."
    if "error responses" in str(error):
        return (
            f"The server {store.name} keeps answering with an error, whose cause is in its log. "
            "Its database or artifact folder may be read-only or full."
        )
    where = "A file operation" if isinstance(error, OSError) else f"The store {store.name}"
    return f"{where} failed. {cause(error)}"


def _reason(error: Exception) -> str | None:
    """The causes that no waiting mends."""
    text, code = str(error), getattr(error, "error_code", None)
    if any(sign in text for sign in ("No space left", "disk is full", "Disk quota")):
        return "The disk is full. Free some space."
    if "readonly database" in text or "read-only transaction" in text:
        return "The store {store} takes no writes: it is read-only. Get write access to it and its folder."
    if "unable to open database file" in text:
        return "The file of the store {store} cannot be opened. Get read and write access to it and its folder."
    if code == "PERMISSION_DENIED" or "403 Client Error" in text:
        return "The store {store} denies this user the permission. Ask its administrator."
    if code in ("UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"):
        return (
            "The store {store} does not accept the login. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, "
            "or MLFLOW_TRACKING_TOKEN."
        )
    return None


@contextmanager
def unless_it_exists() -> Iterator[None]:
    """Another process may have made the same thing first."""
    try:
        yield
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "BAD_REQUEST"):
            raise


def if_visible(fetch: Callable[[], T]) -> T | None:
    """A server that hides what others own gives the same denial for what does not exist."""
    try:
        return or_none(fetch)
    except MlflowException as error:
        if error.error_code != "PERMISSION_DENIED":
            raise
        return None


def or_none(fetch: Callable[[], T]) -> T | None:
    stop_if_asked()
    try:
        return fetch()
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        return None
