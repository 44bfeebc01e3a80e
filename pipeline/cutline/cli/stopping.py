"""How the command's process ends: promptly, on a signal or when its work is done."""

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from cutline.interrupts import interrupt_main, orderly_interrupts

STOP_SECONDS, LINGER_SECONDS = 4, 1


@contextmanager
def stopping_on_signals(with_parent: bool) -> Iterator[None]:
    """SIGTERM acts as Ctrl-C, which under `mlflow run` sends both. A clean stop has a few seconds."""

    def announce(advice: str | None) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _leave_within(STOP_SECONDS, 1)
        with suppress(OSError):  # Ctrl-C also ends the reader of a pipe
            os.write(2, f"\n{advice}\n".encode() if advice else b"\n")

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        interrupt_main()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if with_parent:  # a terminated `mlflow run` passes nothing on
        threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()
    try:
        with orderly_interrupts(announce):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def exit_after(work: Callable[[], int]) -> NoReturn:
    """Exit with the status that `work` gives, once the libraries that it loaded have run their exit handlers.

    That spares the second in which Python takes its modules apart. It would also wait for any trial that still runs,
    before those handlers, so after a moment the process ends without either.
    """
    status = 1
    atexit.register(lambda: _leave(status))  # the first to be registered is the last to run
    status = work()
    _leave_within(LINGER_SECONDS, status)
    sys.exit(status)


def _leave_within(seconds: float, status: int) -> None:
    timer = threading.Timer(seconds, _leave, [status])
    timer.daemon = True
    timer.start()


def _leave(status: int) -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
