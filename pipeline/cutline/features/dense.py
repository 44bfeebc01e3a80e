"""The matrix as models other than XGBoost need it: scaled, one-hot and with nothing missing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..runtime.steps import Feature, Sample, Step

KNOTS = [0.005, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995]
MAX_HOT_LEVELS, MAX_EXTRA_COLUMNS = 60, 1500
SAMPLE, VARIANCE_SAMPLE = 20_000, 2000


@dataclass(frozen=True)
class Dense(Step):
    """`splines` lets the effect of each number bend.

    `waves` adds that many random Fourier features, which stand in for a Gaussian kernel of the sharpness `gamma`.
    """

    centre: np.ndarray
    spread: np.ndarray
    numeric: np.ndarray  # the places of the numbers, with the mean and deviation of each once it is squeezed
    mean: np.ndarray
    deviation: np.ndarray
    gappy: np.ndarray  # the places of the numbers that can be missing
    hot_column: np.ndarray
    hot_code: np.ndarray
    ramp_column: np.ndarray | None = None
    ramp_start: np.ndarray | None = None
    ramp_width: np.ndarray | None = None
    variance: np.ndarray | None = None  # of all the plain outputs together
    waves: np.ndarray | None = None
    phases: np.ndarray | None = None
    amplitude: np.ndarray | None = None
    direct: np.ndarray | None = None  # the scale of the plain outputs beside the waves

    options = ("splines", "waves", "gamma")
    reads_labels = False

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        rows = _thinned(sample.matrix, SAMPLE)
        is_category = np.array([feature.is_category for feature in sample.features])
        numeric = np.flatnonzero(~is_category)
        absent = np.isnan(rows)
        knots = np.nanquantile(np.where(absent.all(0), 0, rows), KNOTS, axis=0).astype(np.float32)
        centre, spread = knots[KNOTS.index(0.5)], _spread(knots)
        squeezed = np.arcsinh((np.where(absent, centre, rows) - centre) / spread)[:, numeric]
        deviation = squeezed.std(0)
        hot_column, hot_code = _common_levels(rows, is_category)
        plain = cls(
            centre=centre,
            spread=spread,
            numeric=numeric,
            mean=squeezed.mean(0),
            deviation=np.where(deviation > 0, deviation, 1),
            gappy=numeric[absent[:, numeric].any(0)],
            hot_column=hot_column,
            hot_code=hot_code.astype(np.float32),
        )
        variance = float(plain.apply(_thinned(rows, VARIANCE_SAMPLE)).var(0).sum()) or 1.0

        widths = np.diff(knots, axis=0)
        bends = (widths > 0) & ((widths > 0).sum(0) > 1) & ~is_category
        bends &= bends.sum() <= MAX_EXTRA_COLUMNS
        ramps = {"ramp_column": np.nonzero(bends)[1], "ramp_start": knots[:-1][bends], "ramp_width": widths[bends]}
        return replace(plain, variance=np.array(variance), **ramps)

    def tuned(self, params: Mapping[str, Any], seed: int) -> Self:
        step = self if params.get("splines") else replace(self, ramp_column=None, ramp_start=None, ramp_width=None)
        if not (count := params.get("waves")):
            return step
        sharpness = params.get("gamma", 1.0) / self.variance
        width = step.apply(self.centre[np.newaxis]).shape[1]
        random = np.random.default_rng(seed)
        return replace(
            step,
            waves=random.normal(0, np.sqrt(2 * sharpness), (width, count)),
            phases=random.uniform(0, 2 * np.pi, count),
            amplitude=np.array(np.sqrt(2 / count), np.float32),
            direct=np.array(np.sqrt(sharpness), np.float32),
        )

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(matrix), self.centre, matrix)
        squeezed = np.arcsinh((filled - self.centre) / self.spread)[:, self.numeric]
        scaled = (squeezed - self.mean) / self.deviation
        parts = [scaled.clip(-8, 8), np.isnan(matrix[:, self.gappy]), matrix[:, self.hot_column] == self.hot_code]
        if self.ramp_column is not None:
            ramps = (filled[:, self.ramp_column] - self.ramp_start) / self.ramp_width
            parts.append(ramps.clip(0, 1))
        dense = np.hstack(parts, dtype=np.float32)
        if self.waves is None or self.direct is None:
            return dense
        # Products are taken in float64 and rounded, so that a row's score does not depend on its batch.
        angles = (dense.astype(float) @ self.waves + self.phases).astype(np.float32)
        return np.hstack([dense * self.direct, np.cos(angles) * self.amplitude])

    def outputs(self, inputs: list[Feature]) -> list[Feature]:
        ramps = [] if self.ramp_column is None else self.ramp_column.tolist()
        plain = [Feature.made_from(inputs[place]) for place in (*self.numeric, *self.gappy, *self.hot_column, *ramps)]
        if self.waves is None:
            return plain
        return plain + [Feature.made_from(*plain)] * self.waves.shape[1]


def _thinned(rows: np.ndarray, about: int) -> np.ndarray:
    return rows[:: max(1, len(rows) // about)]


def _spread(knots: np.ndarray) -> np.ndarray:
    """About a standard deviation: from the middle of each column or, where that is flat, from its ends."""
    middle = (knots[KNOTS.index(0.9)] - knots[KNOTS.index(0.1)]) / 2.5
    whole = (knots[-1] - knots[0]) / 5
    return np.where(middle > 0, middle, np.where(whole > 0, whole, 1))


def _common_levels(rows: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """The places and the codes that get a column each. Codes go by frequency, so the low ones come first."""
    last_codes = {place: np.nanmax(rows[:, place], initial=-1) for place in np.flatnonzero(is_category)}
    levels = [(place, code) for code in range(MAX_HOT_LEVELS) for place, last in last_codes.items() if code <= last]
    most = max(MAX_EXTRA_COLUMNS, 2 * len(last_codes))
    return np.array(levels[:most], int).reshape(-1, 2).T
