"""Running one verb for the command line or `mlflow run`, and printing how it ended."""

import gc
import json
import os
import subprocess
import sys
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TextIO

import cutline
from cutline.caller import CALLER, Caller
from cutline.cli.arguments import Request, parse
from cutline.cli.stopping import exit_after, stopping_on_signals
from cutline.errors import CutlineError, Refused, cause, redact
from cutline.interrupts import stop_if_asked
from cutline.store.address import TRACKING, probe


@dataclass(frozen=True)
class Ending:
    outcome: str = "done"
    status: int = 0
    result: Any = None
    message: str | None = None


def main(as_project: bool = False) -> NoReturn:
    words = sys.argv[1:]
    if words[:1] == ["--version"]:
        print(f"cutline {cutline.__version__}")
        sys.exit(0)
    if not words or words[0] == "help" or {"-h", "--help"}.intersection(words):
        from cutline.cli.help import help_text

        with suppress(BrokenPipeError):
            print(help_text(next((word for word in words[:2] if word != "help"), None)), flush=True)
        sys.exit(0)
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_DISABLE_AGENT_HINT", "true")
    CALLER.set(Caller("project", os.environ.get("MLFLOW_RUN_ID")) if as_project else Caller("command"))
    exit_after(lambda: _answer(words, as_project))


def _answer(words: list[str], as_project: bool) -> int:
    out, run_id = _keep_stdout(), CALLER.get().run_id
    as_json = "--json" in words
    try:
        with stopping_on_signals(with_parent=bool(run_id)):
            request = parse(words, as_project)
            as_json = bool(request.options.pop("json", False))
            ending = _run(request, out)
    except KeyboardInterrupt:
        ending = Ending("interrupted", 1, message="Stopped.")
    except Exception as error:
        ending = _failure(error)
    with suppress(OSError):  # a closed pipe, or a full disk
        _tell(ending, out, as_json)
    if run_id:
        _tag_outcome(run_id, ending.outcome)
    return ending.status


def _run(request: Request, out: TextIO) -> Ending:
    probe(os.environ.get(TRACKING, ""))
    if not os.environ.get("CUTLINE_DEBUG"):
        warnings.simplefilter("ignore")  # what users need to know is in the summary
    gc.disable()  # imports make millions of objects that live to the end
    if request.verb == "ui":
        return Ending(status=_serve(request, out))
    verb = getattr(cutline, request.verb)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    return Ending(result=verb(**request.options))


def _serve(request: Request, out: TextIO) -> int:
    from cutline.verbs.ui import ui

    server = ui(*map(str, request.options.values()))
    stop_if_asked()
    stopping = " (Ctrl-C stops it)" if server.command else ""
    print(f"The MLflow UI is at {server.address}{stopping}", file=out, flush=True)
    if not server.command:
        return 0
    if sys.platform == "win32":  # where exec would leave the server behind, deaf to Ctrl-C
        return subprocess.call(server.command, env=server.environment)
    os.execve(server.command[0], server.command, server.environment)


def _failure(error: Exception) -> Ending:
    if os.environ.get("CUTLINE_DEBUG"):
        print(redact(traceback.format_exc()), file=sys.stderr)
    known = error if isinstance(error, CutlineError) else CutlineError(f"{cause(error)} Set CUTLINE_DEBUG=1 for more.")
    message = "\n".join([redact(str(known)), *getattr(error, "__notes__", ())])
    return Ending(known.outcome, known.status, error.result if isinstance(error, Refused) else None, message)


def _tell(ending: Ending, out: TextIO, as_json: bool) -> None:
    if ending.result is not None:
        print(_printable(str(ending.result)), file=sys.stderr if as_json else out, flush=True)
    if ending.message:
        opening = {"refused": "\nRefused: ", "interrupted": ""}.get(ending.outcome, "Error: ")
        print(_printable(opening + ending.message), file=sys.stderr)
    if as_json:
        fields = {"outcome": ending.outcome}
        if ending.result is not None:
            fields |= ending.result.to_dict()
        if ending.message:
            fields["error"] = ending.message
        print(json.dumps(fields), file=out, flush=True)


def _keep_stdout() -> TextIO:
    """Standard output for the result alone. Whatever a library prints goes to standard error."""
    out = os.fdopen(os.dup(1), "w", errors="backslashreplace")
    os.dup2(2, 1)
    return out


def _printable(text: str) -> str:
    """A label or column name must not carry control codes to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _tag_outcome(run_id: str, outcome: str) -> None:
    with suppress(CutlineError):  # the store may be what failed
        from cutline.store.opening import tag_outcome

        tag_outcome(run_id, outcome)
