"""Scoring a table chunk by chunk, with the user's own columns passed on."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cutline.data.breakage import Inspection
from cutline.data.retyping import given_styles, retype
from cutline.runtime.cells import MISSING, key
from cutline.runtime.columns import Column
from cutline.runtime.model import Model
from cutline.settings import Reading
from cutline.tables.reading import Source, read_chunks
from cutline.tables.table import Table

PLAIN_NUMBER = r"^\s*(?:[+-]?(?:0|[1-9][\d.,' ]*)?(?:[.,]\d+)?(?:[eE][+-]?\d+)?)\s*$"


@dataclass
class Totals:
    """Of the chunks so far. `noted` rows have a note, and `renamed` columns had the name of an output."""

    inspection: Inspection
    rows: int = 0
    flagged: int = 0
    noted: int = 0
    renamed: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # on how the table was read


def score_chunks(model: Model, data: Source, reading: Reading, typed: bool, totals: Totals) -> Iterator[Table]:
    """Each chunk with the model's outputs added. Text is passed on as written, but plain numbers are `typed`."""
    names = [column.name for column in model.columns]
    ahead = (later.select(names).rows for later in read_chunks(data, names, reading))
    styles = model.styles(given_styles(reading), ahead)
    plain: dict[str, bool] = {}  # the first chunk decides, since a column has one type in the output
    for chunk in read_chunks(data, names, reading):
        written = chunk.select(names)
        features, columns = retype(written, model.columns, reading, styles)
        rows = chunk.rows
        if chunk.separator:
            # In CSV output, which has commas between its cells, a decimal comma would no longer be read as a number.
            numbers = [each for each in columns if each.kind == "number" and (typed or each.style == ",")]
            for column in numbers:
                if column.name not in plain:
                    plain[column.name] = _is_plain(column, written.rows[column.name], features[column.name])
            own = chunk.find(names)
            rows = rows.assign(**{own[each.name]: features[each.name] for each in numbers if plain[each.name]})

        encoded = model.read(features)
        decided = model.decide(encoded, rows.index, model.rule)
        totals.inspection.add(features, encoded.cells)
        totals.rows += len(rows)
        totals.flagged += int(model.rule.flags(decided["probability"]).sum())
        totals.noted += int((decided["note"] != "").sum()) if "note" in decided else 0
        totals.renamed |= _make_room(rows.columns, model.outputs)
        totals.notes = chunk.notes
        yield chunk.with_rows(pd.concat([rows.rename(columns=totals.renamed), decided], axis=1))


def _is_plain(column: Column, written: pd.Series, typed: pd.Series) -> bool:
    """Whether floats would say all that the text does. They would not for `12%`, `007`, a long code or -999."""
    if column.missing or typed.abs().max() > 2**53:
        return False
    cells = pa.array(written)
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, PLAIN_NUMBER))).unique()
    return all(key(cell) in MISSING for cell in others.to_pylist())


def _make_room(names: pd.Index, added: tuple[str, ...]) -> dict[str, str]:
    renamed = {}
    for name in (name for name in names if key(name) in added):
        renamed[name] = f"input_{name}"
        while renamed[name] in names:
            renamed[name] = f"input_{renamed[name]}"
    return renamed
