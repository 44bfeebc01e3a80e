"""report.html: one self-contained page, with the decision first and the evidence below it."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from cutline.decision.objectives import Cost
from cutline.modeling.trial import Trial
from cutline.modeling.winner import Choice
from cutline.report import words
from cutline.report.verdict import Verdict
from cutline.runtime.columns import Column
from cutline.runtime.model import Labels


@dataclass(frozen=True)
class Subject:
    """What the decision is about."""

    model: str
    target: str
    labels: Labels
    columns: tuple[Column, ...]
    notes: list[str]
    findings: list[str]  # about the data and the model, whatever the threshold
    leaks: list[str]  # the features that stop promotion until they are vouched for


@dataclass(frozen=True)
class SearchStory:
    choice: Choice
    contenders: list[Trial]  # ranked
    trials: int
    columns: dict[str, float]
    parameters: dict[str, float]


def render(subject: Subject, verdict: Verdict, plots: dict[str, bytes], search: SearchStory | None = None) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"number": words.number, "percent": words.percent, "count": _count}
    figures = verdict.figures
    page = environment.get_template("report.html").render(
        subject=subject,
        verdict=verdict,
        figures=figures,
        warnings=subject.findings + words.doubts(verdict),
        scale=1000 / sum(figures[cell] for cell in ("tp", "fp", "fn", "tn")),
        money=isinstance(verdict.objective, Cost),
        slider=_slider(verdict),
        images={name.removesuffix(".png"): base64.b64encode(content).decode() for name, content in plots.items()},
        aim=words.plain_aim(verdict.objective),
        unweighted=verdict.unweighted and words.unweighted(verdict.unweighted),
        search=search,
        **(_search(search, verdict) if search else {}),
    )
    return page.encode()


def _search(search: SearchStory, verdict: Verdict) -> dict[str, Any]:
    by_auc = max(search.contenders, key=lambda trial: trial.metrics["roc_auc"])
    curve = by_auc.assessed.curve
    at_half = verdict.objective.value(curve.counts)[curve.half]
    said = words.winner(search.choice, verdict.objective, verdict.weight)
    return {"winner": said, "by_auc": by_auc, "auc_at_half": at_half}


def _count(value: float) -> str:
    return f"{value:,.{0 if value >= 10 or not value else 1 if value >= 1 else 2}f}"


def _slider(verdict: Verdict) -> dict[str, Any]:
    """Counts per 1,000 validation rows, from the lowest threshold to the highest."""
    curve, counts = verdict.options, verdict.options.counts
    stops = np.column_stack(
        [curve.thresholds, *(1000 * each / counts.rows for each in (counts.tp, counts.fp, counts.saved))]
    )
    return {"stops": stops[::-1].round(6).tolist(), "chosen": len(stops) - 1 - curve.chosen}
