import os

import pytest

from tests.kit import SHARED, sqlite_uri

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
pytest_plugins = ["tests.servers"]
pytest.register_assert_rewrite("tests.story")


@pytest.fixture(scope="session", autouse=True)
def no_outside_store():
    for name in ("TRACKING_URI", "REGISTRY_URI", "RUN_ID", "EXPERIMENT_ID", "EXPERIMENT_NAME"):
        os.environ.pop(f"MLFLOW_{name}", None)


@pytest.fixture(scope="module")
def module_store(tmp_path_factory):
    """One SQLite store for a file's tests, which keep apart by their models' names."""
    from mlflow import MlflowClient

    from cutline.store.connection import connect

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(folder))
        with connect(create=True) as store:
            store.experiment(None)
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
