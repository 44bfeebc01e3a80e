"""Scoring raw rows: coerce, encode, predict, calibrate, compare.

A copy of this file is saved with each model, so it imports nothing from Cutline. Training uses the
same code, which is why the figures that were logged are the figures that are served.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

import dateutil.parser
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

FORMAT = 2

Kind = Literal["number", "boolean", "date", "category"]
Calibration = tuple[float, float, float]
IDENTITY: Calibration = (1.0, 1.0, 0.0)
PAIRINGS = (np.divide, np.subtract, np.multiply)

BLANKS = frozenset({"", "?", "nan", "nat", "null", "n/a", "#n/a", "<na>", "\\n", "#div/0!", "#value!", "#num!"})
# The rest are missing in a column of numbers, but can be real categories.
MISSING = BLANKS | {"na", "n.a.", "none", "-", "--", ".", "\u2013", "\u2014"}
BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], 1.0) | dict.fromkeys(["false", "f", "no", "n", "0"], 0.0)
_NUMBER = r"[+-]?(?:[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}}|\d*)(?:{1}\d*)?(?:e[+-]?\d+)?|[+-]?inf(?:inity)?"
NUMBERS = {".": re.compile(_NUMBER.format("[, ']", r"\.")), ",": re.compile(_NUMBER.format("[. ']", ","))}
SYMBOLS = str.maketrans("\u2212\u2019", "-'", "$€£¥₹%")
SHORT_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?=$|[ ,t])")
FULL_DATE = re.compile(
    r"\d{4}([./-])\d\d?\1\d\d?|\d{8}$|\d{4}-(?:0[1-9]|1[0-2])$|"
    r"(?:[a-z]+,? )?(?:\d\d?[a-z.]*[ -]?[a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?[a-z]*)[ ,-]+\d\d"
)
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}


class UnreadableValue(ValueError):
    """A cell is not of its column's type."""


def key(value: Any) -> str:
    """The spelling under which a name, label or category is compared: `7.0` is `7`, ` Yes` is `yes`."""
    if not isinstance(value, str) and pd.isna(value) is True:
        return ""
    text = " ".join(normalize("NFKC", str(value)).strip().strip('"').split()).casefold()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def parse_number(value: Any, decimal: str | None) -> float:
    if not isinstance(value, str):
        return float(value)
    text = " ".join(normalize("NFKC", value).strip(' "').casefold().translate(SYMBOLS).split())
    if owed := re.fullmatch(r"\((.+)\)|(.+)-", text):  # as accounts write a negative amount
        text = "-" + (owed[1] or owed[2]).strip()
    if not NUMBERS[decimal or "."].fullmatch(text) or (decimal is None and "," in text):
        raise ValueError(value)
    digits = re.sub("[. ']", "", text).replace(",", ".") if decimal == "," else re.sub("[, ']", "", text)
    return float(digits + "e-2" if "%" in value else digits)


def parse_date(value: Any, order: str | None) -> np.datetime64:
    """A moment in UTC. `order` is `day_first` or `month_first`, and is needed for `01/02/2024` alone."""
    text = value.isoformat() if isinstance(value, date) else key(value)
    if short := SHORT_DATE.match(text):
        first, _, second, year = short.groups()
        day, month = (first, second) if order == "day_first" else (second, first)
        if order is None and int(day) != int(month):
            raise ValueError(value)
        century = "" if len(year) == 4 else "19" if int(year) >= 69 else "20"
        text = f"{century}{year}-{month:0>2}-{day:0>2}{text[short.end() :]}"
        date.fromisoformat(text[:10])  # dateutil would swap a month above 12 with the day
    if not FULL_DATE.match(text):
        raise ValueError(value)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        text = re.sub(r"(UTC|GMT)(?=[+-])| \(.*\)$", "", text.upper())  # dateutil would turn the sign of UTC+2 round
        moment = dateutil.parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_offset)
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment, "us")


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None and name not in ZONES:
        raise ValueError(name)
    return 3600 * ZONES[name] if name and seconds is None else seconds


def each_value(values: pd.Series, convert: Callable[[Any], Any], dtype: Any) -> np.ndarray:
    """`convert` applied to every cell, at the cost of one call for each distinct value."""
    if len(values) <= 16 or values.dtype == object:  # among objects, True would be factorized as 1
        return np.array([convert(value) for value in values.tolist()], dtype)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([convert(value) for value in distinct.tolist()], dtype)[codes]


def cast_text(values: pd.Series, to: pa.DataType) -> np.ndarray | None:
    """The quick way through a cleanly written column, or None if it is not one."""
    if isinstance(values.dtype, pd.StringDtype) and len(values) > 16:
        cells = pa.array(values)
        with suppress(pa.ArrowInvalid):
            pc.cast(cells[:64], to)  # a cast that fails is slow, so fail early
            return pc.cast(cells, to).to_numpy(zero_copy_only=False)
    return None


@dataclass(frozen=True)
class Column:
    """How one input column is read. A missing category is the level `""`."""

    name: str
    kind: Kind
    style: str | None = None  # the decimal mark or the order of day and month, if the text needs one
    levels: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def read(self, values: pd.Series) -> np.ndarray:
        """Floats, UTC moments or category keys."""
        if self.kind == "category":
            return each_value(values, self.level, object)
        dates = self.kind == "date"
        values = values.dt.total_seconds() if values.dtype.kind == "m" else values
        values = values.dt.start_time if isinstance(values.dtype, pd.PeriodDtype) else values
        if not self.missing and values.dtype.kind in {"date": "M", "number": "fiub", "boolean": "b"}[self.kind]:
            if dates:
                return pa.array(values).cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False)
            return values.to_numpy(float, na_value=np.nan)
        if not self.missing and self.kind != "boolean" and self.style != ",":
            for to in (pa.timestamp("us"), pa.timestamp("us", "UTC")) if dates else (pa.float64(),):
                if (clean := cast_text(values, to)) is not None:
                    return clean
        return each_value(values, lambda value: self._parse(value, values), "datetime64[us]" if dates else float)

    def level(self, value: Any) -> str:
        text = key(value)
        return "" if text in BLANKS or text in self.missing else text

    def code(self, value: Any) -> float:
        """The position of a category among the levels, or NaN for one that is rare or new."""
        level = self.level(value)
        if level not in self._codes:
            level = "" if level in MISSING else as_number(level)
        return self._codes.get(level, np.nan)

    @cached_property
    def _codes(self) -> dict[str, int]:
        # CSV parsers turn `007` into 7 and `NA` into missing before the model sees them.
        exact = {level: code for code, level in enumerate(self.levels)}
        return {"" if level in MISSING else as_number(level): exact[level] for level in reversed(exact)} | exact

    def _parse(self, value: Any, values: pd.Series) -> Any:
        text = key(value)
        if text in MISSING or text in self.missing:
            return None
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            if self.kind == "boolean":
                return BOOLEANS[text]
            return (parse_date if self.kind == "date" else parse_number)(value, self.style)
        row = next(row for row, cell in values.items() if key(cell) == text)
        raise UnreadableValue(f"Column {self.name!r}, row {row}: expected a {self.kind}, found {str(value)[:60]!r}.")


def as_number(level: str) -> str:
    with suppress(ValueError):
        return key(float(level))
    return level


def date_parts(moments: np.ndarray) -> list[np.ndarray]:
    """Days since 1970, month, weekday, day of the month and hour."""
    day, month = np.timedelta64(1, "D"), moments.astype("datetime64[M]")
    days = (moments - np.datetime64(0, "us")) / day
    months = (month - np.datetime64(0, "M")) / np.timedelta64(1, "M")
    return [days, months % 12, (np.floor(days) + 3) % 7, np.floor((moments - month) / day), days % 1 * 24]


def layout(columns: tuple[Column, ...]) -> list[Column]:
    """The input column behind each column of `encode`'s matrix."""
    dates = [column for column in columns if column.kind == "date"]
    own = [column for column in columns for _ in range(5 if column.kind == "date" else 1)]
    return own + [later for _, later in combinations(dates[:5], 2)]


def encode(rows: pd.DataFrame, columns: tuple[Column, ...]) -> np.ndarray:
    """A float32 matrix of numbers, category codes, parts of dates and the days between dates."""
    if absent := [column.name for column in columns if column.name not in rows.columns]:
        raise UnreadableValue(f"The rows lack the columns {absent}.")
    parts, days = [], []
    for column in columns:
        if column.kind == "category":
            parts.append(each_value(rows[column.name], column.code, np.float32))
        elif column.kind == "date":
            parts += date_parts(column.read(rows[column.name]))
            days.append(parts[-5])
        else:
            parts.append(column.read(rows[column.name]))
    parts += [later - earlier for earlier, later in combinations(days[:5], 2)]
    with np.errstate(over="ignore"):
        matrix = np.array(parts, np.float32)
    return np.ascontiguousarray(matrix.clip(-1e30, 1e30, out=matrix).T)


def expand(matrix: np.ndarray, basis: dict[str, np.ndarray]) -> np.ndarray:
    """The matrix as models other than XGBoost need it: scaled, one-hot and with nothing missing."""
    filled = np.where(np.isnan(matrix), basis["centre"], matrix)
    squeezed = np.arcsinh((filled - basis["centre"]) / basis["spread"])[:, basis["numeric"]]
    parts = [
        ((squeezed - basis["mean"]) / basis["deviation"]).clip(-8, 8),
        np.isnan(matrix[:, basis["gappy"]]),
        matrix[:, basis["hot_column"]] == basis["hot_code"],
    ]
    if "ramp_column" in basis:
        parts.append(((filled[:, basis["ramp_column"]] - basis["ramp_start"]) / basis["ramp_width"]).clip(0, 1))
    dense = np.hstack(parts, dtype=np.float32)
    if "waves" in basis:
        # Products are taken in float64 and rounded, so that a row's score does not depend on its batch.
        angles = (dense.astype(float) @ basis["waves"] + basis["phases"]).astype(np.float32)
        dense = np.hstack([dense * basis["direct"], np.cos(angles) * basis["amplitude"]])
    return dense


def with_pairs(matrix: np.ndarray, basis: dict[str, np.ndarray]) -> np.ndarray:
    """The matrix as XGBoost gets it: with the ratio, difference and product of any pairs of columns."""
    if "pairs" not in basis:
        return matrix
    left, right = (matrix[:, side] for side in basis["pairs"].T)
    with np.errstate(all="ignore"):
        wide = np.hstack([matrix, *(combine(left, right) for combine in PAIRINGS)])
    return wide.clip(-1e30, 1e30, out=wide)


def expit(margin: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margin.clip(-700, 700)))


def logit(probability: np.ndarray, guard: float = 1e-15) -> np.ndarray:
    """Log odds, drawn in from 0 and 1 by `guard` in a way that keeps their order."""
    probability = probability.astype(float).clip(0, 1)
    return np.log(probability + guard) - np.log(1 - probability + guard)


def calibrate(margin: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Beta calibration: a logistic function of log p and log(1 - p), where p is expit(margin)."""
    low, high, shift = calibration
    margin = margin.astype(float)
    softplus = np.maximum(margin, 0) + np.log1p(np.exp(-np.abs(margin)))
    return expit(low * (margin - softplus) + high * softplus + shift)


@dataclass(frozen=True)
class Learner:
    """One fitted model: an XGBoost booster, a vector of linear coefficients or a scikit-learn estimator."""

    engine: Literal["boosted", "forest", "linear", "estimator"]
    fitted: Any
    basis: dict[str, np.ndarray] = field(default_factory=dict)

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        step = max(256, 4_000_000 // (matrix.shape[1] * (20 if self.basis else 1) + 300))
        parts = [self._margin(matrix[start : start + step]) for start in range(0, len(matrix), step)]
        return np.concatenate([np.empty(0), *parts], dtype=np.float32)

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        if self.engine in ("boosted", "forest"):
            rows = with_pairs(matrix, self.basis)
            score = self.fitted.inplace_predict(rows, predict_type="margin", validate_features=False)
            return score if self.engine == "boosted" else logit(score, 1e-4)
        dense = expand(matrix, self.basis).astype(float)
        if self.engine == "linear":
            return dense @ self.fitted[1:] + self.fitted[0]
        if hasattr(self.fitted, "decision_function"):
            return self.fitted.decision_function(dense)
        return logit(self.fitted.predict_proba(dense)[:, 1], 1e-4)

    def save(self, stem: Path) -> dict[str, Any]:
        arrays, trusted = dict(self.basis), []
        if self.engine == "linear":
            arrays["coefficients"] = self.fitted
        elif self.engine == "estimator":
            import skops.io

            skops.io.dump(self.fitted, stem.with_suffix(".skops"))
            trusted = skops.io.get_untrusted_types(file=stem.with_suffix(".skops"))
        else:
            self.fitted.save_model(stem.with_suffix(".ubj"))
        np.savez(stem.with_suffix(".npz"), allow_pickle=False, **arrays)
        return {"engine": self.engine, "trusted": trusted}

    @classmethod
    def load(cls, stem: Path, saved: dict[str, Any]) -> "Learner":
        with np.load(stem.with_suffix(".npz")) as file:
            arrays = dict(file)
        if saved["engine"] == "linear":
            fitted = arrays.pop("coefficients")
        elif saved["engine"] == "estimator":
            import skops.io

            fitted = skops.io.load(stem.with_suffix(".skops"), trusted=saved["trusted"])
        else:
            import xgboost

            fitted = xgboost.Booster(model_file=stem.with_suffix(".ubj"))
        return cls(saved["engine"], fitted, arrays)


@dataclass(frozen=True)
class Member:
    learner: Learner
    calibration: Calibration
    share: float


@dataclass(frozen=True)
class Labels:
    """The user's own labels. With `rest`, every label but the positive one is negative."""

    positive: Any
    negative: Any
    rest: bool = False


@dataclass(frozen=True)
class Model:
    columns: tuple[Column, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    threshold: float
    labels: Labels

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        """Log odds of the members' mean probability, before the last calibration."""
        shares = [each.share * calibrate(each.learner.margin(matrix), each.calibration) for each in self.members]
        return logit(sum(shares[1:], shares[0]))

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        return calibrate(self.margin(encode(rows, self.columns)), self.calibration)

    def predict(self, rows: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        probability = self.probability(rows)
        flagged = probability >= (self.threshold if threshold is None else threshold)
        prediction = self._labels.take(flagged.astype(np.intp))
        return pd.DataFrame({"probability": probability, "prediction": prediction}, index=rows.index)

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index([self.labels.negative, self.labels.positive])

    def save(self, folder: Path) -> None:
        members = [
            {"calibration": each.calibration, "share": each.share} | each.learner.save(folder / f"member_{place}")
            for place, each in enumerate(self.members)
        ]
        saved = {
            "format": FORMAT,
            "columns": [asdict(column) for column in self.columns],
            "members": members,
            "calibration": self.calibration,
            "threshold": self.threshold,
            "labels": asdict(self.labels),
        }
        (folder / "model.json").write_text(json.dumps(saved, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Model":
        saved = json.loads((folder / "model.json").read_text())
        columns = tuple(
            Column(each["name"], each["kind"], each["style"], tuple(each["levels"]), tuple(each["missing"]))
            for each in saved["columns"]
        )
        members = tuple(
            Member(Learner.load(folder / f"member_{place}", each), tuple(each["calibration"]), each["share"])
            for place, each in enumerate(saved["members"])
        )
        return cls(columns, members, tuple(saved["calibration"]), saved["threshold"], Labels(**saved["labels"]))
