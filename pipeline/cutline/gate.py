"""The gate to an alias: a challenger answers for its findings and its promise, and then meets the champion."""

from dataclasses import dataclass, field

from cutline.config import Tree
from cutline.data.fresh import Fresh, fresh_rows, require_new_rows
from cutline.data.labels import label_key, same_label
from cutline.decision.counts import Scores
from cutline.decision.figures import compare
from cutline.decision.sweep import Sweep
from cutline.errors import InputError, listing
from cutline.report import findings, words
from cutline.report import promise as promise_words
from cutline.report.verbs import promote as said
from cutline.settings import Settings
from cutline.store.versions import Version
from cutline.tables.reading import Source


@dataclass(frozen=True)
class Judgement:
    """`reasons` tell what was found. Any of the `objections` stops the promotion."""

    reasons: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __add__(self, other: "Judgement") -> "Judgement":
        return Judgement(
            self.reasons + other.reasons,
            self.objections + other.objections,
            self.figures | other.figures,
            self.warnings + other.warnings,
        )


@dataclass(frozen=True)
class CommonRows:
    """The rows on which versions are judged, with each version's scores, the challenger's first."""

    scores: list[Scores]
    left_out: int
    weight: str | None
    fresh: Fresh | None = None  # unless they are the stored test rows


def judge(challenger: Version, champion: Version | None, chosen: Tree, data: Source | None, force: bool) -> Judgement:
    """`chosen` is what the user set. An objective there judges the comparison."""
    settings = challenger.settings_with(chosen)
    found = _leaks(challenger, settings)
    if champion:
        _require_same_question(challenger, champion, renamed="target" in chosen)
        own, other = challenger.settings.objective, champion.settings.objective
        if own.terms != other.terms and "objective" not in chosen and not challenger.training.stated:
            found += Judgement(objections=[said.other_objective(challenger.number, own, champion.number, other)])
            champion = None

    versions = [challenger, champion] if champion else [challenger]
    rows = _stored_rows(versions, settings) if data is None else _new_rows(versions, settings, data, force)
    found += _about(rows) + _own_promise(challenger, rows)
    if champion:
        contest = _contest(challenger, champion, rows, settings)
        # Losing the contest is only worth a word when nothing else stands in the way.
        found += Judgement(contest.reasons, [] if found.objections else contest.objections, contest.figures)
    if rows.fresh and rows.fresh.is_forced:
        found += Judgement(objections=[said.BROKEN_COLUMNS])
    return found


def _leaks(version: Version, settings: Settings) -> Judgement:
    left = version.training.unvouched(settings.keep)
    vouched = [name for name in version.training.leaks if name not in left]
    return Judgement([said.vouched(vouched)] if vouched else [], [said.leaking(left)] if left else [])


def _require_same_question(new: Version, old: Version, renamed: bool) -> None:
    target, label = new.settings.target, new.model.labels.positive
    old_target, old_label = old.settings.target, old.model.labels.positive
    if not same_label(label, old_label) or not (renamed or label_key(target) == label_key(old_target)):
        raise InputError(
            f"{new.ref} looks for {label!r} in {target!r} and {old.ref} for {old_label!r} in {old_target!r}. "
            "If only the column's name changed, give it as target. To skip the comparison, use force without data."
        )


def _stored_rows(versions: list[Version], settings: Settings) -> CommonRows:
    new, old = versions[0], versions[-1]
    if not new.scored.shares_test_part(old.scored):
        raise InputError(
            f"{new.ref} and {old.ref} had different test rows. Pass labelled rows that "
            "neither was trained on with --data, or promote without a comparison with --force."
        )
    truth = new.scored.test.truth
    seen = new.scored.repeats | old.scored.repeats
    if absent := [name for name in settings.objective.columns if name not in truth.amounts]:
        raise InputError(f"{new.ref} did not store the costs in {listing(absent)}. Give rows that have them as data.")
    require_new_rows(truth[~seen], seen)
    scores = [Scores(each.scored.test.probability, truth)[~seen] for each in versions]
    return CommonRows(scores, int(seen.sum()), new.settings.weight)


def _new_rows(versions: list[Version], settings: Settings, data: Source, force: bool) -> CommonRows:
    fresh = fresh_rows(data, versions, settings, force)
    weight = None if fresh.rows.truth.weight is None else settings.weight
    return CommonRows(fresh.scores, fresh.seen, weight, fresh)


def _about(rows: CommonRows) -> Judgement:
    truth, fresh = rows.scores[0].truth, rows.fresh
    notes = findings.fresh_notes(fresh) if fresh else []
    size = said.judged_on(truth, said.NEW_ROWS if fresh else said.STORED_ROWS)
    return Judgement(
        reasons=[*notes, size, *findings.left_out_as_seen(rows.left_out)],
        figures={"rows": len(truth), "left_out": rows.left_out},
        warnings=findings.fresh_warnings(fresh) if fresh else [],
    )


def _own_promise(version: Version, rows: CommonRows) -> Judgement:
    lacks_labels = bool(rows.fresh and rows.fresh.rows.many_unlabelled)
    promise = version.promise_on(rows.scores[0], rows.weight, lacks_labels)
    is_constrained = promise.now.objective.is_constrained
    told, doubts = promise_words.said(promise), words.doubts(promise.now)
    if promise.flaw or (promise.is_unchecked and is_constrained):
        return Judgement(objections=[told], warnings=doubts)
    if promise.now.broken:
        return Judgement(objections=[said.breaks_its_promise(told)], warnings=doubts)
    # On its own test rows, a version without a limit has only its own figures to be held against.
    return Judgement([told] if rows.fresh or is_constrained else [], warnings=doubts)


def _contest(challenger: Version, champion: Version, rows: CommonRows, settings: Settings) -> Judgement:
    objective, needed = settings.objective, settings.promote.confidence
    new_scores, old_scores = rows.scores
    new = (Sweep(new_scores.probability, new_scores.truth, objective), challenger.model.rule)
    old = (Sweep(old_scores.probability, old_scores.truth, objective), champion.model.rule)
    found = compare(new, old)
    if objective.is_clearly_broken(*new):
        passed, reason = False, said.CHALLENGER_BREAKS
    elif objective.is_clearly_broken(*old):
        passed, reason = True, said.champion_breaks(champion.number)
    elif found.difference == 0:
        passed, reason = False, said.TIE
    else:
        passed = found.difference > 0 and found.confidence >= needed
        reason = said.confidence(found.confidence, needed)
    facts = said.compared(challenger.number, champion.number, found, objective, rows.weight)
    figures = vars(found) | {"difference": found.difference}
    return Judgement([facts, reason], [], figures) if passed else Judgement([facts], [reason], figures)
