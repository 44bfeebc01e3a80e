"""Scoring raw rows: read, encode, predict, calibrate, compare.

A copy of this package is saved with each model under another name, so its imports are relative and none is of the rest
of Cutline. Training uses the same code, which is why the figures that were logged are the figures that are served.
"""
