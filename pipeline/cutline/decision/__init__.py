"""Objectives, calibration, thresholds and intervals, on arrays alone."""
