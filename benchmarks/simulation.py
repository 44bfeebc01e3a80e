"""Do floors hold, and do intervals cover? The whole search, many times, on tables whose truth is known.

python -m benchmarks.simulation [--runs 200] [--worlds NAME ...] [--quick]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd

from benchmarks.worlds import WORLDS
from cutline.config import given, resolve
from cutline.data.preparation import prepare
from cutline.decision.figures import point_figures
from cutline.decision.objectives.fbeta import FBeta
from cutline.decision.sweep import Sweep
from cutline.fit import Fitted, fit

COVERED = ("precision", "recall", "fbeta", "roc_auc", "average_precision")
QUICK = {"trials": 10, "search.families": "logistic,xgboost", "families.xgboost.fixed.max_rounds": 40}


def run(name: str, held: str, seed: int, quick: bool) -> dict:
    world = WORLDS[name]
    floor = world.floors[held]
    chosen = {"target": "label", "positive": "1", "seed": seed, "search.jobs": 1}
    chosen |= {"objective.kind": f"{held}_floor", "objective.floor": floor}
    settings = resolve(given(None, chosen | world.settings | (QUICK if quick else {})))
    fitted = fit(prepare(settings, world.table(seed), None), settings)
    record = {"world": name, "floor": f"{held} {floor}", "claimed": isinstance(fitted, Fitted)}
    if not isinstance(fitted, Fitted):
        return record

    sweep = Sweep(fitted.model.probability(world.everyone), world.truth, FBeta())
    true, told = point_figures(sweep, fitted.model.rule), fitted.performance.figures
    other = "recall" if held == "precision" else "precision"
    best = getattr(sweep.counts, other)[getattr(sweep.counts, held) >= floor].max(initial=0)
    record |= {"floor holds": true[held] >= floor, "other measure": true[other], "with hindsight": best}
    return record | {f"covers {each}": told[f"{each}_low"] <= true[each] <= told[f"{each}_high"] for each in COVERED}


def simulate(name: str, runs: int, quick: bool) -> pd.DataFrame:
    """Shares and means over the runs that claim their floor. Every run has a table of its own."""
    first = 2 * list(WORLDS).index(name)
    floors = enumerate(("precision", "recall"), first)
    jobs = [(name, held, 10**6 * place + each) for place, held in floors for each in range(runs)]
    with ProcessPoolExecutor() as pool:
        records = pd.DataFrame(pool.map(partial(run, quick=quick), *zip(*jobs)))
    return records.set_index(["world", "floor"]).astype(float).groupby(level=[0, 1]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for each world and each kind of floor")
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    parser.add_argument("--quick", action="store_true", help="10 trials of two families, not the default search")
    options = parser.parse_args()
    for name in options.worlds:
        print(simulate(name, options.runs, options.quick).round(3).to_string(), flush=True)
