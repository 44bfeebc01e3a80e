"""The three plots of a decision. Their axes are drawn once, and each trial paints only its own lines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter

from cutline.decision.curve import Curve
from cutline.decision.objectives import Objective
from cutline.numerals import number, percent
from cutline.report.canvas import BLUE, GREEN, GREY, INK, ORANGE, canvas_of, legend, panels, png, styled

UNIT = (-0.02, 1.02)
TUNED = {"label": "tuned threshold", "color": ORANGE}
HALF: dict[str, Any] = {"label": "threshold 0.5", "color": INK}


class _Plate:
    """A finished background, and the lines and title to paint on it."""

    def __init__(self, axes: Axes, styles: list[dict[str, Any]]) -> None:
        self.axes, self.canvas = axes, canvas_of(axes)
        self.lines = [axes.plot([], [], **style)[0] for style in styles]
        self.title = axes.text(0, 1.03, "", transform=axes.transAxes, size=10.5, parse_math=False, linespacing=1.4)
        legend(axes)
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(axes.figure.bbox)

    def paint(self, title: str, *points: tuple[Any, Any]) -> bytes:
        self.canvas.restore_region(self.background)
        for line, (across, up) in zip(self.lines, points):
            line.set_data(np.atleast_1d(across), np.atleast_1d(up))
            self.axes.draw_artist(line)
        self.title.set_text(title)
        self.axes.draw_artist(self.title)
        return png(self.axes, draw=False)


def unit_axes(across: str, up: str) -> Axes:
    (axes,) = panels()
    axes.set(xlabel=across, ylabel=up, xlim=UNIT, ylim=UNIT)
    return axes


def precision_recall_axes(base_rate: float) -> Axes:
    axes = unit_axes("Recall: share of positives caught", "Precision: share of flags that are right")
    axes.axhline(base_rate, color=GREY, ls="--", lw=1, label=f"base rate {percent(base_rate)}")
    return axes


def precision_of(curve: Curve) -> np.ndarray:
    """There is no precision where nobody is flagged."""
    return np.where(curve.counts.flag_rate > 0, curve.counts.precision, np.nan)


class CurvePlots:
    def __init__(self, objective: Objective, base_rate: float) -> None:
        self.objective = objective
        marked: list[dict[str, Any]] = [
            {"color": BLUE, "lw": 2},
            HALF | {"marker": "s", "ls": "", "ms": 10, "mfc": "none", "mew": 1.5},
            TUNED | {"marker": "o", "ls": "", "ms": 8},
        ]
        with styled():
            self.pr = _Plate(precision_recall_axes(base_rate), marked)
            axes = unit_axes("Share of negatives flagged", "Share of positives caught")
            axes.plot([0, 1], [0, 1], color=GREY, ls="--", lw=1, label="chance")
            self.roc = _Plate(axes, marked)
            self.threshold = _Plate(self._threshold_axes(base_rate), self._threshold_lines())

    def _threshold_axes(self, base_rate: float) -> Axes:
        axes = unit_axes("Threshold", "")
        if base_rate < 0.03:
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(base_rate)))
            axes.set(xlim=(0, 1.05), xlabel="Threshold (log scale)")
            axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.axvline(0.5, ls=":", lw=1.2, **HALF)
        if guide := self.objective.guide:
            level, label = guide
            axes.axhline(level, color=GREY, ls="--", lw=1, label=label)
        return axes

    def _threshold_lines(self) -> list[dict[str, Any]]:
        return [
            {"color": INK, "alpha": 0.3, "lw": 5, "label": self.objective.curve_label},
            {"color": BLUE, "lw": 1.6, "label": "precision"},
            {"color": GREEN, "lw": 1.6, "label": "recall"},
            TUNED | {"lw": 2},
        ]

    def draw(self, title: str, curve: Curve, figures: dict[str, float]) -> dict[str, bytes]:
        counts, at = curve.counts, curve.thresholds
        cut = at[curve.chosen]
        precision, recall, value = precision_of(curve), counts.recall, self.objective.curve(counts)

        def marked(across: np.ndarray, up: np.ndarray) -> list[tuple[Any, Any]]:
            return [(across, up), *((across[each], np.nan_to_num(up[each])) for each in (curve.half, curve.chosen))]

        made = f"precision {figures['precision']:.2f}, recall {figures['recall']:.2f}"
        return {
            "pr_curve.png": self.pr.paint(
                f"{title}\nAverage precision {figures['average_precision']:.3f}", *marked(recall, precision)
            ),
            "roc_curve.png": self.roc.paint(
                f"{title}\nROC AUC {figures['roc_auc']:.3f}", *marked(counts.fallout, recall)
            ),
            "threshold_curve.png": self.threshold.paint(
                f"{title}\nThreshold {number(cut)}: {made}",
                (at, value),
                (at, precision),
                (at, recall),
                ([cut] * 2, UNIT),
            ),
        }
