"""Plots that a run draws once."""

import numpy as np
import pandas as pd

from cutline.decision.objectives import Objective
from cutline.decision.performance import Performance
from cutline.report.canvas import BLUE, GREY, INK, ORANGE, legend, panels, png, styled
from cutline.report.curves import CurvePlots, precision_of, precision_recall_axes
from cutline.report.words import RANKINGS, weighted_name
from cutline.search.trial import Trial
from cutline.search.winner import Ranking


def performance_plots(performance: Performance, title: str) -> dict[str, bytes]:
    title = f"{title}, weighted" if performance.weight else title
    curves = CurvePlots(performance.objective, performance.figures["base_rate"])
    plots = curves.draw(title, performance.curve, performance.figures)
    with styled():
        return plots | {
            "calibration.png": _calibration(performance, title),
            "confusion_matrix.png": _confusion(performance, title),
        }


def _calibration(performance: Performance, title: str) -> bytes:
    (axes,) = panels()
    mean, share, rows = performance.reliability
    adjusted = (share * rows + 2) / (rows + 4)
    error = 1.96 * np.sqrt(adjusted * (1 - adjusted) / (rows + 4))
    low, high = np.clip(adjusted - error, 0, share), np.clip(adjusted + error, share, 1)
    top = 1.04 * max(mean.max(), high.max())
    axes.plot([0, top], [0, top], color=GREY, ls="--", lw=1, label="perfectly calibrated")
    axes.errorbar(
        mean, share, [share - low, high - share], fmt="o", color=BLUE, label="bands of rows, with 95% intervals"
    )
    axes.set(xlabel="Predicted probability", ylabel="Share that was really positive")
    axes.set_title(f"{title}\nDo the probabilities come true?")
    legend(axes)
    return png(axes)


def _confusion(performance: Performance, title: str) -> bytes:
    (axes,) = panels()
    figures = performance.figures
    axes.set_position((0.2, 0.12, 0.75, 0.74))
    cells = [("tp", "caught"), ("fn", "missed"), ("fp", "false alarms"), ("tn", "rightly left")]
    axes.imshow([[1, 0], [0, 1]], cmap="Blues", vmin=-0.15, vmax=3, aspect="auto")
    for place, (cell, meaning) in enumerate(cells):
        text = f"{figures[cell]:,.0f}\n{meaning}\n({figures[f'{cell}_at_half']:,.0f} at 0.5)"
        axes.text(place % 2, place // 2, text, ha="center", va="center", size=13, color=INK, linespacing=1.5)
    axes.set_xticks([0, 1], ["Flagged", "Not flagged"])
    axes.set_yticks([0, 1], ["Positive", "Negative"])
    axes.grid(False)
    axes.set_title(f"{title}\nOutcomes at the tuned threshold")
    return png(axes)


def search_plots(ranking: Ranking, objective: Objective, weight: str | None) -> dict[str, bytes]:
    ranked, winner = ranking.contenders, ranking.won
    with styled():
        return {
            "best_pr_curves.png": _overlay(ranked, winner, weighted_name("validation rows", weight)),
            "ranking_vs_objective.png": _scatter(ranked, winner, weighted_name(objective.measure, weight)),
        }


def _overlay(ranked: list[Trial], winner: Trial, rows: str) -> bytes:
    axes = precision_recall_axes(winner.metrics["base_rate"])
    others = [trial for trial in ranked if trial is not winner]
    for trial in [winner, *others[:4]]:
        curve, won = trial.assessed.curve, trial is winner
        look = {"color": INK, "lw": 2, "zorder": 3} if won else {"lw": 1}
        label = trial.name + (" (winner)" if won else "")
        axes.plot(curve.counts.recall, precision_of(curve), "o-", markevery=[curve.chosen], label=label, **look)
    axes.set_title(f"The best trials, on {rows}\nA dot marks each one's threshold")
    legend(axes)
    return png(axes)


def _scatter(ranked: list[Trial], winner: Trial, measure: str) -> bytes:
    for axes, (metric, name) in zip(panels(2), RANKINGS.items()):
        leader = max(ranked, key=lambda trial: trial.metrics[metric])
        axes.plot(*_points(ranked, metric), "o", color=BLUE, alpha=0.6, label="complete trials")
        axes.plot(*_points([leader], metric), "s", ms=13, mfc="none", color=INK, label=f"best {name}")
        axes.plot(*_points([winner], metric), "o", ms=8, color=ORANGE, label="winner")
        axes.set(xlabel=name[0].upper() + name[1:], ylabel=measure)
        axes.set_title(f"Does better {name} give a better decision?")
        axes.locator_params(nbins=6)
        axes.margins(0.1)
        legend(axes)
    return png(axes)


def _points(trials: list[Trial], metric: str) -> tuple[list[float], list[float]]:
    return [trial.metrics[metric] for trial in trials], [trial.metrics["objective"] for trial in trials]


def study_plots(sizes: pd.DataFrame, measure: str) -> dict[str, bytes]:
    """`sizes` has a row for each forest size, with each figure as tuned and `_at_half`."""
    ways = (("_at_half", "deciding at 0.5", GREY), ("", "tuned threshold", ORANGE))
    plots = {}
    with styled():
        for metric, name in RANKINGS.items():
            (axes,) = panels()
            for end, label, colour in ways:
                link = sizes[metric + end].corr(sizes[f"fbeta{end}"], method="spearman")
                axes.scatter(
                    sizes[metric + end], sizes[f"fbeta{end}"], color=colour, label=f"{label} (rank corr. {link:.2f})"
                )
            axes.set(xlabel=name[0].upper() + name[1:], ylabel=measure)
            axes.set_title(f"{measure} against {name}\nOne dot for each forest size")
            axes.locator_params(nbins=6)
            legend(axes, 2)
            plots[f"{metric}_vs_fbeta.png"] = png(axes)
        (axes,) = panels()
        axes.vlines(sizes["trees"], sizes["precision_at_half"], sizes["precision"], color="#c9cdd2", zorder=1)
        for end, label, colour in ways:
            axes.scatter(sizes["trees"], sizes[f"precision{end}"], color=colour, label=label)
        axes.set(xlabel="Trees in the forest", ylabel="Precision", title="Precision gained by tuning the threshold")
        legend(axes)
        return plots | {"precision_gain.png": png(axes)}
