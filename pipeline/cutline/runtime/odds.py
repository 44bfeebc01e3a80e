"""Probabilities, log odds and calibration."""

import numpy as np

Calibration = tuple[float, float, float]
IDENTITY: Calibration = (1.0, 1.0, 0.0)


def expit(margin: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margin.clip(-700, 700)))


def logit(probability: np.ndarray, guard: float = 1e-15) -> np.ndarray:
    """Log odds, drawn in from 0 and 1 by `guard` in a way that keeps their order."""
    probability = probability.astype(float).clip(0, 1)
    return np.log(probability + guard) - np.log(1 - probability + guard)


def calibrate(margin: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Beta calibration: a logistic function of log p and log(1 - p), where p is expit(margin)."""
    low, high, shift = calibration
    margin = margin.astype(float)
    softplus = np.maximum(margin, 0) + np.log1p(np.exp(-np.abs(margin)))
    return expit(low * (margin - softplus) + high * softplus + shift)
