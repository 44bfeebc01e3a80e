"""A model that takes raw rows to a decision."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .cells import UnreadableValue
from .columns import Column
from .learners import Learner
from .matrix import Encoded, read_rows
from .odds import Calibration, calibrate, logit
from .profile import Profile, notes
from .styles import styled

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
    profile: tuple[Profile, ...] = ()  # of each column

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        """Log odds of the members' mean probability, before the last calibration."""
        shares = [each.share * calibrate(each.learner.margin(matrix), each.calibration) for each in self.members]
        return logit(sum(shares[1:], shares[0]))

    def read(self, rows: pd.DataFrame) -> Encoded:
        labels = {each.label: each.name for each in self.columns if each.label is not None and each.name not in rows}
        rows = rows.rename(columns=labels) if labels else rows
        if absent := [column.name for column in self.columns if column.name not in rows.columns]:
            raise UnreadableValue(f"The rows lack the columns {absent}.")
        return read_rows(rows, styled(rows, self.columns))

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        return calibrate(self.margin(self.read(rows).matrix), self.calibration)

    def predict(self, rows: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        return self.decide(self.read(rows), rows.index, threshold)

    def decide(self, rows: Encoded, index: pd.Index, threshold: float | None = None) -> pd.DataFrame:
        if threshold is None:
            threshold = self.threshold
        elif threshold != self.threshold and not 0 <= threshold <= 1:
            raise UnreadableValue(f"The threshold is {threshold:g}, but must be a probability from 0 to 1.")
        probability = calibrate(self.margin(rows.matrix), self.calibration)
        decided = {"probability": probability, "prediction": self._labels.take((probability >= threshold).astype(int))}
        if self.profile:
            decided["note"] = notes(rows.cells, self.columns, self.profile)
        return pd.DataFrame(decided, index=index)

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("probability", "prediction", "note") if self.profile else ("probability", "prediction")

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
            "profile": [asdict(each) for each in self.profile],
        }
        (folder / "model.json").write_text(json.dumps(saved, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Model":
        return cls.from_saved(json.loads((folder / "model.json").read_text()), folder)

    @classmethod
    def from_saved(cls, saved: dict[str, Any], folder: Path) -> "Model":
        columns = tuple(
            Column(**each | {name: tuple(each[name]) for name in ("missing", "levels", "aliases")})
            for each in saved["columns"]
        )
        profile = tuple(map(Profile.from_saved, saved["profile"]))
        members = tuple(
            Member(Learner.load(folder / f"member_{place}", each), tuple(each["calibration"]), each["share"])
            for place, each in enumerate(saved["members"])
        )
        return cls(
            columns, members, tuple(saved["calibration"]), saved["threshold"], Labels(**saved["labels"]), profile
        )
