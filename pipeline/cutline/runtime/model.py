"""A model that takes raw rows to a decision."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .cells import UnreadableValue
from .columns import Column
from .encoders import Encoder, Inputs, with_encoded
from .learners import Learner, load_learner, save_learner
from .matrix import Encoded, encode
from .odds import Calibration, calibrate, logit
from .profile import Profile, notes
from .rules import Rule
from .steps import load_fields, save_fields
from .styles import Styles, styled

FORMAT = 2


@dataclass(frozen=True)
class Member:
    learner: Learner
    calibration: Calibration
    share: float
    takes: tuple[str, ...] = ()  # the switches of the encoders whose columns it gets

    def probability(self, inputs: Inputs, encoded: Mapping[type[Encoder], np.ndarray]) -> np.ndarray:
        own = {kind: columns for kind, columns in encoded.items() if kind.switch in self.takes}
        matrix = with_encoded(inputs.matrix, inputs, own)
        return calibrate(self.learner.margin(matrix), self.calibration)


@dataclass(frozen=True)
class Labels:
    """The user's own labels. With `rest`, every label but the positive one is negative."""

    positive: Any
    negative: Any
    rest: bool = False


@dataclass(frozen=True)
class Model:
    """The verbs use the fields and public methods of a saved copy, so those are part of the stored format."""

    columns: tuple[Column, ...]
    members: tuple[Member, ...]
    calibration: Calibration
    rule: Rule
    labels: Labels
    profile: tuple[Profile, ...] = ()  # of each column
    encoders: tuple[Encoder, ...] = ()  # which the members share

    def styles(self, given: Mapping[str, str | None], ahead: Iterable[pd.DataFrame] = ()) -> Styles:
        """What finds how one file writes the model's numbers and dates."""
        return Styles(given, ahead)

    def read(self, rows: pd.DataFrame) -> Encoded:
        labels = {each.label: each.name for each in self.columns if each.label is not None and each.name not in rows}
        rows = rows.rename(columns=labels) if labels else rows
        if absent := [column.name for column in self.columns if column.name not in rows.columns]:
            raise UnreadableValue(f"The rows lack the columns {absent}.")
        return encode(rows, styled(rows, self.columns))

    def margin(self, inputs: Inputs, encoded: Mapping[type[Encoder], np.ndarray] | None = None) -> np.ndarray:
        """Log odds of the members' mean probability, before the last calibration.

        `encoded` stands in for the encoders' columns.
        """
        encoded = encoded or {type(encoder): encoder.encode(inputs) for encoder in self.encoders}
        first, *others = (member.share * member.probability(inputs, encoded) for member in self.members)
        return logit(sum(others, first))

    def calibrated(self, margin: np.ndarray) -> np.ndarray:
        return calibrate(margin, self.calibration)

    def score(self, inputs: Inputs) -> np.ndarray:
        return self.calibrated(self.margin(inputs))

    def probability(self, rows: pd.DataFrame) -> np.ndarray:
        return self.score(self.read(rows).inputs)

    def predict(self, rows: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
        if threshold is not None and not self.rule.takes(threshold):
            raise UnreadableValue(f"The threshold is {threshold:g}, but must be a probability from 0 to 1.")
        rule = self.rule if threshold is None else self.rule.at(threshold)
        return self.decide(self.read(rows), rows.index, rule)

    def decide(self, rows: Encoded, index: pd.Index, rule: Rule) -> pd.DataFrame:
        probability = self.score(rows.inputs)
        flagged = rule.flags(probability)
        decided = {"probability": probability, "prediction": self._labels.take(flagged.astype(int))}
        if self.profile:
            known = {name: each for encoder in self.encoders for name, each in encoder.knows(rows.inputs).items()}
            decided["note"] = notes(rows.cells, self.columns, self.profile, known)
        return pd.DataFrame(decided, index=index)

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("probability", "prediction", "note") if self.profile else ("probability", "prediction")

    @property
    def packages(self) -> set[str]:
        """What must be installed to load it and score rows."""
        packages = {"numpy", "pandas", "pyarrow", "python-dateutil", "scipy"}
        for learner in (member.learner for member in self.members):
            packages.update(learner.packages, *(step.packages for step in learner.steps))
        return packages

    @cached_property
    def _labels(self) -> pd.Index:
        return pd.Index([self.labels.negative, self.labels.positive])

    def save(self, folder: Path) -> None:
        members = []
        for place, member in enumerate(self.members):
            learner = save_learner(member.learner, folder / f"member_{place}")
            members.append({"calibration": member.calibration, "share": member.share, "takes": member.takes} | learner)
        saved = {
            "format": FORMAT,
            "columns": [asdict(column) for column in self.columns],
            "members": members,
            "encoders": [
                save_fields(each, folder / f"encoder_{place}.npz") for place, each in enumerate(self.encoders)
            ],
            "calibration": self.calibration,
            "rule": asdict(self.rule),
            "labels": asdict(self.labels),
            "profile": [asdict(each) for each in self.profile],
        }
        (folder / "model.json").write_text(json.dumps(saved, indent=1))

    @classmethod
    def load(cls, folder: Path, known: Sequence[type]) -> "Model":
        """`known` holds the classes of its feature steps."""
        saved = json.loads((folder / "model.json").read_text())
        members = []
        for place, member in enumerate(saved["members"]):
            learner = load_learner(folder / f"member_{place}", member, known)
            members.append(Member(learner, tuple(member["calibration"]), member["share"], tuple(member["takes"])))
        encoders = [load_fields(name, folder / f"encoder_{at}.npz", known) for at, name in enumerate(saved["encoders"])]
        return cls(
            columns=tuple(map(Column.from_saved, saved["columns"])),
            members=tuple(members),
            calibration=tuple(saved["calibration"]),
            rule=Rule(**saved["rule"]),
            labels=Labels(**saved["labels"]),
            profile=tuple(map(Profile.from_saved, saved["profile"])),
            encoders=tuple(encoders),
        )
