"""How time and memory grow with rows, trials and columns, and what a trial costs the driver.

python -m benchmarks.sizes [rows] [trials] [columns] [text] [codes] [predict] [driver]
"""

import os
import sys
import tempfile
import time

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.tables import simulated, with_codes, with_text
from benchmarks.timing import Cost, process


def show(name: str, cost: Cost) -> None:
    print(f"{name}: {cost.wall:.1f} s, {cost.gigabytes:.2f} GB", flush=True)


def train(rows: int, columns: int = 30, trials: int = 30) -> None:
    train_on(simulated(rows, columns), f"{rows:,} rows, {columns:,} columns, {trials} trials", trials)


def train_on(table: pd.DataFrame, name: str, trials: int = 30) -> None:
    table.to_parquet("table.parquet")
    cost = process("cutline", "train", "--data", "table.parquet", "--target", "label", "--trials", trials, cwd=".")
    show(f"train {name}", cost)


def rows() -> None:
    train(100_000)
    train(1_000_000)


def trials() -> None:
    train(10_000)
    train(10_000, trials=300)


def columns() -> None:
    train(5000, 200)
    train(5000, 2000)


def text() -> None:
    long = with_text(5000, 20)
    long.loc[:19, "remark"] += " and on" * 140_000
    train_on(long, "5,000 rows with twenty texts of 1 MB")
    train_on(with_text(1_000_000, 20), "1,000,000 rows with a text of 20 words")


def codes() -> None:
    train_on(with_codes(2_000_000, 1_000_000), "2,000,000 rows with 1,000,000 codes")


def predict() -> None:
    train(10_000)
    part = pa.Table.from_pandas(simulated(500_000, seed=1))
    with pyarrow.csv.CSVWriter("rows.csv", part.schema) as writer:
        for _ in range(10):
            writer.write_table(part)
    for data, out in (("rows.csv", "a.parquet"), ("a.parquet", "b.csv")):
        words = ["cutline", "predict", "--model", "label@challenger", "--data", data, "--out", out]
        show(f"predict 5,000,000 rows, {data} to {out}", process(*words, cwd="."))


def driver() -> None:
    """The driver's own CPU time for one more trial, while a Dask cluster does the fitting."""
    from distributed import LocalCluster
    from mlflow import search_runs

    import cutline

    with LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        for size in (10_000, 200_000):
            table, used = simulated(size), []
            for count in (7, 7, 47):
                start = time.process_time()
                result = cutline.train(
                    table, "label", trials=count, search={"dask": cluster.scheduler_address, "blend": False}
                )
                used.append(time.process_time() - start)
            runs = search_runs(["0"], f"tags.mlflow.parentRunId = '{result.run_id}'", output_format="list")
            trial = sum(each.info.end_time - each.info.start_time for each in runs) / 1000 / len(runs)
            cost = (used[2] - used[1]) / 40
            print(f"{size:,} rows: a trial takes {trial:.2f} s, the driver {cost:.3f} s: {trial / cost:.0f} workers")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or ["rows", "trials", "columns", "text", "codes", "predict", "driver"]:
            globals()[name]()
