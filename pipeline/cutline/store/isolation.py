"""Working inside someone else's process: their MLflow state neither shapes Cutline's runs nor is changed by them."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context

import mlflow
from mlflow.utils.autologging_utils import disable_autologging

QUIET = {
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_UV_AUTO_DETECT": "false",  # it would copy the working folder's uv.lock into the model
}
SET_ASIDE = dict.fromkeys(("MLFLOW_ENABLE_ASYNC_LOGGING", "MLFLOW_ACTIVE_MODEL_ID", "_MLFLOW_ACTIVE_MODEL_ID"))


@contextmanager
def isolated() -> Iterator[None]:
    """MLflow is quiet, writes at once, and logs no fit by itself."""
    mlflow.get_active_model_id()  # a thread reads it from the environment once, which must be the caller's own
    quiet = {name: value for name, value in QUIET.items() if name not in os.environ}
    with environment(quiet | SET_ASIDE), disable_autologging(), ExitStack() as stack:
        for logger in map(logging.getLogger, ("mlflow", "alembic", "urllib3")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """None unsets a variable."""
    before = {name: os.environ.pop(name) for name in values if name in os.environ}
    os.environ.update({name: value for name, value in values.items() if value is not None})
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def without_active_model(log: Callable[[], object]) -> None:
    """MLflow gives every metric to the thread's active model too. A new thread has none."""
    if mlflow.get_active_model_id() is None:
        log()
        return
    with ThreadPoolExecutor(1) as thread:
        thread.submit(copy_context().run, log).result()
