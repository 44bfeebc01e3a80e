"""How one column of a model is read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .cells import BLANKS, BOOLEANS, MISSING, UnreadableValue, cast_text, each_value, key, parse_number
from .hashes import MAX_CHARACTERS, hash_texts, joined, plain_signs
from .kinds import Form, Kind
from .levels import digest, has_answers, loosely
from .spans import parse_span
from .times import parse_date

UNKNOWN = -1.0
ZERO_FRACTION = re.compile(r"(?<=\d)[.,]0+$")


@dataclass(frozen=True)
class Column:
    """How one input column is read."""

    name: str
    kind: Kind
    style: str | None = None  # the decimal mark or the order of day and month, if the text needs one
    missing: tuple[str, ...] = ()
    form: Form = "plain"
    grouped: bool = False  # training wrote a thousand as 1.000
    first_year: int | None = 1969  # of the hundred that two-digit years fall in
    levels: tuple[str, ...] = ()  # a digest of each category; that of a blank is ""
    aliases: tuple[str, ...] = ()  # the same for its loose spelling
    answers: bool = False  # a level says yes or no
    coded: bool = False  # its values are also learned from as codes, however many there are
    spelled: bool = False  # a text's runs of letters count besides its words
    common_words: tuple[int, ...] = ()  # the buckets of a text's, of which nearly every cell has one
    label: str | int | None = None  # what the training frame called it, if not `name`

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Column":
        tuples: dict[str, Any] = {name: tuple(saved[name]) for name in ("missing", "levels", "aliases", "common_words")}
        return cls(**saved | tuples)

    @property
    def holds_spans(self) -> bool:
        return self.form in ("seconds", "stopwatch")

    @property
    def blank_code(self) -> float:
        """A blank is a level of its own, or else `NA` or the like, which CSV parsers make blank."""
        return self._loose.get("", np.nan)

    def knowing(self, levels: Sequence[str]) -> "Column":
        """The column with these categories."""
        answers = has_answers(levels)
        exact = tuple(digest(self.name, level) for level in levels)
        loose = tuple(digest(self.name, loosely(level, answers)) for level in levels)
        return replace(self, levels=exact, aliases=loose, answers=answers)

    def read(self, values: pd.Series) -> np.ndarray:
        """Floats, UTC moments, category keys or plainly spelled texts."""
        if self.kind == "text":
            return each_value(values, self._text, object)
        if self.kind == "category":
            return each_value(values, self.level, object)
        if self.kind == "boolean":
            codes = self.codes(values)
            return np.where(codes == UNKNOWN, np.nan, codes)
        if self.kind == "date":
            return self._moments(values)
        numbers = self._numbers(values)
        if not self._missing_numbers:
            return numbers
        missing = np.array(self._missing_numbers, np.float32 if values.dtype == np.float32 else float)
        return np.where(np.isin(numbers, missing), np.nan, numbers)

    def level(self, value: Any) -> str:
        text = key(value)
        return "" if text in BLANKS or self._stands_for_missing(text) else text

    def codes(self, values: pd.Series) -> np.ndarray:
        """The position of each category among the levels, or 0 and 1. A blank is NaN."""
        if self.kind == "boolean" and values.dtype.kind == "b" and not self.missing:
            return values.to_numpy(float, na_value=np.nan)
        return each_value(values, self._code if self.kind == "category" else self._truth, float)

    def hashes(self, values: pd.Series) -> np.ndarray:
        """A hash of each code, which the same code in another column does not share."""
        if self.kind == "number":
            numbers = self.read(values)
            own = pd.util.hash_array(np.where(np.isnan(numbers), np.nan, numbers + 0.0))  # one NaN, and one zero
        else:
            own = hash_texts(each_value(values, self._spelling, object))
        return joined(own, hash_texts([self.name]))

    def can_read(self, value: Any) -> bool:
        try:
            self._parse(value)
        except (ValueError, KeyError, TypeError, OverflowError):
            return False
        return True

    def _text(self, value: Any) -> str:
        text = self.level(plain_signs(value[:MAX_CHARACTERS]) if isinstance(value, str) else value)
        return "" if text in MISSING else _encodable(text)

    def _spelling(self, value: Any) -> str:
        level = _encodable(self.level(value))
        return level if _is_long_number(level) else loosely(level, self.answers)

    def _code(self, value: Any) -> float:
        if not (level := self.level(value)):
            return np.nan
        if (code := self._exact.get(digest(self.name, level))) is not None:
            return code
        if _is_long_number(level):
            return UNKNOWN
        loose = loosely(level, self.answers)
        return self._loose.get(digest(self.name, loose), UNKNOWN) if loose else np.nan

    def _truth(self, value: Any) -> float:
        return BOOLEANS.get(level, UNKNOWN) if (level := loosely(self.level(value), True)) else np.nan

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def _loose(self) -> dict[str, int]:
        """Of two levels with one loose spelling, the more common has it."""
        return {alias: code for code, alias in reversed(list(enumerate(self.aliases)))} | self._exact

    def _numbers(self, values: pd.Series) -> np.ndarray:
        values = values.dt.total_seconds() if values.dtype.kind == "m" else values
        if values.dtype.kind in "fiub":
            return values.to_numpy(float, na_value=np.nan)
        clean = None if self.style == "," else cast_text(values, pa.float64())
        return self._each(values, float) if clean is None else clean

    def _moments(self, values: pd.Series) -> np.ndarray:
        values = values.dt.start_time if isinstance(values.dtype, pd.PeriodDtype) else values
        if values.dtype.kind == "M":
            moments = pa.array(values).cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False)
        elif (moments := _iso_moments(values)) is None:
            moments = self._each(values, "datetime64[us]")
        if not self._missing_moments:
            return moments
        return np.where(np.isin(moments, self._missing_moments), np.datetime64("NaT", "us"), moments)

    def _each(self, values: pd.Series, dtype: Any) -> np.ndarray:
        def parse(value: Any) -> Any:
            try:
                return self._parse(value)
            except (ValueError, KeyError, TypeError, OverflowError) as error:
                why = f" {error}" if isinstance(error, UnreadableValue) else ""
            row = next(row for row, cell in values.items() if key(cell) == key(value))
            wanted = "duration or time of day" if self.holds_spans else self.kind
            found = str(value)[:60]
            raise UnreadableValue(f"Column {self.name!r}, row {row}: expected a {wanted}, found {found!r}.{why}")

        return each_value(values, parse, dtype)

    def _parse(self, value: Any) -> Any:
        text = key(value)
        if text in MISSING or self._stands_for_missing(text):
            return None
        if self.kind == "date":
            return parse_date(value, self.style, self.first_year)
        if self.form == "flag" and text in BOOLEANS:
            return BOOLEANS[text]
        if self.holds_spans:
            with suppress(ValueError):
                return parse_span(value, minutes_first=self.form == "stopwatch")
        return parse_number(value.replace("%", "") if self.form == "points" and "%" in text else value, self.style)

    def _stands_for_missing(self, text: str) -> bool:
        if self.kind == "number" or not self.missing:
            return text in self.missing
        return ZERO_FRACTION.sub("", text) in self._missing_texts

    @cached_property
    def _missing_texts(self) -> set[str]:
        return {ZERO_FRACTION.sub("", text) for text in self.missing}

    @cached_property
    def _missing_numbers(self) -> list[float]:
        """So that -999 is missing however it is written."""
        plain = Column(self.name, "number")
        return [plain._parse(each) for each in self.missing if each not in MISSING and plain.can_read(each)]

    @cached_property
    def _missing_moments(self) -> list[np.datetime64]:
        plain = replace(self, missing=())
        return [plain._parse(each) for each in self.missing if each not in MISSING and plain.can_read(each)]


def _is_long_number(level: str) -> bool:
    """As floats, two such codes would be one."""
    return len(level) > 15 and level.isdigit()


def _encodable(text: str) -> str:
    """JSON can carry half of an emoji, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _iso_moments(values: pd.Series) -> np.ndarray | None:
    naive = cast_text(values, pa.timestamp("us"))
    return cast_text(values, pa.timestamp("us", "UTC")) if naive is None else naive
