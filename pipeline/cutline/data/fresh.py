"""New labelled rows, as the models that they are to judge read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from cutline.data.breakage import find_breakage
from cutline.data.dataset import Dataset, read_dataset
from cutline.data.grouping import group_rows
from cutline.data.retyping import given_styles
from cutline.data.roles import Roles
from cutline.data.seen import Seen
from cutline.decision.counts import Scores, Truth
from cutline.errors import InputError
from cutline.runtime.cells import key
from cutline.runtime.model import Model
from cutline.settings import Settings
from cutline.tables.reading import Source, read_table
from cutline.tables.table import Table


class Trained(Protocol):
    """A model with its name, the settings that it was made with, and the rows that it has seen."""

    @property
    def ref(self) -> str: ...
    @property
    def model(self) -> Model: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def seen(self) -> Seen: ...


@dataclass(frozen=True)
class Fresh:
    rows: Dataset  # as the first model reads them
    margins: list[np.ndarray]  # by each model
    scores: list[Scores]
    seen: int  # how many rows were left out
    absent: dict[str, str]  # the weight, group and time columns of training that these rows lack
    broken_columns: list[str]
    is_forced: bool


def fresh_rows(
    data: Source, models: Sequence[Trained], settings: Settings, force: bool, own_costs: bool = True
) -> Fresh:
    """The labelled rows that none of the models was trained or tuned on. `force` lets broken columns pass.

    `settings` are the first model's, with the user's changes. `own_costs` asks for its own cost columns too.
    """
    roles, trained = Roles.of(settings), Roles.of(models[0].settings)
    if own_costs:
        roles = replace(roles, amounts=tuple(dict.fromkeys([*roles.amounts, *trained.amounts])))
    names = [column.name for column in models[0].model.columns]
    table = read_table(data, [*roles.needed, *names], settings.read)
    absent = _absent(roles, trained, table)
    roles = replace(roles, **dict.fromkeys(absent))  # type: ignore[arg-type]
    parts = []
    for model in (each.model for each in models):
        styles = model.styles(given_styles(settings.read))
        parts.append(read_dataset(table, roles, model.columns, model.labels, settings.read, styles))
    settings.objective.check(parts[0].truth)

    broken_columns, is_forced = [], False
    for each, part in zip(models, parts):
        breakage = find_breakage(part.features, each.model.columns, each.model.profile)
        broken_columns += breakage.warnings(table.source, each.ref, force)
        is_forced |= breakage.matters

    seen = np.any([each.seen.among(part) for each, part in zip(models, parts)], axis=0)
    grouping = group_rows(parts[0], settings.keep)
    counted = grouping.counted & ~seen
    rows = grouping.apply(parts[0])[counted]
    require_new_rows(rows.truth, seen)

    margins, scores = [], []
    for each, part in zip(models, parts):
        margins.append(each.model.margin(each.model.read(part[counted].features).inputs))
        scores.append(Scores(each.model.calibrated(margins[-1]), rows.truth))
    return Fresh(rows, margins, scores, int(seen.sum()), absent, broken_columns, is_forced)


def require_new_rows(new: Truth, seen: np.ndarray) -> None:
    if not new.has_both:
        raise InputError(
            f"{seen.sum():,} of the {len(seen):,} rows trained or tuned a model, and the rest do not hold both "
            "classes. Give newer labelled rows as data."
        )


def _absent(roles: Roles, trained: Roles, table: Table) -> dict[str, str]:
    """New rows need the target and any cost columns. Training's weight, group and time are used if present."""
    present = set(map(key, table.rows.columns))
    absent = {}
    for role in ("weight", "group", "time"):
        name = getattr(roles, role)
        if name and name == getattr(trained, role) and key(name) not in present:
            absent[role] = name
    return absent
