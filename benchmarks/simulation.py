"""Do floors hold, and do intervals cover? The whole search, many times, on tables whose truth is known.

python -m benchmarks.simulation [--runs 500]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from benchmarks.searching import search
from cutline.decision.counts import Truth
from cutline.decision.figures import measure, point_figures
from cutline.decision.objectives import FBeta
from cutline.decision.sweep import Sweep

# Base rate: the rows of a table, and the floors to ask for.
CASES = {0.1: (2500, {"precision": 0.7, "recall": 0.8}), 0.01: (12_500, {"precision": 0.35, "recall": 0.7})}
COVERED = ("precision", "recall", "fbeta", "roc_auc", "average_precision")
SEARCH = {
    "trials": 10,
    "search.families": "logistic,xgboost",
    "search.jobs": 1,
    "families.xgboost.fixed.max_rounds": 40,
}
POPULATION = 150_000


def draw(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Features and their log odds, up to a constant. No family fits them exactly."""
    x = np.random.default_rng(seed).normal(size=(rows, 4))
    return pd.DataFrame(x, columns=list("abcd")), 2 * x[:, 0] - 1.2 * x[:, 1] + 0.6 * x[:, 1] * x[:, 2] + np.sin(
        2 * x[:, 2]
    )


@cache
def population(rate: float) -> tuple[pd.DataFrame, np.ndarray, float]:
    """Rows with their true probabilities, and the constant that gives this base rate."""
    rows, odds = draw(POPULATION, 10**9)
    shift = brentq(lambda shift: expit(odds + shift).mean() - rate, -20, 0)
    return rows, expit(odds + shift), shift


def run(rate: float, held: str, seed: int) -> dict:
    (size, floors), (everyone, chance, shift) = CASES[rate], population(rate)
    table, odds = draw(size, seed)
    table["label"] = (np.random.default_rng([seed, 1]).random(size) < expit(odds + shift)).astype(int)
    found = search(table, None, seed=seed, objective={"kind": f"{held}_floor", "floor": floors[held]}, **SEARCH)
    record = {"base rate": rate, "floor": f"{held} {floors[held]}", "claimed": found is not None}
    if not found:
        return record

    # With each label replaced by its true probability, the counts are the population's own.
    sweep = Sweep(found.model.probability(everyone), Truth(chance), FBeta())
    true = point_figures(sweep, found.model.threshold)
    told = measure(Sweep(found.test.probability, found.test.truth, FBeta()), found.model.threshold)
    other = "recall" if held == "precision" else "precision"
    best = getattr(sweep.counts, other)[getattr(sweep.counts, held) >= floors[held]].max(initial=0)
    record |= {"floor holds": true[held] >= floors[held], "other measure": true[other], "with hindsight": best}
    return record | {f"covers {name}": told[f"{name}_low"] <= true[name] <= told[f"{name}_high"] for name in COVERED}


def simulate(runs: int) -> pd.DataFrame:
    """Shares and means over the runs that claim their floor. Every run has a table of its own."""
    cells = [(rate, held) for rate in CASES for held in ("precision", "recall")]
    jobs = [(*cell, 10**6 * place + each) for place, cell in enumerate(cells) for each in range(runs)]
    with ProcessPoolExecutor() as pool:
        records = pd.DataFrame(pool.map(run, *zip(*jobs)))
    return records.set_index(["base rate", "floor"]).astype(float).groupby(level=[0, 1]).mean().T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="for each base rate and each kind of floor")
    print(simulate(parser.parse_args().runs).round(3).to_string())
