"""Runs, the registry and model packaging: everything that touches MLflow."""
