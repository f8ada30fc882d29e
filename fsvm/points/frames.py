"""The data frames of pandas, polars and Arrow, to and from tables.

A column must mean the same in each. `np.asarray` alone would round large integers that have missing
values among them, drop a time zone, and forget which columns are categories. So each library has a
function that reads a column by its declared type. None of them need be installed.
"""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from itertools import starmap
from typing import Any, NamedTuple, TypeGuard, TypeVar

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.cells import EXACT_INTEGERS, as_column, is_missing
from fsvm.points.table import Category, Key, Table

T = TypeVar("T")

# A saved model may name one of these, whose frames a user's preprocessor expects.
FRAME_LIBRARIES = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "Table"}


class FrameColumn(NamedTuple):
    """A column's cells, whether it is declared a category, and any levels that it declares."""

    cells: Array
    is_categorical: bool = False
    levels: tuple[object, ...] | None = None
    is_ordered: bool = False
    # Whether its NaNs were NaNs in the frame too, and not nulls.
    has_nans: bool = False


def is_pandas_series(value: object) -> TypeGuard[Any]:
    """Whether this is a Series, such as `frame.median()` gives."""
    return type(value).__name__ == "Series" and _library_of_type(type(value)) == "pandas"


def from_frame(frame: Any) -> Table:
    """The frame's columns, without a copy where possible."""
    library = _library_of_type(type(frame))
    if type(frame).__name__ == "LazyFrame":
        raise TypeError("a lazy frame holds no rows yet; call its collect() first")
    names = list(frame.column_names if library == "pyarrow" else frame.columns)
    # A pandas frame that went through Arrow has its index among its columns.
    if library == "pyarrow" and frame.schema.pandas_metadata:
        index = frame.schema.pandas_metadata["index_columns"]
    else:
        index = [name for name in names if str(name).startswith("__index_level_")]
    names = [name for name in names if name not in index]
    if len(set(names)) < len(names):
        raise ValueError("the data frame has two columns with the same name")
    readers = {"pandas": _pandas_column, "polars": _polars_column, "pyarrow": _arrow_column}
    read = readers[library] if library else _other_column
    columns = {name: read(frame[name]) for name in names}
    return Table(
        columns={name: column.cells for name, column in columns.items()},
        frame=type(frame),
        categorical=tuple(name for name, column in columns.items() if column.is_categorical),
        categories=tuple(
            Category(name, column.levels, column.is_ordered)
            for name, column in columns.items()
            if column.levels is not None
        ),
        with_nans=tuple(name for name, column in columns.items() if column.has_nans),
    )


def _floats(cells: Array, null_count: int, exact_values: Callable[[], list[object]]) -> FrameColumn:
    """A column of floats in which NaN stands for null, unless the frame has NaNs of its own."""
    has_nans = np.isnan(cells).sum() > null_count
    if has_nans and null_count:
        return FrameColumn(object_array(exact_values()))
    return FrameColumn(cells, has_nans=bool(has_nans))


def _declared(cells: list[object], levels: list[object], is_ordered: bool) -> FrameColumn:
    return FrameColumn(
        as_column(cells), is_categorical=True, levels=tuple(levels), is_ordered=bool(is_ordered)
    )


def _other_column(series: Any) -> FrameColumn:
    return FrameColumn(np.asarray(series), is_categorical=str(series.dtype) == "category")


def _pandas_column(series: Any) -> FrameColumn:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return FrameColumn(np.asarray(series))
    if dtype.name == "category":
        return _declared(series.tolist(), dtype.categories.tolist(), dtype.ordered)
    if dtype.name.endswith("[pyarrow]"):
        return _arrow_column(import_module("pyarrow").chunked_array(series))
    return FrameColumn(_unrounded(np.asarray(series), series.tolist))


def _polars_column(series: Any) -> FrameColumn:
    dtype = series.dtype
    name = dtype.base_type().__name__
    if name == "Enum":
        return _declared(series.to_list(), dtype.categories.to_list(), is_ordered=True)
    if name == "Categorical":
        return FrameColumn(object_array(series.to_list()), is_categorical=True)
    if dtype.is_float():
        return _floats(series.to_numpy(), series.null_count(), series.to_list)
    # numpy has no integers of 128 bits.
    if dtype.is_integer() and not name.endswith("128"):
        return FrameColumn(_unrounded(series.to_numpy(), series.to_list))
    if name in ("Date", "Duration") or (name == "Datetime" and dtype.time_zone is None):
        return FrameColumn(series.to_numpy())
    return FrameColumn(as_column(series.to_list()))


def _arrow_column(array: Any) -> FrameColumn:
    types = import_module("pyarrow").types
    if types.is_dictionary(array.type):
        whole = import_module("pyarrow").chunked_array(array).combine_chunks()
        return _declared(array.to_pylist(), whole.dictionary.to_pylist(), array.type.ordered)
    is_naive_time = types.is_timestamp(array.type) and array.type.tz is None
    if types.is_floating(array.type):
        return _floats(array.to_numpy(zero_copy_only=False), array.null_count, array.to_pylist)
    if types.is_duration(array.type) or is_naive_time:
        return FrameColumn(array.to_numpy(zero_copy_only=False))
    if types.is_integer(array.type):
        return FrameColumn(_unrounded(array.to_numpy(zero_copy_only=False), array.to_pylist))
    return FrameColumn(as_column(array.to_pylist()))


def _unrounded(cells: Array, exact_values: Callable[[], list[object]]) -> Array:
    """The cells, unless they are floats so large that they may be integers that were rounded."""
    if cells.dtype.kind == "f" and (np.abs(cells) >= EXACT_INTEGERS).any():
        return as_column(exact_values())
    return cells


def to_frame(table: Table, frame_type: Any) -> object:
    """The table as a frame of this type, with its categories declared again.

    They keep their declared levels, so that a level's code does not depend on which rows are here.
    """
    library = _library_of_type(frame_type)
    declared = {category.name: category for category in table.categories}
    if library == "polars":
        polars = import_module("polars")
        types = {
            name: polars.Enum(declared[name].levels) if name in declared else polars.Categorical
            for name in table.categorical
        }
        columns = {name: _with_nulls(table, name, library) for name in table.columns}
        return frame_type(columns, schema_overrides=types, strict=False)
    if library == "pyarrow":
        arrays = {
            name: _to_arrow(cells, declared[name])
            if name in declared
            else _with_nulls(table, name, library)
            for name, cells in table.columns.items()
        }
        return frame_type.from_pydict(arrays)
    frame = frame_type(dict(table.columns))
    for name in table.categorical:
        if name in declared:
            codes, levels = _codes_and_levels(table.columns[name], declared[name])
            categorical = import_module("pandas").Categorical
            frame[name] = categorical.from_codes(codes, levels, ordered=declared[name].is_ordered)
        else:
            frame[name] = frame[name].astype("category")
    return frame


def _codes_and_levels(cells: Array, category: Category) -> tuple[Array, list[object]]:
    """Each cell's place among the levels, or −1 if it is missing.

    A new level is added at the end. If the levels have an order it has no place, and is missing.
    """
    code_of = {level: code for code, level in enumerate(category.levels)}
    values = cells.tolist()
    if not category.is_ordered:
        for value in values:
            if not is_missing(value):
                code_of.setdefault(value, len(code_of))
    return np.array([code_of.get(value, -1) for value in values], np.int32), list(code_of)


def _to_arrow(cells: Array, category: Category) -> object:
    pyarrow = import_module("pyarrow")
    codes, levels = _codes_and_levels(cells, category)
    indices = pyarrow.array(codes, mask=codes < 0)
    return pyarrow.DictionaryArray.from_arrays(indices, levels, ordered=category.is_ordered)


def _with_nulls(table: Table, name: Key, library: str) -> object:
    """A column for polars or Arrow, in which NaN is null again, unless it came with true NaNs."""
    cells = table.columns[name]
    if cells.dtype == object:
        # They find the type of a list, but not of numpy's objects.
        return cells.tolist()
    if cells.dtype.kind != "f" or name in table.with_nans:
        return cells
    if library == "polars":
        return import_module("polars").Series(cells, nan_to_null=True)
    return import_module("pyarrow").array(cells, from_pandas=True)


def _library_of_type(frame_type: type) -> str | None:
    libraries = (base.__module__.partition(".")[0] for base in frame_type.__mro__)
    return next((name for name in libraries if name in FRAME_LIBRARIES), None)


class FrameStyle(NamedTuple):
    """What it takes to rebuild the training frame around any rows, in a form that can be saved."""

    library: str | None
    categories: tuple[tuple[Key, tuple[object, ...], bool], ...]


def frame_style_of(points: object) -> FrameStyle:
    """The library and the categories of the frame that these points came from, if any."""
    if not isinstance(points, Table) or points.frame is None:
        return FrameStyle(library=None, categories=())
    categories = tuple((name, levels, is_ordered) for name, levels, is_ordered in points.categories)
    return FrameStyle(_library_of_type(points.frame), categories)


def in_frame_style(style: FrameStyle, points: T) -> T | Table:
    """A table, marked to become such a frame; or to become rows, if the style has no library."""
    if not isinstance(points, Table):
        return points
    if style.library is None:
        return replace(points, frame=None)
    frame_type = vars(import_module(style.library))[FRAME_LIBRARIES[style.library]]
    return replace(points, frame=frame_type, categories=tuple(starmap(Category, style.categories)))
