"""Tables in memory, as pandas frames that hold every value."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from cutline.errors import InputError, cause


def from_arrow(table: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    return table.to_pandas(ignore_metadata=True, types_mapper=_exact_type)


def _exact_type(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Types that pandas would change by what a chunk holds, as it makes floats of integers with a null among them."""
    steady = "(half)?float|double|(large_)?string|dictionary|timestamp|duration|extension<pandas|null"
    return None if re.match(steady, str(kind)) else pd.ArrowDtype(kind)


def from_library(table: Any) -> pd.DataFrame:
    """The table of any library that speaks Arrow, such as polars."""
    kind = f"{type(table).__module__.partition('.')[0]}.{type(table).__name__}"
    advice = "Give a path, or a pandas, polars or Arrow table with named columns"
    if not hasattr(table, "__arrow_c_stream__"):
        if hasattr(table, "collect"):
            advice += ". Call collect() first"
        raise InputError(f"A {kind} is not a table. {advice}.")
    try:
        table = pa.table(table)
        schema = pa.schema(field.with_type(_without_views(field.type)) for field in table.schema)
        return from_arrow(table.cast(schema))
    except pa.ArrowException as error:
        raise InputError(f"This {kind} cannot be read as a table. {advice}. {cause(error)}") from None


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Few of Arrow's functions take the views in which polars holds text."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type), kind.ordered)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def index_names(frame: pd.DataFrame) -> list[Any]:
    """The levels of the index that are read as columns."""
    return [name for name in frame.index.names if name is not None and name not in frame.columns]


def as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its named index as its first columns, and all its text as pandas' own."""
    levels = index_names(frame)
    frame = frame.reset_index(levels) if levels else frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if isinstance(kind, pd.ArrowDtype) and kind.type is str:
            frame.isetitem(place, frame.iloc[:, place].astype("str"))
        elif kind.kind in "OS" and not isinstance(kind, pd.StringDtype):
            with suppress(UnicodeError):  # bytes that are no text stay bytes
                frame.isetitem(place, _decoded(frame.iloc[:, place]))
    return frame


def _decoded(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.rename_categories(_decoded(values.cat.categories.to_series()).array)
    if values.dtype.type is bytes or pd.api.types.infer_dtype(values) == "bytes":
        return values.astype(object).map(bytes.decode, na_action="ignore").astype("str")
    return values
