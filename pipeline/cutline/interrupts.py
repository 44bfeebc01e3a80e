"""Stopping between two of Cutline's own steps.

Python raises KeyboardInterrupt wherever it happens to be. Inside a library that is not safe: a transaction
keeps the store locked, a finalizer swallows the interrupt, and compiled code turns it into another error.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

PATIENCE_SECONDS = 1


@dataclass
class Deferral:
    """The handler of Ctrl-C. It notes a press, which `stop_if_asked` then acts on."""

    announce: Callable[[str | None], None]
    overdue: threading.Timer  # presses again, in case no step ends in time
    advice: str | None = None  # on how to go on, should the work stop now
    deadline: float | None = None

    def __call__(self, *_: object) -> None:
        if self.deadline is None:
            self.deadline = time.monotonic() + PATIENCE_SECONDS
            self.announce(self.advice)
            self.overdue.start()
        elif time.monotonic() >= self.deadline:
            self.interrupt()

    def interrupt(self) -> NoReturn:
        self.overdue.cancel()
        raise KeyboardInterrupt


@contextmanager
def orderly_interrupts(announce: Callable[[str | None], None] = lambda advice: None) -> Iterator[None]:
    """Ctrl-C takes effect at the next `stop_if_asked`, or after a second without one.

    A handler that the program has set is left alone.
    """
    if not _is_main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    deferral = Deferral(announce, threading.Timer(PATIENCE_SECONDS, interrupt_main))
    signal.signal(signal.SIGINT, deferral)
    try:
        yield
    finally:
        deferral.overdue.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if deferral.deadline and not isinstance(sys.exception(), KeyboardInterrupt):  # swallowed, or still waiting
            deferral.interrupt()


def stop_if_asked() -> None:
    """A safe place to stop, such as before a use of the store or between two trials. Cleaning up is let finish."""
    deferral = _deferral()
    if deferral and deferral.deadline and sys.exception() is None:
        deferral.interrupt()


def on_interrupt_say(advice: str) -> None:
    if deferral := _deferral():
        deferral.advice = advice


def interrupt_main() -> None:
    """Press Ctrl-C from another thread, waking the main one if it waits. On Windows any SIGINT wakes it."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


def _deferral() -> Deferral | None:
    handler = signal.getsignal(signal.SIGINT)
    return handler if isinstance(handler, Deferral) and _is_main_thread() else None


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
