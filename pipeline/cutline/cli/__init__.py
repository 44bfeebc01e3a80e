"""Arguments in, text out: the only place that prints or exits."""

from cutline.cli.command import main

__all__ = ["main"]
