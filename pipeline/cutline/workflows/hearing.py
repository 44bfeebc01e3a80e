"""The gate: a challenger answers for its own findings and promise, and then meets the champion on the same rows."""

from dataclasses import dataclass, field

from cutline.config import Settings, Tree, flatten
from cutline.data.labels import label_key, same_label
from cutline.data.reading import Source
from cutline.decision.counts import Scores
from cutline.decision.figures import clearly_broken, compare
from cutline.decision.sweep import Sweep
from cutline.errors import InputError, listing
from cutline.report import findings, words
from cutline.report.promise import check_promise
from cutline.report.verdict import judge
from cutline.runtime.cells import key
from cutline.store.versions import Version
from cutline.workflows.revisiting import fresh_rows, version_settings


@dataclass(frozen=True)
class Hearing:
    """`reasons` tell what was found. Any of the `objections` stops the promotion."""

    reasons: list[str]
    objections: list[str] = field(default_factory=list)
    evidence: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    """The rows on which versions are judged, with each version's scores, the challenger's first."""

    scores: list[Scores]
    left_out: int
    name: str
    weight: str | None
    notes: list[str] = field(default_factory=list)
    missing_labels: list[str] = field(default_factory=list)
    broken_columns: list[str] = field(default_factory=list)
    forced: bool = False


def hear(challenger: Version, champion: Version | None, chosen: Tree, data: Source | None, force: bool) -> Hearing:
    """`chosen` is what the user set. An objective there judges the comparison."""
    settings, own = version_settings(challenger, chosen), version_settings(challenger, {})
    reasons, objections = _vouching(challenger, settings)
    if champion:
        _check_comparable(challenger, champion, renamed="target" in chosen)
        if "objective" not in chosen and (objection := _other_objective(challenger, champion)):
            objections.append(objection)
            champion = None
    versions = [challenger, champion] if champion else [challenger]
    bench = _stored_bench(versions, settings) if data is None else _fresh_bench(versions, settings, data, force)

    scores, threshold = bench.scores[0], challenger.model.threshold
    verdict = judge(own.objective, threshold, scores, challenger.evidence.validation, bench.weight)
    promise = check_promise(verdict, challenger.training["figures"], bool(own.weight), bool(bench.missing_labels))
    size = f"Judged on {len(scores.truth):,} {bench.name} with {scores.truth.positive.sum():,} positives."
    reasons += [*bench.notes, size, *words.left_out_as_seen(bench.left_out)]
    if verdict.broken and not promise.void:
        objections.append(f"The challenger clearly breaks its own floor or budget. {promise.said}")
    elif promise.void or (promise.unchecked and own.objective.is_constrained):
        objections.append(promise.said)
    elif data is not None or own.objective.is_constrained:
        reasons.append(promise.said)

    evidence: dict[str, float] = {"rows": len(scores.truth), "left_out": bench.left_out}
    if champion:
        contest = _contest(challenger, champion, bench, settings)
        reasons, evidence = reasons + contest.reasons, contest.evidence | evidence
        objections = objections or contest.objections
    if bench.forced:
        objections.append("The rows that judged it have broken columns.")
    return Hearing(reasons, objections, evidence, bench.broken_columns + bench.missing_labels + words.doubts(verdict))


def _vouching(version: Version, settings: Settings) -> tuple[list[str], list[str]]:
    """What the user vouches for, and the objection to the leaks that are left."""
    leaks = version.training["leaks"]
    vouched = [name for name in leaks if key(name) in map(key, settings.keep)]
    reasons = [f"Vouched for as known at the time of the decision: {listing(vouched)}."] if vouched else []
    if not (left := [name for name in leaks if name not in vouched]):
        return reasons, []
    return reasons, [
        f"The model uses columns that give the target away: {listing(left, 40)}. Train again with them in drop or, "
        "if they are known at the time of the decision, name them in keep."
    ]


def _check_comparable(new: Version, old: Version, renamed: bool) -> None:
    (target, label), (old_target, old_label) = (
        (each.training["settings"]["target"], each.model.labels.positive) for each in (new, old)
    )
    if not same_label(label, old_label) or not (renamed or label_key(target) == label_key(old_target)):
        raise InputError(
            f"{new.ref} looks for {label!r} in {target!r} and {old.ref} for {old_label!r} in {old_target!r}. "
            "If only the column's name changed, give it as target. To skip the comparison, use force without data."
        )


def _other_objective(new: Version, old: Version) -> str | None:
    own, other = (version_settings(each, {}).objective for each in (new, old))
    if own.terms == other.terms or new.training["stated"]:
        return None
    as_own, as_other = (
        " ".join(f"{name}={value}" for name, value in flatten({"objective": each.terms}).items())
        for each in (own, other)
    )
    return (
        f"Version {new.number} aims for {own.goal} and version {old.number} for {other.goal}. "
        f"State the objective that judges them: either {as_other}, or {as_own}."
    )


def _stored_bench(versions: list[Version], settings: Settings) -> Bench:
    new, old = versions[0], versions[-1]
    if not new.evidence.shares_test_part(old.evidence):
        raise InputError(
            f"{new.ref} and {old.ref} had different test rows. Pass labelled rows that "
            "neither was trained on with --data, or promote without a comparison with --force."
        )
    truth, seen = new.evidence.test.truth, new.evidence.repeats | old.evidence.repeats
    if absent := [name for name in settings.objective.columns if name not in truth.amounts]:
        raise InputError(f"{new.ref} did not store the costs in {listing(absent)}. Give rows that have them as data.")
    if not truth[~seen].has_both:
        raise InputError(words.nothing_new(int(seen.sum()), len(seen)))
    scores = [Scores(each.evidence.test.probability, truth)[~seen] for each in versions]
    return Bench(scores, int(seen.sum()), "stored test rows", new.training["settings"]["weight"])


def _fresh_bench(versions: list[Version], settings: Settings, data: Source, force: bool) -> Bench:
    parts, left_out, broken, forced = fresh_rows(data, versions, settings, force)
    rows = parts[0]
    scores = [Scores(each.model.probability(part.features), rows.truth) for each, part in zip(versions, parts)]
    weight = None if rows.truth.weight is None else settings.weight
    return Bench(
        scores, left_out, "labelled rows", weight, list(rows.notes), findings.missing_labels(rows), broken, forced
    )


def _contest(challenger: Version, champion: Version, bench: Bench, settings: Settings) -> Hearing:
    objective, needed = settings.objective, settings.promote.confidence
    new, old = (
        (Sweep(scores.probability, scores.truth, objective), version.model.threshold)
        for scores, version in zip(bench.scores, (challenger, champion))
    )
    found = compare(new, old)
    own, other, lead, low, high = map(
        words.number, (found.challenger, found.champion, found.difference, found.low, found.high)
    )
    facts = (
        f"Version {challenger.number} has {objective.measure} {own} and version {champion.number} has {other}"
        f"{words.weighted(bench.weight)}: a difference of {lead} (95% interval {low} to {high})."
    )
    if clearly_broken(*new):
        passed, reason = False, "The challenger clearly breaks the floor or budget that judges."
    elif clearly_broken(*old):
        passed = True
        reason = f"Version {champion.number} clearly breaks the floor or budget, and the challenger does not."
    elif found.difference == 0:
        passed, reason = False, "It is a tie, which keeps the champion."
    else:
        passed = found.difference > 0 and found.confidence >= needed
        reason = f"The confidence that the challenger is ahead is {found.confidence:.1%}, and {needed:.0%} is needed."
    evidence = vars(found) | {"difference": found.difference}
    return Hearing([facts, reason], [], evidence) if passed else Hearing([facts], [reason], evidence)
