"""Making a new version: its report, its files, which are read back and loaded, and its place in the registry."""

import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cutline.data.scored_rows import ScoredRows
from cutline.report.account import Account
from cutline.runtime.model import FORMAT, Model
from cutline.store import packaging, scores
from cutline.store.address import report_page
from cutline.store.connection import Store, unless_it_exists
from cutline.store.model_code import Code, forgetting_model_code
from cutline.store.relocation import local_path
from cutline.store.runs import LABELS, Run, labels_tag, weight_tag
from cutline.store.versions import CHALLENGER, MAX_TEXT, Training, Version, aliases, all_versions

TAGGED = ("objective", "fbeta", "precision", "recall", "flag_rate", "roc_auc", "average_precision")


@dataclass(frozen=True)
class Contents:
    """What a version keeps besides its model."""

    code: Code
    scored: ScoredRows
    training: Training


def register(run: Run, told: Account, contents: Contents, own_tags: Mapping[str, Any]) -> Version:
    """Make the challenger. A run that asks twice for the same tags gets one version, so a resumed run adds none."""
    store, client, name = run.store, run.store.registry, told.name
    tags = {key: str(value)[:MAX_TEXT] for key, value in {**own_tags, **_tags(told)}.items()}
    text = told.version_description(report_page(run.experiment_id, run.id))[:MAX_TEXT]

    def made() -> list[ModelVersion]:
        # Not every registry can search by run, or gives tags with what it finds.
        numbers = [each.version for each in all_versions(store, name) if each.run_id == run.id]
        own = [client.get_model_version(name, number) for number in numbers]
        return [each for each in own if each.tags.get("trials") == tags.get("trials")]

    def create(source: str, model_id: str | None) -> None:
        with unless_it_exists():
            client.create_registered_model(name)
        if not made():
            client.create_model_version(name, source, run.id, tags, description=text, model_id=model_id)

    if not store.persist(made):
        source, model_id = _log_model(run, told.model, contents)
        store.persist(lambda: create(source, model_id))
    record, *repeats = store.persist(made)
    for repeat in repeats:  # a request that was sent again after a lost response
        client.delete_model_version(name, repeat.version)
    version = Version(store, record)
    store.persist(lambda: _make_challenger(version))
    return version


def _tags(told: Account) -> dict[str, Any]:
    performance = told.performance
    settings = performance.objective.model_dump()
    tags = {"objective": settings.pop("kind"), "cutline.format": FORMAT, LABELS: labels_tag(told.model.labels)}
    tags |= {f"objective.{name}": value for name, value in settings.items()}
    tags |= {f"test_{name}": repr(performance.figures[name]) for name in TAGGED}
    tags |= told.model.rule.tags | weight_tag(performance.weight)
    if told.warnings:
        tags["findings"] = " ".join(told.warnings)
    return tags


def _log_model(run: Run, model: Model, contents: Contents) -> tuple[str, str | None]:
    """A version's source and model id, once the files have been read back and loaded."""
    store, client = run.store, run.store.client
    logged = store.persist(lambda: client.create_logged_model(run.experiment_id, "model", run.id))
    model_id, location = logged.model_id, logged.artifact_location
    path = f"scores/{model_id}.npz"
    run.write({path: scores.to_bytes(contents.scored)})
    training = replace(contents.training, evidence=(run.id, path))
    with tempfile.TemporaryDirectory() as folder, forgetting_model_code():
        saved, back = Path(folder, "model"), str(Path(folder, "back"))
        packaging.save(model, contents.code, asdict(training), saved, run.id, model_id)
        store.persist(lambda: client.log_model_artifacts(model_id, str(saved)))
        if in_run := _needs_copy_in_run(store, location):
            store.persist(lambda: run.files.log_artifacts(str(saved), f"models/{model_id}"))
            location = f"runs:/{run.id}/models/{model_id}"
        stored = store.persist(
            lambda: mlflow.artifacts.download_artifacts(location, dst_path=back, tracking_uri=store.uri)
        )
        mlflow.pyfunc.load_model(stored, suppress_warnings=True)
    store.persist(lambda: client.finalize_logged_model(model_id, "READY"))
    store.persist(lambda: client.log_outputs(run.id, [LoggedModelOutput(model_id, 0)]))
    return (location, None) if in_run else (f"models:/{model_id}", model_id)


def _needs_copy_in_run(store: Store, location: str) -> bool:
    """A registry apart from the store cannot look up a logged model, and MLflow cannot load one from My%20Data."""
    path = str(local_path(location) or "")
    return not store.has_own_registry or unquote(path) != path


def _make_challenger(version: Version) -> None:
    """The alias never goes back to an older version, whichever of several runs ends last."""
    store, name = version.store, version.name
    if aliases(store, name).get(CHALLENGER, 0) < version.number:
        try:
            store.client.set_registered_model_alias(name, CHALLENGER, str(version.number))
        except MlflowException:  # two runs that create the alias at once
            store.client.set_registered_model_alias(name, CHALLENGER, str(version.number))
