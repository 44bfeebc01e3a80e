"""The ways in which a verb ends badly, each with its exit status."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class CutlineError(Exception):
    """The work failed for a reason other than the user's input."""

    status = 1
    outcome = "failed"


class InputError(CutlineError, ValueError):
    """A file, column or setting is wrong. The message gives the cause and the fix."""

    status = 2
    outcome = "invalid_input"


class Refused(CutlineError):
    """A gate or a floor said no. `result` holds the evidence."""

    status = 3
    outcome = "refused"

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def redact(text: str) -> str:
    """Remove the credentials and query strings of any URI in `text`."""
    text = re.sub(r"(?<=://)\S+@", "", text)
    return re.sub(r"((?:://|url: /)[^\s?]*)\?[^\s'\"]*", r"\1", text)


def cause(error: BaseException) -> str:
    """One line on a library's exception. Later lines hold stack traces, SQL and data."""
    line = next(iter(str(error).strip().splitlines()), "")
    return redact(f"{type(error).__name__}: {line}")[:400]


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [repr(name) if len(repr(name)) <= 60 else repr(name)[:57] + "..." for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def suggestion(name: str, known: Iterable[str]) -> str:
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {listing(known, 30)}."
