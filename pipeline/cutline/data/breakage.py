"""Finding the columns of a later table that are broken: mostly blank, mostly unknown or far outside their range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from cutline.data.columns import MAX_LEVELS
from cutline.data.profiling import rounded_range, selector, strange_cells
from cutline.errors import InputError
from cutline.runtime.columns import Column
from cutline.runtime.matrix import encode
from cutline.runtime.profile import OPEN_ENDED, Profile, Share

FEWEST_ROWS, CHANCE = 20, 1e-6
RELIED_ON = 0.2  # of the broken columns together, where the strongest column has 1. Noise gets up to about this
CODES_LEFT = 0.1  # the commonest of many codes are partly so by luck, and give way to others in time
SAMPLE, SHOWN = 2000, 50


@dataclass(frozen=True)
class Breakage:
    """A line on each broken column, the strongest first, and whether the model relies on them."""

    lines: list[str]
    matters: bool

    def warnings(self, source: str, ref: str, force: bool) -> list[str]:
        """This refuses the table if the columns matter, unless `force` is set."""
        if not self.matters:
            return [f"{line} {ref} hardly relies on it." for line in self.lines]
        if force:
            return [f"{line} {ref} relies on it, and was run by force." for line in self.lines]
        opening = f"{source} is unlike the training rows in columns that {ref} relies on:"
        advice = "Nothing was written. Mend those columns. If they are right, train anew or use force."
        raise InputError("\n".join([opening, *(f"  {line}" for line in self.lines), advice]))


@dataclass
class Tally:
    """Of one fault in one column. An `excused` cell is in a kind of row that had the fault in training too."""

    judged: float = 0
    faulty: float = 0
    excused: float = 0

    def exceeds(self, then: Share, left: float = 0.5) -> bool:
        """Whether most of the cells that were sound in training are faulty now, and chance is no explanation.

        Most means that less than the share `left` of them are still sound.
        """
        rows, faulty = round(self.judged - self.excused), round(self.faulty - self.excused)
        mostly = rows >= max(FEWEST_ROWS, 2 * then.run) and rows - faulty < left * rows * (1 - then.rows)
        return mostly and bdtrc(faulty - 1, rows, then.rows) < CHANCE


@dataclass
class Inspection:
    """One table, chunk by chunk, against a model's profile."""

    columns: Sequence[Column]
    profile: Sequence[Profile]
    blank: dict[str, Tally] = field(default_factory=dict)
    strange: dict[str, Tally] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add(self, features: pd.DataFrame, cells: list[np.ndarray]) -> None:
        named = {column.name: (values, column) for column, values in zip(self.columns, cells)}
        for (values, column), profile in zip(named.values(), self.profile):
            _count(self.blank.setdefault(column.name, Tally()), np.isnan(values), len(values), profile.blank, named)
            strange, judged = strange_cells(values, profile.range)
            if 2 * strange.sum() > judged.sum():
                if profile.range:
                    self.ranges.setdefault(column.name, rounded_range(values[judged]))
                elif _is_open_ended(column, profile) and features[column.name].nunique() == 1:
                    continue  # one of the many rare values was selected
            _count(self.strange.setdefault(column.name, Tally()), strange, judged.sum(), profile.strange, named)

    def breakage(self) -> Breakage:
        lines, weights = [], []
        for column, profile in sorted(zip(self.columns, self.profile), key=lambda pair: -pair[1].reliance):
            blank, strange = self.blank[column.name], self.strange.get(column.name, Tally())
            if blank.exceeds(profile.blank):
                lines.append(f"Column {column.name!r} is blank in {_then_and_now(profile.blank, blank)}.")
                weights.append(profile.reliance)
            elif strange.exceeds(profile.strange, CODES_LEFT if _has_many_codes(column, profile) else 0.5):
                lines.append(f"Column {column.name!r} {self._strangeness(column, profile, strange)}.")
                weights.append(profile.reliance * (3 if profile.range else 1))  # it pushes every row to one extreme
        more = [f"{len(lines) - SHOWN:,} more columns are broken too."] if len(lines) > SHOWN else []
        return Breakage(lines[:SHOWN] + more, math.hypot(*weights) >= RELIED_ON)

    def _strangeness(self, column: Column, profile: Profile, tally: Tally) -> str:
        if not profile.range:
            what = "no word that was common in training" if column.kind == "text" else "unknown values"
            return f"has {what} in {_then_and_now(profile.strange, tally)}"
        then, now = (
            _span(*ends, column) for ends in ((profile.range.low, profile.range.high), self.ranges[column.name])
        )
        return f"ran from {then} at training and runs from {now} now: {tally.faulty / tally.judged:.0%} is far outside"


def find_breakage(features: pd.DataFrame, columns: Sequence[Column], profile: Sequence[Profile]) -> Breakage:
    """Of a whole table whose cells are typed."""
    inspection = Inspection(columns, profile)
    inspection.add(features, encode(features, columns).cells)
    return inspection.breakage()


def _is_open_ended(column: Column, profile: Profile) -> bool:
    return len(column.levels) == MAX_LEVELS or profile.strange.rows >= OPEN_ENDED


def _has_many_codes(column: Column, profile: Profile) -> bool:
    return column.coded and column.kind == "category" and _is_open_ended(column, profile)


def _count(
    tally: Tally, faulty: np.ndarray, judged: int, then: Share, named: dict[str, tuple[np.ndarray, Column]]
) -> None:
    rows = np.flatnonzero(faulty)
    tally.judged += judged
    tally.faulty += len(rows)
    if len(rows) and then.usual_with:
        sample = rows if len(rows) <= SAMPLE else np.random.default_rng(0).choice(rows, SAMPLE)
        excused = np.zeros(len(sample), bool)
        for name, usual in then.usual_with.items():
            values, column = named[name]
            excused |= np.isin(selector(values[sample], column), usual)
        tally.excused += len(rows) * excused.mean()


def _then_and_now(then: Share, now: Tally) -> str:
    return f"{now.faulty / now.judged:.0%} of the rows now, against {then.rows:.0%} at training"


def _span(low: float, high: float, column: Column) -> str:
    if column.kind == "date":
        return " to ".join(str(np.datetime64(int(days), "D").astype("datetime64[Y]")) for days in (low, high))
    unit = " seconds" if column.holds_spans else ""
    return f"{low:,.12g} to {high:,.12g}{unit}"
