"""Arguments in, text out: the only place that prints or exits."""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TextIO

import cutline
from cutline.arguments import Request, parse, usage
from cutline.errors import CutlineError, Refused, cause, redact
from cutline.interrupts import interrupt_main, orderly_interrupts
from cutline.locations import CONF
from cutline.store.address import TRACKING, probe
from cutline.workflows.caller import CALLER, Caller

STOP_SECONDS = 4


def main(as_project: bool = False) -> NoReturn:
    words = sys.argv[1:]
    if not words or {"-h", "--help"}.intersection(words) or words[0] in ("help", "--version"):
        verb = next((word for word in words[:2] if word != "help"), None)
        print(f"cutline {cutline.__version__}" if verb == "--version" else usage(verb, CONF))
        sys.exit(0)
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "true")
    caller = Caller("project", os.environ.get("MLFLOW_RUN_ID")) if as_project else Caller("command")
    CALLER.set(caller)
    out = _keep_stdout()
    as_json, outcome, status, result, message = "--json" in words, "done", 0, None, None
    try:
        with _stopping_on_signals(caller):
            request = parse(words, as_project)
            as_json = bool(request.options.pop("json", False))
            result = _run(request, out)
    except KeyboardInterrupt:
        outcome, status, message = "interrupted", 1, "Stopped."
    except Exception as error:
        if os.environ.get("CUTLINE_DEBUG"):
            print(redact(traceback.format_exc()), file=sys.stderr)
        known = (
            error if isinstance(error, CutlineError) else CutlineError(f"{cause(error)} Set CUTLINE_DEBUG=1 for more.")
        )
        outcome, status = known.outcome, known.status
        message = "\n".join([redact(str(known)), *getattr(error, "__notes__", ())])
        result = error.result if isinstance(error, Refused) else None
    with suppress(OSError):  # a closed pipe, or a full disk
        _tell(outcome, result, message, out, as_json)
    if caller.run_id:
        _tag_outcome(caller.run_id, outcome)
    atexit._run_exitfuncs()  # libraries free what they hold in the system
    _leave(status)


def _tell(outcome: str, result: Any, message: str | None, out: TextIO, as_json: bool) -> None:
    if result is not None:
        print(_printable(str(result)), file=sys.stderr if as_json else out, flush=True)
    if message:
        opening = {"refused": "\nRefused: ", "interrupted": ""}.get(outcome, "Error: ")
        print(_printable(opening + message), file=sys.stderr)
    if as_json:
        fields = (result.to_dict() if result is not None else {}) | ({"error": message} if message else {})
        print(json.dumps({"outcome": outcome} | fields), file=out, flush=True)


def _run(request: Request, out: TextIO) -> Any:
    probe(os.environ.get(TRACKING, ""))
    if not os.environ.get("CUTLINE_DEBUG"):
        warnings.simplefilter("ignore")  # what users need to know is in the summary
    gc.disable()  # imports make millions of objects that live to the end
    if request.verb == "ui":
        _serve(request, out)
    verb = getattr(cutline, request.verb)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    return verb(**request.options)


def _serve(request: Request, out: TextIO) -> NoReturn:
    from cutline.workflows.ui import ui

    server = ui(*map(str, request.options.values()))
    print(f"The MLflow UI is at {server.address}" + " (Ctrl-C stops it)" * bool(server.command), file=out, flush=True)
    if server.command and sys.platform == "win32":  # where exec would leave the server behind, deaf to Ctrl-C
        _leave(subprocess.call(server.command, env=server.environment))
    if server.command:
        os.execve(server.command[0], server.command, server.environment)
    _leave(0)


def _keep_stdout() -> TextIO:
    """Standard output for the result alone. Whatever a library prints goes to standard error."""
    out = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    return out


def _printable(text: str) -> str:
    """A label or column name must not carry control codes to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


@contextmanager
def _stopping_on_signals(caller: Caller) -> Iterator[None]:
    """SIGTERM acts as Ctrl-C, which under `mlflow run` sends both. A clean stop has a few seconds."""

    def announce() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        threading.Timer(STOP_SECONDS, _leave, [1]).start()
        with suppress(OSError):  # Ctrl-C also ends the reader of a pipe
            os.write(2, f"\n{caller.resume}\n".encode() if caller.resume else b"\n")

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        interrupt_main()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if caller.run_id:  # a terminated `mlflow run` passes nothing on
        threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()
    try:
        with orderly_interrupts(announce):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _tag_outcome(run_id: str, outcome: str) -> None:
    with suppress(CutlineError):  # the store may be what failed
        from cutline.workflows.launching import tag_outcome

        tag_outcome(run_id, outcome)


def _leave(status: int) -> NoReturn:
    """Without waiting for trials that are still running, or for the interpreter's slow farewell."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
