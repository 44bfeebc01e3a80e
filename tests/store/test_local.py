"""A SQLite store that is copied, moved, half made, read-only or in a folder with an odd name."""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from sqlalchemy import Engine, event

import cutline
from cutline.store.local import sqlite_uri
from tests.kit import CUTLINE, LINEAR, OBEYING, ROOT, measurements, options, run

TABLE = measurements(400)


def train(**settings):
    return cutline.train(TABLE, "y", **LINEAR | settings)


def files(folder):
    return sorted(Path(folder).rglob("*"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with the versions y/1 and y/2, in two experiments."""
    folder = tmp_path_factory.mktemp("original")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        train(), train(experiment="other")
    TABLE.to_csv(folder / "t.csv", index=False)
    return folder


@pytest.fixture
def copy(original, empty_folder):
    return shutil.copytree(original, empty_folder, dirs_exist_ok=True)


def test_a_copy_leaves_the_original_alone_and_can_move_on(original, copy, tmp_path_factory, monkeypatch):
    before = files(original)
    first = MlflowClient().get_model_version("y", "1").run_id
    assert [train(experiment="other").version, train(resume=first, trials=2).version] == [3, 4]
    assert files(original) == before

    moved = copy.rename(tmp_path_factory.mktemp("elsewhere") / "My%20Data #2")
    monkeypatch.chdir(moved)
    for number in range(1, 5):
        assert cutline.predict(f"y/{number}", TABLE).rows == 400
        assert MlflowClient().get_model_version_download_uri("y", str(number)).startswith(moved.as_uri())
    assert cutline.retune("y/1", beta=2).version == 5
    assert len(mlflow.pyfunc.load_model("models:/y/5").predict(TABLE)) == 400
    assert not copy.exists() and list(moved.parent.iterdir()) == [moved]


def test_a_copy_of_the_database_alone_keeps_its_new_files_to_itself(original, empty_folder):
    before = files(original)
    shutil.copy(original / "mlflow.db", empty_folder)
    assert cutline.predict(train().uri, TABLE).rows == cutline.predict("y/1", TABLE).rows
    assert files(original) == before


def test_a_database_that_lost_its_files_says_where_they_were(copy, tmp_path_factory, monkeypatch):
    cutline.predict("y/1", TABLE)
    monkeypatch.chdir(tmp_path_factory.mktemp("alone"))
    shutil.move(copy / "mlflow.db", ".")
    shutil.rmtree(copy)
    for verb in (train, lambda: cutline.predict("y/1", TABLE)):
        with pytest.raises(cutline.InputError, match=f"{copy}/mlruns.*beside"):
            verb()
    assert train(experiment="anew").version == 3 and not copy.exists()


def test_artifacts_that_the_user_put_elsewhere_stay_there(copy, tmp_path_factory):
    disk = tmp_path_factory.mktemp("disk")
    MlflowClient().create_experiment("large", str(disk / "mlruns/large"))
    train(experiment="large"), train(experiment="large")
    assert len(list(disk.rglob("model.json"))) == 2


@pytest.mark.parametrize("maker", ["Cutline", "MLflow"])
def test_a_folder_with_an_odd_name(empty_folder, monkeypatch, maker):
    folder = empty_folder / "My%20Data #1? 100% डेटा"
    folder.mkdir()
    monkeypatch.chdir(folder)
    if maker == "MLflow":
        MlflowClient().search_experiments()
    assert cutline.predict(train().uri, TABLE).rows == len(mlflow.pyfunc.load_model("models:/y/1").predict(TABLE))
    assert list(empty_folder.iterdir()) == [folder] and list(folder.rglob("model.json"))


@pytest.mark.parametrize("name", ["My%20Data", "why?"])
def test_an_address_that_is_not_escaped_is_spelled_out(empty_folder, monkeypatch, name):
    (folder := empty_folder / name).mkdir()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
    with pytest.raises(cutline.InputError) as error:
        train()
    assert str(error.value).endswith(sqlite_uri(folder / "mlflow.db")) and files(empty_folder) == [folder]


def test_a_half_made_store_is_named_with_the_remedy(empty_folder):
    def stop(connection, cursor, sql, *_):
        if "ADD COLUMN" in sql:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", stop)
    try:
        with pytest.raises(KeyboardInterrupt):
            MlflowClient()
    finally:
        event.remove(Engine, "after_cursor_execute", stop)
    with pytest.raises(cutline.InputError, match=r"mlflow\.db is half made.*delete that file"):
        train()


def test_a_store_that_holds_something_is_never_called_half_made(copy):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(cutline.InputError, match="Cannot open the store"):
        train()


def test_a_file_that_is_no_database(empty_folder):
    Path("mlflow.db").write_text("something else")
    with pytest.raises(cutline.CutlineError, match="not a database"):
        train()


@pytest.mark.slow
def test_the_demo_has_its_store_made_before_mlflow_run(empty_folder):
    steps = run("make", "--dry-run", "--old-file=.venv/installed", "demo", cwd=ROOT).stdout
    assert steps.index("python -m cutline.store") < steps.index("mlflow run")
    assert run(sys.executable, "-m", "cutline.store").returncode == 0
    assert Path("mlflow.db").exists() and MlflowClient().get_experiment("0").name == "Default"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frozen", "verb", "message"),
    [
        ("mlflow.db", "promote", "it is read-only"),
        (".", "train", "it is read-only"),
        ("mlruns/0", "train", "no permission for"),
        ("mlruns/0/models", "train", "models is read-only"),
    ],
)
def test_what_is_read_only_is_named_before_the_search(copy, frozen, verb, message):
    cutline.predict("y/1", TABLE)
    Path(frozen).chmod(0o555)
    given = {"model": "y/1"} if verb == "promote" else {"data": "t.csv", "target": "y"} | LINEAR
    done = run(*OBEYING, *CUTLINE, verb, *options(given))
    Path(frozen).chmod(0o755)
    assert done.returncode == 1 and message in done.stderr and "Searching" not in done.stderr


def test_a_registry_in_a_file_of_its_own(copy, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", sqlite_uri(copy / "registry.db"))
    with pytest.raises(cutline.InputError, match=r"no MLflow store at .*registry\.db"):
        cutline.predict("y/1", TABLE)
    assert cutline.promote(train().uri).version == 1
