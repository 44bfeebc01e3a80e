"""The caller's MLflow state, edited tags, and models that were saved under other libraries."""

import os
import re
import sys
from pathlib import Path

import mlflow
import pytest
import sklearn.base
from mlflow.exceptions import MlflowException

import cutline
from cutline.store.relocation import local_path
from tests.kit import LINEAR, children, measurements, run

pytestmark = pytest.mark.usefixtures("module_store")
TABLE = measurements(500)
BUSY_CALLER = """
import os, sys, mlflow, cutline
from sklearn.linear_model import LogisticRegression
from tests.kit import measurements

def state():
    ours = [name for name in sys.modules if name.startswith(("code_model", "cutline_runtime"))]
    variables = {name: value for name, value in os.environ.items() if "MLFLOW" in name}
    active = mlflow.active_run().info.run_id, mlflow.get_active_model_id()
    return list(sys.path), ours, variables, active, mlflow.get_tracking_uri(), mlflow.get_registry_uri()

table, client = measurements(500), mlflow.MlflowClient()
experiment = mlflow.set_experiment("busy").experiment_id
mlflow.autolog(log_models=False, log_datasets=False)
mlflow.config.enable_async_logging()
model = mlflow.set_active_model(name="mine").model_id
os.environ.update(MLFLOW_ACTIVE_MODEL_ID=model, MLFLOW_EXPERIMENT_NAME="outranked")
with mlflow.start_run() as own:
    before = state()
    trained = cutline.train(table, "y", model="busy", trials=2, search={"families": "xgboost_pairs,logistic"})
    cutline.retune(trained.uri, beta=2)
    assert state() == before, (before, state())
    assert not client.get_run(own.info.run_id).data.metrics and not client.get_logged_model(model).metrics
    assert client.get_run(trained.run_id).info.experiment_id == experiment
    others = [each for each in client.search_runs([experiment]) if each.info.run_id != own.info.run_id]
    assert {each.data.tags["mlflow.source.name"] for each in others} == {"cutline"}
    LogisticRegression().fit(table[["a"]], table["y"])
assert client.get_run(own.info.run_id).data.params, "autologging is on again"
"""


def train(model, **settings):
    return cutline.train(TABLE, "y", model=model, **LINEAR | settings)


@pytest.mark.slow
def test_a_caller_with_state_of_every_kind_keeps_it():
    path = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    done = run(sys.executable, "-c", BUSY_CALLER, PYTHONPATH=path)
    assert done.returncode == 0, done.stderr


def test_an_active_experiment_of_another_store(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "987")
    with pytest.raises(cutline.InputError, match="no experiment '987'"):
        train("lost")


def test_forbidden_model_code_is_one_error_before_the_search(module_store, monkeypatch):
    trained, logged = train("coded"), len(module_store.search_logged_models(["0"]))
    monkeypatch.setenv("MLFLOW_ALLOW_MODEL_CODE_EXECUTION", "false")
    for verb in (lambda: cutline.retune(trained.uri), lambda: train("coded")):
        with pytest.raises(cutline.InputError, match="MLFLOW_ALLOW_MODEL_CODE_EXECUTION is false"):
            verb()
    assert not children(module_store, module_store.search_runs(["0"])[0].info.run_id)
    assert len(module_store.search_logged_models(["0"])) == logged


def test_a_model_that_does_not_load_is_no_outage(module_store, monkeypatch):
    def fail(*_, **__):
        tried.append(1)
        assert len(tried) == 1
        raise MlflowException("It does not load.")

    tried = []
    monkeypatch.setattr("cutline.store.local.sqlite_file", lambda _: None)  # as on a server, outages are waited out
    monkeypatch.setattr(mlflow.pyfunc, "load_model", fail)
    with pytest.raises(cutline.CutlineError, match="It does not load"):
        train("unloadable")


@pytest.fixture(scope="module")
def promoted(module_store):
    cutline.promote(cutline.train(TABLE, "y", model="edited", **LINEAR).uri)
    return cutline.retune("edited/1", beta=2)


@pytest.mark.parametrize("alias", ["v2", "V10", "Latest", "aस्थिर"])
def test_an_alias_that_mlflow_does_not_take(module_store, promoted, alias):
    before = module_store.get_registered_model("edited").tags
    for verb in (lambda: cutline.promote(promoted.uri, alias=alias), lambda: cutline.rollback("edited", alias=alias)):
        with pytest.raises(cutline.InputError, match="takes no alias"):
            verb()
    assert module_store.get_registered_model("edited").tags == before


@pytest.mark.parametrize("text", ["ask Ann", "[1]", '{"versions": ["one"], "moves": 1}', '{"moves": 1}'])
def test_an_edited_history_is_named_with_the_remedy(module_store, promoted, text):
    module_store.set_registered_model_tag("edited", "cutline.history.champion", text)
    for verb in (lambda: cutline.promote(promoted.uri, force=True), lambda: cutline.rollback("edited")):
        with pytest.raises(cutline.InputError, match=r"cutline\.history\.champion .*delete it"):
            verb()
    module_store.delete_registered_model_tag("edited", "cutline.history.champion")
    cutline.promote(promoted.uri, force=True)
    assert cutline.rollback("edited").version == 1


def test_edited_labels_are_read_from_the_model(module_store):
    train("relabelled")
    module_store.set_model_version_tag("relabelled", "1", "cutline.labels", "churners")
    assert train("relabelled").version == 2


@pytest.mark.parametrize(("family", "package"), [("xgboost", "xgboost"), ("sgd", "scikit-learn")])
def test_another_library_than_the_one_that_saved_the_model(module_store, family, package):
    trained = train(family, **{"search.families": family})
    assert not cutline.predict(trained.uri, TABLE).warnings
    folder = local_path(module_store.get_model_version_download_uri(family, "1"))
    pins = folder / "requirements.txt"
    pins.write_text(re.sub(f"{package}==.*", f"{package}==1.0.2", pins.read_text()))
    assert f"saved with {package} 1.0.2" in str(cutline.predict(trained.uri, TABLE))
    for member in folder.rglob("member_0.[su]*"):
        member.write_bytes(b"in another format")
    with pytest.raises(cutline.InputError, match=f"cannot be loaded here.*Install {package}==1.0.2"):
        cutline.predict(trained.uri, TABLE)


def test_a_librarys_own_warning_is_passed_on(monkeypatch):
    trained = train("warned", **{"search.families": "sgd"})
    monkeypatch.setattr(sklearn.base, "__version__", "9.9")
    assert "when using version 9.9" in str(cutline.predict(trained.uri, TABLE))
