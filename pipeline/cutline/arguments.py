"""The command line's words: verbs, options and help. Any setting is an option, so argparse does not fit."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cutline.errors import InputError, suggestion

# Each verb's options in the order of its usage line, with the needed ones first, and what it does.
VERBS = {
    "train": (
        "--data FILE --target COLUMN [--positive LABEL] [--test FILE] [--drop A,B] [--beta B] [--trials N] "
        "[--model NAME] [--resume RUN_ID]",
        "search, tune the threshold and register the best model",
    ),
    "demo": ("[--beta B] [--trials N]", 'train on simulated data, registered as "demo"'),
    "study": ("[--data FILE --target COLUMN]", "show what tuning the threshold gains, on random forests"),
    "predict": ("--model REF --data FILE --out FILE [--force]", "add probability, prediction and note to a table"),
    "evaluate": ("--model REF --data FILE [--force]", "check a version's promise on fresh labelled rows"),
    "retune": (
        "--model REF [--data FILE] [--beta B] [--force]",
        "make a version with a new threshold, without retraining",
    ),
    "promote": (
        "--model REF [--data FILE] [--keep A,B] [--force] [--alias NAME]",
        "make a version the champion if it is better",
    ),
    "rollback": ("--model NAME [--alias NAME]", "restore the previous champion"),
    "ui": ("[--port N]", "open the MLflow UI on this store"),
}
FLAGS = ("json", "force")
COMMON = """\
REF is NAME@alias, NAME/3 or a models:/ URI.

  --config FILE       settings in YAML; there are examples in {conf}
  --dotted.key VALUE  any one setting, as in --objective.kind precision_floor --objective.floor 0.9
  --json              print one JSON object, and everything else on standard error

The store is mlflow.db in this folder, unless MLFLOW_TRACKING_URI names another.
Exit status: 0 done, 1 failure, 2 wrong input, 3 a gate or a floor said no."""


@dataclass(frozen=True)
class Request:
    verb: str
    options: dict[str, str | bool]


def usage(verb: str | None, conf: Path) -> str:
    if verb in VERBS:
        head = f"cutline {verb}: {VERBS[verb][1]}\n\nusage: cutline {verb} {VERBS[verb][0]}"
    else:
        lines = "\n".join(f"  {name:9} {purpose}\n  {'':9} {options}" for name, (options, purpose) in VERBS.items())
        head = (
            f"Cutline turns a table into a model that decides at a tuned threshold.\n\nusage: cutline VERB\n\n{lines}"
        )
    return f"{head}\n\n{COMMON.format(conf=conf)}"


def parse(words: list[str], as_project: bool = False) -> Request:
    """An empty value means that the option is not set, which is how MLproject spells its defaults."""
    verb, *rest = _unquoted(words) if as_project and sys.platform == "win32" else words
    if verb not in VERBS:
        raise InputError(f"There is no verb {verb!r}. {suggestion(verb, VERBS)}")
    options: dict[str, str | bool] = {}
    while rest:
        word = rest.pop(0)
        if not word.startswith("--"):
            raise InputError(f"{word!r} follows no option. Put quotes around a value that holds spaces.")
        name, given, value = word[2:].partition("=")
        if not given and rest and not rest[0].startswith("--"):
            value = rest.pop(0)
        elif not given and name in FLAGS:
            value = "true"
        elif not given:
            raise InputError(f"--{name} needs a value.")
        if as_project and name == "openml":  # `mlflow run` would take openml:31 for an address to download
            name, value = "data", f"openml:{value}"
        if not value or (as_project and _is_placeholder(value)):
            continue
        if name in options:
            raise InputError(f"--{name} is given twice." + " Separate several names with commas." * (name == "drop"))
        options[name] = _flag(name, value) if name in FLAGS else value
    needed = re.findall(r"--(\w+)", VERBS[verb][0].partition("[")[0]) if verb != "train" else []
    if absent := [name for name in needed if name not in options]:
        raise InputError(f"{verb} needs --{absent[0]}. Usage: cutline {verb} {VERBS[verb][0]}")
    if verb == "train" and not as_project and not options.keys() & {"data", "target", "config", "resume"}:
        raise InputError("train needs --data FILE and --target COLUMN. To try it without a table, run: cutline demo")
    if verb == "ui" and (stray := options.keys() - {"port"}):
        raise InputError(f"ui has no option --{stray.pop()}.")
    return Request(verb, options)


def _flag(name: str, value: str) -> bool:
    if value.lower() not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"--{name} is {value!r}. Give true or false, or no value.")
    return value.lower() in ("true", "yes", "1")


def _unquoted(words: list[str]) -> list[str]:
    """On Windows the quotes that `mlflow run` puts around a value arrive as text, and the value is split at spaces."""
    return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', " ".join(words))]


def _is_placeholder(value: str) -> bool:
    """`mlflow run` hands over a path that was not given as an empty folder, and may spell empty text as `""`."""
    if value == '""':
        return True
    return bool(re.search(r"[/\\]param_\d+[/\\]?$", value)) and Path(value).is_dir() and not any(Path(value).iterdir())
