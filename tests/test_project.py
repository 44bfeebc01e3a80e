"""Cutline through `mlflow run`, and installed from a wheel."""

import os
import re
import signal
import tomllib

import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient

from cutline.cli.arguments import VERBS
from tests.kit import ROOT, children, customers, run, sqlite_uri, start, training_run, wait_until


def words(project=ROOT, *flags, **params):
    given = [word for name, value in params.items() for word in ("-P", f"{name}={value}")]
    return ["mlflow", "run", project, "--env-manager", "local", *flags, *given]


def launch(*flags, project=ROOT, **params):
    done = run(*words(project, *flags, **params))
    return done, re.search(r"in run with ID '(\w+)'", done.stderr)[1]


def test_the_environment_file_agrees_with_the_package():
    conda, project = (
        yaml.safe_load((ROOT / "conda.yaml").read_text()),
        tomllib.loads((ROOT / "pyproject.toml").read_text()),
    )
    assert conda["channels"] == ["conda-forge"]
    assert conda["dependencies"][-1]["pip"] == project["project"]["dependencies"]


def test_every_verb_but_ui_is_an_entry_point():
    entries = yaml.safe_load((ROOT / "MLproject").read_text())["entry_points"]
    assert entries.keys() == VERBS.keys() - {"ui", "train"} | {"main"}


@pytest.mark.slow
def test_every_verb_from_another_folder(empty_folder):
    (empty_folder / "my data").mkdir()
    table = customers().rename(columns={"churn": "Is Fraud"})
    table.assign(**{"Is Fraud": table["Is Fraud"].map({"yes": -1, "no": 1})}).to_csv("my data/x.csv", index=False)
    given = {
        "data": "my data/x.csv",
        "target": "Is Fraud",
        "positive": -1,
        "beta": "1e-1",
        "trials": 8,
        "search.jobs": 2,
    }
    done, run_id = launch("--experiment-name", "mine", "--run-name", "my run", **given, **{"search.blend": "false"})
    assert done.returncode == 0, done.stderr
    assert "-e promote -P model=is_fraud/1" in done.stdout

    client = MlflowClient(sqlite_uri(empty_folder))
    parent, trials = client.get_run(run_id), children(client, run_id)
    assert (parent.info.run_name, parent.data.params["settings.objective.beta"]) == ("my run", "0.1")
    assert len(client.search_runs([client.get_experiment_by_name("mine").experiment_id])) == 9
    assert [each.info.status for each in trials] == ["FINISHED"] * 8
    assert len({str(each.data.params) for each in trials}) == 8
    assert client.get_model_version("is_fraud", "1").run_id == run_id

    def outcome(verb, **params):
        done, own = launch("-e", verb, **params)
        return client.get_run(own).data.tags["outcome"], done

    rows = {"model": "is_fraud/1", "data": "my data/x.csv"}
    status, done = outcome("predict", **rows, out="o.csv")
    assert status == "invalid_input" and "absolute" in done.stderr
    assert outcome("predict", **rows, out=empty_folder / "o.csv")[0] == "done"
    assert set(pd.read_csv("o.csv")["prediction"]) == {-1, 1}
    steps = [("evaluate", rows), ("promote", {"model": "is_fraud/1"}), ("retune", {"model": "is_fraud/1"})]
    steps += [("promote", {"model": "is_fraud/2"}), ("promote", {"model": "is_fraud/2", "force": "true"})]
    steps += [("rollback", {"model": "is_fraud"})]
    assert [outcome(verb, **params)[0] for verb, params in steps] == ["done"] * 3 + ["refused", "done", "done"]


@pytest.mark.slow
def test_without_data_it_is_the_demo_and_a_lone_target_is_an_error(empty_folder):
    done, run_id = launch(trials=1)
    client = MlflowClient(sqlite_uri(empty_folder))
    assert "F0.1" in done.stdout and client.get_model_version("demo", "1").run_id == run_id
    done, _ = launch(target="churn")
    assert done.returncode and "a target but no data" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_relative_store_is_explained(empty_folder):
    done = run(*words(trials=1), MLFLOW_TRACKING_URI="sqlite:///elsewhere.db")
    assert "relative sqlite" in done.stderr and not (ROOT / "elsewhere.db").exists()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "SIGTERM"])
def test_stopping_prints_the_command_that_resumes(module_store, how):
    process = start(*words(trials=5000, model=how))
    run_id = wait_until(lambda: training_run(module_store, how))
    wait_until(lambda: children(module_store, run_id))
    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.terminate()
    said = process.communicate(timeout=30)[1]
    assert f"--env-manager local -P resume={run_id}" in said
    assert module_store.get_run(run_id).data.tags["outcome"] == "interrupted"
    trials = len(children(module_store, run_id)) + 1
    assert launch(resume=run_id, trials=trials)[0].returncode == 0
    assert module_store.get_model_version(how, "1").run_id == run_id


@pytest.mark.slow
def test_a_wheel_carries_all_that_it_needs(empty_folder):
    for step in (
        ["build", "--wheel", ROOT, "-o", "dist"],
        ["pip", "install", "--no-deps", "--target", "site", "-f", "dist", "--no-index", "cutline"],
    ):
        done = run("uv", *step, UV_SYSTEM_CERTS="1")
        assert done.returncode == 0, done.stderr
    (empty_folder / "pipeline.py").write_text("raise SystemExit('a file of the user, not to be imported')")
    installed = {"PYTHONPATH": str(empty_folder / "site")}
    assert str(empty_folder / "site/cutline/conf") in run("python", "-m", "cutline", "--help", **installed).stdout
    assert run("python", "-m", "cutline", "demo", "--trials", "1", **installed).returncode == 0
