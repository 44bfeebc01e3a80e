"""Giving `champion` back to the version that held it before."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.config import resolve
from cutline.errors import InputError
from cutline.report import findings, words
from cutline.store.address import version_page
from cutline.store.history import History, read_history, record_verdict
from cutline.store.versions import Version, labels_of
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
            unknown = " It was set by hand, which leaves no record of earlier holders." * bool(history.by_hand)
            raise InputError(f"{name}@{alias} has no earlier version to go back to.{unknown}")
        version, holders = previous
        warnings = version.warnings + _moved_by_hand(history, version, len(holders))
        threshold, replaced = version.model.threshold, history.holder
        warnings += findings.changed_label(version.labels, labels_of([replaced]))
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
        warnings=warnings,
        links=links(store, {"Model version": version_page(name, version.number)}),
    )


def _moved_by_hand(history: History, restored: Version, kept: int) -> list[str]:
    """`kept` is the number of holders that the history keeps."""
    undone = [f"moved by hand to version {history.holders[place]}" for place in history.by_hand if place >= kept]
    if not (how := undone[0] if undone else "removed by hand" if history.current is None else None):
        return []
    return [
        f"{history.name}@{history.alias} was {how}. MLflow keeps no record of such moves, so another version may have "
        f"held it just before. This restores version {restored.number}, the last holder that Cutline knows of."
    ]
