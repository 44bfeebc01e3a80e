"""Servers that are slow, old or apart from their registry, and users who lack a permission."""

import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pytest
import requests
from mlflow import MlflowClient
from mlflow.server.auth.client import AuthServiceClient

import cutline
from tests.kit import measurements, sqlite_uri
from tests.servers import free_port, tracking_server

pytestmark = pytest.mark.slow
TABLE, PASSWORD = measurements(600), "a-long-password"


def train(model, **settings):
    return cutline.train(TABLE, "y", model=model, **{"trials": 1, "search.families": "logistic"} | settings)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    with tracking_server(sqlite_uri(folder), folder, free_port()) as url:
        yield url


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Under basic authentication, where a user sees only what was granted."""
    folder = tmp_path_factory.mktemp("guarded")
    secrets = {"MLFLOW_AUTH_ADMIN_PASSWORD": PASSWORD, "MLFLOW_FLASK_SERVER_SECRET_KEY": "key"}
    # Without its cache, the server hashes the password anew for every request.
    shipped = Path(mlflow.server.auth.__file__).with_name("basic_auth.ini").read_text()
    shipped = shipped.replace("default_permission = READ", "default_permission = NO_PERMISSIONS")
    (folder / "auth.ini").write_text(f"{shipped}\nauth_cache_ttl_seconds = 600\n")
    secrets["MLFLOW_AUTH_CONFIG_PATH"] = str(folder / "auth.ini")
    with tracking_server(sqlite_uri(folder), folder, free_port(), "--app-name", "basic-auth", **secrets) as url:
        with pytest.MonkeyPatch.context() as patch:
            log_in(patch, url, "admin")
            admin = AuthServiceClient(url)
            for name in ("ann", "manager", "reader"):
                admin.create_user(name, PASSWORD)
            for drop in ("a", ""):
                train("owned", drop=drop)
            for name, runs, model in (
                ("ann", "EDIT", "READ"),
                ("manager", "READ", "MANAGE"),
                ("reader", "READ", "READ"),
            ):
                admin.grant_user_permission(name, "experiment", "0", runs)
                admin.grant_user_permission(name, "registered_model", "owned", model)
        yield url


def log_in(patch, url, user):
    for name, value in {"URI": url, "USERNAME": user, "PASSWORD": PASSWORD}.items():
        patch.setenv(f"MLFLOW_TRACKING_{name}", value)


@contextmanager
def before(url, intercept):
    """A proxy. `intercept` gets each request's line, and may give the status to answer with."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = intercept(self.requestline), b"No."
            if not status:
                passed = requests.request(self.command, url + self.path, data=body, headers=dict(self.headers))
                status, content = passed.status_code, passed.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def refused_before_the_search(capsys, message, model, **settings):
    capsys.readouterr()
    with pytest.raises(cutline.CutlineError, match=message):
        train(model, **settings)
    assert "Searching" not in capsys.readouterr().err


def test_managing_the_model_is_enough_to_promote_and_reading_it_is_not(guarded, monkeypatch):
    log_in(monkeypatch, guarded, "reader")
    with pytest.raises(cutline.CutlineError, match="denies this user the permission") as error:
        cutline.promote("owned/1", force=True)
    assert error.value.status == 1
    log_in(monkeypatch, guarded, "manager")
    assert cutline.promote("owned/1", force=True).version == 1
    assert cutline.promote("owned/2").verdict == "promoted"
    assert cutline.rollback("owned").version == 1


@pytest.mark.parametrize(
    ("user", "model", "message"),
    [
        ("reader", "new", "Cannot start a run in the experiment '0'.*denies this user"),
        ("ann", "owned", "Cannot register a version of 'owned'.*denies this user"),
        ("nobody", "new", "does not accept the login. Set MLFLOW_TRACKING_USERNAME"),
    ],
)
def test_a_missing_permission_is_named_before_the_search(guarded, monkeypatch, capsys, user, model, message):
    log_in(monkeypatch, guarded, user)
    refused_before_the_search(capsys, message, model)


def test_editing_an_experiment_is_enough_to_train_and_to_resume(guarded, monkeypatch):
    log_in(monkeypatch, guarded, "ann")
    client, first = MlflowClient(), train("anns")
    client.create_run("0", tags={"mlflow.parentRunId": first.run_id})  # a trial that a kill left half written
    assert train("anns", resume=first.run_id, trials=2).version == 2
    assert train("anns", experiment="her own").version == 3
    assert {each.name: each.tags for each in client.search_registered_models("name LIKE 'anns%'")} == {"anns": {}}


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("logged-models", 404, "has no logged models"),
        ("experiments/create", 403, "Cannot create the experiment.*denies this user"),
        ("registered-models/create", 403, "Cannot register a version of 'kept'.*denies this user"),
        ("PUT /api/2.0/mlflow-artifacts", 403, "Cannot write the run's files.*denies this user"),
        ("PUT /api/2.0/mlflow-artifacts", 500, "Cannot write the run's files.*may be read-only"),
    ],
)
def test_what_a_server_will_not_do_is_found_before_the_search(plain, monkeypatch, capsys, path, status, message):
    with before(plain, lambda line: status if path in line else None) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        refused_before_the_search(capsys, message, "kept", experiment="new" if "experiments" in path else None)


def test_a_slow_server_is_waited_for(plain, monkeypatch):
    with before(plain, lambda line: time.sleep(2.5 * ("experiment_id=0" in line and "get?" in line))) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        assert train("slow", experiment="slow").version == 1


def test_a_silent_server_is_told_from_a_wrong_address(monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        refused_before_the_search(capsys, "does not answer in time", "silent")


@pytest.mark.parametrize("tracking", ["server", "file"])
def test_a_second_server_as_the_registry(plain, guarded, empty_folder, monkeypatch, tracking):
    if tracking == "server":
        log_in(monkeypatch, guarded, "ann")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", plain)
    name = f"ग्राहक_{tracking}"
    first = train(name)
    longer = train(name, resume=first.run_id, trials=3)
    assert train(name, resume=first.run_id, trials=3).version == longer.version == 2
    assert longer.links["Model version"].startswith(plain) and not longer.links["Report"].startswith(plain)
    retuned = cutline.retune(first.uri, beta=4)
    for each in (first, retuned):
        cutline.promote(each.uri, force=True)
    assert cutline.evaluate(f"{name}@champion", measurements(600, seed=1)).threshold == retuned.threshold
    assert cutline.rollback(name).version == 1
    for each in (first, longer, retuned):
        assert mlflow.pyfunc.load_model(each.uri).metadata.metadata["threshold"] == each.threshold
    assert [each.name for each in MlflowClient().search_registered_models(f"name LIKE '{name}%'")] == [name]


def test_a_guarded_registry_cannot_take_another_stores_run(plain, guarded, monkeypatch, capsys):
    log_in(monkeypatch, plain, "ann")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", guarded)
    refused_before_the_search(capsys, "Keep runs and models on one server", "apart")
    assert not MlflowClient().search_registered_models("name LIKE 'apart_check%'")


@pytest.mark.parametrize(
    ("registry", "message"),
    [
        ("databricks-uc", "Unity Catalog.*does not support"),
        ("uc:http://127.0.0.1:{}", "Unity Catalog.*does not support"),
        ("http://127.0.0.1:{}", "No MLflow server answers.*Mend MLFLOW_REGISTRY_URI"),
    ],
)
def test_a_registry_that_cannot_be_used(plain, monkeypatch, capsys, registry, message):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", plain)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry.format(free_port()))
    refused_before_the_search(capsys, message, "main.sales.churn")
