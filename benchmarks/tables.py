"""Tables for the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd


def pairs(folder: Path, only: list[str] | None = None) -> dict[str, tuple[Path, Path]]:
    """NAME.train.parquet and NAME.test.parquet, by name. The target is `label`, and 1 is positive."""
    names = only or sorted(each.name.removesuffix(".train.parquet") for each in folder.glob("*.train.parquet"))
    return {
        name: (folder.resolve() / f"{name}.train.parquet", folder.resolve() / f"{name}.test.parquet") for name in names
    }


def simulated(rows: int, columns: int = 30, seed: int = 0) -> pd.DataFrame:
    """About 6% positives. Four of the columns are categories."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns - 4)).round(4)
    codes = random.integers(0, [3, 8, 20, 60], (rows, 4))
    odds = (
        x[:, :6] @ [1, -0.8, 0.6, 0.4, -0.3, 0.2]
        + 0.7 * x[:, 0] * x[:, 6]
        + np.sin(2 * x[:, 7])
        + 0.5 * np.cos(codes[:, 2])
    )
    table = pd.DataFrame(x).add_prefix("x")
    for place, column in enumerate(codes.T):
        table[f"c{place}"] = pd.Series([f"level {each}" for each in range(60)]).take(column).array
    return table.assign(label=(random.random(rows) < 1 / (1 + np.exp(4 - odds))).astype(int))
