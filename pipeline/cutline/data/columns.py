"""Learning from the training table how each column is to be read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from cutline.data.kinds import infer_kind, sample_of, span_form
from cutline.data.texts import is_text, with_words
from cutline.runtime.cells import BOOLEANS, cast_text
from cutline.runtime.columns import Column
from cutline.runtime.kinds import Form, Kind
from cutline.runtime.styles import readings, texts
from cutline.tables.header import column_names

MAX_LEVELS = 250
# Rarer categories teach nothing, and could point at one person.
MIN_LEVEL_ROWS = 3


def guess_column(values: pd.Series, kind: Kind | None, missing: tuple[str, ...]) -> Column:
    """What must be known before the cells can be read. `kind` is the user's own choice."""
    column = Column(str(values.name), kind or infer_kind(values, missing))
    if not kind and column.kind == "category" and is_text(values, MAX_LEVELS):
        return replace(column, kind="text")
    if column.kind == "number":
        return replace(column, form=span_form(values, missing))
    return replace(column, first_year=_first_year(values)) if column.kind == "date" else column


def with_habits(column: Column, written: pd.Series, typed: pd.Series) -> Column:
    """What settles a cell of a later table that could be read in two ways."""
    if column.kind == "date":
        return replace(column, first_year=_century_around(typed))
    if column.kind != "number":
        return _as_tick_box(column, typed) if column.kind == "boolean" else column
    # Plain numbers teach nothing about commas.
    style = None if column.style == "." and not _holds(written, ",") else column.style
    grouped = style == "," and _holds(written, ".")
    column = replace(column, style=style, grouped=grouped, form=_form(column, written, typed))
    return _as_tick_box(column, typed) if column.form == "flag" else column


def with_levels(column: Column, values: pd.Series) -> Column:
    """Levels go by frequency, then by first appearance, so that their spelling cannot change the model."""
    if column.kind == "text":
        return with_words(column, values)
    if column.kind != "category":
        return column
    common = Counter(column.read(values)).most_common(MAX_LEVELS)
    return column.knowing([level for level, rows in common if rows >= MIN_LEVEL_ROWS])


def with_labels(columns: Sequence[Column], source: object) -> tuple[Column, ...]:
    """So that the model takes the very frame that it was trained on, where `0` or ` age` became `"0"` or `age`."""
    own = list(source.columns) if isinstance(source, pd.DataFrame) else []
    labels = {name: label for name, label in zip(column_names(own), own) if type(label) in (str, int) and label != name}
    return tuple(replace(column, label=labels.get(column.name)) for column in columns)


def _as_tick_box(column: Column, typed: pd.Series) -> Column:
    """Where training had only yes and blanks, a later no means what a blank did."""
    if not typed.hasnans or typed.min() != typed.max():
        return column
    return replace(column, missing=(*column.missing, *(word for word in BOOLEANS if BOOLEANS[word] != typed.max())))


def _form(column: Column, written: pd.Series, typed: pd.Series) -> Form:
    if column.holds_spans:
        return column.form
    sample = sample_of(typed).to_numpy()
    if all(((each == 0) | (each == 1) | np.isnan(each)).all() for each in (sample, typed.to_numpy())):
        return "flag"
    sizes = np.abs(sample)
    return "points" if 2 * (sizes > 1.5).sum() > (sizes > 0).sum() and not _holds(written, "%") else "plain"


def _holds(values: pd.Series, mark: str) -> bool:
    if not isinstance(values.dtype, pd.StringDtype):
        return any(mark in cell for cell in texts(values))
    cells = pa.chunked_array(pa.array(values))
    return any(mark.encode() in chunk.buffers()[2].to_pybytes() for chunk in cells.chunks)


def _first_year(values: pd.Series) -> int:
    """Two-digit years are in the past, as births are, unless they run on from the present and end, as due dates do."""
    now, years = date.today().year, set()
    sample = sample_of(values.dropna()).drop_duplicates()
    for cell in texts(sample) if cast_text(sample, pa.date32()) is None else ():
        for moment in readings(cell, "date").values():
            if (year := str(moment)[:4]) not in cell:
                years.add(now - 5 + (int(year) - now + 5) % 100)
    last = now
    while any(last < year <= last + 5 for year in years) and min(years) <= now:
        last = max(year for year in years if year <= last + 5)
    return (last + 5 if now < last < now + 45 else now) - 99


def _century_around(moments: pd.Series) -> int | None:
    """A hundred years that hold training's, with more room after them than before. None if there are none such."""
    years = moments.dropna().to_numpy().astype("datetime64[Y]").astype(int) + 1970
    for tail in (0, 0.02) if len(years) else ():  # a few may stand for never, as 9999 does
        first, last = np.quantile(years, [tail, 1 - tail], method="nearest")
        if last - first < 100:
            return int(first - (99 - (last - first)) // 4)
    return None
