"""Reading one cell as a duration or a time of day, in seconds."""

import re
from datetime import time, timedelta
from typing import Any

import numpy as np

from .cells import key
from .times import parse_date

DAY = 86_400
_UNITS = {
    "w wk wks week weeks": 7 * DAY,
    "d day days": DAY,
    "h hr hrs hour hours": 3600,
    "m min mins minute minutes": 60,
    "s sec secs second seconds": 1,
    "ms millisecond milliseconds": 0.001,
}
UNITS = {name: seconds for names, seconds in _UNITS.items() for name in names.split()}
AMOUNT = re.compile(r"(\d+(?:[.,]\d+)?) ?([a-z]+)\.?(?:,? and |,? ?)")
STOPWATCH = re.compile(r"(?:(-?\d+)(?: ?d(?:ays?)?,? \+?|[. :]))??([+-]?)(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
AM_PM = re.compile(r"(0?\d|1[0-2])(?:[:.]([0-5]\d))?(?:[:.]([0-5]\d(?:\.\d+)?))? ?([ap])\.? ?m\.?")
ZONED = re.compile(r"\d\d?(?::\d\d){1,2}(?:[.,]\d+)? ?[a-z+-].*")
ISO = re.compile(r"(-?)p((?:[\d.]+[wd])*)(?:t((?:[\d.]+[hms])+))?")


def parse_span(value: Any, minutes_first: bool = False) -> float:
    """`1:30` is an hour and a half by default. A time of day counts from midnight, in UTC if it names its zone."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    text = value.isoformat() if isinstance(value, time) else key(value)
    text = re.sub(r"^(\d\d?) ?h ?(\d\d)$", r"\1:\2", text).removesuffix(" uhr")
    if found := STOPWATCH.fullmatch(text):
        return _stopwatch(found, minutes_first)
    if found := AM_PM.fullmatch(text):
        hours, minutes, seconds, half = found.groups("0")
        return 3600 * (int(hours) % 12 + 12 * (half == "p")) + 60 * int(minutes) + float(seconds)
    if ZONED.fullmatch(text):
        return float((parse_date(f"1970-01-02 {text}", None) - np.datetime64(0, "s")) / np.timedelta64(1, "s") % DAY)
    if found := ISO.fullmatch(text):
        text = "".join(found.groups(""))
    return -_amounts(text[1:]) if text.startswith("-") else _amounts(text)


def _stopwatch(found: re.Match[str], minutes_first: bool) -> float:
    days, sign, hours, minutes, seconds, fraction = found.groups("")
    if (fraction or minutes_first) and not seconds:  # 12:30.5 is minutes and seconds
        hours, minutes, seconds = "0", hours, minutes
    clock = 3600 * int(hours) + 60 * int(minutes) + float(f"0{seconds}{fraction}".replace(",", "."))
    # Python writes minus an hour as `-1 day, 23:00:00`, and others as `-0.01:00:00`.
    negative = sign == "-" or (days.startswith("-") and "day" not in found[0])
    return DAY * int(days or 0) + (-clock if negative else clock)


def _amounts(text: str) -> float:
    """As in `1h 30m` or `2 days and 3 hours`."""
    parts = AMOUNT.findall(text)
    if not parts or AMOUNT.sub("", text) or any(unit not in UNITS for _, unit in parts):
        raise ValueError(text)
    return sum(float(amount.replace(",", ".")) * UNITS[unit] for amount, unit in parts)
