"""Plots, sentences and the report page."""
