"""Forests of many sizes, each deciding at 0.5 and at a threshold that was tuned inside the training fold."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import randint
from sklearn.model_selection import ParameterSampler

from cutline.data.dataset import Dataset
from cutline.data.splits import hold_out
from cutline.decision.assessment import assess
from cutline.decision.counts import Figures
from cutline.decision.figures import point_figures
from cutline.decision.sweep import Sweep
from cutline.families.forest import Forest, margins_by_size
from cutline.families.problem import Candidate, Problem
from cutline.features import ENCODERS
from cutline.runtime.odds import calibrate, expit
from cutline.runtime.rules import HALF
from cutline.settings import FamilySettings

SIZES, TREES, INNER_SHARE = 20, randint(50, 300), 0.3
FOREST = Forest("xgboost_forest")
FIGURES = ("roc_auc", "average_precision", "fbeta", "precision", "recall")


def with_inner_splits(problem: Problem, rows: Dataset) -> Problem:
    """After the outer folds come their inner splits, which part each one's training rows to tune a threshold."""
    inner = []
    for fit, _ in problem.folds:
        own = rows[fit]
        grow, tune = hold_out(own.truth, own.time, INNER_SHARE, problem.seed)
        inner.append((fit[grow], fit[tune]))
    switches = {kind.switch: True for kind in ENCODERS}
    families = {"forest": FamilySettings(estimator=FOREST.estimator, fixed=switches)}
    return replace(problem, folds=[*problem.folds, *inner], families=families)


def draw_sizes(seed: int) -> list[int]:
    return [each["trees"] for each in ParameterSampler({"trees": TREES}, SIZES, random_state=seed)]


def grow_forests(problem: Problem, sizes: list[int], pool: Executor) -> Iterator[np.ndarray]:
    """For each fold, a column of margins for each size, all from one forest. The fits start at once."""

    largest = Candidate("forest", {"n_estimators": max(sizes)})
    problem = problem.for_candidate(largest)

    def margins(fold: int) -> np.ndarray:
        forest = FOREST.fit(problem, largest, fold).learner
        return margins_by_size(forest, problem, fold)[:, np.array(sizes) - 1]

    return pool.map(margins, range(len(problem.folds)))


def score_sizes(problem: Problem, margins: list[np.ndarray], sizes: list[int]) -> pd.DataFrame:
    """A row for each size, with its means over the outer folds: as tuned, and `_at_half`."""
    outer_folds, objective, records = len(margins) // 2, problem.objective, []
    for fold in range(outer_folds):
        truth = problem.truth[problem.folds[fold][1]]
        inner_truth = problem.truth[problem.folds[outer_folds + fold][1]]
        for draw, size in enumerate(sizes):
            margin = margins[fold][:, draw]
            inner = assess(margins[outer_folds + fold][:, draw], inner_truth, objective)
            rule = inner.tuning.rule
            tuned = point_figures(Sweep(calibrate(margin, inner.calibration), truth, objective), rule)
            at_half = point_figures(Sweep(expit(margin), truth, objective), HALF)
            record = {"draw": draw, "trees": size, "threshold": rule.threshold}
            record |= {name: tuned[name] for name in FIGURES}
            record |= {f"{name}_at_half": at_half[name] for name in FIGURES}
            records.append(record)
    return pd.DataFrame(records).groupby(["trees", "draw"]).mean().reset_index().drop(columns="draw")


def sum_up(scored: pd.DataFrame) -> Figures:
    """The means over the sizes, and how far each measure of ranking goes with F-beta across them."""
    metrics = scored.drop(columns="trees").mean().to_dict()
    links = scored.corr("spearman").fillna(0)
    for name in ("roc_auc", "average_precision"):
        for end in ("_at_half", ""):
            metrics[f"spearman_{name}{end}"] = float(links.loc[f"fbeta{end}", name + end])
    return metrics
