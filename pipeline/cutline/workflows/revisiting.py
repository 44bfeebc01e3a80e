"""Going back to a registered version: its settings, and new labelled rows as it reads them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutline.config import Settings, Tree, flatten, given, nest, resolve
from cutline.data.breakage import find_breakage
from cutline.data.checks import require_trade_off
from cutline.data.dataset import Dataset, read_dataset
from cutline.data.grouping import group_rows
from cutline.data.options import Roles
from cutline.data.reading import Source, read_table
from cutline.errors import InputError, listing
from cutline.report import words
from cutline.runtime.cells import key
from cutline.store.versions import Version

LABELLED = ("read", "target", "weight", "split.group", "keep")


class Fresh(NamedTuple):
    parts: list[Dataset]  # the rows as each version reads them
    seen: int
    warnings: list[str]  # about broken columns
    forced: bool


def settings_for(verb: str, config: str | Path | None, overrides: Mapping[str, Any], applies: tuple[str, ...]) -> Tree:
    """What the user set, of the settings that apply. A file may hold others, as it can serve every verb."""

    def applying(name: str) -> bool:
        return any(name == each or name.startswith(f"{each}.") for each in applies)

    if stray := [name for name in flatten(nest(overrides)) if not applying(name)]:
        raise InputError(f"{verb} has no setting {stray[0]!r}. It takes {listing(applies)}.")
    resolve(given(config, {}))
    return nest({name: value for name, value in flatten(given(config, overrides)).items() if applying(name)})


def version_settings(version: Version, chosen: Tree) -> Settings:
    stored = version.training["settings"]
    # A later file has its own sheet, encoding and style. Each column remembers its style for when that is in doubt.
    read = {name: stored["read"][name] for name in ("header", "missing")}
    settings = resolve(chosen, stored | {"read": read, "experiment": None})
    keep = tuple(dict.fromkeys([*stored["keep"], *settings.keep]))
    return settings.model_copy(update={"keep": keep}).for_columns([column.name for column in version.model.columns])


def objective_named(chosen: Tree) -> Tree:
    """A beta alone means F-beta, since under another objective it would move nothing."""
    aim = chosen.get("objective")
    return (
        chosen | {"objective": aim | {"kind": "fbeta"}} if isinstance(aim, dict) and aim.keys() == {"beta"} else chosen
    )


def fresh_rows(data: Source, versions: list[Version], settings: Settings, force: bool, own_costs: bool = True) -> Fresh:
    """The labelled rows that none of the versions was trained or tuned on. `force` lets broken columns pass.

    `settings` are the first version's, with the user's changes. `own_costs` asks for its own cost columns too.
    """
    roles, trained = settings.roles, version_settings(versions[0], {}).roles
    if own_costs:
        roles = replace(roles, amounts=tuple(dict.fromkeys([*roles.amounts, *trained.amounts])))
    table = read_table(data, [*roles.needed, *(column.name for column in versions[0].model.columns)], settings.read)
    roles, notes = _present(roles, trained, table)
    parts = [read_dataset(table, roles, each.model.columns, each.model.labels, settings.read) for each in versions]
    require_trade_off(settings.objective, parts[0].truth)
    warnings, forced = [], False
    for version, rows in zip(versions, parts):
        breakage = find_breakage(rows.features, version.model.columns, version.model.profile)
        warnings += breakage.warnings(table.attrs["source"], version.ref, force)
        forced |= breakage.matters

    seen = np.any([each.evidence.seen.among(rows) for each, rows in zip(versions, parts)], axis=0)
    grouping = group_rows(parts[0], settings.keep)
    parts[0] = grouping.apply(replace(parts[0], notes=(*parts[0].notes, *notes)))
    parts = [rows[grouping.counted & ~seen] for rows in parts]
    if not parts[0].truth.has_both:
        raise InputError(words.nothing_new(int(seen.sum()), len(seen)))
    return Fresh(parts, int(seen.sum()), warnings, forced)


def _present(roles: Roles, trained: Roles, table: pd.DataFrame) -> tuple[Roles, list[str]]:
    """New rows need the target and any cost columns. Training's weight, group and time are used if present."""
    present = set(map(key, table.columns))
    optional = {role: getattr(roles, role) for role in ("weight", "group", "time")}
    optional = {role: name for role, name in optional.items() if name and name == getattr(trained, role)}
    absent = {role: name for role, name in optional.items() if key(name) not in present}
    notes = [f"These rows lack the {role} column {name!r}, so they go without." for role, name in absent.items()]
    return replace(roles, **dict.fromkeys(absent)), notes  # type: ignore[arg-type]
