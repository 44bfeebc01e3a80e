"""Giving `champion` back to the version that held it before."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.config import resolve
from cutline.errors import InputError
from cutline.report import words
from cutline.store.address import version_page
from cutline.store.history import read_history, record_verdict
from cutline.workflows.launching import open_store
from cutline.workflows.publishing import links
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import settings_for


@dataclass(frozen=True, repr=False, kw_only=True)
class RolledBack(VersionResult):
    alias: str
    replaced: int | None


def rollback(model: str, *, config: str | Path | None = None, **settings: Any) -> RolledBack:
    """Restore the previous `champion` (or `alias`) of the model of this name. Repeat it to go further back."""
    name, _, named = model.strip().removeprefix("models:/").partition("@")
    if "/" in name:
        raise InputError(
            "rollback takes a model's name, without a version. To choose the version, promote it by force."
        )
    alias = resolve(settings_for("rollback", config, {"alias": named} | settings, ("alias",))).alias
    with open_store() as store:
        history = read_history(store, name, alias)
        if not (previous := history.previous()):
            raise InputError(f"{name}@{alias} has no earlier version to go back to.")
        version, holders = previous
        threshold, replaced = version.model.threshold, history.holder
        history.restore(holders)
        record_verdict(
            version, alias, "restored", [f"It replaces version {history.current} in a rollback."] if replaced else []
        )
        if replaced:
            record_verdict(replaced, alias, "rolled back", [f"Version {version.number} is restored."])
    return RolledBack(
        model=name,
        version=version.number,
        threshold=threshold,
        alias=alias,
        replaced=history.current,
        summary=[f"{name}@{alias} is version {version.number} again, with its threshold {words.number(threshold)}."],
        warnings=version.warnings,
        links=links(store, {"Model version": version_page(name, version.number)}),
    )
