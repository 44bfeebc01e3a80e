"""Ctrl-C at the worst moments."""

import signal
import sqlite3
import time
import weakref
from contextlib import closing, suppress

import pytest
from sqlalchemy import Engine, event

import cutline
from cutline.interrupts import on_interrupt_say, orderly_interrupts, stop_if_asked
from tests.kit import QUICK, customers


@pytest.fixture(autouse=True)
def pythons_own_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def press():
    signal.raise_signal(signal.SIGINT)


def test_a_finalizer_does_not_swallow_it_and_two_presses_are_one():
    reached = []
    with pytest.raises(KeyboardInterrupt), orderly_interrupts(reached.append):
        on_interrupt_say("announced")
        weakref.finalize(set(), press)
        press()
        reached.append("other code")
        stop_if_asked()
        reached.append("Cutline's next step")
    assert reached == ["announced", "other code"]


def test_cleaning_up_is_not_interrupted_again():
    cleaned = False
    with pytest.raises(KeyboardInterrupt), orderly_interrupts():
        try:
            press()
            stop_if_asked()
        finally:
            stop_if_asked()
            cleaned = True
    assert cleaned


def test_once_a_library_has_swallowed_it_the_next_safe_place_stops():
    passed = False
    with pytest.raises(KeyboardInterrupt), orderly_interrupts():
        with suppress(KeyboardInterrupt):
            press()
            time.sleep(60)
        stop_if_asked()
        passed = True
    assert not passed


def test_a_long_wait_is_broken_off():
    woke = False
    with pytest.raises(KeyboardInterrupt), orderly_interrupts():
        press()
        time.sleep(60)
        woke = True
    assert not woke


def test_without_signals_to_threads_it_still_arrives(monkeypatch):
    monkeypatch.delattr(signal, "pthread_kill")  # as on Windows
    with pytest.raises(KeyboardInterrupt), orderly_interrupts():
        press()
        for step in range(6000):  # noqa: B007
            time.sleep(0.01)
    assert step < 5999


@pytest.mark.parametrize("step", [str, stop_if_asked])
def test_it_is_not_lost_at_the_end_of_the_work(step):
    with pytest.raises(KeyboardInterrupt), orderly_interrupts(), suppress(KeyboardInterrupt):
        press()
        step()


def test_a_programs_own_handler_stays():
    heard = []
    signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    with orderly_interrupts():
        press()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert heard == [signal.SIGINT]


@pytest.mark.parametrize("statement", ["INSERT INTO runs", "INSERT INTO metrics", "INSERT INTO model_versions"])
def test_in_mid_transaction_it_leaves_the_store_free_and_nothing_running(module_store, statement):
    pressed = []

    def press_once(connection, cursor, sql, *_):
        if sql.startswith(statement) and not pressed:
            pressed.append(sql)
            press()

    event.listen(Engine, "after_cursor_execute", press_once)
    try:
        with pytest.raises(KeyboardInterrupt) as kept:  # a notebook keeps the traceback too
            cutline.train(customers(), "churn", **QUICK)
    finally:
        event.remove(Engine, "after_cursor_execute", press_once)
    assert not any("sqlalchemy" in str(entry.path) for entry in kept.traceback)
    with closing(sqlite3.connect("mlflow.db", timeout=0)) as database:
        database.execute("BEGIN EXCLUSIVE")
    assert {each.info.status for each in module_store.search_runs(["0"])} <= {"KILLED", "FINISHED"}
