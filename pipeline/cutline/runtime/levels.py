"""Recognising a category without keeping its text."""

import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache

from .cells import BOOLEANS, MISSING, as_number

DECIMAL_COMMA = re.compile(r"-?\d+,(?:\d\d?|\d{4,})")


@lru_cache(1 << 15)  # each chunk of a file brings the same values again
def digest(column: str, level: str) -> str:
    """The column's name goes in too, so that a list of hashed addresses from elsewhere matches nothing."""
    return level and hashlib.blake2b(f"{column}\0{level}".encode(errors="replace"), digest_size=8).hexdigest()


@lru_cache(1 << 15)
def loosely(level: str, two_sided: bool) -> str:
    """The spelling that survives another program: `007` and `7,0` are `7`, and `NA` is blank.

    In a `two_sided` column, which has a word for yes and one for no, `true` is `yes`.
    """
    if level in MISSING:
        return ""
    number = as_number(level.replace(",", ".") if DECIMAL_COMMA.fullmatch(level) else level)
    return f"{BOOLEANS[number]:.0f}" if two_sided and number in BOOLEANS else number


def is_two_sided(levels: Sequence[str]) -> bool:
    """Only a true pair counts, since `F` beside `M` is no word for false."""
    return any(yes in levels and no in levels for yes, no in zip(*(_words(side) for side in (1, 0))))


def _words(side: int) -> list[str]:
    return [word for word, value in BOOLEANS.items() if value == side]
