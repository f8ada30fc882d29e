"""Data frames, to and from tables."""

from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from fsvm.points.table import Table

T = TypeVar("T")

# A saved model may name one of these, whose frames a user's preprocessor expects.
FRAME_LIBRARIES = ("pandas", "polars")


def is_frame(value: object) -> bool:
    """Whether this is a data frame, of any library. None of them need be installed."""
    return hasattr(value, "columns")


def from_frame(frame: Any) -> Table:
    """The frame's columns, without a copy where possible."""
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise ValueError("the data frame has two columns with the same name")
    series = {name: frame[name] for name in names}
    columns = {name: np.asarray(cells) for name, cells in series.items()}
    categorical = tuple(name for name, cells in series.items() if str(cells.dtype) == "category")
    return Table(columns, type(frame), categorical=categorical)


def to_frame(table: Table, frame_type: type) -> object:
    """The table as a frame of this type."""
    frame = frame_type(dict(table.columns))
    if table.categorical:
        return frame.astype(dict.fromkeys(table.categorical, "category"))
    return frame


def library_of(points: object) -> str | None:
    """The name of the library whose frame these points came from, if it is one that we know."""
    if not isinstance(points, Table) or points.frame is None:
        return None
    libraries = (base.__module__.partition(".")[0] for base in points.frame.__mro__)
    return next((name for name in libraries if name in FRAME_LIBRARIES), None)


def with_frame_of(library: str | None, points: T) -> T | Table:
    """A table, marked to become a frame of this library, or with None to become rows."""
    if not isinstance(points, Table):
        return points
    return replace(points, frame=None if library is None else import_module(library).DataFrame)
