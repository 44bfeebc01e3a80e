"""Moving `champion` after a fair comparison."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cutline.config import Tree
from cutline.data.reading import Source
from cutline.errors import InputError, Refused
from cutline.report import findings
from cutline.store.address import version_page
from cutline.store.history import History, read_history, record_verdict
from cutline.store.versions import CHALLENGER, Version, find_version, labels_of
from cutline.workflows.hearing import Hearing, hear
from cutline.workflows.launching import open_store
from cutline.workflows.publishing import links
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import LABELLED, objective_named, settings_for, version_settings


@dataclass(frozen=True, repr=False, kw_only=True)
class Promoted(VersionResult):
    """`verdict` is promoted, forced, refused or unchanged. `champion` is the version that held the alias before."""

    alias: str
    verdict: str
    champion: int | None
    evidence: dict[str, float]


def promote(
    model: str, data: Source | None = None, *, force: bool = False, config: str | Path | None = None, **settings: Any
) -> Promoted:
    """Give a version the alias `champion` (or `alias`) if it keeps its own promise and beats the holder.

    An objective among the settings judges the comparison, and `keep` vouches for columns. A refusal raises `Refused`.
    """
    chosen = objective_named(settings_for("promote", config, settings, (*LABELLED, "alias", "promote", "objective")))
    with open_store() as store:
        version = find_version(store, model)
        if (alias := version_settings(version, chosen).alias) in (CHALLENGER, "latest"):
            raise InputError(f"The alias {alias} follows the newest version by itself. Name another, such as staging.")
        history = read_history(store, version.name, alias)
        hearing = _hear(version, history, chosen, data, force)
        relabelled = findings.changed_label(version.labels, labels_of([history.holder]))
        warnings = version.warnings + relabelled + version.training["findings"] + hearing.warnings

        verdict = "promoted" if not hearing.objections else "forced" if force else "refused"
        verdict = "unchanged" if history.current == version.number else verdict
        if verdict in ("promoted", "forced"):
            history.promote(version)
        if verdict != "unchanged":
            record_verdict(version, alias, verdict, hearing.reasons + hearing.objections)
    stays = f": version {history.current} stays {version.name}@{alias}" if history.current else ""
    said = {
        "promoted": f"{version.ref} is now {version.name}@{alias}.",
        "forced": f"{version.ref} is now {version.name}@{alias}, by force.",
        "refused": f"{version.ref} was not promoted{stays}.",
        "unchanged": f"{version.ref} is {version.name}@{alias} already.",
    }[verdict]
    result = Promoted(
        model=version.name,
        version=version.number,
        threshold=version.model.threshold,
        alias=alias,
        verdict=verdict,
        champion=history.current,
        evidence=hearing.evidence,
        summary=hearing.reasons + ([] if verdict == "refused" else [*hearing.objections, said]),
        warnings=list(dict.fromkeys(warnings)),
        links=links(store, {"Model version": version_page(version.name, version.number)}),
    )
    if verdict == "refused":
        raise Refused(" ".join([said, *hearing.objections]), result)
    return result


def _hear(version: Version, history: History, chosen: Tree, data: Source | None, force: bool) -> Hearing:
    champion = history.holder
    if champion and champion.number == version.number:
        return Hearing([])
    try:
        hearing = hear(version, champion, chosen, data, force)
    except InputError as error:
        if not force or data is not None:
            raise
        hearing = Hearing([], [f"It could not be judged: {str(error).partition('. ')[0].rstrip('.')}."])
    if champion:
        return replace(hearing, warnings=champion.warnings + hearing.warnings)
    return replace(hearing, reasons=[f"There was no {history.alias} to compare with.", *hearing.reasons])
