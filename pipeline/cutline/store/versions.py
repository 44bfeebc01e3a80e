"""Registering a model, and finding and loading a version."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cutline.errors import InputError, listing, redact, suggestion
from cutline.runtime.model import FORMAT, Labels, Model
from cutline.store import packaging
from cutline.store.connection import Store, or_none, unless_it_exists
from cutline.store.evidence import Evidence
from cutline.store.migration import upgrade_training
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
        return self._loaded[0]

    @cached_property
    def training(self) -> dict[str, Any]:
        """The `settings`, test `figures`, `findings` and `leaks` of the run that made it, and where its evidence is.

        `stated` says whether a retune named its objective.
        """
        if "leaks" in (training := self._loaded[1]):
            return training
        number = int(self.record.tags.get("retuned_from", 0))
        source = get_version(self.store, self.name, number) if 0 < number < self.number else None
        return upgrade_training(training, source.training if source else None)

    @property
    def labels(self) -> Labels:
        """From a tag if there is one, since loading the model takes longer."""
        return tagged_labels(self.record.tags) or self.model.labels

    @cached_property
    def _loaded(self) -> tuple[Model, dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            return packaging.load(self.download(folder), self.ref)

    def download(self, folder: str) -> Path:
        source = self.store.client.get_model_version_download_uri(self.name, str(self.number))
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
            return []
        return [
            f"The threshold tag of {self.ref} reads {tagged}, but the model decides at {real!r}. "
            "Editing the tag changes nothing: use retune to move the threshold."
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
    registered = or_none(lambda: store.client.get_registered_model(name))
    if registered is None:
        known = [each.name for each in store.client.search_registered_models()]
        advice = suggestion(name, known) if known else "Train one first."
        raise InputError(f"There is no model {redact(name)!r} in {redact(store.uri)}. {advice}")
    return {alias: int(number) for alias, number in registered.aliases.items()}


def get_version(store: Store, name: str, number: int) -> Version | None:
    record = or_none(lambda: store.client.get_model_version(name, str(number)))
    return Version(store, record) if record else None


def current_labels(store: Store, name: str, alias: str) -> dict[str, Labels]:
    """The labels of the version that holds the alias and of the challenger, in that order. No store is created."""
    registered = or_none(lambda: store.client.get_registered_model(name)) if store.exists else None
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
    store, client = run.store, run.store.client
    tags = {key: str(value)[:MAX_TEXT] for key, value in tags.items()}
    tags |= {
        "threshold": repr(model.threshold),
        "cutline.format": str(FORMAT),
        LABELS: labels_tag(model.labels),
    }

    def made() -> list[ModelVersion]:
        own = client.search_model_versions(f"run_id = '{run.id}'")
        alike = [each for each in own if each.name == name and each.tags.get("trials") == tags.get("trials")]
        return sorted(alike, key=lambda each: int(each.version))

    def create() -> None:
        with unless_it_exists():
            client.create_registered_model(name)
        if not made():
            model_id = _log_model(run, model, evidence, training)
            source = f"models:/{model_id}"
            client.create_model_version(name, source, run.id, tags, description=text[:MAX_TEXT], model_id=model_id)

    store.persist(create)
    record, *repeats = store.persist(made)
    for repeat in repeats:  # a request that was sent again after a lost response
        client.delete_model_version(name, repeat.version)
    version = Version(store, record)
    store.persist(lambda: _make_challenger(version))
    return version


def _log_model(run: Run, model: Model, evidence: Evidence, training: dict[str, Any]) -> str:
    client = run.store.client
    logged = client.create_logged_model(run.experiment_id, "model", run.id)
    path = f"scores/{logged.model_id}.npz"
    run.write({path: evidence.to_bytes()})
    with tempfile.TemporaryDirectory() as folder:
        saved, back = Path(folder, "model"), str(Path(folder, "back"))
        packaging.save(model, training | {"evidence": [run.id, path]}, saved, run.id, logged.model_id)
        client.log_model_artifacts(logged.model_id, str(saved))
        stored = mlflow.artifacts.download_artifacts(
            logged.artifact_location, dst_path=back, tracking_uri=run.store.uri
        )
        mlflow.pyfunc.load_model(stored, suppress_warnings=True)
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run.id, [LoggedModelOutput(logged.model_id, 0)])
    return logged.model_id


def _make_challenger(version: Version) -> None:
    """The alias never goes back to an older version, whichever of several runs ends last."""
    store, name = version.store, version.name
    if aliases(store, name).get(CHALLENGER, 0) < version.number:
        try:
            store.client.set_registered_model_alias(name, CHALLENGER, str(version.number))
        except MlflowException:  # two runs that create the alias at once
            store.client.set_registered_model_alias(name, CHALLENGER, str(version.number))
