"""Registering a model, and finding and loading a version."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cutline.errors import InputError, listing, redact, suggestion
from cutline.runtime.model import FORMAT, Labels, Model
from cutline.store import packaging
from cutline.store.connection import Store, if_visible, or_none, unless_it_exists
from cutline.store.evidence import Evidence
from cutline.store.isolation import forgetting_model_code
from cutline.store.loading import Loaded, load
from cutline.store.migration import upgrade_training
from cutline.store.relocation import local_path
from cutline.store.runs import LABELS, Run, find_run, labels_tag, tagged_labels

CHALLENGER = "challenger"
MAX_TEXT = 4900


@dataclass(frozen=True)
class Version:
    store: Store
    record: ModelVersion

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def number(self) -> int:
        return int(self.record.version)

    @property
    def ref(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def model(self) -> Model:
        return self._loaded.model

    @cached_property
    def training(self) -> dict[str, Any]:
        """The `settings`, test `figures`, `findings` and `leaks` of the run that made it, and where its evidence is.

        `stated` says whether a retune named its objective.
        """
        if "leaks" in (training := self._loaded.training):
            return training
        tag = self.record.tags.get("retuned_from", "")
        number = int(tag) if tag.isdecimal() else 0
        source = get_version(self.store, self.name, number) if 0 < number < self.number else None
        return upgrade_training(training, source.training if source else None)

    @property
    def labels(self) -> Labels:
        """From a tag if there is one, since loading the model takes longer."""
        return tagged_labels(self.record.tags) or self.model.labels

    @cached_property
    def _loaded(self) -> Loaded:
        with tempfile.TemporaryDirectory() as folder:
            return load(self.download(folder), self.ref)

    def download(self, folder: str) -> Path:
        source = self.store.client.get_model_version_download_uri(self.name, str(self.number))
        if (path := local_path(source)) and not path.exists():
            raise InputError(
                f"The files of {self.ref} are gone from {path}. If the store was moved, put its mlruns beside it."
            )
        return Path(mlflow.artifacts.download_artifacts(source, dst_path=folder, tracking_uri=self.store.uri))

    @cached_property
    def evidence(self) -> Evidence:
        run_id, path = self.training["evidence"]
        if not or_none(lambda: self.store.client.get_run(run_id)):
            raise InputError(f"The run {run_id}, which held the scores and row hashes of {self.ref}, is gone.")
        return Evidence.from_bytes(Run(self.store, run_id, "").read(path))

    @property
    def run(self) -> Run | None:
        return find_run(self.store, self.record.run_id) if self.record.run_id else None

    @property
    def warnings(self) -> list[str]:
        tagged, real = self.record.tags.get("threshold"), self.model.threshold
        if tagged == repr(real):
            return list(self._loaded.warnings)
        return [
            *self._loaded.warnings,
            f"The threshold tag of {self.ref} reads {tagged}, but the model decides at {real!r}. "
            "Editing the tag changes nothing: use retune to move the threshold.",
        ]

    def annotate(self, tags: dict[str, Any], paragraph: str) -> None:
        """Set tags, and put a paragraph at the top of the version's page."""
        client, number = self.store.client, str(self.number)
        for name, value in tags.items():
            client.set_model_version_tag(self.name, number, name, str(value)[:MAX_TEXT])
        earlier = client.get_model_version(self.name, number).description or ""
        if len(paragraph) + len(earlier) < MAX_TEXT:  # the tags have it all, and the user's own words are never cut
            client.update_model_version(self.name, number, f"{paragraph}\n\n{earlier}".strip())


def aliases(store: Store, name: str) -> dict[str, int]:
    registered = or_none(lambda: store.registry.get_registered_model(name))
    if registered is None:
        known = [each.name for each in store.client.search_registered_models()]
        advice = suggestion(name, known) if known else "Train one first."
        raise InputError(f"There is no model {redact(name)!r} in {redact(store.registry_uri)}. {advice}")
    return {alias: int(number) for alias, number in registered.aliases.items()}


def get_version(store: Store, name: str, number: int) -> Version | None:
    record = or_none(lambda: store.client.get_model_version(name, str(number)))
    return Version(store, record) if record else None


def current_labels(store: Store, name: str, alias: str) -> dict[str, Labels]:
    """The labels of the version that holds the alias and of the challenger, in that order. No store is created."""
    registered = if_visible(lambda: store.registry.get_registered_model(name)) if store.exists else None
    numbers = [registered.aliases.get(each) for each in (alias, CHALLENGER)] if registered else []
    return labels_of([get_version(store, name, number) for number in numbers if number])


def labels_of(versions: list[Version | None]) -> dict[str, Labels]:
    found = {}
    for version in filter(None, versions):
        with suppress(InputError, MlflowException, OSError):  # a version that is not Cutline's, or has lost its files
            found[version.ref] = version.labels
    return found


def find_version(store: Store, ref: str) -> Version:
    """`ref` is NAME@alias, NAME/3 or NAME/latest, with or without `models:/` before it."""
    parsed = re.fullmatch(r"(?:models:/)?([^@/]+)(?:@(.+)|/(\d{1,9}|latest)/?)?", ref.strip())
    if not parsed:
        raise InputError(f"{redact(ref)!r} names no model. Write NAME@alias, NAME/3 or a models:/ URI.")
    name, alias, number = parsed.groups()
    known = aliases(store, name)
    if number == "latest":
        number = max((int(each.version) for each in all_versions(store, name)), default=0)
    elif number is None and alias not in known:
        choices = listing([*(f"{name}@{each}" for each in known), f"{name}/latest"])
        problem = f"{name} has no alias {alias!r}" if alias else f"Say which version of {name}"
        raise InputError(f"{problem}. Use {choices} or a version's number, as in {name}/1.")
    if not (version := get_version(store, name, int(number or known[alias]))):
        raise InputError(f"{name} has no version {number}.")
    return version


def all_versions(store: Store, name: str) -> list[ModelVersion]:
    quote = '"' if "'" in name else "'"
    found = store.client.search_model_versions(f"name = {quote}{name}{quote}")
    return sorted(found, key=lambda each: int(each.version))


def register(
    run: Run, name: str, model: Model, evidence: Evidence, training: dict[str, Any], tags: dict[str, Any], text: str
) -> Version:
    """Make the challenger. A run that asks twice for the same tags gets one version, so a resumed run adds none."""
    store, client = run.store, run.store.registry
    tags = {key: str(value)[:MAX_TEXT] for key, value in tags.items()}
    tags |= {
        "threshold": repr(model.threshold),
        "cutline.format": str(FORMAT),
        LABELS: labels_tag(model.labels),
    }

    def made() -> list[ModelVersion]:
        # Not every registry can search by run, or gives tags with what it finds.
        own = [
            client.get_model_version(name, each.version) for each in all_versions(store, name) if each.run_id == run.id
        ]
        return [each for each in own if each.tags.get("trials") == tags.get("trials")]

    def create(source: str, model_id: str | None) -> None:
        with unless_it_exists():
            client.create_registered_model(name)
        if not made():
            client.create_model_version(name, source, run.id, tags, description=text[:MAX_TEXT], model_id=model_id)

    if not store.persist(made):
        source, model_id = _log_model(run, model, evidence, training)
        store.persist(lambda: create(source, model_id))
    record, *repeats = store.persist(made)
    for repeat in repeats:  # a request that was sent again after a lost response
        client.delete_model_version(name, repeat.version)
    version = Version(store, record)
    store.persist(lambda: _make_challenger(version))
    return version


def _log_model(run: Run, model: Model, evidence: Evidence, training: dict[str, Any]) -> tuple[str, str | None]:
    """A version's source and model id, once the files have been read back and loaded."""
    store, client = run.store, run.store.client
    logged = store.persist(lambda: client.create_logged_model(run.experiment_id, "model", run.id))
    model_id, location = logged.model_id, logged.artifact_location
    path = f"scores/{model_id}.npz"
    run.write({path: evidence.to_bytes()})
    with tempfile.TemporaryDirectory() as folder, forgetting_model_code():
        saved, back = Path(folder, "model"), str(Path(folder, "back"))
        packaging.save(model, training | {"evidence": [run.id, path]}, saved, run.id, model_id)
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
