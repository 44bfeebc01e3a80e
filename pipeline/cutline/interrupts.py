"""Stopping between two of Cutline's own steps.

Python raises KeyboardInterrupt wherever it happens to be. Inside a library that is not safe: a transaction
keeps the store locked, a finalizer swallows the interrupt, and compiled code turns it into another error.
"""

import inspect
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NoReturn

PACKAGE, PATIENCE_SECONDS = Path(__file__).parent, 1


@contextmanager
def orderly_interrupts(announce: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Ctrl-C takes effect at the next call of one of Cutline's functions, or after a second without one.

    A handler that the program has set is left alone.
    """
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    overdue = threading.Timer(PATIENCE_SECONDS, interrupt_main)
    deadline = None

    def on_signal(*_: Any) -> None:
        nonlocal deadline
        if deadline is None:
            deadline = time.monotonic() + PATIENCE_SECONDS
            announce()
            overdue.start()
            sys.setprofile(on_event)
        elif time.monotonic() >= deadline:
            interrupt()

    def on_event(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and _is_step(frame.f_code):
            interrupt()

    def interrupt() -> NoReturn:
        overdue.cancel()
        sys.setprofile(None)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, on_signal)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if deadline and not isinstance(sys.exception(), KeyboardInterrupt):  # it was swallowed, or is still waiting
            interrupt()


def interrupt_main() -> None:
    """Press Ctrl-C from another thread, waking the main one if it waits. On Windows any SIGINT wakes it."""
    if hasattr(signal, "pthread_kill"):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        signal.raise_signal(signal.SIGINT)


def _is_step(code: CodeType) -> bool:
    """A generator is no step, because it is also entered to clean up."""
    own = code.co_filename.startswith(f"{PACKAGE}{os.sep}") and code.co_filename != __file__
    return own and not code.co_flags & inspect.CO_GENERATOR
