"""Giving `champion` back to the version that held it before."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.config import given_to, resolve
from cutline.errors import InputError
from cutline.report import findings
from cutline.report.verbs import rollback as said
from cutline.store.history import read_history, record_verdict
from cutline.store.opening import open_store
from cutline.store.versions import labels_of
from cutline.verbs.result import VersionResult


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
    alias = resolve(given_to("rollback", config, {"alias": named} | settings)).alias
    with open_store() as store:
        history = read_history(store, name, alias)
        if not (previous := history.previous()):
            why = " It was set by hand, which leaves no record of earlier holders." if history.by_hand else ""
            raise InputError(f"{history.held} has no earlier version to go back to.{why}")
        version, holders = previous
        replaced = history.holder

        warnings = version.warnings
        undone = [history.holders[place] for place in history.by_hand if place >= len(holders)]
        if undone or history.current is None:
            warnings.append(said.changed_by_hand(history.held, undone[0] if undone else None, version.number))
        warnings += findings.changed_label(version.labels, labels_of([replaced]))

        history.restore(holders)
        record_verdict(version, alias, "restored", said.replaces(replaced.number if replaced else None))
        if replaced:
            record_verdict(replaced, alias, "rolled back", said.gives_way_to(version.number))
    return RolledBack(
        model=name,
        version=version.number,
        threshold=version.model.rule.threshold,
        alias=alias,
        replaced=history.current,
        summary=said.summary(history.held, version.number, version.model.rule),
        warnings=warnings,
        links=store.links({"Model version": version.page}),
    )
