"""Proposing trials with Optuna and running them on threads or Dask."""
