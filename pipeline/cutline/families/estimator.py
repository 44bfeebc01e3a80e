"""Any scikit-learn-compatible classifier, named by its import path."""

import importlib
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from importlib.metadata import distribution, packages_distributions
from pathlib import Path
from typing import Any

import numpy as np

from cutline.errors import InputError, cause
from cutline.families.family import Family, Fit, Params
from cutline.families.problem import Candidate, Problem
from cutline.families.toy import SILENCING, said_to_be_unused, toy_table
from cutline.features.dense import Dense
from cutline.runtime.learners import Estimator
from cutline.runtime.steps import Sample


class AnyEstimator(Family):
    needs = (Dense,)

    def fit(self, problem: Problem, candidate: Candidate, fold: int | None) -> Fit:
        model = self._build(problem.params(candidate), problem.seed)
        unconverged = fit_estimator(model, self.sample(problem, candidate, fold))
        return Fit(Estimator(model, self.steps(problem, candidate, fold)), unconverged)

    def ignored(self, params: Params) -> dict[str, str]:
        given = {name: value for name, value in params.items() if name not in SILENCING}
        with suppress(Exception):  # a wrong value is for `unfit_to_ship`, or for the trial, to report
            unused = said_to_be_unused(lambda: self._build(given, 0).fit(*toy_table())) & given.keys()
            return {name: f"{self.estimator} would ignore {name}. Mend its name, or remove it." for name in unused}
        return {}

    def unfit_to_ship(self, params: Params, weighted: bool) -> str | None:
        rows, positive = toy_table()
        trying = "be fitted with sample weights" if weighted else "be fitted with these parameters"
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            stem = Path(folder, "member")
            try:
                model = self._build(params, 0)
                fit_estimator(model, Sample(rows, [], 0, positive, np.ones(len(rows)) if weighted else None))
                trying = "be saved with skops, and Cutline does not pickle"
                saved = Estimator(model).write(stem)
                loaded = Estimator(Estimator.read(stem, saved))
                trying = "give scores by predict_proba or decision_function"
                loaded.score(rows)
            except InputError:
                raise
            except Exception as error:
                return f"{self.estimator} cannot {trying}. {cause(error)}"
            if _holds_rows(stem.with_suffix(".skops"), rows):
                return (
                    f"{self.estimator} keeps training rows inside the model, and rows must stay out of MLflow. "
                    "Choose another classifier."
                )
        modules = sorted({name.partition(".")[0] for name in saved["trusted"]})
        if homeless := [module for module in modules if not _can_be_required(module)]:
            return (
                f"{self.estimator} needs the module {homeless[0]}, which is in no package that a model can require, "
                "so the model would load nowhere else. Put the classifier in a package of its own, and install that "
                "with pip, without --editable."
            )
        return None

    def _build(self, params: Params, seed: int) -> Any:
        """Seeded and on one thread, unless `params` say otherwise."""
        module, _, name = self.estimator.rpartition(".")
        try:
            kind = getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(
                f"Cannot import {self.estimator}. Install its package, or mend the path. {cause(error)}"
            ) from None
        if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
            raise InputError(f"{self.estimator} is not a scikit-learn-compatible classifier.")
        model = kind(**with_class_numbers(self.model_params(params)))
        unset = model.get_params().keys() - params.keys()
        defaults = {"random_state": seed, "n_jobs": 1}
        return model.set_params(**{name: value for name, value in defaults.items() if name in unset})


def fit_estimator(model: Any, sample: Sample) -> str | None:
    """Gives the parameter to raise, if its solver ran out of iterations."""
    weights = {} if sample.weight is None else {"sample_weight": sample.weight}
    model.fit(sample.matrix, np.asarray(sample.positive, int), **weights)
    limit = getattr(model, "max_iter", None) or 0
    has_run_out = hasattr(model, "tol") and 0 < limit <= np.max(getattr(model, "n_iter_", 0))
    return "max_iter" if has_run_out else None


def with_class_numbers(params: Params) -> Params:
    """The keys of settings are text, and a model's classes are 0 and 1."""
    if not isinstance(weights := params.get("class_weight"), dict):
        return params
    return params | {"class_weight": {int(label): weight for label, weight in weights.items()}}


def _holds_rows(file: Path, rows: np.ndarray) -> bool:
    with zipfile.ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    return any(row.astype(kind).tobytes() in content for row in rows for kind in (np.float32, np.float64))


def _can_be_required(module: str) -> bool:
    """Whether the module that was imported is Python's own, or the very one that an installed package holds."""
    if module in ("sklearn", *sys.stdlib_module_names):
        return True
    imported = sys.modules[module]
    places = getattr(imported, "__path__", None) or [getattr(imported, "__file__", None) or ""]
    homes = {Path(place).parent.resolve() for place in places}
    owners = packages_distributions().get(module, []) if module != "cutline" else []
    return any(Path(str(distribution(owner).locate_file(""))).resolve() in homes for owner in owners)
