"""Scoring a table of any length."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cutline.data.dataset import select
from cutline.data.header import find_columns
from cutline.data.options import Reading
from cutline.data.reading import Source, read_chunks
from cutline.data.styles import Proofs, retype
from cutline.data.writing import check_destination, write_table
from cutline.errors import InputError
from cutline.report import words
from cutline.runtime.cells import key
from cutline.runtime.model import Model
from cutline.store.versions import find_version
from cutline.workflows.caller import caller, progress
from cutline.workflows.launching import open_store
from cutline.workflows.result import VersionResult
from cutline.workflows.revisiting import settings_for, version_settings

ADDED = ("probability", "prediction")


@dataclass(frozen=True, repr=False, kw_only=True)
class Predicted(VersionResult):
    """`table` holds the scored rows when they were not written to `out`."""

    rows: int
    flagged: int
    out: str | None
    table: pd.DataFrame | None


def predict(
    model: str, data: Source, out: str | Path | None = None, *, config: str | Path | None = None, **settings: Any
) -> Predicted:
    """Add `probability` and `prediction` to the rows of `data`, and write them to `out` (CSV or Parquet)."""
    chosen, path = settings_for("predict", config, settings, ("read",)), _destination(out, data) if out else None
    if path and isinstance(data, pd.DataFrame) and any(data.index.names):
        data = data.reset_index([name for name in data.index.names if name and name not in data.columns])
    with open_store() as store:
        version = find_version(store, model)
        loaded, reading, rows, flagged = version.model, version_settings(version, chosen).read, 0, 0
        moved: dict[str, str] = {}

        def counted() -> Iterator[pd.DataFrame]:
            nonlocal rows, flagged
            with progress("Scoring", "row", None) as bar:
                for chunk, scored in _scored(
                    loaded, data, reading, typed=not path or path.suffix.lower() == ".parquet"
                ):
                    rows, flagged = rows + len(chunk), flagged + int((scored["probability"] >= loaded.threshold).sum())
                    moved.update(_make_room(chunk.columns))
                    bar.total = chunk.attrs.get("rows")
                    bar.update(len(chunk))
                    yield pd.concat([chunk.rename(columns=moved), scored], axis=1)

        table = None
        if path:
            write_table(counted(), path)
        else:
            table = pd.concat(counted(), ignore_index=True)
            table.index = data.index if isinstance(data, pd.DataFrame) else table.index
    said = f"models:/{version.ref} flagged {flagged:,} of {rows:,} rows (threshold {words.number(loaded.threshold)})."
    notes = [f"The input's own column {old!r} is kept as {new!r}." for old, new in moved.items()]
    return Predicted(
        model=version.name,
        version=version.number,
        threshold=loaded.threshold,
        rows=rows,
        flagged=flagged,
        out=str(path) if path else None,
        table=table,
        summary=[said, *notes, *([f"Wrote {path}."] if path else [])],
        warnings=version.warnings,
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
    return path


def _scored(model: Model, data: Source, reading: Reading, typed: bool) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each chunk with its scores. Text from a CSV file is passed on as written, unless it is to be a number."""
    names, as_written = [column.name for column in model.columns], None
    proofs = Proofs(select(later, names) for later in read_chunks(data, names, reading))
    for chunk in read_chunks(data, names, reading):
        features, columns = retype(select(chunk, names), model.columns, reading, proofs)
        if "separator" in chunk.attrs:
            own, numbers = find_columns(chunk, names), [each for each in columns if each.kind == "number"]
            if as_written is None:  # a float would change a long code, or one that stands for a missing value
                as_written = {each.name for each in numbers if each.missing or features[each.name].abs().max() > 2**53}
            # In CSV output, which has commas between its cells, a decimal comma would no longer be read as a number.
            numbers = [each for each in numbers if (typed or each.style == ",") and each.name not in as_written]
            chunk = chunk.assign(**{own[each.name]: features[each.name] for each in numbers})
        yield chunk, model.predict(features)


def _make_room(names: pd.Index) -> dict[str, str]:
    moved = {}
    for name in (name for name in names if key(name) in ADDED):
        moved[name] = f"input_{name}"
        while moved[name] in names:
            moved[name] = f"input_{moved[name]}"
    return moved
