"""Objectives, calibration, rules and intervals, on arrays alone."""
