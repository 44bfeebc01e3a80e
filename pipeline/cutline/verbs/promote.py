"""Moving `champion` after a fair comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.config import Tree, given_to, with_objective_named
from cutline.errors import InputError, Refused
from cutline.gate import Judgement, judge
from cutline.interrupts import stop_if_asked
from cutline.report import findings
from cutline.report.verbs import promote as said
from cutline.store.history import read_history, record_verdict
from cutline.store.opening import open_store
from cutline.store.versions import CHALLENGER, Version, find_version, labels_of
from cutline.tables.reading import Source
from cutline.verbs.result import VersionResult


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
    chosen = with_objective_named(given_to("promote", config, settings))
    with open_store() as store:
        version = find_version(store, model)
        if (alias := version.settings_with(chosen).alias) in (CHALLENGER, "latest"):
            raise InputError(f"The alias {alias} follows the newest version by itself. Name another, such as staging.")
        history = read_history(store, version.name, alias)
        holder = history.holder
        warnings = version.warnings + findings.changed_label(version.labels, labels_of([holder]))

        found, verdict = Judgement(), "unchanged"
        if history.current != version.number:
            found = Judgement(warnings=holder.warnings) if holder else Judgement([said.no_holder(alias)])
            found += _judge(version, holder, chosen, data, force)
            verdict = _verdict(found, force)
            stop_if_asked()
            if verdict != "refused":
                history.promote(version)
            record_verdict(version, alias, verdict, found.reasons + found.objections)

    outcome = said.outcome(verdict, version.ref, history.held, history.current)
    result = Promoted(
        model=version.name,
        version=version.number,
        threshold=version.model.rule.threshold,
        alias=alias,
        verdict=verdict,
        champion=history.current,
        evidence=found.figures,
        summary=found.reasons if verdict == "refused" else [*found.reasons, *found.objections, outcome],
        warnings=list(dict.fromkeys(warnings + version.training.findings + found.warnings)),
        links=store.links({"Model version": version.page}),
    )
    if verdict == "refused":
        raise Refused(" ".join([outcome, *found.objections]), result)
    return result


def _judge(version: Version, holder: Version | None, chosen: Tree, data: Source | None, force: bool) -> Judgement:
    """Without rows of the user's, `force` also passes over a comparison that cannot be made."""
    try:
        return judge(version, holder, chosen, data, force)
    except InputError as error:
        if not force or data is not None:
            raise
        return Judgement(objections=[said.not_judged(error)])


def _verdict(found: Judgement, force: bool) -> str:
    if not found.objections:
        return "promoted"
    return "forced" if force else "refused"
