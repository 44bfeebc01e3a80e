"""A store that the code of format 1 made, through every verb."""

import json
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest

import cutline
from cutline.store.relocation import local_path
from tests.kit import ROOT, children, measurements, monthly, narrow, run

pytestmark = pytest.mark.slow
RELEASE = "573422e"
FAMILIES = ("xgboost_pairs", "xgboost_forest", "logistic", "kernel", "sgd")
MAKE = f"""
import json, cutline
assert cutline.__version__ == "0.1.0"
names = ("plain", "people", "leaky", "most", "typed")
runs = {{name: cutline.train(f"{{name}}.parquet", "y", model=name, trials=2) for name in names}}
for drop in ("claims,late", ""):
    cutline.train("narrow.parquet", "y", model="narrow", test="later.parquet", drop=drop, trials=1)
for family in {FAMILIES}:
    cutline.train("typed.parquet", "y", model=family, trials=1, search={{"families": family}})
    cutline.predict(f"{{family}}/1", "typed.parquet", f"{{family}}.parquet")
cutline.promote("plain/1")
cutline.retune("plain/1", beta=4)
cutline.predict("plain/1", "fresh.parquet", "scored.parquet")
cutline.predict("typed/1", "typed.parquet", "typed-scored.parquet")
print(json.dumps({{name: result.to_dict() for name, result in runs.items()}}))
"""


def typed(table):
    """With the columns that format 1 took for something else."""
    random, rows = np.random.default_rng(0), len(table)
    days = pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(0, 15_000, rows), "D")
    return table.assign(
        member=np.where(table["a"] > 0, "Yes", "No"),
        plan=np.where(table["b"] > 0, "007", random.choice(["basic", "NA"], rows)),
        at=random.choice(["08:30", "12:00", "17:45"], rows),
        born=days.strftime("%d/%m/%y"),
        packed=days.strftime("%Y%m%d").astype(int),
        quarter=random.choice(["2020Q1", "2020Q2"], rows),
        risk_index=random.integers(0, 2000, rows),
        CLIENTNUM=700_000_000 + random.choice(10**8, rows, replace=False),
    )


@pytest.fixture(scope="module")
def old(module_store, tmp_path_factory):
    code, plain = tmp_path_factory.mktemp("release"), measurements()
    if run("git", "archive", "-o", code / "code.tar", RELEASE, cwd=ROOT).returncode:
        pytest.skip("the git history does not hold the release of format 1")
    run("tar", "xf", "code.tar", cwd=code)
    tables = {"plain": plain, "people": monthly(), "leaky": plain.assign(fee=plain["y"] + plain["c"] / 100)}
    tables |= {"most": measurements(shift=0.3), "fresh": measurements(seed=1), "typed": typed(plain)}
    for name, table in (tables | {"narrow": narrow(), "later": narrow(seed=1)}).items():
        table.to_parquet(f"{name}.parquet")
    done = run(sys.executable, "-c", MAKE, PYTHONPATH=str(code / "pipeline"))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_verb_works_with_the_same_probabilities(old):
    scored = cutline.predict("plain@champion", "fresh.parquet").table
    assert np.array_equal(scored["probability"], pd.read_parquet("scored.parquet")["probability"])
    assert cutline.evaluate("plain/1", "plain.parquet").metrics["test_fbeta"] == old["plain"]["metrics"]["test_fbeta"]
    assert cutline.promote("plain/2").verdict == "promoted"  # its retune named the objective
    assert cutline.rollback("plain").threshold == old["plain"]["threshold"]
    assert cutline.retune("plain/1", beta=1).threshold == old["plain"]["threshold"]
    assert cutline.retune("plain/1", "fresh.parquet").metrics["test_rows"] == pytest.approx(900, abs=3)
    with pytest.raises(cutline.Refused, match="tie"):
        cutline.promote(cutline.train("plain.parquet", "y", model="plain", trials=2).uri)


def test_a_model_without_a_profile_scores_as_before(old):
    before, rows = pd.read_parquet("typed-scored.parquet"), pd.read_parquet("typed.parquet")
    for version in ("typed/1", cutline.retune("typed/1", beta=2).uri):
        scored = cutline.predict(version, rows).table
        assert list(scored) == list(before) and np.array_equal(scored["probability"], before["probability"])
        assert cutline.predict(version, rows.assign(a=None)).rows == len(rows)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_kind_of_learner_and_its_retuned_copy_score_as_before(old, family):
    before, rows = pd.read_parquet(f"{family}.parquet")["probability"], pd.read_parquet("typed.parquet")
    for uri in (f"models:/{family}/1", cutline.retune(f"{family}/1", beta=2).uri):
        assert np.array_equal(cutline.predict(uri, rows).table["probability"], before)
        assert np.array_equal(mlflow.pyfunc.load_model(uri).predict(rows)["probability"], before)


def test_the_verbs_read_cells_with_the_versions_own_code(module_store, old):
    rows = measurements(50, seed=2).assign(a=lambda table: table["a"].map("${}".format))
    before = cutline.predict("most/1", rows).table["probability"]
    code = local_path(module_store.get_model_version_download_uri("most", "1")) / "scoring.py"
    code.write_text(code.read_text().replace("return float(digits", "return 1 + float(digits"))
    served = mlflow.pyfunc.load_model("models:/most/1").predict(rows)["probability"]
    assert cutline.predict("most/1", rows).table["probability"].equals(served) and not served.equals(before)


def test_a_retuned_copy_reads_odd_cells_as_its_source_does(old):
    rows = pd.read_parquet("typed.parquet")[:50].assign(member="true")
    served = mlflow.pyfunc.load_model("models:/logistic/1").predict(rows)["probability"]
    copy = cutline.retune(cutline.retune("logistic/1", beta=2).uri, beta=3).uri
    assert mlflow.pyfunc.load_model(copy).predict(rows)["probability"].equals(served)
    assert cutline.predict(copy, rows).table["probability"].equals(served)


def test_the_released_code_runs_where_saved_code_is_forbidden(old, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_MODEL_CODE_EXECUTION", "false")
    scored = cutline.predict("plain/1", "fresh.parquet").table
    assert np.array_equal(scored["probability"], pd.read_parquet("scored.parquet")["probability"])


def test_an_old_finding_of_a_leak_stops_promotion(old):
    with pytest.raises(cutline.Refused, match="give the target away: 'fee'"):
        cutline.promote("leaky/1")


def test_chance_matches_in_an_old_test_file_count(old):
    cutline.promote("narrow/1")
    assert cutline.promote("narrow/2").evidence["rows"] == 6000


@pytest.mark.parametrize("name", ["plain", "people", "leaky", "most", "typed"])
def test_a_run_resumes_on_its_own_label_columns_and_split(module_store, old, name):
    before = old[name]
    assert cutline.train(resume=before["run_id"]).threshold == before["threshold"]
    longer = cutline.train(resume=before["run_id"], trials=3)
    assert (longer.positives, longer.features) == (before["positives"], before["features"])
    assert len(children(module_store, before["run_id"])) == 4
    assert ("train anew" in str(longer)) == (name == "people")
    assert ("promote requires" in str(longer)) == (name == "leaky")
