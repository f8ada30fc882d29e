"""Two sets of points that a caller gave separately, in forms whose cells can be exchanged."""

import numpy as np

from fsvm._base.arrays import object_array
from fsvm._base.matrices import is_sparse
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Bags, Points, as_points, has_names
from fsvm.points.layouts import layout_of
from fsvm.points.table import Table, named_fields


def alike(points: Points, others: Points) -> tuple[Points, Points]:
    """Both sets in one form, and with any columns that they share in one order."""
    points = in_columns(points)
    others = in_columns(others)
    if has_names(points) != has_names(others):
        raise ValueError(
            "only one of the two sets of rows has named columns; give both alike, "
            "and one row of a data frame as frame.iloc[[i]]"
        )
    if has_names(points) and not _are_tables_of_one_kind(points, others):
        return _as_records(points, others)
    if is_sparse(points):
        return points, layout_of(points).conform(others)
    return points, layout_of(points).as_in_training(others)


def _are_tables_of_one_kind(points: Points, others: Points) -> bool:
    """Whether both are tables, and not dicts that happen to leave out the same keys."""
    if not isinstance(points, Table) or not isinstance(others, Table):
        return False
    if points.given is None or not isinstance(points.given[0], dict):
        return True
    if others.given is None:
        return points.columns.keys() >= others.columns.keys()
    return points.columns.keys() == others.columns.keys()


def _as_records(points: Points, others: Points) -> tuple[Points, Points]:
    """Both sets as arrays of mappings, which are bags if they would be so together."""
    rows = [named_fields(each[row]) for each in (points, others) for row in range(each.shape[0])]
    records = object_array(rows)
    together = records.view(Bags) if isinstance(as_points(records), Bags) else np.asarray(records)
    return together[: points.shape[0]], together[points.shape[0] :]
