"""Machines that want the same run. Each has its own folder for file locks."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cutline import InputError
from cutline.store import lease as leasing
from cutline.store.connection import connect
from cutline.store.runs import start_run

HERE = threading.local()


@pytest.fixture
def run(module_store, monkeypatch):
    monkeypatch.setattr(leasing.tempfile, "gettempdir", lambda: HERE.folder)
    with connect() as store:
        yield start_run(store, "0", "wanted", {})


def lease(run, folder):
    folder.mkdir(exist_ok=True)
    HERE.folder = folder
    return leasing.lease(run)


def test_another_machine_waits_its_turn_and_nothing_is_left_in_the_run(run, tmp_path, monkeypatch):
    monkeypatch.setattr(leasing, "YIELD_SECONDS", 0)
    with lease(run, tmp_path / "a"), pytest.raises(InputError, match="try again in"), lease(run, tmp_path / "b"):
        pass
    with lease(run, tmp_path / "b"):
        pass
    data = run.fetch().data
    assert not data.params and not [tag for tag in data.tags if tag.startswith("cutline")]


def test_a_dead_machine_is_passed_over(run, tmp_path):
    run.log(tags={f"{leasing.HEARTBEAT}0": time.time() - leasing.SILENT_SECONDS})
    with lease(run, tmp_path):
        assert sum(tag.startswith(leasing.HEARTBEAT) for tag in run.fetch().data.tags) == 2


def test_of_machines_that_come_at_once_one_gets_it(run, tmp_path):
    start, end = threading.Barrier(3, timeout=60), threading.Barrier(3, timeout=60)

    def gets_it(name):
        start.wait()
        try:
            with lease(run, tmp_path / name):
                end.wait()
                return True
        except InputError:
            end.wait()
            return False

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(gets_it, "abc")) == 1
