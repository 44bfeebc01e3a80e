"""Reading one cell as a moment."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import dateutil.parser
import numpy as np

from .cells import UnreadableValue, key

SHORT_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?=$|[ ,t])"
)
FULL_DATE = re.compile(
    r"\d{4}([./-])\d\d?\1\d\d?|\d{8}(?:$|[t ]\d)|\d{4}-w\d\d|"
    r"(?:[a-z]+,? )?(?:\d\d?[a-z.]*[ /-]?(?:of )?[a-z]{3,9}\.?|[a-z]{3,9}\.?[ /-]\d\d?[a-z]*)[ ,/-]+\d\d"
)
# Spellings that the parsers do not know, each with one that they do.
REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?)(?:[日일]|\.(?!\d))?": r"\1-\2-\3",
        r"^(\d{4})[/-](0[1-9]|1[0-2])$": r"\1-\2-01",
        r"^(0?[1-9]|1[0-2])[/-]((?:19|20)\d\d)$": r"\2-\1-01",
        r"^([a-z]{3,9})\.?[ ,-]+(\d{4})$": r"1 \1 \2",
        r"^([a-z]{3})-(\d\d)$": r"01-\1-\2",  # as a spreadsheet shows a month
        r"^(\d{4})-([a-z]{3,9})-(\d\d?)": r"\3 \2 \1",
        r"^(\d\d?)([a-z]{3})(\d\d)": r"\1 \2 \3",
        r"^(\d{8})(\d{6})$": r"\1t\2",
        r"(?<=[ /]\d{4}):(?=\d\d:)": " ",
        r"(?<=[ -])(\d\d?)\.(\d\d)\.(\d\d)(?=$|[. ])": r"\1:\2:\3",
        r"(?<=\d )(\d\d?)[.h](\d\d)(?=$| )": r"\1:\2",
        r"(?<=[ \d])([ap])\. ?m\b\.?": r"\1m",
        r"( [+-]\d{4}) [a-z]{3,5}$": r"\1",
        r"(?:utc|gmt)(?=[+-])| \(.*\)$| uhr$": "",  # dateutil would turn the sign of UTC+2 round
    }.items()
]
# German, French, Spanish, Italian, Portuguese and Dutch, where they differ from English.
_MONTHS = {
    "jan": "januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "feb": "februar février févr fév febrero febbraio fevereiro fev februari",
    "mar": "märz mär mrz mars marzo março maart mrt",
    "apr": "avril avr abril abr aprile",
    "may": "mai mayo maggio mag maio mei",
    "jun": "juni juin junio giugno giu junho",
    "jul": "juli juillet juil julio luglio lug julho",
    "aug": "août agosto ago augustus",
    "sep": "septembre septiembre settembre set setembro",
    "oct": "oktober okt octobre octubre ottobre ott outubro out",
    "nov": "novembre noviembre novembro",
    "dec": "dezember dez décembre déc diciembre dic dicembre dezembro",
}
MONTHS = {name: month for month, names in _MONTHS.items() for name in names.split()}
WORD = re.compile(r"(?:de )?([^\W\d]{3,})(?: de\b)?")
QUARTER = re.compile(r"(?P<year>\d{4})[ -]?q(?P<quarter>[1-4])|q(?P<first>[1-4])[ /-](?P<last>\d{4})")
PLACE = re.compile(r"[ \[]([A-Z][A-Za-z]+(?:/[A-Z][\w+-]+)+)\]?\s*$")
ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
ZONES |= {"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3}
ZONES |= {"SAST": 2, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3}
# By the digits of a count: a spreadsheet's days, and the seconds or milliseconds since 1970.
COUNTS = {5: (datetime(1899, 12, 30), 86_400), 10: (datetime(1970, 1, 1), 1), 13: (datetime(1970, 1, 1), 0.001)}


class Century(dateutil.parser.parserinfo):
    """Puts a two-digit year in the hundred years from `first_year`. Without one, such a year is an error."""

    def __init__(self, first_year: int | None) -> None:
        super().__init__()
        self.first_year = first_year

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else _whole_year(year, self.first_year)


def parse_date(value: Any, order: str | None, first_year: int | None = 1969) -> np.datetime64:
    """A moment in UTC. `order` is `day_first` or `month_first`, and is needed for `01/02/2024` alone."""
    if isinstance(value, date):
        moment = datetime.fromisoformat(value.isoformat())
    elif isinstance(value, str) and (place := PLACE.search(value)):
        moment = _moment(key(value[: place.start()]), order, first_year)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(place[1]))
    else:
        moment = _moment(key(value), order, first_year)
    return np.datetime64(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment, "us")


def _moment(text: str, order: str | None, first_year: int | None) -> datetime:
    if (count := re.fullmatch(r"([1-9]\d*)(?:[.,]\d+)?", text)) and len(count[1]) in COUNTS:
        start, step = COUNTS[len(count[1])]
        return start + timedelta(seconds=round(float(text.replace(",", ".")) * step, 0 if step > 1 else 6))
    if found := QUARTER.fullmatch(text):
        return datetime(int(found["year"] or found["last"]), 3 * int(found["quarter"] or found["first"]) - 2, 1)
    if short := SHORT_DATE.match(text):
        text = _year_first(short, order, first_year) + text[short.end() :]
    if FULL_DATE.match(text):
        try:
            return datetime.fromisoformat(text.upper())
        except ValueError:
            pass
    text = WORD.sub(lambda word: MONTHS.get(word[1], word[1]), text)
    for pattern, plain in REWRITES:
        text = pattern.sub(plain, text)
    if not FULL_DATE.match(text):
        raise ValueError(text)
    return _parser(first_year).parse(text.upper(), default=datetime(2000, 1, 1), tzinfos=_offset)


@cache
def _parser(first_year: int | None) -> dateutil.parser.parser:
    return dateutil.parser.parser(Century(first_year))


def _year_first(short: re.Match[str], order: str | None, first_year: int | None) -> str:
    first, _, second, year = short.groups()
    day, month = map(int, (first, second) if order == "day_first" else (second, first))
    if order is None and day != month:
        raise ValueError(short[0])
    return date(int(year) if len(year) == 4 else _whole_year(int(year), first_year), month, day).isoformat()


def _whole_year(year: int, first_year: int | None) -> int:
    if first_year is None:
        raise UnreadableValue("Its century cannot be told: write the year with four digits.")
    return first_year + (year - first_year) % 100


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None and name not in ZONES:
        raise UnreadableValue(f"{name} is not the name of one time zone: write its offset, as in +05:30.")
    return 3600 * ZONES[name] if name and seconds is None else seconds
