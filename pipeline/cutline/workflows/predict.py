"""Scoring a table of any length."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cutline.data.breakage import Inspection
from cutline.data.dataset import select
from cutline.data.frames import index_names
from cutline.data.header import find_columns
from cutline.data.options import Reading
from cutline.data.reading import Source, as_source, read_chunks
from cutline.data.retyping import file_styles, retype
from cutline.data.writing import check_destination, write_table
from cutline.errors import InputError
from cutline.report import words
from cutline.runtime.cells import MISSING, key
from cutline.runtime.columns import Column
from cutline.runtime.model import Model
from cutline.store.versions import find_version
from cutline.workflows.caller import caller, progress
from cutline.workflows.launching import open_store
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import settings_for, version_settings

PLAIN_NUMBER = r"^\s*(?:[+-]?(?:0|[1-9][\d.,' ]*)?(?:[.,]\d+)?(?:[eE][+-]?\d+)?)\s*$"


@dataclass(frozen=True, repr=False, kw_only=True)
class Predicted(VersionResult):
    """`table` holds the scored rows when they were not written to `out`. `noted` counts the rows with a note."""

    rows: int
    flagged: int
    noted: int
    out: str | None
    table: pd.DataFrame | None


def predict(
    model: str,
    data: Source,
    out: str | Path | None = None,
    *,
    force: bool = False,
    config: str | Path | None = None,
    **settings: Any,
) -> Predicted:
    """Add `probability`, `prediction` and `note` to the rows of `data`, and write them to `out` (CSV or Parquet).

    A table is refused if a column that the model relies on looks broken, unless `force` is set.
    """
    chosen, data = settings_for("predict", config, settings, ("read",)), as_source(data)
    path = _destination(out, data) if out else None
    with open_store() as store:
        version = find_version(store, model)
        loaded, reading = version.model, version_settings(version, chosen).read
        inspection, counts = Inspection(loaded.columns, loaded.profile), Counter[str]()
        notes: list[str] = []
        warnings = list(version.warnings)
        moved: dict[str, str] = {}

        def counted() -> Iterator[pd.DataFrame]:
            typed = not path or path.suffix.lower() == ".parquet"
            with progress("Scoring", "row", None) as bar:
                for chunk, scored in _scored(loaded, inspection, data, reading, typed):
                    counts["rows"] += len(chunk)
                    counts["flagged"] += int((scored["probability"] >= loaded.threshold).sum())
                    counts["noted"] += int((scored["note"] != "").sum()) if loaded.profile else 0
                    moved.update(_make_room(chunk.columns, loaded.outputs))
                    bar.total = chunk.attrs.get("rows")
                    bar.update(len(chunk))
                    yield pd.concat([chunk.rename(columns=moved), scored], axis=1)
            notes.extend(chunk.attrs["notes"])
            warnings.extend(inspection.breakage().warnings(chunk.attrs["source"], version.ref, force))

        table = None
        if path:
            write_table(counted(), path)
        else:
            table = pd.concat(counted(), ignore_index=True)
            if isinstance(data, pd.DataFrame):  # its named index was read as the first columns
                table = table.iloc[:, len(index_names(data)) :].set_axis(data.index)
    rows, flagged, noted = counts["rows"], counts["flagged"], counts["noted"]
    said = f"models:/{version.ref} flagged {flagged:,} of {rows:,} rows (threshold {words.number(loaded.threshold)})."
    notes += [f"The input's own column {old!r} is kept as {new!r}." for old, new in moved.items()]
    notes += [f"Rows with a cell unlike any in training, which the column note names: {noted:,}."] if noted else []
    return Predicted(
        model=version.name,
        version=version.number,
        threshold=loaded.threshold,
        rows=rows,
        flagged=flagged,
        noted=noted,
        out=str(path) if path else None,
        table=table,
        summary=[said, *notes, *([f"Wrote {path}."] if path else [])],
        warnings=warnings,
    )


def _destination(out: str | Path, data: Source) -> Path:
    path = Path(out).expanduser()
    if caller().interface == "project" and not path.is_absolute():
        raise InputError(
            f"out is {str(out)!r}, but must be an absolute path under `mlflow run`, "
            "which works in the project's folder and cannot learn yours."
        )
    check_destination(path)
    source = None if isinstance(data, pd.DataFrame) else Path(data).expanduser()
    if source and source.exists() and path.exists() and path.samefile(source):
        raise InputError(f"out is the input file, {path}. Name another, so that the input is kept.")
    if source and source.is_dir() and path.resolve().is_relative_to(source.resolve()):
        raise InputError(f"out is inside the input folder, {source}. Name a file elsewhere, so that the input is kept.")
    return path


def _scored(
    model: Model, inspection: Inspection, data: Source, reading: Reading, typed: bool
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk with its scores. Text from a CSV file is passed on as written, unless it is to be a number."""
    plain: dict[str, bool] = {}  # the first chunk decides, since a column has one type in the output
    names = [column.name for column in model.columns]
    styles = file_styles(reading, (select(later, names) for later in read_chunks(data, names, reading)))
    for chunk in read_chunks(data, names, reading):
        written = select(chunk, names)
        features, columns = retype(written, model.columns, reading, styles)
        if "separator" in chunk.attrs:
            # In CSV output, which has commas between its cells, a decimal comma would no longer be read as a number.
            numbers = [each for each in columns if each.kind == "number" and (typed or each.style == ",")]
            for each in (each for each in numbers if each.name not in plain):
                plain[each.name] = _is_plain(each, written[each.name], features[each.name])
            own = find_columns(chunk, names)
            chunk = chunk.assign(**{own[each.name]: features[each.name] for each in numbers if plain[each.name]})
        rows = model.read(features)
        inspection.add(features, rows.cells)
        yield chunk, model.decide(rows, chunk.index)


def _is_plain(column: Column, written: pd.Series, typed: pd.Series) -> bool:
    """Whether floats would say all that the text does. They would not for `12%`, `007`, a long code or -999."""
    if column.missing or typed.abs().max() > 2**53:
        return False
    cells = pa.array(written)
    others = cells.filter(pc.invert(pc.match_substring_regex(cells, PLAIN_NUMBER))).unique()
    return all(key(cell) in MISSING for cell in others.to_pylist())


def _make_room(names: pd.Index, added: tuple[str, ...]) -> dict[str, str]:
    moved = {}
    for name in (name for name in names if key(name) in added):
        moved[name] = f"input_{name}"
        while moved[name] in names:
            moved[name] = f"input_{moved[name]}"
    return moved
