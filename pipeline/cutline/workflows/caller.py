"""Who called the verb: Python, the command line or `mlflow run`. Advice is given in the caller's own terms."""

import shlex
import subprocess
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal


@dataclass
class Caller:
    interface: Literal["python", "command", "project"] = "python"
    run_id: str | None = None  # the run that `mlflow run` opened
    launch: str = "mlflow run ."
    resume: str | None = None  # how to go on, should the work stop now

    def command(self, verb: str, **options: str) -> str:
        if self.interface == "python":
            return f"cutline.{verb}({', '.join(f'{name}={value!r}' for name, value in options.items())})"
        if self.interface == "command":
            return shell_line(["cutline", verb, *(word for name in options for word in (f"--{name}", options[name]))])
        words = [] if verb == "train" else ["-e", verb]
        words += [word for name, value in options.items() for word in ("-P", f"{name}={value}")]
        return f"{self.launch} {shell_line(words)}"


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def caller() -> Caller:
    return CALLER.get() or Caller()


def shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def progress(label: str, unit: str, total: int | None, done: int = 0) -> Any:
    """A bar on standard error. In a log file it is redrawn seldom."""
    from tqdm import tqdm

    seldom = caller().interface != "python" and not sys.stderr.isatty()
    pace = {"mininterval": 10 if seldom else 0.1, "maxinterval": 3600, "miniters": 1}
    return tqdm(desc=label, unit=unit, total=total, initial=done, unit_scale=unit == "row", smoothing=0, **pace)
