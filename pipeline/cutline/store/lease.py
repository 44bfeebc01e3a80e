"""One process at a time works on a training run."""

import hashlib
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow.exceptions import MlflowException

from cutline.errors import InputError
from cutline.store.runs import Run

BEAT_SECONDS, SILENT_SECONDS = 15, 60


def claim(run: Run, key: str) -> bool:
    """Whether this process is the first to ask for `key`. A param can be written only once, even in a race."""
    token = f"{time.time():.0f}-{uuid.uuid4().hex[:8]}"
    with suppress(MlflowException):
        run.store.client.log_param(run.id, key, token)
    return run.fetch().data.params.get(key) == token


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
    with lock:
        data = run.fetch().data
        holder, _, heard = data.tags.get("cutline.heartbeat", f"{machine} 0").partition(" ")
        wait = float(heard) + SILENT_SECONDS - time.time()
        if holder != machine and wait > 0 and data.tags.get("outcome", "running") == "running":
            raise InputError(f"{busy} If it has died, try again in {wait:.0f} s.")

        def beat() -> None:
            run.store.client.set_tag(run.id, "cutline.heartbeat", f"{machine} {time.time():.0f}")

        def keep_beating() -> None:
            while not ended.wait(BEAT_SECONDS):
                with suppress(MlflowException):
                    beat()

        with run.store.trying(f"write to the run {run.id}"):
            beat()
        if not claim(run, f"cutline.attempt.{sum(key.startswith('cutline.attempt.') for key in data.params) + 1}"):
            raise InputError(f"{busy} Let it finish, or stop it first.")
        ended = threading.Event()
        threading.Thread(target=keep_beating, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
