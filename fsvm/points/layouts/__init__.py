"""One `Layout` for each form of points. base.py says what a layout can do."""

import numpy as np

from fsvm._base.matrices import is_sparse
from fsvm.points.conversions import has_names
from fsvm.points.forms import Bags, Points
from fsvm.points.layouts.base import EVERY_COLUMN, Entries, Layout
from fsvm.points.layouts.dense import DenseLayout
from fsvm.points.layouts.objects import ObjectLayout
from fsvm.points.layouts.records import BagLayout, RecordLayout
from fsvm.points.layouts.sparse import SparseLayout
from fsvm.points.layouts.tables import TableLayout
from fsvm.points.table import Table

__all__ = ["EVERY_COLUMN", "Entries", "Layout", "layout_of"]


def layout_of(points: Points) -> Layout:
    """The layout of some training points. This is the one place that chooses by their form."""
    if isinstance(points, Table):
        return TableLayout(points)
    if isinstance(points, Bags):
        return BagLayout(points)
    if is_sparse(points):
        return SparseLayout(points)
    array = np.asarray(points)
    if array.dtype != object:
        return DenseLayout(array)
    return RecordLayout(array) if has_names(array) else ObjectLayout(array)
