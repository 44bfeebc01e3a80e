"""Simulated worlds whose truth is known: what the rows are like, and what happens to a table of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from cutline.decision.counts import Truth

POPULATION = 150_000
Rows = Callable[[int, np.random.Generator], pd.DataFrame]
Table = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def plain(size: int, random: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(size, 4)), columns=list("abcd"))


def narrow(size: int, random: np.random.Generator) -> pd.DataFrame:
    """Twenty distinct rows in all."""
    rows = plain(size, random)
    return pd.DataFrame({"a": rows["a"].round().clip(-2, 2), "b": (rows["b"] > 0) * 1.0, "c": (rows["c"] > 0) * 1.0})


def weighted(size: int, random: np.random.Generator) -> pd.DataFrame:
    """Weights are skewed, and highest where positives are rare."""
    rows = plain(size, random)
    return rows.assign(w=np.exp(0.8 * random.normal(size=size) - 0.4 * rows["a"]))


def merchants(size: int, random: np.random.Generator) -> pd.DataFrame:
    """300 codes, some common and most rare, each with an effect of its own."""
    codes = (300 * random.random(size) ** 2).astype(int)
    return plain(size, random).assign(merchant=np.strings.add("M", codes.astype(str)))


def oversampled(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return pd.concat([table, table[table["label"] == 1]])


def copied(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """As after a join: half of the rows are there two to four times."""
    return table.loc[table.index.repeat(random.choice([1, 1, 1, 2, 3, 4], len(table)))]


def monthly(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Three rows and one outcome for each customer. Only the column d changes."""
    rows = table.assign(customer=[f"C{number}" for number in table.index]).loc[table.index.repeat(3)]
    return rows.assign(d=random.normal(size=len(rows)))


@dataclass(frozen=True)
class World:
    rate: float
    size: int
    floors: dict[str, float]
    rows: Rows = plain
    saved_as: Table = lambda table, _: table
    settings: dict[str, str] = field(default_factory=dict)

    def table(self, seed: int) -> pd.DataFrame:
        random = np.random.default_rng(seed)
        rows = self.rows(self.size, random)
        labelled = rows.assign(label=(random.random(self.size) < expit(_odds(rows) + self._shift)).astype(int))
        return self.saved_as(labelled, random).reset_index(drop=True)

    @cached_property
    def everyone(self) -> pd.DataFrame:
        return self.rows(POPULATION, np.random.default_rng(10**9))

    @cached_property
    def truth(self) -> Truth:
        """With each label replaced by its true probability, counts are the population's own."""
        weight = self.everyone["w"].to_numpy() if "w" in self.everyone else None
        return Truth(expit(_odds(self.everyone) + self._shift), weight)

    @cached_property
    def _shift(self) -> float:
        odds = _odds(self.everyone)
        return brentq(lambda shift: expit(odds + shift).mean() - self.rate, -20, 0)


def _odds(rows: pd.DataFrame) -> np.ndarray:
    """Log odds, up to a constant. No family fits them exactly."""
    a, b, c = (rows[name].to_numpy() for name in "abc")
    odds = 2 * a - 1.2 * b + 0.6 * b * c + np.sin(2 * c)
    if "merchant" in rows:
        odds += np.random.default_rng(0).normal(0, 1.5, 300)[rows["merchant"].str[1:].astype(int)]
    return odds


FLOORS = {"precision": 0.7, "recall": 0.8}
WORLDS = {
    "rare": World(0.01, 12_500, {"precision": 0.35, "recall": 0.7}),
    "plain": World(0.1, 2500, FLOORS),
    "oversampled": World(0.1, 2500, FLOORS, saved_as=oversampled),
    "copied": World(0.1, 2500, FLOORS, saved_as=copied),
    "entities": World(0.1, 2500, FLOORS, saved_as=monthly),
    "ties": World(0.1, 2500, FLOORS | {"precision": 0.45}, rows=narrow),
    "weights": World(0.1, 2500, FLOORS | {"precision": 0.5}, rows=weighted, settings={"weight": "w"}),
    "codes": World(0.1, 2500, FLOORS, rows=merchants),
}
