"""Settings files and overrides, merged into frozen settings."""

import json
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from cutline.decision.objectives import DEFAULT_KIND
from cutline.errors import InputError, listing, suggestion
from cutline.locations import CONF
from cutline.settings import TAKEN_BY, Settings, definitions, is_taken
from cutline.tables.encoding import guess_encoding
from cutline.tables.reading import is_named

Tree = dict[str, Any]


def given(config: str | Path | None, overrides: Mapping[str, Any]) -> Tree:
    """What the user set: the file, with the overrides (nested or dotted) on top."""
    return merge(nest(read_file(Path(config))) if config else {}, nest(overrides))


def given_to(verb: str, config: str | Path | None, overrides: Mapping[str, Any]) -> Tree:
    """The same, of the settings that a verb takes. A file may hold others, as it can serve every verb."""
    if stray := [name for name in flatten(nest(overrides)) if not is_taken(name, verb)]:
        raise InputError(f"{verb} has no setting {stray[0]!r}. It takes {listing(TAKEN_BY[verb])}.")
    resolve(given(config, {}))  # the whole file must be right
    chosen = flatten(given(config, overrides))
    return nest({name: value for name, value in chosen.items() if is_taken(name, verb)})


def with_objective_named(chosen: Tree) -> Tree:
    """A beta alone means F-beta, since under a version's other objective it would move nothing."""
    objective = chosen.get("objective")
    if isinstance(objective, dict) and objective.keys() == {"beta"}:
        return chosen | {"objective": objective | {"kind": DEFAULT_KIND}}
    return chosen


def resolve(chosen: Tree, stored: Tree | None = None) -> Settings:
    """What the user chose, over the settings stored with a run, or else over the defaults."""
    tree = merge(stored or deepcopy(_default_families()), chosen)
    if isinstance(tree.get("objective"), dict):
        tree["objective"] = {"kind": DEFAULT_KIND} | tree["objective"]
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as error:
        raise InputError(_explain(error.errors()[0], tree)) from None
    for name in settings.search.families:
        if name not in settings.families:
            raise InputError(f"search.families: there is no family {name!r}. {suggestion(name, settings.families)}")
    for name, family in settings.searched.items():
        if name == "blend" or not all(re.fullmatch(r"\w{1,80}", each) for each in (name, *family.fixed, *family.space)):
            raise InputError(f"families.{name}: names must be letters, digits and underscores, and not 'blend'.")
        if [] in family.space.values():
            raise InputError(f"families.{name}.space has an empty list of choices.")
    if not settings.searched:
        raise InputError("No family is left to search. Name one in search.families.")
    return settings


@cache
def _default_families() -> Tree:
    return nest(read_file(CONF / "families.yaml"))


def merge(base: Tree, over: Tree, path: tuple[str, ...] = ()) -> Tree:
    if path == ("objective",) and "kind" in base and over.get("kind", base["kind"]) != base["kind"]:
        base = {name: base[name] for name in ("beta", "confidence") if name in base}
    if len(path) == 2 and path[0] == "families":
        # A parameter is either fixed or searched, and the later word holds.
        for part, other in (("space", "fixed"), ("fixed", "space")):
            moved = over.get(other) or ()
            base = base | {part: {name: value for name, value in base.get(part, {}).items() if name not in moved}}
    merged = dict(base)
    for name, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(name), dict)
        merged[name] = merge(base[name], value, (*path, name)) if both else value
    return merged


def _joined(base: Tree, over: Tree) -> Tree:
    """The words of one source, where none takes another's place as in `merge`."""
    both = [name for name in over if isinstance(over[name], dict) and isinstance(base.get(name), dict)]
    return base | over | {name: _joined(base[name], over[name]) for name in both}


def nest(flat: Mapping[str, Any], path: tuple[str, ...] = ()) -> Tree:
    """Spell out dotted keys as sections, and leave out what is not set."""
    tree: Tree = {}
    for dotted, value in flat.items():
        name = "objective.beta" if not path and dotted == "beta" else str(dotted).strip()
        if path != ("types",) and "." in name:
            name, rest = name.split(".", 1)
            value = {rest: value}
        if path[:1] == ("families",) and isinstance(value, str):
            value = _typed(value)
        if isinstance(value, Mapping):
            value = nest(value, (*path, name))
        elif path[:1] == ("families",):
            value = _typed(value)
        elif value is None or (isinstance(value, str) and value in ("", "null", "~")):
            continue
        elif isinstance(value, Path) or name == "positive":
            value = str(value)
        tree = _joined(tree, {name: value})
    return tree


def flatten(tree: Tree, prefix: str = "") -> Tree:
    flat: Tree = {}
    for name, value in tree.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _typed(value: Any) -> Any:
    """A model's parameters have no declared types, so text that spells a number, boolean or list becomes one."""
    if isinstance(value, list | tuple):
        return [_typed(each) for each in value]
    if isinstance(value, dict):
        return {str(name): _typed(each) for name, each in value.items()}
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    if value.startswith(("[", "{")):
        return _typed(_parse(value, "A setting"))
    return json.loads(value.lower()) if value.lower() in ("true", "false", "null") else value


class _TextLoader(yaml.BaseLoader):
    """Reads every value as text, since YAML would make False of the label `no` and 668 of `01234`."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [name.value for name, _ in node.value]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise yaml.YAMLError(f"{listing(repeated)} is set twice")
        own = super().construct_mapping(node, deep)
        return own.pop("<<") | own if isinstance(own.get("<<"), dict) else own  # YAML's merge key


def _parse(text: str, source: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None


def read_file(path: Path) -> Tree:
    try:
        raw = path.expanduser().read_bytes()
        text = raw.decode(guess_encoding(raw) or "utf-8")
    except (OSError, UnicodeError):
        raise InputError(f"Cannot read the settings file {path}. There are examples in {CONF}.") from None
    tree = _parse(text, path.name) or {}
    if not isinstance(tree, dict):
        raise InputError(f"{path.name} must hold `key: value` lines. There are examples in {CONF}.")
    for name in ("data", "test"):
        if isinstance(tree.get(name), str) and tree[name] and not is_named(tree[name]):
            tree[name] = str(path.parent / Path(tree[name]).expanduser())
    return tree


def _explain(error: Any, tree: Tree) -> str:
    steps = [str(step) for step in error["loc"]]
    kind = steps.pop(1) if steps[0] == "objective" and len(steps) > 1 else None
    name = ".".join(step for step in steps if "[" not in step and step not in ("constrained-float", "Range"))
    if error["type"] == "extra_forbidden":
        if kind and name in definitions():
            return f"{name} does not apply when objective.kind is {kind}. Set objective.kind, or remove {name}."
        known = [*definitions(), "beta"]
        name = next(iter(flatten({name: error["input"]})), name)
        return f"There is no setting {name!r}. {suggestion(name, known)}"
    if error["type"] == "missing":
        return f"{name} is needed" + (f" when objective.kind is {kind}." if kind else ".")
    if error["type"] == "string_pattern_mismatch":
        return f"{name} is {error['input']!r}. Use letters, digits, underscores and hyphens."
    if steps == ["objective"] and not isinstance(tree["objective"], dict):
        return f"objective is a section. Did you mean objective.kind={tree['objective']}?"
    found = "" if isinstance(error["input"], dict) else f" is {error['input']!r}"
    return f"{name}{found}: {error['msg'].removeprefix('Value error, ')}."
