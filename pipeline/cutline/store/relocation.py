"""Keeping a local store whole after its folder was copied or moved. MLflow records its artifacts by absolute path."""

import logging
import os
import sqlite3
from pathlib import Path

from mlflow.utils.file_utils import local_file_uri_to_path

from cutline.errors import CutlineError
from cutline.store.local import ARTIFACTS, opened

# MLflow has no call that changes these.
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


def local_path(location: str | None) -> Path | None:
    return Path(local_file_uri_to_path(location)) if location and location.startswith(("/", "file:")) else None


def artifact_root(path: Path | None) -> Path | None:
    return next((each for each in path.parents if each.name == ARTIFACTS), None) if path else None


def follow(file: Path) -> None:
    """Point the store at the `mlruns` beside it, if it came from elsewhere. No file is moved or removed."""
    beside = file.parent / ARTIFACTS
    with opened(file) as database:
        for former in _former_roots(database, file):
            try:
                with database:
                    _repoint(database, former, beside)
            except sqlite3.OperationalError as error:
                raise CutlineError(
                    f"The store {file} was copied or moved from {former.parent}, and its paths must be updated "
                    f"({error}). Run this once with write access to it and its folder."
                ) from None
            logging.getLogger(__name__).warning("The store now keeps its files in %s, not in %s.", beside, former)


def _former_roots(database: sqlite3.Connection, file: Path) -> set[Path]:
    """A folder elsewhere may be the user's choice, so it takes a sign that the store has left it."""
    found, beside = set(), file.parent / ARTIFACTS
    for experiment, location in database.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall():
        path = local_path(location)
        if not path or not (root := artifact_root(path)) or root.parent.resolve() == file.parent.resolve():
            continue
        here = beside / path.relative_to(root)
        runs = database.execute("SELECT run_uuid FROM runs WHERE experiment_id = ?", [experiment]).fetchall()
        brought_along = _exists(here) and any(_exists(here / run) for (run,) in runs)
        original = root.parent / file.name
        left_behind = _exists(original) and not original.samefile(file)
        misread = Path(location).is_relative_to(beside)  # MLflow writes My%20Data as it is, and reads it as My Data
        if brought_along or left_behind or misread:
            found.add(root)
    return found


def _repoint(database: sqlite3.Connection, former: Path, beside: Path) -> None:
    """A run or model whose files are only in the former place stays there."""
    for table, column in LOCATIONS:
        for row, location in database.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
            if (old := local_path(location)) and old.is_relative_to(former):
                new = beside / old.relative_to(former)
                if table == "experiments" or _exists(new) or not _exists(old):
                    database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [new.as_uri(), row])


def _exists(path: Path) -> bool:
    """False, not an error, inside a folder that is another user's."""
    return os.access(path, os.F_OK)
