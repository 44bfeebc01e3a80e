"""Real servers on loopback: MLflow, PostgreSQL and a browser."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from tests.kit import environment, wait_until

BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1900,1400"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(url):
    with suppress(requests.RequestException):
        return requests.get(url, timeout=2).ok


@contextmanager
def background(*words, ready=None, cwd=None, **env):
    """A process and all that it starts, killed at the end."""
    with tempfile.TemporaryFile("w+") as log:
        words = list(map(str, words))
        process = subprocess.Popen(
            words, cwd=cwd, env=environment(**env), stdout=log, stderr=log, start_new_session=True
        )
        try:
            wait_until(lambda: not ready or answers(ready) or process.poll() is not None, 300)
            assert process.poll() is None, log.seek(0) or log.read()
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@contextmanager
def serving(uri):
    port = free_port()
    words = ["mlflow", "models", "serve", "-m", uri, "--env-manager", "local", "--host", "127.0.0.1", "--port", port]
    with background(*words, ready=f"http://127.0.0.1:{port}/ping"):
        yield f"http://127.0.0.1:{port}/invocations"


@contextmanager
def tracking_server(backend, artifacts, port, *options, **env):
    words = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", "1"]
    words += ["--backend-store-uri", backend, "--artifacts-destination", artifacts, *options]
    url = f"http://127.0.0.1:{port}"
    with background(*words, ready=f"{url}/health", cwd=artifacts, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", **env):
        yield url


@pytest.fixture(scope="module")
def postgres():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found[-1]).parent, free_port()
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "postgres")

        def call(program, *words):
            subprocess.run(
                [programs / program, "-D", "db", *words], cwd=folder, check=True, capture_output=True, **owner
            )

        call("initdb", "-U", "cutline", "-A", "trust", "--no-sync", "-E", "UTF8")
        call("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql+psycopg2://cutline:pg-secret@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("Chromium and chromedriver are not installed")
    flags = webdriver.ChromeOptions()
    for flag in BROWSER_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        flags.add_argument(flag)
    # The MLflow UI must reach nothing but its own server.
    flags.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(flags, webdriver.ChromeService(driver)) as chromium:
        yield chromium
