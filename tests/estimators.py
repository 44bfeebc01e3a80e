"""Classifiers that misbehave on purpose."""

import os
import threading
import time
from pathlib import Path

from sklearn.linear_model import LogisticRegression


class Unsaveable(LogisticRegression):
    def fit(self, X, y):
        self.lock_ = threading.Lock()
        return super().fit(X, y)


class Homemade(LogisticRegression):
    pass


class Stalling(LogisticRegression):
    """The first to fit in a process that has STALL_FILE writes its process id there, and never ends."""

    def fit(self, X, y):
        if "STALL_FILE" in os.environ and not (file := Path(os.environ["STALL_FILE"])).exists():
            file.write_text(str(os.getpid()))
            time.sleep(600)
        return super().fit(X, y)


def install(folder):
    """These classifiers as the installed package `misfits`, for a process that has `folder` on its path."""
    (folder / "misfits-1.0.dist-info").mkdir(parents=True)
    (folder / "misfits-1.0.dist-info/METADATA").write_text("Name: misfits\nVersion: 1.0\n")
    (folder / "misfits-1.0.dist-info/top_level.txt").write_text("misfits\n")
    (folder / "misfits.py").write_text(Path(__file__).read_text())
    return folder
