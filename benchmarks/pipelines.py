"""Whole processes against a baseline, in turn.

python -m benchmarks.pipelines --baseline "python /path/tracked.py {train} {test} 30 {beta}" --tables FOLDER
python -m benchmarks.pipelines --baseline "python /path/forest_study.py"

With tables it times `cutline train`, and the baseline prints test_fbeta=VALUE. Without, it times `cutline study`.
"""

import argparse
import json
import re
import shlex
from pathlib import Path

import pandas as pd

from benchmarks.tables import pairs
from benchmarks.timing import in_turn, process


def race(baseline: str, train: Path, test: Path, beta: float) -> dict[str, float]:
    theirs = process(*(word.format(train=train, test=test, beta=beta) for word in shlex.split(baseline)))
    ours = process(
        "cutline",
        "train",
        "--data",
        train,
        "--test",
        test,
        "--target",
        "label",
        "--positive",
        1,
        "--beta",
        beta,
        "--json",
    )
    return {
        "baseline s": theirs.wall,
        "Cutline s": ours.wall,
        "baseline CPU s": theirs.cpu,
        "Cutline CPU s": ours.cpu,
        "baseline F": float(re.findall(r"test_fbeta=([\d.]+)", theirs.output)[-1]),
        "Cutline F": json.loads(ours.output)["metrics"]["test_fbeta"],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--baseline", required=True)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--beta", type=float, default=0.5)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.tables:
        medians = {
            name: pd.DataFrame([race(given.baseline, *files, given.beta) for _ in range(given.repeats)]).median()
            for name, files in pairs(given.tables, given.only).items()
        }
        table = pd.DataFrame(medians).T
        table.loc["mean"] = table.mean()
        print(table.assign(ratio=table["baseline s"] / table["Cutline s"]).round(4).to_string())
    else:
        in_turn(
            "study", lambda: process(*shlex.split(given.baseline)), lambda: process("cutline", "study"), given.repeats
        )
