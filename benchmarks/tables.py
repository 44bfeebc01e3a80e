"""Tables for the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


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


def with_codes(rows: int, codes: int, seed: int = 0) -> pd.DataFrame:
    """`simulated`, with so many merchants, each of which appears. One in twenty has far more positives."""
    random, table = np.random.default_rng(seed), simulated(rows, 12, seed)
    merchant = random.permutation(np.arange(rows) % codes)
    risky = (merchant % 20 == 0) & (random.random(rows) < 0.6)
    return table.assign(merchant=np.strings.add("M", merchant.astype(str)), label=table["label"] | risky)


def with_text(rows: int, words: int, seed: int = 0) -> pd.DataFrame:
    """`simulated`, with remarks of so many words out of 50,000. Positives use some of them more."""
    random, table = np.random.default_rng(seed), simulated(rows, 12, seed)
    vocabulary = pa.array(["".join(letters) for letters in random.choice(list("abcdefghiklmnoprstu"), (50_000, 6))])
    drawn = (50_000 ** random.random((rows, words), np.float32)).astype(np.int32) - 1
    drawn[:, 0] = np.where((table["label"] == 1) & (random.random(rows) < 0.5), 500 + drawn[:, 1] % 50, drawn[:, 0])
    remarks = pa.FixedSizeListArray.from_arrays(vocabulary.take(drawn.ravel()), words).cast(pa.list_(pa.string()))
    return table.assign(remark=pc.binary_join(remarks, " ").to_pandas())
