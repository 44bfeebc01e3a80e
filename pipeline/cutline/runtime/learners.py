"""One fitted model, saved without pickle."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .matrix import expand, with_pairs
from .odds import logit


@dataclass(frozen=True)
class Learner:
    """One fitted model: an XGBoost booster, a vector of linear coefficients or a scikit-learn estimator."""

    engine: Literal["boosted", "forest", "linear", "estimator"]
    fitted: Any
    basis: dict[str, np.ndarray] = field(default_factory=dict)

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        step = max(256, 4_000_000 // (matrix.shape[1] * (20 if self.basis else 1) + 300))
        parts = [self._margin(matrix[start : start + step]) for start in range(0, len(matrix), step)]
        return np.concatenate([np.empty(0), *parts], dtype=np.float32)

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        if self.engine in ("boosted", "forest"):
            rows = with_pairs(matrix, self.basis)
            score = self.fitted.inplace_predict(rows, predict_type="margin", validate_features=False)
            return score if self.engine == "boosted" else logit(score, 1e-4)
        dense = expand(matrix, self.basis).astype(float)
        if self.engine == "linear":
            return dense @ self.fitted[1:] + self.fitted[0]
        if hasattr(self.fitted, "decision_function"):
            return self.fitted.decision_function(dense)
        return logit(self.fitted.predict_proba(dense)[:, 1], 1e-4)

    def save(self, stem: Path) -> dict[str, Any]:
        arrays, trusted = dict(self.basis), []
        if self.engine == "linear":
            arrays["coefficients"] = self.fitted
        elif self.engine == "estimator":
            import skops.io

            skops.io.dump(self.fitted, stem.with_suffix(".skops"))
            trusted = skops.io.get_untrusted_types(file=stem.with_suffix(".skops"))
        else:
            self.fitted.save_model(stem.with_suffix(".ubj"))
        np.savez(stem.with_suffix(".npz"), allow_pickle=False, **arrays)
        return {"engine": self.engine, "trusted": trusted}

    @classmethod
    def load(cls, stem: Path, saved: dict[str, Any]) -> "Learner":
        with np.load(stem.with_suffix(".npz")) as file:
            arrays = dict(file)
        if saved["engine"] == "linear":
            fitted = arrays.pop("coefficients")
        elif saved["engine"] == "estimator":
            import skops.io

            fitted = skops.io.load(stem.with_suffix(".skops"), trusted=saved["trusted"])
        else:
            import xgboost

            fitted = xgboost.Booster(model_file=stem.with_suffix(".ubj"))
        return cls(saved["engine"], fitted, arrays)
