"""Reading what format 1 stored as format 2. The files themselves are never changed."""

import hashlib
import re
from ast import literal_eval
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from cutline.data.columns import guess_column
from cutline.data.dataset import Guesses
from cutline.data.identifiers import why_useless
from cutline.data.kinds import sample_of
from cutline.data.preparation import Method
from cutline.runtime.cells import MISSING, key
from cutline.runtime.columns import Column
from cutline.runtime.encoders import Inputs
from cutline.runtime.kinds import Kind
from cutline.runtime.learners import Averaged, Boosted, Estimator, Linear
from cutline.runtime.matrix import Encoded
from cutline.runtime.model import Labels, Member, Model
from cutline.runtime.rules import Rule
from cutline.store.model_code import Code

CODE_OF_FORMAT_1 = "f858abf7e4488940ae1ceb0216e61ddd323d3c85b86cba6968a16f114925680a"
LEARNERS = {"boosted": Boosted, "forest": Averaged, "linear": Linear, "estimator": Estimator}
LEAK = re.compile(r"""(?:Column|Whether) ('.*'|".*") (?:is missing )?(?:nearly )?gives the target away""")
NAMED_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index))$|[a-z](?:Id|ID)$|(?i:^id[\W_])|^Unnamed: 0$")
DATE = re.compile(
    r"(\d\d?)([./-])\d\d?\2\d\d|\d{4}([./-])\d\d?\3\d|\d{4}-\d\d$|"
    r"(?:[a-z]+,? )?(?:\d\d?[a-z.]*[ -]?[a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?[a-z]*)[ ,-]+\d\d"
)


def upgrade_training(training: dict[str, Any], of_source: Callable[[], dict[str, Any] | None]) -> dict[str, Any]:
    """`of_source` gives the training of the version that this one was retuned from."""
    if "leaks" in training:
        return training
    settings, source = training["settings"], of_source()
    named = [literal_eval(found[1]) for found in map(LEAK.match, training["findings"]) if found]
    leaks = [name for name in named if key(name) not in map(key, settings["keep"])]
    stated = source is not None and (source["stated"] or source["settings"]["objective"] != settings["objective"])
    return training | {"leaks": leaks, "stated": stated}


def upgrade_scores(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Format 1 marked every test row that equals a training row. Where training rows match as often, it is chance."""
    if "identifiers" in arrays:
        return arrays
    sizes = np.unique(arrays["seen"], return_counts=True)[1]
    by_chance = arrays["repeats"].mean() <= 2 * sizes[sizes > 1].sum() / sizes.sum()
    return arrays | {"repeats": arrays["repeats"] & ~by_chance, "identifiers": np.array([], str)}


def upgrade_assessment(saved: dict[str, Any]) -> dict[str, Any]:
    """A trial of format 1 had a threshold in place of a rule."""
    if "tuning" in saved:
        return saved
    tuning = dict(saved["cutoff"])
    tuning["rule"] = {"threshold": tuning.pop("threshold")}
    return saved | {"tuning": tuning}


def upgrade_code(folder: Path) -> Code | None:
    """Format 1 saved one file, which ends in MLflow's wrapper. Without that, it serves as a package."""
    if not (file := folder / "scoring.py").is_file():
        return None
    scoring = file.read_text("utf-8").partition("\n\nimport mlflow\n")[0]
    return {"__init__.py": f"{scoring}\n\nload = Model.load\n".encode()}


def is_released(code: Code) -> bool:
    """Whether this is the very code of format 1, which is as safe to run as Cutline itself."""
    return len(code) == 1 and hashlib.sha256(*code.values()).hexdigest() == CODE_OF_FORMAT_1


def upgrade_model(own: Any, code: ModuleType) -> Model:
    """A model of format 1 gets today's fields and methods, behind which its own code reads, scores and saves."""
    if code.FORMAT != 1:
        return own

    class OwnColumn(Column):
        def read(self, values: pd.Series) -> np.ndarray:
            return code.Column(self.name, self.kind, self.style, missing=self.missing).read(values)

        def codes(self, values: pd.Series) -> np.ndarray:
            return self.read(values) if self.kind == "boolean" else super().codes(values)

    class OwnModel(Model):
        def read(self, rows: pd.DataFrame) -> Encoded:
            return Encoded(Inputs(code.encode(rows, own.columns)), cells=[])

        def margin(self, inputs: Inputs, encoded: object = None) -> np.ndarray:
            return own.margin(inputs.matrix)

        def calibrated(self, margin: np.ndarray) -> np.ndarray:
            return code.calibrate(margin, self.calibration)

        def save(self, folder: Path) -> None:
            replace(own, calibration=self.calibration, threshold=self.rule.threshold).save(folder)

    columns = tuple(
        OwnColumn(old.name, old.kind, old.style, old.missing, grouped=old.style == ",").knowing(old.levels)
        for old in own.columns
    )
    # The members only say which packages a retuned copy requires.
    members = tuple(
        Member(LEARNERS[old.learner.engine](old.learner.fitted), old.calibration, old.share) for old in own.members
    )
    return OwnModel(columns, members, own.calibration, Rule(own.threshold), Labels(**vars(own.labels)))


def method_of(version: int) -> Method:
    """A resumed run must find the label, the columns and the split that its trials were scored on."""
    return Method(Guesses(_guess, _why_useless), rarer_is_positive=True, screens=False) if version == 1 else Method()


def _guess(values: pd.Series, kind: Kind | None, missing: tuple[str, ...]) -> Column:
    """In format 1, text, yes and no, spans and rarer spellings of a date were categories, and 20240131 a number."""
    column = replace(guess_column(values.rename(""), kind, missing), name=str(values.name), first_year=1969)
    if column.kind == "text":
        return Column(column.name, "category")
    texts = set(map(key, sample_of(values.dropna()).tolist())) - {*MISSING, *missing}
    if kind or values.dtype.kind in "bmM" or isinstance(values.dtype, pd.PeriodDtype) or not texts:
        return column
    if column.kind == "date" and all(text.isdigit() for text in texts):
        return Column(column.name, "number")
    is_new = (
        column.holds_spans
        or (column.kind == "boolean" and (values.dtype == "category" or not texts <= {"true", "false"}))
        or (column.kind == "date" and 2 * sum(bool(DATE.match(text)) for text in texts) < len(texts))
    )
    return Column(column.name, "category") if is_new else column


def _why_useless(column: Column, values: pd.Series) -> str | None:
    """Format 1 knew identifiers by fewer names, and took more numbers for them."""
    reason, named = why_useless(replace(column, name=""), values), bool(NAMED_ID.search(column.name))
    if column.kind == "category":
        sample = values.iloc[:: max(1, len(values) // 50_000)]
        many = len(set(column.read(sample)) - {""}) > max(100, 0.2 * len(sample))
        return reason or ("identifier" if named and many else None)
    present = values.dropna().to_numpy()
    if reason == "constant" or column.kind != "number":
        return reason
    if len(present) < 20 or (present[:2000] % 1 == 0).mean() < 0.999:
        return None
    distinct = len(pd.unique(present))
    serial = distinct >= 0.99 * len(values) and np.ptp(present) < 2 * len(values)
    return "identifier" if serial or (named and distinct > 0.2 * len(values)) else None
