"""Reading one cell as a moment, a time of day or a duration."""

import re
from datetime import UTC, date, datetime
from typing import Any

import dateutil.parser
import numpy as np

from .cells import key

SHORT_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?=$|[ ,t])")
FULL_DATE = re.compile(
    r"\d{4}([./-])\d\d?\1\d\d?|\d{8}$|\d{4}-(?:0[1-9]|1[0-2])$|"
    r"(?:[a-z]+,? )?(?:\d\d?[a-z.]*[ -]?[a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?[a-z]*)[ ,-]+\d\d"
)
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}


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
