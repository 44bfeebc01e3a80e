"""A store that is a SQLite file, with its artifacts in `mlruns` beside it."""

import shutil
import sqlite3
import uuid
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, make_url

from cutline.errors import InputError

ARTIFACTS = "mlruns"


def sqlite_file(uri: str) -> Path | None:
    """The file that SQLAlchemy opens for this address, in which `%` and `?` are special."""
    if not uri.startswith("sqlite:///"):
        return None
    file, literal = Path(make_url(uri).database or "").absolute(), Path(uri.removeprefix("sqlite:///")).absolute()
    misread = "?" in str(literal.parent) or not file.parent.is_dir()
    if misread and literal.parent.is_dir() and not is_made(file):
        raise InputError(f"In an address, % and ? must be escaped. Write the store's as {sqlite_uri(literal)}")
    return file


def sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=file.as_posix()).render_as_string()


def is_relative(uri: str) -> bool:
    return uri.startswith("sqlite:///") and not Path(make_url(uri).database or "").is_absolute()


def is_made(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


def make(file: Path) -> None:
    """A store that is half made cannot be opened again, so it is made aside and then renamed."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    aside = file.with_name(f".{file.name}.new")
    with FileLock(file.with_name(f"{file.name}.lock")):
        if is_made(file):
            return
        with suppress(FileNotFoundError):
            shutil.rmtree(aside)
        aside.mkdir()
        made = aside / f"{uuid.uuid4().hex}.db"
        SqlAlchemyStore(sqlite_uri(made), (file.parent / ARTIFACTS).as_uri()).engine.dispose()
        made.replace(file)
        aside.rmdir()


def opened(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=20))


def is_half_made(file: Path) -> bool:
    """MLflow begins with the table of runs, and ends with the default experiment."""
    with opened(file) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        begun = tables & {"experiments", "runs", "registered_models"}
        return bool(begun) and not any(database.execute(f"SELECT 1 FROM {name}").fetchone() for name in begun)
