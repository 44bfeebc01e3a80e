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


class Stalling(LogisticRegression):
    """The first to fit in a process that has STALL_FILE writes its process id there, and never ends."""

    def fit(self, X, y):
        if "STALL_FILE" in os.environ and not (file := Path(os.environ["STALL_FILE"])).exists():
            file.write_text(str(os.getpid()))
            time.sleep(600)
        return super().fit(X, y)
