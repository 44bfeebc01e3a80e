"""Moving `champion` after a fair comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cutline.config import Settings
from cutline.data.labels import label_key
from cutline.data.reading import Source
from cutline.decision.counts import Scores
from cutline.decision.figures import clearly_broken, compare
from cutline.decision.sweep import Sweep
from cutline.errors import InputError, Refused
from cutline.report import words
from cutline.store.address import version_page
from cutline.store.history import read_history, record_verdict
from cutline.store.versions import CHALLENGER, Version, find_version
from cutline.workflows.launching import open_store
from cutline.workflows.publishing import links
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import LABELLED, labelled_rows, labelled_table, settings_for, version_settings


@dataclass(frozen=True, repr=False, kw_only=True)
class Promoted(VersionResult):
    """`verdict` is promoted, forced, refused or unchanged. `champion` is the version that held the alias before."""

    alias: str
    verdict: str
    champion: int | None
    evidence: dict[str, float]


@dataclass(frozen=True)
class Hearing:
    passed: bool
    reasons: list[str]
    evidence: dict[str, float]


def promote(
    model: str, data: Source | None = None, *, force: bool = False, config: str | Path | None = None, **settings: Any
) -> Promoted:
    """Give a version the alias `champion` (or `alias`) if it beats the holder. A refusal raises `Refused`."""
    chosen = settings_for("promote", config, settings, (*LABELLED, "alias", "promote"))
    with open_store() as store:
        version = find_version(store, model)
        resolved = version_settings(version, chosen)
        if (alias := resolved.alias) in (CHALLENGER, "latest"):
            raise InputError(f"The alias {alias} follows the newest version by itself. Name another, such as staging.")
        history = read_history(store, version.name, alias)
        champion, warnings = history.holder, version.warnings
        if champion is None:
            hearing = Hearing(True, [f"There was no {alias}, so no comparison is needed."], {})
        elif champion.number == version.number:
            hearing = Hearing(True, [], {})
        else:
            try:
                warnings = warnings + champion.warnings
                _check_comparable(version, champion, renamed="target" in chosen)
                hearing = _hear(version, champion, resolved, data)
            except InputError:
                if not force or data is not None:
                    raise
                hearing = Hearing(False, [f"It could not be compared with version {champion.number}."], {})

        verdict = "promoted" if hearing.passed else "forced" if force else "refused"
        verdict = "unchanged" if history.current == version.number else verdict
        if verdict in ("promoted", "forced"):
            history.promote(version)
        if verdict != "unchanged":
            record_verdict(version, alias, verdict, hearing.reasons)
    said = {
        "promoted": f"{version.ref} is now {version.name}@{alias}.",
        "forced": f"{version.ref} is now {version.name}@{alias}, by force.",
        "refused": f"{version.ref} was not promoted: version {history.current} stays {version.name}@{alias}.",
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
        summary=hearing.reasons + [said] * (verdict != "refused"),
        warnings=warnings,
        links=links(store, {"Model version": version_page(version.name, version.number)}),
    )
    if verdict == "refused":
        raise Refused(f"{said} {hearing.reasons[-1]}", result)
    return result


def _check_comparable(new: Version, old: Version, renamed: bool) -> None:
    (target, label), (old_target, old_label) = (
        (each.training["settings"]["target"], each.model.labels.positive) for each in (new, old)
    )
    if label_key(label) != label_key(old_label) or not (renamed or label_key(target) == label_key(old_target)):
        raise InputError(
            f"{new.ref} looks for {label!r} in {target!r} and {old.ref} for {old_label!r} in {old_target!r}. "
            "If only the column's name changed, give it as target. To skip the comparison, use force without data."
        )


def _hear(challenger: Version, champion: Version, settings: Settings, data: Source | None) -> Hearing:
    pair, objective = (challenger, champion), settings.objective
    scores, seen = _score_both(pair, settings, data)
    truth = scores[0].truth[~seen]
    if not (truth.weights.any() and 0 < truth.base_rate < 1):
        raise InputError(
            f"{seen.sum():,} of the {len(seen):,} rows trained or tuned one of the models, and the rest do not hold "
            "both classes. Give newer labelled rows as data."
        )
    new, old = (
        (Sweep(own.probability[~seen], truth, objective), each.model.threshold) for own, each in zip(scores, pair)
    )
    found, needed = compare(new, old), settings.promote.confidence
    own, other, lead, low, high = map(
        words.number, (found.challenger, found.champion, found.difference, found.low, found.high)
    )
    rows = "stored test rows" if data is None else "labelled rows"
    reasons = [
        f"Compared on {len(truth):,} {rows} with {truth.positive.sum():,} positives. "
        f"Rows left out because a model was trained or tuned on them: {seen.sum():,}.",
        f"Version {challenger.number} has {objective.measure} {own} and version {champion.number} has {other}: "
        f"a difference of {lead} (95% interval {low} to {high}).",
    ]
    if clearly_broken(*new):
        passed, reason = False, "The challenger clearly breaks its own floor or budget."
    elif clearly_broken(*old):
        passed, reason = (
            True,
            f"Version {champion.number} clearly breaks the floor or budget, and the challenger does not.",
        )
    elif found.difference == 0:
        passed, reason = False, "It is a tie, which keeps the champion."
    else:
        passed = found.difference > 0 and found.confidence >= needed
        reason = f"The confidence that the challenger is ahead is {found.confidence:.1%}, and {needed:.0%} is needed."
    evidence = vars(found) | {"difference": found.difference, "rows": len(truth), "left_out": int(seen.sum())}
    return Hearing(passed, [*reasons, reason], evidence)


def _score_both(
    pair: tuple[Version, Version], settings: Settings, data: Source | None
) -> tuple[list[Scores], np.ndarray]:
    """Each version's scores of the same rows, and which rows either has seen."""
    new, old = pair
    if data is None:
        if not new.evidence.shares_test_part(old.evidence):
            raise InputError(
                f"{new.ref} and {old.ref} had different test rows. Pass labelled rows that "
                "neither was trained on with --data, or promote without a comparison with --force."
            )
        return [each.evidence.test for each in pair], new.evidence.repeats | old.evidence.repeats
    table = labelled_table(data, new, settings)
    rows = [labelled_rows(table, each, settings, like=new) for each in pair]
    seen = [np.isin(own.hashes(), each.evidence.seen) for own, each in zip(rows, pair)]
    return [Scores(each.model.probability(own.features), own.truth) for own, each in zip(rows, pair)], seen[0] | seen[1]
