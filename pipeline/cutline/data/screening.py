"""Reading the training table, and taking out of it what would flatter a model: copies, entities and leaks."""

from dataclasses import dataclass

import pandas as pd

from cutline.data.checks import require_enough
from cutline.data.columns import with_levels
from cutline.data.dataset import Dataset, find_useless, require_features
from cutline.data.grouping import group_rows, with_kept_entities
from cutline.data.leaks import Leak, find_leaks
from cutline.data.roles import Roles, with_whole_names
from cutline.errors import listing
from cutline.interrupts import stop_if_asked
from cutline.runtime.cells import key
from cutline.runtime.columns import Column
from cutline.runtime.matrix import Encoded, encode
from cutline.settings import Settings
from cutline.tables.frames import index_names
from cutline.tables.header import column_names
from cutline.tables.reading import Source, read_table
from cutline.tables.table import Table


@dataclass(frozen=True)
class Screened:
    """Training rows as the search gets them. `columns` know the category levels of these rows."""

    encoded: Encoded
    columns: tuple[Column, ...]
    leaks: list[Leak]
    left_out: set[str]


def read_training(data: Source, settings: Settings) -> tuple[Table, Settings]:
    """The table, and the settings as they apply to it.

    A frame's index is a feature only if `keep` says so, because MLflow would not hand it to the model.
    """
    table = read_table(data, Roles.of(settings).needed, settings.read)
    settings = with_whole_names(settings, table.rows.columns)
    index = column_names(index_names(data)) if isinstance(data, pd.DataFrame) else []
    unwanted = [name for name in index if key(name) not in map(key, settings.keep)]
    return table, settings.model_copy(update={"drop": (*settings.drop, *unwanted)})


def screen_rows(rows: Dataset, settings: Settings) -> tuple[Dataset, str | None]:
    """The rows with their copies and entities grouped, and the column that names the entities."""
    grouping = group_rows(rows, settings.keep)
    rows = grouping.apply(rows)
    useless = {}
    if not grouping.distinct.all():  # copies make an identifier look like a category
        useless = find_useless(rows.columns, rows.features[grouping.distinct], settings.keep)
    may_name = {column.name for column in rows.columns if column.kind != "text"} - useless.keys()
    naming = [each.name for each in grouping.entities if not each.measures and each.name in may_name]

    rows = rows.leaving_out(useless | dict.fromkeys(naming, "names an entity"))[grouping.counted]
    require_enough(rows.truth, 2 * settings.split.folds, "distinct ")
    entity = grouping.entities[0].name if grouping.entities else None
    return rows, entity


def screen_columns(training: Dataset, settings: Settings, keep_leaks: bool = False) -> Screened:
    """Encode the rows and look for leaks. Whole leaks are left out."""
    require_features(training.columns, training.all_notes[1:])
    columns = tuple(with_levels(column, training.features[column.name]) for column in training.columns)
    truth = with_kept_entities(training, settings.keep)
    earlier: list[Leak] = []
    names: list[str] = []
    while True:  # leaving a column out can bring another pair of dates in
        stop_if_asked()
        encoded = encode(training.features, columns)
        leaks = find_leaks(encoded.inputs, columns, truth, settings.keep, settings.split.time)
        whole = [leak for leak in leaks if leak.extent == "whole"]
        if keep_leaks or not whole:
            return Screened(encoded, columns, earlier + leaks, set(names))
        earlier += whole
        names += [name for leak in whole for name in leak.columns]
        columns = tuple(column for column in columns if column.name not in names)
        fix = f"In keep, name {listing(names)} if known at the time of the decision."
        require_features(columns, [f"Left out for nearly giving the target away: {listing(names)}.", fix])
