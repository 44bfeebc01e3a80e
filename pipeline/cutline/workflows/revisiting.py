"""Going back to a registered version: its settings, and new labelled rows as it reads them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cutline.config import Settings, Tree, flatten, given, nest, resolve
from cutline.data.dataset import Dataset, read_dataset
from cutline.data.reading import Source, read_table
from cutline.errors import InputError, listing
from cutline.scoring import key
from cutline.store.versions import Version

LABELLED = ("read", "target", "weight", "split.group")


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
    return resolve(chosen, stored | {"read": read, "experiment": None})


def labelled_table(data: Source, version: Version, settings: Settings) -> pd.DataFrame:
    wanted = [*settings.roles.needed, *(column.name for column in version.model.columns)]
    return read_table(data, wanted, settings.read)


def labelled_rows(table: pd.DataFrame, version: Version, settings: Settings, like: Version | None = None) -> Dataset:
    """New rows need the target and any cost columns. Training's weight, group and time are used if present.

    `like` is the version that the settings came from, if that is another.
    """
    roles, trained, present = settings.roles, version_settings(like or version, {}).roles, set(map(key, table.columns))
    optional = {role: getattr(roles, role) for role in ("weight", "group", "time")}
    optional = {role: name for role, name in optional.items() if name and name == getattr(trained, role)}
    absent = {role: name for role, name in optional.items() if key(name) not in present}
    roles = replace(roles, **dict.fromkeys(absent))  # type: ignore[arg-type]
    rows = read_dataset(table, roles, version.model.columns, version.model.labels, settings.read)
    notes = [f"These rows lack the {role} column {name!r}, so they go without." for role, name in absent.items()]
    return replace(rows, notes=(*rows.notes, *notes))
