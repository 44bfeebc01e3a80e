"""Scoring raw rows: read, encode, apply the feature steps, predict, calibrate, decide.

A copy of this package and of `features` is saved with each model under another name, so imports are relative and none
is of the rest of Cutline. The server and the verbs both run a version's own copy.
"""
