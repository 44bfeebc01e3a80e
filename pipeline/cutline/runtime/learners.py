"""One fitted model behind its feature steps, saved without pickle. There is a class for each way of scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import numpy as np

from .odds import logit
from .steps import Feature, Step, apply_steps, load_fields, save_fields

BATCH_CELLS, STEP_GROWTH = 4_000_000, 20


@dataclass(frozen=True)
class Learner:
    fitted: Any
    steps: tuple[Step, ...] = ()

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        """Scores on the scale of log odds. Rows go in batches, since steps make them much wider."""
        width = matrix.shape[1] * (STEP_GROWTH if self.steps else 1) + 300
        size = max(256, BATCH_CELLS // width)
        batches = (matrix[start : start + size] for start in range(0, len(matrix), size))
        margins = [self.score(apply_steps(self.steps, batch)) for batch in batches]
        return np.concatenate([np.empty(0), *margins], dtype=np.float32)

    def score(self, rows: np.ndarray) -> np.ndarray:
        """The margins of rows that have been through the steps."""
        raise NotImplementedError

    @property
    def packages(self) -> set[str]:
        """What must be installed to load the fitted model."""
        return set()

    def write(self, stem: Path) -> dict[str, Any]:
        """Save the fitted model. Gives what `read` needs to know."""
        raise NotImplementedError

    @staticmethod
    def read(stem: Path, saved: dict[str, Any]) -> Any:
        raise NotImplementedError


class Boosted(Learner):
    """An XGBoost booster whose leaves add up to log odds."""

    def score(self, rows: np.ndarray) -> np.ndarray:
        return self.fitted.inplace_predict(rows, predict_type="margin", validate_features=False)

    @property
    def packages(self) -> set[str]:
        return {"xgboost"}

    def write(self, stem: Path) -> dict[str, Any]:
        self.fitted.save_model(stem.with_suffix(".ubj"))
        return {}

    @staticmethod
    def read(stem: Path, saved: dict[str, Any]) -> Any:
        import xgboost

        return xgboost.Booster(model_file=stem.with_suffix(".ubj"))


class Averaged(Boosted):
    """An XGBoost booster whose leaves add up to a share of positives."""

    def score(self, rows: np.ndarray) -> np.ndarray:
        return logit(super().score(rows), 1e-4)


class Linear(Learner):
    """An intercept and then the slopes, in one array."""

    def score(self, rows: np.ndarray) -> np.ndarray:
        return rows.astype(float) @ self.fitted[1:] + self.fitted[0]

    def write(self, stem: Path) -> dict[str, Any]:
        np.save(stem.with_suffix(".npy"), self.fitted, allow_pickle=False)
        return {}

    @staticmethod
    def read(stem: Path, saved: dict[str, Any]) -> Any:
        return np.load(stem.with_suffix(".npy"))


class Estimator(Learner):
    """A scikit-learn-compatible classifier."""

    def score(self, rows: np.ndarray) -> np.ndarray:
        if hasattr(self.fitted, "decision_function"):
            return self.fitted.decision_function(rows.astype(float))
        return logit(self.fitted.predict_proba(rows.astype(float))[:, 1], 1e-4)

    @property
    def packages(self) -> set[str]:
        nested = [self.fitted, *self.fitted.get_params().values()]
        modules = {type(each).__module__.partition(".")[0] for each in nested if hasattr(each, "fit")}
        owners = packages_distributions()
        return {"scikit-learn", "skops"}.union(*(owners.get(module, ()) for module in modules))

    def write(self, stem: Path) -> dict[str, Any]:
        import skops.io

        skops.io.dump(self.fitted, stem.with_suffix(".skops"))
        return {"trusted": skops.io.get_untrusted_types(file=stem.with_suffix(".skops"))}

    @staticmethod
    def read(stem: Path, saved: dict[str, Any]) -> Any:
        import skops.io

        return skops.io.load(stem.with_suffix(".skops"), trusted=saved["trusted"])


LEARNERS = (Boosted, Averaged, Linear, Estimator)


def save_learner(learner: Learner, stem: Path) -> dict[str, Any]:
    steps = [save_fields(step, Path(f"{stem}_step_{place}.npz")) for place, step in enumerate(learner.steps)]
    return {"learner": type(learner).__name__, "steps": steps} | learner.write(stem)


def load_learner(stem: Path, saved: dict[str, Any], known: Sequence[type]) -> Learner:
    """`known` holds the classes of its steps."""
    steps = [load_fields(name, Path(f"{stem}_step_{place}.npz"), known) for place, name in enumerate(saved["steps"])]
    kind = next(each for each in LEARNERS if each.__name__ == saved["learner"])
    return kind(kind.read(stem, saved), tuple(steps))


def xgboost_options(features: Sequence[Feature]) -> dict[str, Any]:
    """How XGBoost is to read a matrix of these features."""
    types = ["c" if feature.is_category else "q" for feature in features]
    return {"feature_types": types, "enable_categorical": True, "nthread": 1}
