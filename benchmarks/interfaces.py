"""Every verb through every interface, on a small and a large table.

python -m benchmarks.interfaces [ROWS ...]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import cutline
from benchmarks.tables import simulated
from benchmarks.timing import process, seconds

PROJECT = Path(__file__).parents[1]


def steps(name: str) -> list[tuple[str, dict]]:
    return [
        ("train", {"data": "old.csv", "target": "label", "model": name}),
        ("predict", {"model": f"{name}/1", "data": "new.csv", "out": str(Path("out.csv").absolute())}),
        ("evaluate", {"model": f"{name}/1", "data": "new.csv"}),
        ("retune", {"model": f"{name}/1", "beta": 2}),
        ("promote", {"model": f"{name}/1"}),
        ("promote", {"model": f"{name}/2", "data": "new.csv", "force": True}),
        ("rollback", {"model": name}),
    ]


def call(interface: str, verb: str, given: dict) -> float:
    if interface == "python":
        return seconds(partial(getattr(cutline, verb), **given))
    if interface == "command":
        return process("cutline", verb, *(f"--{name}={value}" for name, value in given.items()), cwd=".").wall
    entry = ["-e", "main" if verb == "train" else verb, *(f"-P{name}={value}" for name, value in given.items())]
    return process("mlflow", "run", PROJECT, "--env-manager", "local", *entry, cwd=".").wall


if __name__ == "__main__":
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cutline.demo(trials=1)
        for rows in map(int, sys.argv[1:] or [3000, 100_000]):
            for seed, name in enumerate(("old.csv", "new.csv"), 5):
                simulated(rows, 16, seed).to_csv(name, index=False)
            for interface in ("python", "command", "mlflow run"):
                times[rows, interface] = {
                    verb: call(interface, verb, given) for verb, given in steps(f"{interface[0]}{rows}")
                }
    print(pd.DataFrame(times).round(1).to_string())
