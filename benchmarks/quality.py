"""Test F-beta with default settings, and how far the winner's own estimate is from it.

python -m benchmarks.quality --tables FOLDER [--peers FILE --peer NAME] [--splits N] [--seeds N] [--betas B ...]
                             [--only NAME ...] [--time NAME=COLUMN ...]

The first split is the folder's own, and the others deal its rows anew. The first seed on it is the default.
The peers' file is a CSV with the columns tool, table, beta, test_fbeta and test_ap, for the folder's own split.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import pandas as pd
from sklearn.metrics import average_precision_score, fbeta_score
from sklearn.model_selection import train_test_split

from benchmarks.tables import pairs
from cutline.config import given, resolve
from cutline.data.preparation import prepare
from cutline.fit import Fitted, fit


def score(name: str, files: tuple[Path, Path], time: str | None, beta: float, split: int, repeat: int) -> dict:
    train, test = map(pd.read_parquet, files)
    if split:
        rows = pd.concat([train, test], ignore_index=True)
        train, test = train_test_split(rows, train_size=len(train), stratify=rows["label"], random_state=100 + split)
    chosen = {"target": "label", "positive": "1", "beta": beta, "seed": split + 1000 * repeat, "search.jobs": 1}
    settings = resolve(given(None, chosen | {"split.time": time}))
    fitted = fit(prepare(settings, train, test), settings)
    assert isinstance(fitted, Fitted)
    probability = fitted.scored.test.probability
    fbeta = fbeta_score(test["label"], fitted.model.rule.flags(probability), beta=beta, zero_division=0)
    ap = average_precision_score(test["label"], probability)
    optimism = fitted.ranking.won.metrics["objective"] - fbeta
    case = {"table": name, "beta": beta, "split": split, "repeat": repeat}
    return case | {"test_fbeta": fbeta, "test_ap": ap, "optimism": optimism}


def mean(by_table: pd.Series) -> str:
    return f"{by_table.mean():+.4f} (standard error {by_table.sem():.4f} over tables)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=Path, required=True)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--peer", default="autogluon_bagged")
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--betas", type=float, nargs="+", default=[0.1, 0.5, 1, 2])
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--time", nargs="+", default=[], help="tables to split by a column of times")
    options = parser.parse_args()
    cases = product(
        pairs(options.tables, options.only).items(), options.betas, range(options.splits), range(options.seeds)
    )
    times = dict(each.split("=", 1) for each in options.time)
    jobs = [(name, files, times.get(name), *rest) for (name, files), *rest in cases]
    with ProcessPoolExecutor() as pool:
        scores = pd.DataFrame(pool.map(score, *zip(*jobs)))
    figures = ["test_fbeta", "test_ap"]
    print(
        scores.groupby("beta")[[*figures, "optimism"]].mean().round(4),
        scores.groupby("repeat")[figures].mean().round(4),
        scores[figures].mean().round(4).to_string(),
        sep="\n",
    )
    print("Estimate minus test score:", mean(scores.groupby("table")["optimism"].mean()))
    if options.peers:
        peer = pd.read_csv(options.peers).query("tool == @options.peer")
        both = scores.query("split == 0").merge(peer, on=["table", "beta"], suffixes=("", "_peer"))
        tables = both.groupby("table")[[*figures, *(f"{each}_peer" for each in figures)]].mean()
        print(tables.round(4).to_string())
        for each in figures:
            print(f"Lead in {each}:", mean(tables[each] - tables[f"{each}_peer"]))
