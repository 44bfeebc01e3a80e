"""Trying a classifier on a toy table, so that one that cannot be shipped is refused before the search."""

import sys
import tempfile
import warnings
import zipfile
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import numpy as np

from cutline.errors import InputError, cause
from cutline.modeling.families import BUILT_IN, Family, Range, build_estimator
from cutline.runtime.learners import Learner


def toy_table() -> tuple[np.ndarray, np.ndarray]:
    rows = np.random.default_rng(0).normal(size=(200, 4))
    return rows, (rows[:, 0] + np.sin(9 * rows[:, 1]) > 0).astype(int)


def vet(name: str, family: Family, weighted: bool) -> None:
    if family.estimator in BUILT_IN:
        return
    rows, label = toy_table()
    searched = {key: each.low if isinstance(each, Range) else each[0] for key, each in family.space.items()}
    step = "be fitted with sample weights" if weighted else "be fitted with these parameters"
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        stem = Path(folder, "member")
        try:
            estimator = build_estimator(family.estimator, family.fixed | searched, 0)
            estimator.fit(rows, label, **({"sample_weight": np.ones(len(rows))} if weighted else {}))
            step = "be saved with skops, and Cutline does not pickle"
            record = Learner("estimator", estimator).save(stem)
            loaded = Learner.load(stem, record).fitted
            step = "give scores by predict_proba or decision_function"
            (getattr(loaded, "decision_function", None) or loaded.predict_proba)(rows)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"families.{name}: {family.estimator} cannot {step}. {cause(error)}") from None
        with zipfile.ZipFile(stem.with_suffix(".skops")) as archive:
            saved = b"".join(map(archive.read, archive.namelist()))
    if any(row.astype(kind).tobytes() in saved for row in rows for kind in (np.float32, np.float64)):
        raise InputError(
            f"families.{name}: {family.estimator} keeps training rows inside the model, "
            "and rows must stay out of MLflow. Choose another classifier."
        )
    for module in sorted({each.partition(".")[0] for each in record["trusted"]}):
        if not _can_be_required(module):
            raise InputError(
                f"families.{name}: {family.estimator} needs the module {module}, which is in no package that a "
                "model can require, so the model would load nowhere else. Put the classifier in a package of its "
                "own, and install that with pip, without --editable."
            )


def _can_be_required(module: str) -> bool:
    """Whether the module that was imported is Python's own, or the very one that an installed package holds."""
    if module in ("sklearn", *sys.stdlib_module_names):
        return True
    imported = sys.modules[module]
    places = getattr(imported, "__path__", None) or [getattr(imported, "__file__", None) or ""]
    homes = {Path(place).parent.resolve() for place in places}
    owners = packages_distributions().get(module, []) if module != "cutline" else []
    return any(Path(str(distribution(owner).locate_file(""))).resolve() in homes for owner in owners)
