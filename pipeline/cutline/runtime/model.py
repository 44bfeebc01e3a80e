"""A model that takes raw rows to a decision."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .columns import Column
from .learners import Learner
from .matrix import encode
from .odds import Calibration, calibrate, logit

FORMAT = 2


@dataclass(frozen=True)
class Member:
    learner: Learner
    calibration: Calibration
    share: float


@dataclass(frozen=True)
class Labels:
    """The user's own labels. With `rest`, every label but the positive one is negative."""

    positive: Any
    negative: Any
    rest: bool = False


@dataclass(frozen=True)
class Model:
    columns: tuple[Column, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    threshold: float
    labels: Labels

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        """Log odds of the members' mean probability, before the last calibration."""
        shares = [each.share * calibrate(each.learner.margin(matrix), each.calibration) for each in self.members]
        return logit(sum(shares[1:], shares[0]))

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        return calibrate(self.margin(encode(rows, self.columns)), self.calibration)

    def predict(self, rows: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        probability = self.probability(rows)
        flagged = probability >= (self.threshold if threshold is None else threshold)
        prediction = self._labels.take(flagged.astype(np.intp))
        return pd.DataFrame({"probability": probability, "prediction": prediction}, index=rows.index)

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index([self.labels.negative, self.labels.positive])

    def save(self, folder: Path) -> None:
        members = [
            {"calibration": each.calibration, "share": each.share} | each.learner.save(folder / f"member_{place}")
            for place, each in enumerate(self.members)
        ]
        saved = {
            "format": FORMAT,
            "columns": [asdict(column) for column in self.columns],
            "members": members,
            "calibration": self.calibration,
            "threshold": self.threshold,
            "labels": asdict(self.labels),
        }
        (folder / "model.json").write_text(json.dumps(saved, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Model":
        saved = json.loads((folder / "model.json").read_text())
        columns = tuple(
            Column(each["name"], each["kind"], each["style"], tuple(each["levels"]), tuple(each["missing"]))
            for each in saved["columns"]
        )
        members = tuple(
            Member(Learner.load(folder / f"member_{place}", each), tuple(each["calibration"]), each["share"])
            for place, each in enumerate(saved["members"])
        )
        return cls(columns, members, tuple(saved["calibration"]), saved["threshold"], Labels(**saved["labels"]))
