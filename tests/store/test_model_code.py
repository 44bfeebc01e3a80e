"""A version is scored by the code that was saved with it, whichever Cutline is installed."""

import sys

import mlflow
import numpy as np
import pytest
from sklearn.metrics import f1_score

import cutline
from cutline.store.model_code import PREFIX, forgetting_model_code
from cutline.store.relocation import local_path
from tests.kit import LINEAR, measurements

ROWS = measurements(1500, seed=1).assign(a=lambda table: table["a"].map("${}".format))


def served(uri):
    return mlflow.pyfunc.load_model(uri).predict(ROWS.drop(columns="y"))


@pytest.fixture(scope="module")
def versions(module_store):
    """One model twice. The first has the code of another release, which reads cells and calibrates otherwise."""
    other, own = (cutline.train(measurements(), "y", **LINEAR).uri for _ in range(2))
    (package,) = local_path(module_store.get_model_version_download_uri("y", "1")).glob("code/*")
    for file, change in (
        ("cells.py", "_parse = parse_number\nparse_number = lambda *cell: _parse(*cell) + 0.25"),
        ("styles.py", "_as_in_training = lambda *_: ','"),
        ("odds.py", "_calibrate = calibrate\ncalibrate = lambda *given: _calibrate(*given) ** 0.9"),
    ):
        with (package / "runtime" / file).open("a") as code:
            code.write(change + "\n")
    return other, own


@pytest.fixture(autouse=True)
def mlflow_forgets_the_code(monkeypatch):
    """The edited package has kept its name, which the code of another release would not."""
    for name in [name for name in sys.modules if name.startswith(PREFIX)]:
        monkeypatch.delitem(sys.modules, name)
    with forgetting_model_code():
        yield


def test_the_verbs_score_as_the_server_does(versions):
    other, own = versions
    expected = served(other)
    assert cutline.predict(other, ROWS).table[expected.columns].equals(expected)
    assert not np.allclose(cutline.predict(own, ROWS).table["probability"], expected["probability"], atol=0.01)
    f1 = f1_score(ROWS["y"], expected["prediction"])
    assert cutline.evaluate(other, ROWS).metrics["test_fbeta"] == pytest.approx(f1)
    cutline.promote(own)
    assert cutline.promote(other, ROWS, force=True).evidence["challenger"] == pytest.approx(f1)


def test_a_doubtful_cell_is_settled_by_the_saved_code(versions):
    other, own = versions
    rows = measurements(40, seed=2).assign(c="1.234")
    expected = mlflow.pyfunc.load_model(other).predict(rows)
    assert cutline.predict(other, rows, force=True).table[expected.columns].equals(expected)
    assert set(expected["note"]) == {"c: out of range"}
    assert not cutline.predict(own, rows).noted


def test_a_retuned_copy_keeps_the_code(versions):
    before = cutline.predict(versions[0], ROWS).table["probability"]
    copy = cutline.retune(versions[0], beta=2).uri
    assert served(copy)["probability"].equals(before)
    assert cutline.predict(copy, ROWS).table["probability"].equals(before)


def test_where_saved_code_is_forbidden_only_the_installed_code_runs(versions, monkeypatch):
    other, own = versions
    expected = cutline.predict(own, ROWS).table
    monkeypatch.setenv("MLFLOW_ALLOW_MODEL_CODE_EXECUTION", "false")
    assert cutline.predict(own, ROWS).table.equals(expected)
    with pytest.raises(cutline.InputError, match="MLFLOW_ALLOW_MODEL_CODE_EXECUTION is false"):
        cutline.predict(other, ROWS)
