"""Scoring a table of any length."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cutline.caller import CALLER, progress
from cutline.config import given_to
from cutline.data.breakage import Inspection
from cutline.data.scoring import Totals, score_chunks
from cutline.errors import InputError
from cutline.interrupts import stop_if_asked
from cutline.report.verbs import predict as said
from cutline.store.opening import open_store
from cutline.store.versions import find_version
from cutline.tables.frames import index_names
from cutline.tables.reading import Source, as_source
from cutline.tables.writing import check_destination, write_table
from cutline.verbs.result import VersionResult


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
    chosen = given_to("predict", config, settings)
    data = as_source(data)
    path = _destination(out, data) if out else None
    with open_store() as store:
        version = find_version(store, model)
        reading = version.settings_with(chosen).read
        totals = Totals(Inspection(version.model.columns, version.model.profile))
        warnings = version.warnings

        def checked_chunks() -> Iterator[pd.DataFrame]:
            """A refusal comes after the last chunk, and before the file is put in its place."""
            is_typed = path is None or path.suffix.lower() == ".parquet"
            with progress("Scoring", "row", None) as bar:
                for chunk in score_chunks(version.model, data, reading, is_typed, totals):
                    bar.total = chunk.total
                    bar.update(len(chunk.rows))
                    yield chunk.rows
            warnings.extend(totals.inspection.breakage().warnings(chunk.source, version.ref, force))
            stop_if_asked()

        table = None
        if path:
            write_table(checked_chunks(), path)
        else:
            table = pd.concat(checked_chunks(), ignore_index=True)
            if isinstance(data, pd.DataFrame):  # its named index was read as the first columns
                table = table.iloc[:, len(index_names(data)) :].set_axis(data.index)
    return Predicted(
        model=version.name,
        version=version.number,
        threshold=version.model.rule.threshold,
        rows=totals.rows,
        flagged=totals.flagged,
        noted=totals.noted,
        out=str(path) if path else None,
        table=table,
        summary=said.summary(version.ref, version.model.rule, totals, path),
        warnings=warnings,
    )


def _destination(out: str | Path, data: Source) -> Path:
    path = Path(out).expanduser()
    if CALLER.get().interface == "project" and not path.is_absolute():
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
