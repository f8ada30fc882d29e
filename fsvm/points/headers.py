"""The names of columns, for the interfaces that show them or must put them back."""

from collections.abc import Iterable

import numpy as np

from fsvm.points.forms import Points
from fsvm.points.table import Key, Table


def column_names(points: Points) -> list[Key]:
    """The names of the columns that these points hold. Only a table has any."""
    return list(points.columns) if isinstance(points, Table) else []


def is_cut_from(points: Points, width: int) -> bool:
    """Whether the points hold only some of the columns of a table that had `width` of them."""
    return isinstance(points, Table) and len(points.columns) < len(points.names) == width


def with_column_names(points: Points, names: Iterable[Key]) -> Points:
    """A dense matrix as a table with these names. Points in any other form stay as they are."""
    if not isinstance(points, np.ndarray):
        return points
    return Table(dict(zip(names, points.T, strict=True)))
