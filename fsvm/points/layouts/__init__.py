"""One `Layout` for each form of points. base.py says what a layout can do."""

import numpy as np

from fsvm._base.matrices import is_sparse
from fsvm.points.forms import Bags, Points, has_names
from fsvm.points.layouts.base import EVERY_COLUMN, Entries, Layout
from fsvm.points.layouts.positional import DenseLayout
from fsvm.points.table import Table

__all__ = ["EVERY_COLUMN", "Entries", "Layout", "layout_of"]


def layout_of(points: Points) -> Layout:
    """The layout of some training points. This is the one place that chooses by their form."""
    if isinstance(points, np.ndarray) and points.dtype != object:
        return DenseLayout(points)
    # A program that has only arrays of numbers never loads the other layouts.
    from fsvm.points.layouts import objects, records, sparse, tables

    if isinstance(points, Table):
        return tables.TableLayout(points)
    if isinstance(points, Bags):
        return records.BagLayout(points)
    if is_sparse(points):
        return sparse.SparseLayout(points)
    array = np.asarray(points)
    return records.RecordLayout(array) if has_names(array) else objects.ObjectLayout(array)
