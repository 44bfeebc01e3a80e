"""Results in plain words, for the terminal, the MLflow UI and the report."""

import re
from collections.abc import Iterable

from cutline.decision.counts import Scores
from cutline.decision.figures import Figures
from cutline.decision.objectives import Aim, Cost, FBeta, Floor
from cutline.decision.served import Served
from cutline.errors import listing
from cutline.modeling.trial import Trial
from cutline.modeling.winner import Choice
from cutline.report.verdict import Verdict

FEW_ROWS, TOO_GOOD_AUC = 30, 0.985
RANKINGS = {"roc_auc": "ROC AUC", "average_precision": "average precision"}


def number(value: float) -> str:
    """Three or four digits, without an exponent."""
    size = abs(value)
    return f"{value:,.{0 if size >= 1000 or not size else 1 if size >= 10 else 3 if size >= 0.01 else 6}f}"


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 or not share else f"{share:.3%}"


def weighted(weight: str | None) -> str:
    """What to put after a figure."""
    return f" (weighted by {weight!r})" if weight else ""


def markdown(text: str) -> str:
    """Text that stays text in an MLflow description."""
    return re.sub(r"[\\`*_\[\]<>&|~]|:(?=//)", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def score_name(objective: Aim, ranked_by: str) -> str:
    return RANKINGS.get(ranked_by, objective.measure)


def plain_aim(objective: Aim) -> str:
    """The goal, for a reader who knows no metric."""
    if isinstance(objective, Floor) and objective.held == "precision":
        return f"catching the most positives while at least {100 * objective.floor:g} of 100 flagged rows are right"
    if isinstance(objective, Floor):
        return f"the fewest false alarms while at least {100 * objective.floor:g} of 100 positives are caught"
    if not isinstance(objective, FBeta):
        return objective.goal
    leaning = (
        "" if objective.beta == 1 else f", where {'being right' if objective.beta < 1 else 'catching'} counts more"
    )
    return f"the best balance between catching positives and being right{leaning}"


def trial_title(trial: Trial, ranked_by: str) -> str:
    """The score comes first, because the UI cuts long names short."""
    if trial.state == "failed":
        return f"{trial.name} (failed)"
    if not trial.assessed.cutoff.feasible:
        return f"{trial.name} ({'pruned, ' * (trial.state == 'pruned')}below the floor)"
    return f"{number(trial.metrics[ranked_by])} {trial.name}" + " (pruned)" * (trial.state == "pruned")


def decision(verdict: Verdict) -> list[str]:
    figures, objective = verdict.figures, verdict.objective

    def span(name: str, scale: float = 1, form: str = "") -> str:
        value, low, high = (
            format(scale * figures[name + end], form) if form else number(scale * figures[name + end])
            for end in ("", "_low", "_high")
        )
        return f"{value} ({low} to {high})"

    low, high = map(number, verdict.interval)
    by_weight = ", by weight" if verdict.weight else ""
    right = f"Of 100 rows flagged, {span('precision', 100, '.0f')} are right{by_weight}."
    lines = [
        f"Flag a row when its probability is at least {number(verdict.threshold)} ({low} to {high}). "
        f"That flags {percent(figures['flag_rate'])} of rows{by_weight}.",
        right if figures["flag_rate"] else "No row is flagged.",
        f"Of 100 positives, {span('recall', 100, '.0f')} are caught{by_weight}.",
    ]
    half = f"precision {percent(figures['precision_at_half'])} and recall {percent(figures['recall_at_half'])}"
    if isinstance(objective, Cost):
        lines.append(
            f"Per 1,000 rows it saves {span('savings_vs_nobody', 1000)} against flagging nobody, "
            f"and {span('savings_vs_everybody', 1000)} against flagging everybody."
        )
        half = f"savings of {number(1000 * figures['savings_vs_nobody_at_half'])} against flagging nobody, with {half}"
    elif isinstance(objective, FBeta):
        lines.append(f"{objective.measure} is {span('fbeta')}.")
        half = f"{objective.measure} {number(figures['fbeta_at_half'])}, with {half}"
    lines.append(f"Deciding at 0.5 would {f'give {half}' if figures['flag_rate_at_half'] else 'flag nobody'}.")
    lines.append(f"ROC AUC is {span('roc_auc')} and average precision {span('average_precision')}.")
    return [*lines, unweighted(verdict.unweighted)] if verdict.unweighted else lines


def unweighted(figures: Figures) -> str:
    flagged, right, caught = (percent(figures[name]) for name in ("flag_rate", "precision", "recall"))
    return (
        f"Without the weights, {flagged} of rows are flagged, {right} of them rightly, catching {caught} of positives."
    )


def basis(verdict: Verdict, rows: str = "test rows") -> str:
    figures = verdict.figures
    counts = f"{figures['rows']:,.0f} {rows} with {figures['positives']:,.0f} positives"
    weights = f", all figures weighted by {verdict.weight!r}" if verdict.weight else ""
    return f"On {counts}{weights} (95% intervals in brackets):"


def winner(choice: Choice, objective: Aim, weight: str | None = None) -> str:
    best, top = choice.winner, choice.top
    name = "weighted " * bool(weight) + score_name(objective, choice.ranked_by)
    members = f" ({best.candidate.params['members']})" if best.shares else ""
    said = f"The winner is {best.name}{members}, with {name} {number(best.metrics[choice.ranked_by])} in validation."
    if best.metrics[choice.ranked_by] == top.metrics[choice.ranked_by]:
        return said
    return (
        f"{said} It is not the top row: {top.name} has {number(top.metrics[choice.ranked_by])}, "
        "but that lead is within the noise, and the winner's probabilities are better."
    )


def out_of_reach(objective: Aim, reachable: float) -> str:
    assert isinstance(objective, Floor)
    return (
        f"A {objective.held} floor of {objective.floor:g} is not reachable at {100 * objective.confidence:g}% "
        f"confidence. The best reachable floor is {int(1000 * reachable) / 1000:g}. Nothing was registered. "
        "Lower objective.floor or objective.confidence, or add labelled rows."
    )


def over_budget(smallest: float) -> str:
    tied = f"the {percent(smallest)} of rows that score highest are tied"
    tied = "it cannot separate the classes and all its scores are tied" if smallest == 1 else tied
    return (
        f"The model cannot keep the budget: {tied}, so it flags all of those rows or nobody. Nothing was registered. "
        "Raise objective.rate, or add columns that tell the rows apart."
    )


def moved(before: float, served: Served, test: Scores) -> list[str]:
    if served.threshold == before:
        return []
    why = (
        "the test rows' scores, without their labels" if served.moved_on is test else "its scores of the training rows"
    )
    return [
        f"At the threshold from validation, {before:.6g}, the final model would decide otherwise than was validated. "
        f"The threshold was set again by {why}."
    ]


def left_out_as_seen(rows: int) -> list[str]:
    return [f"Rows that a model was trained or tuned on were left out: {rows:,}."] if rows else []


def nothing_new(seen: int, rows: int) -> str:
    return (
        f"{seen:,} of the {rows:,} rows trained or tuned a model, and the rest do not hold both classes. "
        "Give newer labelled rows as data."
    )


def doubts(verdict: Verdict) -> list[str]:
    """Reasons not to trust the figures."""
    figures, found = verdict.figures, []
    flagged = round((verdict.unweighted or figures)["flag_rate"] * figures["rows"])
    if verdict.broken:
        found.append("These rows clearly break the floor or budget, so they differ from those it was tuned on.")
    if not verdict.separates:
        found.append("The model cannot separate the classes: on these rows it ranks no better than chance might.")
    if not figures["flag_rate"]:
        found.append("The model flags nobody among these rows.")
    if figures["positives"] < FEW_ROWS:
        found.append(f"Too few positives to trust the figures: {figures['positives']:.0f}. Go by the intervals.")
    elif figures["flag_rate"] and flagged < FEW_ROWS:
        found.append(f"Too few rows are flagged to trust the precision: {flagged}. Go by its interval.")
    if figures["flag_rate"] > 0.99:
        found.append("The best decision under this objective is to flag nearly every row.")
    return found


def search_doubts(trials: list[Trial], choice: Choice, verdict: Verdict, strongest: Iterable[str]) -> list[str]:
    found, best = [], choice.winner
    if (auc := max(verdict.figures["roc_auc"], best.metrics["roc_auc"])) >= TOO_GOOD_AUC:
        found.append(
            f"The scores look too good to be true (ROC AUC {auc:.3f}). The strongest columns are "
            f"{listing(list(strongest)[:3])}. Check that each is known at the time of the decision."
        )
    found += dict.fromkeys(
        f"A model of the family {each.candidate.family} did not converge. "
        f"Raise families.{each.candidate.family}.fixed.{each.unconverged}."
        for each in trials
        if each.unconverged and each.state == "complete"
    )
    if failed := [each for each in trials if each.state == "failed"]:
        found.append(f"Trials that failed: {len(failed)}. The first was {failed[0].name}: {failed[0].reason}")
    return found
