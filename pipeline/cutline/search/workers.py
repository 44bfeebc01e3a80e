"""Where trials run: on this machine's threads, or on a Dask cluster."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import optuna
from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from cutline.errors import CutlineError, InputError, cause, redact
from cutline.families.problem import Candidate, Problem
from cutline.search.trial import Bar, Trial, run_trial
from cutline.settings import Search

# Waits up to so many seconds for a trial, and gives None if it is still running.
Pending = Callable[[float], Trial | None]
Submit = Callable[[int, Candidate, Bar | None], Pending]
WORKERLESS_SECONDS = 120


@contextmanager
def thread_pool(jobs: int | None) -> Iterator[ThreadPoolExecutor]:
    """Threads that each fit on one core, with the libraries kept quiet. All is put back afterwards."""
    interval = sys.getswitchinterval()
    verbosity = optuna.logging.get_verbosity()
    # A boosting round is shorter than the 5 ms for which Python code otherwise keeps a waiting thread out.
    sys.setswitchinterval(2e-4)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    pool = ThreadPoolExecutor(jobs or cpu_count())
    try:
        with threadpool_limits(1, "blas"), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a trial reports this itself
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        optuna.logging.set_verbosity(verbosity)
        sys.setswitchinterval(interval)


@contextmanager
def start_workers(problem: Problem, search: Search) -> Iterator[Submit]:
    with thread_pool(search.jobs) as pool:
        if search.dask:
            with _cluster(problem, search.dask) as submit_to_cluster:
                yield submit_to_cluster
            return

        def submit(*task: Any) -> Pending:
            future = pool.submit(run_trial, problem, *task)
            return lambda seconds: _unless_late(future, seconds)

        try:
            yield submit
        finally:
            problem.close()


def _unless_late(future: Any, seconds: float) -> Trial | None:
    try:
        return future.result(seconds)
    except TimeoutError:
        return None


@contextmanager
def _cluster(problem: Problem, address: str) -> Iterator[Submit]:
    try:
        import dask
        import distributed
    except ImportError:
        raise InputError('search.dask needs Dask. In Cutline\'s folder, run: pip install ".[dask]"') from None
    try:
        client = distributed.Client(address, timeout=3, set_as_default=False)
    except Exception:
        raise InputError(f"No Dask scheduler answers at {redact(address)}. Start one, or mend search.dask.") from None

    def submit(number: int, candidate: Candidate, bar: Bar | None) -> Pending:
        future = client.submit(run_trial, shared, number, candidate, bar, pure=False)

        def wait(seconds: float) -> Trial | None:
            try:
                if not (trial := _unless_late(future, seconds)):
                    _await_workers(client)
                return trial
            except distributed.KilledWorker:
                return Trial(number, candidate, "failed", reason="The trial killed its Dask workers.")
            except Exception as error:
                raise CutlineError(f"The Dask cluster failed. {cause(error)}") from error

        return wait

    with client:
        _await_workers(client)
        # As a task rather than scattered data, it is made again if every worker that holds it dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.compute(dask.delayed(problem, traverse=False, name=f"problem-{time.time_ns()}"))
        yield submit


def _await_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, WORKERLESS_SECONDS)
    except TimeoutError:
        raise CutlineError(f"The Dask cluster has had no workers for {WORKERLESS_SECONDS} s.") from None
