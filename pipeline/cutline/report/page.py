"""report.html: one self-contained page, with the decision first and the evidence below it."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from cutline.decision.curve import Curve
from cutline.fit import Fitted
from cutline.numerals import number, percent
from cutline.report import trials, words
from cutline.report.account import Account
from cutline.report.charts import performance_plots, search_plots
from cutline.search.importance import parameter_importance


def report_files(told: Account, fitted: Fitted | None) -> dict[str, bytes]:
    """The page, and its plots as files of their own. `fitted` is the search behind the model, if it is new."""
    performance = told.performance
    plots = performance_plots(performance, "On the test rows")
    if fitted:
        plots |= search_plots(fitted.ranking, performance.objective, performance.weight)
    page = _template().render(
        told=told,
        performance=performance,
        objective=performance.objective,
        figures=performance.figures,
        scale=1000 / sum(performance.figures[cell] for cell in ("tp", "fp", "fn", "tn")),
        slider=_slider(performance.options),
        images={name.removesuffix(".png"): base64.b64encode(content).decode() for name, content in plots.items()},
        unweighted=performance.unweighted and words.unweighted(performance.unweighted),
        search=fitted and _search(fitted),
    )
    return plots | {"report.html": page.encode()}


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"number": number, "percent": percent, "count": _count}
    return environment.get_template("report.html")


def _search(fitted: Fitted) -> dict[str, Any]:
    ranking, objective = fitted.ranking, fitted.performance.objective
    by_auc = max(ranking.contenders, key=lambda trial: trial.metrics["roc_auc"])
    curve = by_auc.assessed.curve
    return {
        "trials": len(ranking.trials),
        "contenders": ranking.contenders,
        "winner": ranking.winner,
        "said": trials.winner(ranking, objective, fitted.performance.weight),
        "by_auc": by_auc,
        "auc_at_half": objective.value(curve.counts)[curve.half],
        "columns": fitted.importance,
        "parameters": parameter_importance(ranking.trials),
    }


def _count(value: float) -> str:
    if value >= 10 or value == 0:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _slider(curve: Curve) -> dict[str, Any]:
    """Counts per 1,000 validation rows, from the lowest threshold to the highest."""
    counts = curve.counts
    per_thousand = [1000 * each / counts.rows for each in (counts.tp, counts.fp, counts.saved)]
    stops = np.column_stack([curve.thresholds, *per_thousand])
    return {"stops": stops[::-1].round(6).tolist(), "chosen": len(stops) - 1 - curve.chosen}
