"""A decision in plain words, for the terminal, the MLflow UI and the report."""

from cutline.decision.counts import Figures
from cutline.decision.performance import Performance
from cutline.decision.served import Served
from cutline.numerals import number, percent, span

FEW_ROWS = 30
RANKINGS = {"roc_auc": "ROC AUC", "average_precision": "average precision"}


def weighted(weight: str | None) -> str:
    """What to put after a figure."""
    return f" (weighted by {weight!r})" if weight else ""


def weighted_name(name: str, weight: str | None) -> str:
    return f"weighted {name}" if weight else name


def summary(performance: Performance, rows: str = "test rows") -> list[str]:
    return ["", basis(performance, rows), *(f"  {line}" for line in decision(performance))]


def basis(performance: Performance, rows: str = "test rows") -> str:
    figures = performance.figures
    counts = f"{figures['rows']:,.0f} {rows} with {figures['positives']:,.0f} positives"
    weights = f", all figures weighted by {performance.weight!r}" if performance.weight else ""
    return f"On {counts}{weights} (95% intervals in brackets):"


def decision(performance: Performance) -> list[str]:
    figures = performance.figures
    low, high = map(number, performance.interval)
    by_weight = ", by weight" if performance.weight else ""
    right, caught = (span(figures, name, 100, "{:.0f}".format) for name in ("precision", "recall"))
    lines = [
        f"Flag a row when its probability is at least {number(performance.rule.threshold)} ({low} to {high}). "
        f"That flags {percent(figures['flag_rate'])} of rows{by_weight}.",
        f"Of 100 rows flagged, {right} are right{by_weight}." if figures["flag_rate"] else "No row is flagged.",
        f"Of 100 positives, {caught} are caught{by_weight}.",
        *performance.objective.achieved(figures),
        _at_half(performance),
        f"ROC AUC is {span(figures, 'roc_auc')} and average precision {span(figures, 'average_precision')}.",
    ]
    return [*lines, unweighted(performance.unweighted)] if performance.unweighted else lines


def _at_half(performance: Performance) -> str:
    figures = performance.figures
    if not figures["flag_rate_at_half"]:
        return "Deciding at 0.5 would flag nobody."
    rates = f"precision {percent(figures['precision_at_half'])} and recall {percent(figures['recall_at_half'])}"
    if achieved := performance.objective.achieved_at_half(figures):
        return f"Deciding at 0.5 would give {achieved}, with {rates}."
    return f"Deciding at 0.5 would give {rates}."


def unweighted(figures: Figures) -> str:
    flagged, right, caught = (percent(figures[name]) for name in ("flag_rate", "precision", "recall"))
    return (
        f"Without the weights, {flagged} of rows are flagged, {right} of them rightly, catching {caught} of positives."
    )


def moved(served: Served) -> list[str]:
    if served.rule == served.validated:
        return []
    basis = "its scores of the training rows"
    if served.source == "test":
        basis = "the test rows' scores, without their labels"
    return [
        f"At the threshold from validation, {served.validated.threshold:.6g}, the final model would decide otherwise "
        f"than was validated. The threshold was set again by {basis}."
    ]


def doubts(performance: Performance) -> list[str]:
    """Reasons not to trust the figures."""
    figures, found = performance.figures, []
    flagged = round((performance.unweighted or figures)["flag_rate"] * figures["rows"])
    if performance.broken:
        found.append("These rows clearly break the floor or budget, so they differ from those it was tuned on.")
    if not performance.separates:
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


def registered(ref: str) -> str:
    return f"Registered models:/{ref} with the alias challenger."


def ui_hint(has_ui: bool) -> list[str]:
    return [] if has_ui else ["The links open once `cutline ui` or `mlflow ui` runs on this store."]
