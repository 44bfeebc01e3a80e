"""Trying what registering a model takes, so that a search is not spent on a version that cannot be made."""

import os
import uuid
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from cutline.errors import CutlineError, InputError, redact
from cutline.store.connection import or_none, unless_it_exists
from cutline.store.model_code import require_permission_to_run
from cutline.store.relocation import local_path
from cutline.store.runs import Run
from cutline.store.versions import CHALLENGER


def rehearse(run: Run, name: str) -> None:
    """Raises the cause if this run could not register a version of that name."""
    require_permission_to_run()
    with run.store.trying("log a model"):
        _require_logged_models(run)
    registry, scratch = run.store.registry, f"check_{uuid.uuid4().hex[:8]}"
    with run.store.trying(f"register a version of {name!r}"):
        if known := _is_registered(registry, name):
            registry.set_registered_model_tag(name, f"cutline.{scratch}", "may write")
            registry.delete_registered_model_tag(name, f"cutline.{scratch}")
        if not known or not run.store.has_own_registry:
            _register_scratch(run, f"{name}_{scratch}")


def _is_registered(registry: MlflowClient, name: str) -> bool:
    try:
        return or_none(lambda: registry.get_registered_model(name)) is not None
    except MlflowException as error:
        if error.error_code != "PERMISSION_DENIED":
            raise
    with unless_it_exists():  # where others' models are hidden, only taking the name shows that it is free
        registry.create_registered_model(name)
    return True


def _require_logged_models(run: Run) -> None:
    client = run.store.client
    try:
        client.search_logged_models([run.experiment_id], max_results=1)
    except MlflowException as error:
        if error.get_http_status_code() not in (404, 501) and "error code 405" not in error.message:
            raise
        raise InputError(
            f"The server {redact(run.store.uri)} has no logged models, which came with MLflow 3. "
            "Upgrade it, or use another store."
        ) from None
    folder = local_path(client.get_experiment(run.experiment_id).artifact_location)
    if folder and (models := folder / "models").exists() and not os.access(models, os.W_OK):
        raise CutlineError(f"Cannot log a model: the folder {models} is read-only. Get write access to it.")


def _register_scratch(run: Run, name: str) -> None:
    """Under a name of its own, since the real one may be gaining a version from another run."""
    registry = run.store.registry
    with unless_it_exists():
        registry.create_registered_model(name)
    try:
        if not run.store.has_own_registry:
            version = registry.create_model_version(name, f"runs:/{run.id}/model", run.id)
            registry.set_registered_model_alias(name, CHALLENGER, version.version)
    except MlflowException as error:
        if error.error_code not in ("PERMISSION_DENIED", "RESOURCE_DOES_NOT_EXIST"):
            raise
        raise InputError(
            f"The registry {redact(run.store.registry_uri)} takes no version from a run in {redact(run.store.uri)}: "
            "it must find the run to grant the permission. Keep runs and models on one server."
        ) from None
    finally:
        with suppress(MlflowException):
            registry.delete_registered_model(name)
