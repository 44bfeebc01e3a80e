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
def loosely(level: str, answers: bool) -> str:
    """The spelling that survives another program: `007` and `7,0` are `7`, and `NA` is blank.

    In a column with `answers`, `true` is `yes`.
    """
    if level in MISSING:
        return ""
    number = as_number(level.replace(",", ".") if DECIMAL_COMMA.fullmatch(level) else level)
    return f"{BOOLEANS[number]:.0f}" if answers and number in BOOLEANS else number


def has_answers(levels: Sequence[str]) -> bool:
    """Letters and digits count only in pairs, since `F` beside `M` is no word for false."""
    signs = [{"yes"}, {"no"}, {"true"}, {"false"}, {"y", "n"}, {"t", "f"}, {"1", "0"}]
    return any(sign <= set(levels) for sign in signs)
