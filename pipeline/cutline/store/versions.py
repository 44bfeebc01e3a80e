"""Finding a version, and reading what it keeps."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from cutline.config import Tree, resolve
from cutline.data.roles import with_whole_names
from cutline.data.scored_rows import ScoredRows
from cutline.data.seen import Seen
from cutline.decision.counts import Figures, Scores
from cutline.decision.performance import measure_performance
from cutline.decision.promise import Promise
from cutline.errors import InputError, listing, redact, suggestion
from cutline.runtime.cells import key
from cutline.runtime.model import Labels, Model
from cutline.settings import Settings
from cutline.store import scores
from cutline.store.address import version_page
from cutline.store.connection import Store, if_visible, or_none
from cutline.store.loading import Loaded, load, read_labels
from cutline.store.migration import upgrade_training
from cutline.store.model_code import Code
from cutline.store.relocation import local_path
from cutline.store.runs import Run, find_run, tagged_labels

CHALLENGER = "challenger"
MAX_TEXT = 4900


@dataclass(frozen=True)
class Training:
    """What later verbs need to know of how a version was made."""

    settings: Tree
    figures: Figures  # on the test rows
    findings: list[str]
    leaks: list[str]  # the features that stop promotion until they are vouched for
    stated: bool = False  # a retune named the objective
    evidence: tuple[str, str] = ("", "")  # the run and the file that hold its scored rows

    def unvouched(self, keep: tuple[str, ...]) -> list[str]:
        return [name for name in self.leaks if key(name) not in map(key, keep)]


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
    def page(self) -> str:
        return version_page(self.name, self.number)

    @property
    def model(self) -> Model:
        """Made by the code that was saved with it, so it scores as it does when it is served."""
        return self._loaded.model

    @property
    def code(self) -> Code:
        return self._loaded.code

    @cached_property
    def training(self) -> Training:
        return Training(**upgrade_training(self._loaded.training, self._source_training))

    @cached_property
    def settings(self) -> Settings:
        return self.settings_with({})

    def settings_with(self, chosen: Tree) -> Settings:
        """The user's choices over the version's own settings. `keep` adds to what was vouched for."""
        stored = self.training.settings
        # A later file has its own sheet, encoding and style. Each column remembers its style for when that is in doubt.
        read = {name: stored["read"][name] for name in ("header", "missing")}
        settings = resolve(chosen, stored | {"read": read, "experiment": None})
        keep = tuple(dict.fromkeys([*stored["keep"], *settings.keep]))
        names = [column.name for column in self.model.columns]
        return with_whole_names(settings.model_copy(update={"keep": keep}), names)

    def promise_on(self, scores: Scores, weight: str | None, lacks_labels: bool) -> Promise:
        """How it keeps the promise of its training on these rows, whose weights are from the column `weight`."""
        now = measure_performance(self.settings.objective, self.model.rule, scores, self.scored.validation, weight)
        return Promise(now, self.training.figures, bool(self.settings.weight), lacks_labels)

    @property
    def labels(self) -> Labels:
        """From a tag if there is one, since fetching the files takes longer."""
        if tagged := tagged_labels(self.record.tags):
            return tagged
        with tempfile.TemporaryDirectory() as folder:
            return read_labels(self.download(folder), self.ref)

    @cached_property
    def _loaded(self) -> Loaded:
        with tempfile.TemporaryDirectory() as folder:
            return load(self.download(folder), self.ref)

    def _source_training(self) -> dict[str, Any] | None:
        """Of the version that this one was retuned from."""
        tag = self.record.tags.get("retuned_from", "")
        number = int(tag) if tag.isdecimal() else 0
        source = get_version(self.store, self.name, number) if 0 < number < self.number else None
        return vars(source.training) if source else None

    def download(self, folder: str) -> Path:
        source = self.store.client.get_model_version_download_uri(self.name, str(self.number))
        if (path := local_path(source)) and not path.exists():
            raise InputError(
                f"The files of {self.ref} are gone from {path}. If the store was moved, put its mlruns beside it."
            )
        return Path(mlflow.artifacts.download_artifacts(source, dst_path=folder, tracking_uri=self.store.uri))

    @cached_property
    def scored(self) -> ScoredRows:
        run_id, path = self.training.evidence
        if not or_none(lambda: self.store.client.get_run(run_id)):
            raise InputError(f"The run {run_id}, which held the scores and row hashes of {self.ref}, is gone.")
        return scores.from_bytes(Run(self.store, run_id, "").read(path))

    @property
    def seen(self) -> Seen:
        return self.scored.seen

    @property
    def run(self) -> Run | None:
        return find_run(self.store, self.record.run_id) if self.record.run_id else None

    @property
    def warnings(self) -> list[str]:
        edited = [
            f"The {name} tag of {self.ref} reads {self.record.tags.get(name)}, but the model decides at {real}. "
            "Editing the tag changes nothing: use retune to move the threshold."
            for name, real in self.model.rule.tags.items()
            if self.record.tags.get(name) != real
        ]
        return self._loaded.warnings + edited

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
        with suppress(ValueError, KeyError, MlflowException, OSError):  # it is not Cutline's, or its files are damaged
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
