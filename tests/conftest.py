import gc
import os
import shutil
import sqlite3
from contextlib import closing, nullcontext

import pytest

from tests.kit import SHARED, sqlite_uri

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
pytest_plugins = ["tests.servers"]
pytest.register_assert_rewrite("tests.story")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make millions of objects that live to the end, and every full garbage collection would visit them."""
    gc.set_threshold(50_000)
    try:
        return (yield)
    finally:
        gc.freeze()


def pytest_addoption(parser):
    parser.addoption("--paint", action="store_true", help="paint real plots in every test")


class Blank:
    """Axes or a canvas that takes every call and draws nothing."""

    def __getattr__(self, _):
        return self

    def __call__(self, *_, **__):
        return self

    def __getitem__(self, _):
        return self


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Plots are half of a small training, so a quick test that does not look at them writes blank files.

    As a hook, this also covers the module's fixtures that the test is the first to use.
    """
    paints = item.config.getoption("paint") or item.get_closest_marker("plots") or item.get_closest_marker("slow")
    with pytest.MonkeyPatch.context() as patch:
        if not paints:
            patch.setattr("cutline.report.curves.canvas_of", Blank())
            for module in ("charts", "curves"):
                patch.setattr(f"cutline.report.{module}.panels", lambda count=1: [Blank()] * count)
                patch.setattr(f"cutline.report.{module}.png", lambda *_, **__: b"")
                patch.setattr(f"cutline.report.{module}.styled", nullcontext)
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def no_outside_store():
    for name in ("TRACKING_URI", "REGISTRY_URI", "RUN_ID", "EXPERIMENT_ID", "EXPERIMENT_NAME"):
        os.environ.pop(f"MLFLOW_{name}", None)


@pytest.fixture(scope="session")
def make_store(tmp_path_factory):
    """Puts an empty SQLite store in a folder, and gives its address. It is a copy, as MLflow takes seconds for one."""
    from mlflow import MlflowClient

    original = tmp_path_factory.mktemp("empty_store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(original)
        MlflowClient(sqlite_uri(original)).get_experiment("0")

    def make_store(folder):
        with closing(sqlite3.connect(shutil.copy(original / "mlflow.db", folder))) as database, database:
            database.execute("UPDATE experiments SET artifact_location = ?", [(folder / "mlruns/0").as_uri()])
        return sqlite_uri(folder)

    return make_store


@pytest.fixture(scope="module")
def module_store(tmp_path_factory, make_store):
    """One SQLite store for a file's tests, which keep apart by their models' names."""
    from mlflow import MlflowClient

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", make_store(folder))
        yield MlflowClient()


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return tmp_path


@pytest.fixture(scope="session")
def raw():
    if not (SHARED / "data/raw").is_dir():
        pytest.skip("the public tables are not in ../shared/data/raw")
    return SHARED / "data/raw"
