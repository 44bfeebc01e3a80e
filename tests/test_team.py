"""A tracking server on PostgreSQL with proxied artifacts, and a Dask cluster."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from mlflow import MlflowClient

import cutline
from tests import estimators, story
from tests.kit import CUTLINE, ROOT, children, command, customers, options, start, training_run, wait_until
from tests.servers import background, free_port, tracking_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    return tmp_path_factory.mktemp("artifacts")


@pytest.fixture(scope="module")
def server(postgres, artifacts):
    with tracking_server(postgres, artifacts, free_port()) as url:
        yield url


@pytest.fixture
def table(empty_folder):
    customers(800).to_parquet("t.parquet")
    return {"data": "t.parquet", "target": "churn"}


class Relay:
    """Passes connections on to the server. It can be down, and can lose the answer to a request once."""

    def __init__(self, url):
        self.target, self.down, self.losing = int(url.rpartition(":")[2]), False, set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))
                lost = threading.Event()
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self.pump, args=(*pair, lost), daemon=True).start()

    def pump(self, source, sink, lost):
        with source, suppress(OSError):
            while (
                (data := source.recv(1 << 16)) and not self.down and not (lost.is_set() and data.startswith(b"HTTP/"))
            ):
                if hits := {path for path in self.losing if path in data[:100]}:
                    self.losing -= hits
                    lost.set()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def test_the_whole_story_on_a_server_with_no_secret_stored(server, postgres, artifacts, empty_folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.replace("://", "://ann:hunter2@"))
    story.walk("story")
    assert "hunter2" not in str(cutline.retune("story/1", beta=2).to_dict())
    assert not list(empty_folder.iterdir())
    dump = subprocess.run(["pg_dump", postgres.replace("+psycopg2", "")], capture_output=True, check=True).stdout
    assert b"story" in dump and b"hunter2" not in dump and b"pg-secret" not in dump
    assert not any(b"hunter2" in each.read_bytes() for each in artifacts.rglob("*") if each.is_file())


def test_an_outage_and_lost_answers_lose_and_repeat_nothing(server, table):
    relay, client = Relay(server), MlflowClient(server)
    with relay.listener:
        process = start(
            *CUTLINE, "train", *options(table | {"model": "outage", "trials": 20}), MLFLOW_TRACKING_URI=relay.url
        )
        run_id = wait_until(lambda: training_run(client, "outage"))
        wait_until(lambda: len(children(client, run_id)) > 2)
        relay.down, relay.losing = True, {b"runs/create", b"model-versions/create"}
        time.sleep(20)
        assert process.poll() is None
        relay.down = False
        said = process.communicate(timeout=300)[1]
    assert process.returncode == 0 and not relay.losing, said
    assert [(each.data.tags["trial"], each.info.status) for each in children(client, run_id)] == [
        (str(each), "FINISHED") for each in range(21)
    ]
    assert len(client.search_model_versions("name = 'outage'")) == 1


def test_a_cluster_that_loses_a_worker_gives_the_local_result(table, empty_folder):
    address, stall = f"tcp://127.0.0.1:{free_port()}", empty_folder / "stalled"
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    own = {"families.stalling.estimator": "misfits.Stalling", "search.families": "xgboost,logistic,stalling"}
    words = ["train", *options(table | own | {"trials": 10, "search.jobs": 2})]
    path = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "pipeline", estimators.install(empty_folder / "site")]))}
    with ExitStack() as stack:
        stack.enter_context(background(*dask, "scheduler", "--port", address.rpartition(":")[2], *local, **path))
        for _ in range(2):
            # A worker that touched MLflow would fail on this address.
            env = path | {"STALL_FILE": str(stall), "MLFLOW_TRACKING_URI": "nowhere://"}
            stack.enter_context(background(*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local, **env))
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", int(address.rpartition(":")[2]))) == 0)
        process = start(*CUTLINE, *words, "--search.dask", address, **path)
        os.kill(int(wait_until(lambda: stall.exists() and stall.read_text())), signal.SIGKILL)
        said = process.communicate(timeout=300)[1]
    assert process.returncode == 0, said
    client, here = MlflowClient(), command(*words, **path)
    there = client.get_model_version("churn", "1")
    assert float(there.tags["threshold"]) == here["threshold"]
    assert [each.data.metrics for each in children(client, there.run_id)] == [
        each.data.metrics for each in children(client, here["run_id"])
    ]


def test_no_scheduler_is_a_clear_error(table):
    with pytest.raises(cutline.InputError, match="No Dask scheduler") as error:
        cutline.train(**table, **{"search.dask": f"tcp://ann:hunter2@127.0.0.1:{free_port()}"})
    assert "hunter2" not in str(error.value)
