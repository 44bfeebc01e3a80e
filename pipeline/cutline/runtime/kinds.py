"""The types that a column can have."""

from typing import Literal

Kind = Literal["number", "boolean", "date", "category", "text"]
# What else a column of numbers takes. `flag`: yes and no. `seconds`: durations and times of day.
# `stopwatch`: the same, with `45:10` as minutes and seconds.
# `points`: `12%` is 12, because the training values were too large to be fractions.
Form = Literal["plain", "flag", "seconds", "stopwatch", "points"]
