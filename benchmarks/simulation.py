"""Do floors hold, and do intervals cover? The whole search, many times, on tables whose truth is known.

python -m benchmarks.simulation [--runs 200] [--worlds NAME ...] [--quick]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd

from benchmarks.searching import search
from benchmarks.worlds import WORLDS
from cutline.decision.figures import measure, point_figures
from cutline.decision.objectives import FBeta
from cutline.decision.sweep import Sweep

COVERED = ("precision", "recall", "fbeta", "roc_auc", "average_precision")
QUICK = {"trials": 10, "search.families": "logistic,xgboost", "families.xgboost.fixed.max_rounds": 40}


def run(name: str, held: str, seed: int, quick: bool) -> dict:
    world = WORLDS[name]
    floor, settings = world.floors[held], world.settings | {"search.jobs": 1} | (QUICK if quick else {})
    found = search(world.table(seed), None, seed=seed, objective={"kind": f"{held}_floor", "floor": floor}, **settings)
    record = {"world": name, "floor": f"{held} {floor}", "claimed": found is not None}
    if not found:
        return record

    sweep = Sweep(found.model.probability(world.everyone), world.truth, FBeta())
    true = point_figures(sweep, found.model.threshold)
    told = measure(Sweep(found.test.probability, found.test.truth, FBeta()), found.model.threshold)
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
    given = parser.parse_args()
    for name in given.worlds:
        print(simulate(name, given.runs, given.quick).round(3).to_string(), flush=True)
