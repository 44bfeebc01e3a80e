"""Timing whole processes from an empty folder, and functions in turn."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
# A child's peak memory starts at its parent's, so a small process stands between them.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    gigabytes: float
    output: str


def process(*words: object, cwd: str | Path | None = None) -> Cost:
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-Sc", METER, *map(str, words)], cwd=cwd or empty, capture_output=True, text=True
        )
        wall = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    output, _, usage = done.stdout.rstrip().rpartition("\n")
    user, system, kilobytes = map(float, usage.split())
    return Cost(wall, user + system, kilobytes / 1e6, output)


def seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def in_turn(name: str, baseline: Callable[[], object], own: Callable[[], object], repeats: int = 3) -> None:
    theirs, ours = map(statistics.median, zip(*[(seconds(baseline), seconds(own)) for _ in range(repeats)]))
    print(
        f"{name}: baseline {theirs:.4f} s, Cutline {ours:.4f} s; {theirs / ours:.2f}x as fast",
        flush=True,
    )
