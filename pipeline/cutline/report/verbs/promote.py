"""What `promote` says."""

from cutline.decision.counts import Truth
from cutline.decision.figures import Comparison
from cutline.decision.objectives import Objective
from cutline.errors import InputError, listing
from cutline.numerals import number
from cutline.report import words
from cutline.report.markdown import escaped

STORED_ROWS, NEW_ROWS = "stored test rows", "labelled rows"
BROKEN_COLUMNS = "The rows that judged it have broken columns."
CHALLENGER_BREAKS = "The challenger clearly breaks the floor or budget that judges."
TIE = "It is a tie, which keeps the champion."


def vouched(columns: list[str]) -> str:
    return f"Vouched for as known at the time of the decision: {listing(columns)}."


def leaking(columns: list[str]) -> str:
    return (
        f"The model uses columns that give the target away: {listing(columns, 40)}. Train again with them in drop or, "
        "if they are known at the time of the decision, name them in keep."
    )


def other_objective(challenger: int, own: Objective, champion: int, other: Objective) -> str:
    return (
        f"Version {challenger} aims for {own.goal} and version {champion} for {other.goal}. "
        f"State the objective that judges them: either {_as_settings(other)}, or {_as_settings(own)}."
    )


def judged_on(truth: Truth, rows: str) -> str:
    return f"Judged on {len(truth):,} {rows} with {truth.positive.sum():,} positives."


def breaks_its_promise(promise: str) -> str:
    return f"The challenger clearly breaks its own floor or budget. {promise}"


def compared(challenger: int, champion: int, found: Comparison, objective: Objective, weight: str | None) -> str:
    return (
        f"Version {challenger} has {objective.measure} {number(found.challenger)} and version {champion} has "
        f"{number(found.champion)}{words.weighted(weight)}: a difference of {number(found.difference)} "
        f"(95% interval {number(found.low)} to {number(found.high)})."
    )


def champion_breaks(champion: int) -> str:
    return f"Version {champion} clearly breaks the floor or budget, and the challenger does not."


def confidence(found: float, needed: float) -> str:
    return f"The confidence that the challenger is ahead is {found:.1%}, and {needed:.0%} is needed."


def not_judged(error: InputError) -> str:
    first_sentence = str(error).partition(". ")[0].rstrip(".")
    return f"It could not be judged: {first_sentence}."


def no_holder(alias: str) -> str:
    return f"There was no {alias} to compare with."


def outcome(verdict: str, ref: str, held: str, holder: int | None) -> str:
    """`held` is the alias with its model, as in churn@champion."""
    stays = f": version {holder} stays {held}" if holder else ""
    return {
        "promoted": f"{ref} is now {held}.",
        "forced": f"{ref} is now {held}, by force.",
        "refused": f"{ref} was not promoted{stays}.",
        "unchanged": f"{ref} is {held} already.",
    }[verdict]


def paragraph(alias: str, verdict: str, user: str, when: str, evidence: str) -> str:
    """For the version's page."""
    return f"**{escaped(f'{alias}: {verdict}')}** ({escaped(user)}, {when}). {escaped(evidence)}"


def _as_settings(objective: Objective) -> str:
    return " ".join(f"objective.{name}={value}" for name, value in objective.terms.items())
