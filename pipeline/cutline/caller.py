"""Who called the verb: Python, the command line or `mlflow run`. Advice is given in the caller's own terms."""

import shlex
import subprocess
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Caller:
    interface: Literal["python", "command", "project"]
    run_id: str | None = None  # the run that `mlflow run` opened

    def command(self, verb: str, options: dict[str, str], launch: list[str]) -> str:
        """What this caller would type. `launch` are the words that start the project."""
        if self.interface == "python":
            arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
            return f"cutline.{verb}({arguments})"
        if self.interface == "command":
            words = ["cutline", verb]
            for name, value in options.items():
                words += [f"--{name}", value]
        else:
            words = list(launch) if verb == "train" else [*launch, "-e", verb]
            for name, value in options.items():
                words += ["-P", f"{name}={value}"]
        return shell_line(words)


PYTHON = Caller("python")
# The command line sets it once, so that the verbs' public signatures need not carry it.
CALLER = ContextVar("caller", default=PYTHON)


def shell_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def progress(label: str, unit: str, total: int | None, done: int = 0) -> Any:
    """A bar on standard error. In a log file it is redrawn seldom."""
    from tqdm import tqdm

    is_logged = CALLER.get() != PYTHON and not sys.stderr.isatty()
    pace = {"mininterval": 10 if is_logged else 0.1, "maxinterval": 3600, "miniters": 1}
    return tqdm(desc=label, unit=unit, total=total, initial=done, unit_scale=unit == "row", smoothing=0, **pace)
