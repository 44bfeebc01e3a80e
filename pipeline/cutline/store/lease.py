"""One process at a time works on a training run."""

import hashlib
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow.exceptions import MlflowException

from cutline.errors import InputError
from cutline.store.isolation import environment
from cutline.store.runs import Run

HEARTBEAT = "cutline.heartbeat."
BEAT_SECONDS, SILENT_SECONDS, YIELD_SECONDS = 15, 60, 2


@contextmanager
def lease(run: Run) -> Iterator[None]:
    """A file lock guards the run on this machine, and ends with its process. A heartbeat guards it from others."""
    path = Path(tempfile.gettempdir(), f"cutline-{run.id}.lock")
    machine = hashlib.sha256(f"{socket.gethostname()}{path}".encode()).hexdigest()[:12]
    busy = f"Another process is working on the run {run.id}."
    try:
        lock = FileLock(path, timeout=0, mode=0o666).acquire()
    except Timeout:
        raise InputError(f"{busy} Let it finish, or stop it first.") from None
    with lock, _beating(run, HEARTBEAT + machine):
        if others := _rivals(run, HEARTBEAT + machine):
            wait = max(others.values()) + SILENT_SECONDS - time.time()
            raise InputError(f"{busy} If it has died, try again in {wait:.0f} s.")
        yield


@contextmanager
def _beating(run: Run, tag: str) -> Iterator[None]:
    """Keep the time in a tag of the run, and take the tag off at the end."""
    client, ended = run.store.client, threading.Event()

    def beat() -> None:
        client.set_tag(run.id, tag, f"{time.time():.0f}")

    def keep_beating() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(MlflowException):
                beat()

    with run.store.trying(f"write to the run {run.id}"):
        beat()
    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield
    finally:
        ended.set()
        heart.join(YIELD_SECONDS)  # a beat that is under way would put the tag back
        with suppress(Exception), environment({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}):  # it expires anyway
            client.delete_tag(run.id, tag)


def _rivals(run: Run, own: str) -> dict[str, float]:
    """The live heartbeats of other machines, by their tags.

    Each machine beats before it looks, so of two that come at once, at least one sees the other. The one whose tag
    sorts first then waits a moment for the other to give way.
    """
    deadline = time.monotonic() + YIELD_SECONDS
    while True:
        beats = {tag: float(heard) for tag, heard in run.fetch().data.tags.items() if tag.startswith(HEARTBEAT)}
        others = {tag: heard for tag, heard in beats.items() if tag != own and time.time() < heard + SILENT_SECONDS}
        if not others or min(others) < own or time.monotonic() > deadline:
            return others
        time.sleep(0.05)
