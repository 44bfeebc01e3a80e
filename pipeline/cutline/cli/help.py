"""What `--help` prints. The settings come from the definitions that validate them."""

import textwrap
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from cutline.cli.arguments import VERBS
from cutline.locations import CONF
from cutline.settings import definitions, is_taken

WIDTH, NAME_WIDTH = 110, 34
COMMON = f"""\
REF is NAME@alias, NAME/3 or a models:/ URI.

  --config FILE  settings in YAML; there are examples in {CONF}
  --json         print one JSON object, and everything else on standard error

The store is mlflow.db in this folder, unless MLFLOW_TRACKING_URI names another.
Exit status: 0 done, 1 failure, 2 wrong input, 3 a gate or a floor said no."""


def help_text(verb: str | None) -> str:
    """For one verb, or else for all."""
    if verb not in VERBS:
        verbs = "\n".join(f"  {name:9} {each.purpose}\n  {'':9} {each.usage}" for name, each in VERBS.items())
        opening = "Cutline turns a table into a model that decides at a tuned threshold."
        parts = [opening, "usage: cutline VERB", verbs, COMMON, _settings("train")]
    else:
        opening = f"cutline {verb}: {VERBS[verb].purpose}"
        parts = [opening, f"usage: cutline {verb} {VERBS[verb].usage}", COMMON, _settings(verb)]
    return "\n\n".join(part for part in parts if part)


def _settings(verb: str) -> str:
    lines = [_line(name, field, verb) for name, field in definitions().items() if is_taken(name, verb)]
    heading = "Settings, each given as --name VALUE or in the file. --beta is short for --objective.beta."
    return "\n".join([heading, "", *lines]) if lines else ""


def _line(name: str, field: FieldInfo, verb: str) -> str:
    text = str(field.description)
    if choices := _choices(field.annotation):
        text += f": {', '.join(choices)}"
    # The other verbs start from a version's settings, or from defaults of their own.
    if verb == "train" and isinstance(field.default, str | int | float):
        text += f" (default {str(field.default).lower()})"
    start = f"  --{name}".ljust(NAME_WIDTH)
    return textwrap.fill(text, WIDTH, initial_indent=start, subsequent_indent=" " * NAME_WIDTH)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
