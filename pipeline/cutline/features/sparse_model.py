"""The logistic regression by which text and codes become one score."""

import numpy as np
from scipy import sparse

# Past this many rows of a class, more of them cost time and change little.
ROWS_PER_CLASS = 40_000


def thinned(positive: np.ndarray) -> np.ndarray:
    """The rows to fit it on."""
    sides = (np.flatnonzero(positive), np.flatnonzero(~positive))
    kept = [rows[np.linspace(0, len(rows) - 1, min(len(rows), ROWS_PER_CLASS)).astype(int)] for rows in sides]
    return np.sort(np.concatenate(kept))


def marks(places: np.ndarray, width: int) -> sparse.csr_array:
    """Sparse rows with a 1 at each row's `places`."""
    starts = np.arange(len(places) + 1, dtype=np.int32) * places.shape[1]
    ones = np.ones(places.size)
    return sparse.csr_array((ones, places.ravel().astype(np.int32), starts), shape=(len(places), width))


def slopes(rows: sparse.csr_array, positive: np.ndarray, weight: np.ndarray, strength: float) -> np.ndarray:
    """Without the intercept, so that what was never seen scores 0. `strength` is scikit-learn's C."""
    from sklearn.linear_model import LogisticRegression

    if not rows.nnz or positive.all() or not positive.any():
        return np.zeros(rows.shape[1], np.float32)
    # The dual solver would be quicker, but it draws from one random state for all threads.
    model = LogisticRegression(C=strength, solver="liblinear", tol=0.02, intercept_scaling=3)
    return model.fit(rows, positive, sample_weight=weight).coef_[0].astype(np.float32)
