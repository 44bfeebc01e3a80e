"""The command line's verbs and options. Any setting is an option, so argparse does not fit."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from cutline.errors import InputError, suggestion

FLAGS = ("json", "force")


@dataclass(frozen=True)
class Verb:
    """Its options, each with the word that stands for its value."""

    purpose: str
    needed: dict[str, str]
    usual: dict[str, str]

    @property
    def usage(self) -> str:
        needed = [f"--{name} {value}" for name, value in self.needed.items()]
        usual = [f"[--{name}]" if name in FLAGS else f"[--{name} {value}]" for name, value in self.usual.items()]
        return " ".join(needed + usual)


MODEL, DATA, TARGET = {"model": "REF"}, {"data": "FILE"}, {"target": "COLUMN"}
BETA, TRIALS, ALIAS, FORCE = {"beta": "B"}, {"trials": "N"}, {"alias": "NAME"}, {"force": ""}
VERBS = {
    "train": Verb(
        "search, tune the threshold and register the best model",
        DATA | TARGET,
        {"positive": "LABEL", "test": "FILE", "drop": "A,B"} | BETA | TRIALS | {"model": "NAME", "resume": "RUN_ID"},
    ),
    "demo": Verb('train on simulated data, registered as "demo"', {}, BETA | TRIALS),
    "study": Verb("show what tuning the threshold gains, on random forests", {}, DATA | TARGET),
    "predict": Verb("add probability, prediction and note to a table", MODEL | DATA | {"out": "FILE"}, FORCE),
    "evaluate": Verb("check a version's promise on fresh labelled rows", MODEL | DATA, FORCE),
    "retune": Verb("make a version with a new threshold, without retraining", MODEL, DATA | BETA | FORCE),
    "promote": Verb("make a version the champion if it is better", MODEL, DATA | {"keep": "A,B"} | FORCE | ALIAS),
    "rollback": Verb("restore the previous champion", {"model": "NAME"}, ALIAS),
    "ui": Verb("open the MLflow UI on this store", {}, {"port": "N"}),
}


@dataclass(frozen=True)
class Request:
    verb: str
    options: dict[str, str | bool]


def parse(words: list[str], as_project: bool = False) -> Request:
    """An empty value means that the option is not set, which is how MLproject spells its defaults."""
    verb, *rest = _unquoted(words) if as_project and sys.platform == "win32" else words
    if verb not in VERBS:
        raise InputError(f"There is no verb {verb!r}. {suggestion(verb, VERBS)}")
    options: dict[str, str | bool] = {}
    while rest:
        name, value = _take_option(rest)
        if as_project and name == "openml":  # `mlflow run` would take openml:31 for an address to download
            name, value = "data", f"openml:{value}"
        if not value or (as_project and _is_placeholder(value)):
            continue
        if name in options:
            advice = " Separate several names with commas." if name == "drop" else ""
            raise InputError(f"--{name} is given twice.{advice}")
        options[name] = _flag(name, value) if name in FLAGS else value
    _require_options(verb, set(options), as_project)
    return Request(verb, options)


def _take_option(words: list[str]) -> tuple[str, str]:
    word = words.pop(0)
    if not word.startswith("--"):
        raise InputError(f"{word!r} follows no option. Put quotes around a value that holds spaces.")
    name, equals, value = word[2:].partition("=")
    if equals:
        return name, value
    if words and not words[0].startswith("--"):
        return name, words.pop(0)
    if name in FLAGS:
        return name, "true"
    raise InputError(f"--{name} needs a value.")


def _require_options(verb: str, given: set[str], as_project: bool) -> None:
    if verb == "train":  # a file or a stopped run may hold what it needs, and a bare `mlflow run` is the demo
        if not as_project and not given & {"data", "target", "config", "resume"}:
            raise InputError(
                "train needs --data FILE and --target COLUMN. To try it without a table, run: cutline demo"
            )
    elif absent := [name for name in VERBS[verb].needed if name not in given]:
        raise InputError(f"{verb} needs --{absent[0]}. Usage: cutline {verb} {VERBS[verb].usage}")
    elif verb == "ui" and (stray := given - VERBS[verb].usual.keys()):
        raise InputError(f"ui has no option --{stray.pop()}.")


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
