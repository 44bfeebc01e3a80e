"""Kills, signals, races, outages and full disks, with real processes."""

import random
import signal
import time

import pytest
from mlflow import MlflowClient

import cutline
from tests.kit import CUTLINE, children, command, customers, options, run, sqlite_uri, start, training_run, wait_until
from tests.servers import free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "t.parquet"
    customers(800).to_parquet(path)
    return path


def train(table, model, **settings):
    return ["train", *options({"data": table, "target": "churn", "model": model} | settings)]


def finished(client, run_id):
    return [each for each in children(client, run_id) if each.info.status == "FINISHED"]


def test_twenty_kills_change_nothing(module_store, table):
    settings, chance = {"trials": 40, "search.jobs": 1}, random.Random(0)
    process = start(*CUTLINE, *train(table, "killed", **settings))
    run_id = wait_until(lambda: training_run(module_store, "killed"))
    kept = set()
    for kill in range(20):
        if kill:
            process = start(*CUTLINE, "train", "--resume", run_id)
        process.stderr.read(len("\rSearching"))
        # The later kills come late enough to fall in the refit and the registration.
        time.sleep(chance.uniform(0, 0.4 if kill < 12 else 2))
        process.kill()
        process.communicate()
        now = {each.info.run_id for each in finished(module_store, run_id)}
        assert now >= kept
        kept = now
    resumed, whole = command("train", "--resume", run_id), command(*train(table, "whole", **settings))
    own, other = (children(module_store, each["run_id"]) for each in (resumed, whole))
    assert [each.info.status for each in own] == ["FINISHED"] * 41
    assert [(each.data.params, each.data.metrics) for each in own] == [
        (each.data.params, each.data.metrics) for each in other
    ]
    assert (resumed["threshold"], resumed["metrics"]["test_fbeta"]) == (
        whole["threshold"],
        whole["metrics"]["test_fbeta"],
    )
    assert len(module_store.search_model_versions("name = 'killed'")) == 1
    assert int(module_store.get_model_version_by_alias("killed", "challenger").version) == 1


def test_resuming_extends_a_finished_search_and_refuses_changes(module_store, table):
    first = cutline.train(table, "churn", model="longer", trials=3)
    assert cutline.train(resume=first.run_id).version == 1
    for change, message in (
        ({"beta": 2}, "objective.beta was 1"),
        ({"data": customers(800, 1)}, "data has changed"),
        ({"trials": 2}, "3 trials already"),
    ):
        with pytest.raises(cutline.InputError, match=message):
            cutline.train(resume=first.run_id, **change)
    assert module_store.get_run(first.run_id).data.tags["outcome"] == "done"
    longer, direct = (
        cutline.train(resume=first.run_id, trials=12),
        cutline.train(table, "churn", model="direct", trials=12),
    )
    trials = children(module_store, first.run_id)
    assert (longer.version, longer.threshold) == (2, direct.threshold)
    assert len(trials) == 13 and sum("winner" in each.data.tags for each in trials) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_that_no_second_process_could_take(module_store, table, tmp_path, number):
    process = start(*CUTLINE, *train(table, number.name, trials=9000))
    run_id = wait_until(lambda: training_run(module_store, number.name))
    # With a temporary folder of its own, a process stands for one on another machine.
    env = {"TMPDIR": str(tmp_path)} if number == signal.SIGTERM else {}
    assert "Another process" in command("train", "--resume", run_id, status=2, **env)["error"]
    process.send_signal(number)
    said = process.communicate(timeout=30)[1]
    assert f"cutline train --resume {run_id}" in said and "Traceback" not in said
    assert module_store.get_run(run_id).info.status == "KILLED"
    assert all(each.info.status == "FINISHED" for each in children(module_store, run_id))


def test_ctrl_c_that_also_closes_the_pipe_is_no_failure(module_store, table):
    with start(*CUTLINE, *train(table, "piped", trials=9000)) as process:
        process.stderr.read(len("\rSearching"))
        process.stderr.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 1
    assert module_store.get_run(training_run(module_store, "piped")).info.status == "KILLED"


def test_four_processes_on_a_store_that_does_not_exist(empty_folder, table):
    processes = [start(*CUTLINE, *train(table, "crowd", trials=2, experiment="new")) for _ in range(4)]
    said = [each.communicate(timeout=300)[1] for each in processes]
    assert [each.returncode for each in processes] == [0] * 4, said
    client = MlflowClient(sqlite_uri(empty_folder))
    assert sorted(int(each.version) for each in client.search_model_versions("name = 'crowd'")) == [1, 2, 3, 4]
    assert int(client.get_model_version_by_alias("crowd", "challenger").version) == 4


def test_a_kill_while_the_store_is_created(empty_folder, table):
    process = start(*CUTLINE, *train(table, "early", trials=1))
    wait_until(lambda: any(each.stat().st_size for each in empty_folder.glob(".mlflow.db.new/*.db")))
    process.kill()
    process.communicate()
    assert not (empty_folder / "mlflow.db").exists()
    assert command(*train(table, "early", trials=1))["version"] == 1


@pytest.mark.parametrize(
    "uri",
    [
        "http://ann:hunter2@127.0.0.1:{}/?token=hunter2",
        "postgresql+psycopg2://ann:hunter2@127.0.0.1:{}/db",
        "nonsense://ann:hunter2@127.0.0.1:{}",
    ],
)
def test_a_wrong_address_fails_without_retries_or_secrets(empty_folder, table, uri):
    done = run(*CUTLINE, *train(table, "lost"), "--json", MLFLOW_TRACKING_URI=uri.format(free_port()), timeout=60)
    assert done.returncode == 2 and "127.0.0.1" in done.stderr
    assert "hunter2" not in done.stderr + done.stdout and "Traceback" not in done.stderr


def test_a_full_disk_is_named_and_the_run_resumes(empty_folder, table):
    command(*train(table, "full", trials=1))
    limit = (empty_folder / "mlflow.db").stat().st_size // 1024 + 200
    # A limit on the size of files fills the disk for one process alone.
    done = run("bash", "-c", f'ulimit -f {limit}; exec "$@"', "-", *CUTLINE, *train(table, "full", trials=40))
    assert done.returncode == 1 and "disk" in done.stderr and "Traceback" not in done.stderr
    run_id = done.stderr.split("--resume ")[1].split()[0]
    assert command("train", "--resume", run_id)["version"] == 2
    assert [each.info.status for each in children(MlflowClient(sqlite_uri(empty_folder)), run_id)] == ["FINISHED"] * 41


def test_a_model_that_does_not_load_gets_no_version(module_store, table, monkeypatch):
    monkeypatch.setattr(MlflowClient, "log_model_artifacts", lambda *_: None)
    with pytest.raises(cutline.CutlineError):
        cutline.train(table, "churn", model="hollow", trials=1)
    assert not module_store.search_model_versions("name = 'hollow'")
