"""Summing up the training rows in shares and rounded quantiles, which hold no row."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cutline.runtime.columns import UNKNOWN, Column
from cutline.runtime.matrix import Encoded
from cutline.runtime.profile import Profile, Range, Share

SAMPLE, FEWEST, LONGEST_RUN = 20_000, 5, 100
SELECTORS = 50  # the columns with the fewest values, by which a later table may have been selected
FEW_ROWS_EACH = 6  # for the values of a code, on average
DATE_REACH = 30 * 365  # later dates are what a model is for


def learn_profile(encoded: Encoded, columns: Sequence[Column]) -> tuple[Profile, ...]:
    cells, codes = encoded.cells, encoded.inputs.codes
    rows = np.random.default_rng(0).permutation(len(cells[0]))[:SAMPLE]
    groups = {column.name: pd.factorize(selector(values[rows], column)) for column, values in zip(columns, cells)}
    varied = [name for name, (_, values) in groups.items() if 1 < len(values) <= 300]
    fewest = sorted(varied, key=lambda name: len(groups[name][1]))[:SELECTORS]
    sizes = {name: np.bincount(places + 1)[1:] for name, (places, _) in groups.items()}

    def share(name: str, faulty: np.ndarray, judged: np.ndarray) -> Share:
        overall, hit, usual_with = faulty.sum() / max(judged.sum(), 1), np.flatnonzero(faulty[rows]), {}
        for other in dict.fromkeys([name, *fewest]) if len(hit) else ():
            places, values = groups[other]
            hits = np.bincount(places[hit] + 1, minlength=len(values) + 1)[1:]
            if (often := (sizes[other] >= FEWEST) & (hits > (overall + (1 - overall) / 4) * sizes[other])).any():
                usual_with[other] = sorted(map(int, values[often]))
        run = np.diff(np.flatnonzero(~faulty), prepend=-1, append=len(faulty)).max() - 1
        return Share(float(f"{overall:.2g}"), min(int(run), LONGEST_RUN), usual_with)

    profiles = []
    for column, values in zip(columns, cells):
        spread = _range(values, column) if column.kind in ("number", "date") else None
        # A level such as `NA` arrives blank when pandas has read the file.
        blank = share(column.name, np.isnan(values) | (values == column.blank_code), np.ones(len(values), bool))
        strange = share(column.name, *strange_cells(values, spread))
        if column.kind == "category" and column.coded and _are_often_new(codes[column.name]):
            strange = Share(1.0, 0, {})
        profiles.append(Profile(blank, strange, spread))
    return tuple(profiles)


def _are_often_new(codes: np.ndarray) -> bool:
    """As customers and orders are, with few rows each. Then a table of only new ones is no sign of a fault."""
    return len(codes) < FEW_ROWS_EACH * len(pd.unique(codes))


def with_reliance(
    profiles: Sequence[Profile], columns: Sequence[Column], importance: Mapping[str, float]
) -> tuple[Profile, ...]:
    """A column of a wide table whose importance was not measured counts as the weakest that was."""
    strongest, weakest = max(importance.values()) or 1, min(importance.values())
    shares = (importance.get(column.name, weakest) / strongest for column in columns)
    return tuple(replace(profile, reliance=round(share, 4)) for profile, share in zip(profiles, shares))


def strange_cells(values: np.ndarray, spread: Range | None) -> tuple[np.ndarray, np.ndarray]:
    """The cells that are unknown or far outside the range, and those that could be. A usual zero has no unit."""
    judged = ~np.isnan(values)
    if spread is None:
        return values == UNKNOWN, judged
    if spread.has_zeros:
        judged &= values != 0
    far = (values < spread.fences[0]) | (values > spread.fences[1])
    return (far | (np.abs(values) < spread.small)) & judged, judged


def selector(values: np.ndarray, column: Column) -> np.ndarray:
    """What one would select rows by: a category, a month or a small whole number. NaN elsewhere."""
    if column.kind == "date":
        days = np.nan_to_num(values).astype("datetime64[D]")
        return np.where(np.isnan(values), np.nan, days.astype("datetime64[M]").astype(float))
    if column.kind == "number":
        return np.where((values == np.floor(values)) & (np.abs(values) < 10_000), values, np.nan)
    return np.where(values == UNKNOWN, np.nan, values)


def rounded_range(values: np.ndarray) -> tuple[float, float]:
    """From the 1% to the 99% quantile, widened to round numbers."""
    low, high = np.quantile(values.clip(-1e30, 1e30), [0.01, 0.99])
    scale = high - low or abs(high)
    return 0.0 - _round_up(-low, scale), _round_up(high, scale)


def _range(values: np.ndarray, column: Column) -> Range:
    present = values[~np.isnan(values)].clip(-1e30, 1e30)
    filled = present[present != 0]
    if column.form == "flag":
        return Range(0, 1, [0, 1], 0, True, [0, 1, 0])
    if not len(filled):
        return Range(0, 0, [-1e30, 1e30], 0, True, [-1e30, 1e30, 0])
    has_zeros = len(present) - len(filled) >= min(FEWEST, 0.01 * len(present))
    low, high = rounded_range(filled)
    low, high = (min(low, 0), max(high, 0)) if has_zeros else (low, high)
    reach, small, nearest = max(high - low, DATE_REACH), 0.0, 0.0
    if column.kind == "number":
        # A year or a running count moves on by little beside its size, and another unit by a factor.
        reach = max(high - low, 0.1 * max(-low, high))
        small, nearest = (float(f"{size / 3:.1g}") for size in np.quantile(np.abs(filled), [0.05, 0]))
    lowest, highest = -_round_up(-present.min(), 10 * reach), _round_up(present.max(), 10 * reach)
    floor = 0 if column.kind == "number" and present.min() >= 0 else -2e30  # a negative one stands for something
    fences, limits = [max(low - reach, floor), high + reach], [max(lowest - reach, floor), highest + reach, nearest / 2]
    return Range(low, high, fences, small, bool(has_zeros), limits)


def _round_up(value: float, scale: float) -> float:
    """To two digits of `scale`."""
    digits = 1 - math.floor(math.log10(scale or 1))
    return round(math.ceil(value * 10.0**digits) / 10.0**digits, digits) + 0.0
