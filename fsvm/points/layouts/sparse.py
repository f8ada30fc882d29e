"""The layout of a sparse matrix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import (
    Sparse,
    chosen_columns,
    dense,
    entry_rows,
    is_sparse,
    to_sparse,
    widened,
    with_stored_values,
)
from fsvm.points.conversions import check_width, without_names
from fsvm.points.forms import Points
from fsvm.points.layouts.base import Change, Entries, KeyTest, check_factors, wanted_entries
from fsvm.points.layouts.positional import PositionalLayout
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_matrix, is_open_ended


@dataclass(frozen=True, eq=False)
class SparseLayout(PositionalLayout):
    """Each point is a sparse row. Rows from a LIBSVM file are open-ended: any width suits them."""

    points: Sparse

    @property
    def _length(self) -> float:
        return math.inf if is_open_ended(self.points) else self.points.shape[1]

    def conform(self, points: Points) -> Sparse:
        """New points as sparse rows. Their width must match, unless either side is open-ended."""
        matrix = as_matrix(without_names(points))
        rows = matrix if is_sparse(matrix) else to_sparse(matrix)
        if is_open_ended(self.points) or is_open_ended(rows):
            return widened(rows, self.points.shape[1])
        check_width(self.points.shape[1], rows.shape[1])
        return rows

    def as_in_training(self, points: Points) -> Sparse:
        """New points as a user's own function met them in training: in the same sparse class."""
        rows = to_sparse(as_matrix(without_names(points)))
        if is_open_ended(self.points) or is_open_ended(points):
            rows = widened(rows, self.points.shape[1])
        return type(self.points)(rows)

    def for_block_function(self) -> Callable[[Points], Points]:
        """A user's function of two blocks gets sparse rows as they are."""
        return self.as_in_training

    def multiplier(self, factors: Array, asker: object) -> Callable[[Points], Points]:
        """How to apply the factors of `scaled` to the stored values alone."""
        width = self.points.shape[1]
        if not (is_open_ended(self.points) and len(factors) > width):
            check_factors(factors, width)
        to_vectors = self.fixed_vectors(asker)

        def multiply(points: Points) -> Points:
            rows = to_vectors(points)
            assert is_sparse(rows)
            if len(factors) == 1:
                return with_stored_values(rows, rows.data * factors)
            # Open-ended rows may go on past the last factor, and are left as they are there.
            entry_factors = np.append(factors, 1)[rows.indices.clip(max=len(factors))]
            return with_stored_values(rows, rows.data * entry_factors)

        return multiply

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        """Some columns of new points, as a table. Only they are made dense."""
        chosen = chosen_columns(self.conform(points), np.array(keys, int))
        return Table(dict(zip(keys, dense(chosen).T, strict=True)))

    def all_fields(self, points: Points) -> Table:
        """Comparing every column as a category would need them all dense, so it is refused."""
        raise ValueError("sparse points have no fields to compare; choose some with columns(...)")

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        """Only the stored values change. The keys must be sorted."""
        rows = self.conform(points)
        places = np.searchsorted(keys, rows.indices)
        is_chosen = np.append(keys, -1)[places] == rows.indices
        values = rows.data.copy()
        values[is_chosen] = change(values[is_chosen], places[is_chosen])
        return with_stored_values(rows, values)

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        keys, places = np.unique(self.points.indices, return_inverse=True)
        entries = Entries(keys, self.points.data, places, entry_rows(self.points))
        return wanted_entries(entries, is_wanted)

    @property
    def keys_in_use(self) -> Sequence[Key]:
        return list(np.unique(self.points.indices).tolist())

    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        theirs = self.conform(others)
        own = self.points
        width = theirs.shape[1]
        # A cell is known by one number, as if the rows were laid end to end.
        taken_rows, places = np.nonzero(is_taken)
        taken = taken_rows * width + np.array(keys, int)[places]
        own_cells = entry_rows(own).astype(int) * width + own.indices
        their_cells = entry_rows(theirs).astype(int) * width + theirs.indices
        stays = ~np.isin(own_cells, taken)
        comes = np.isin(their_cells, taken)
        values = np.append(own.data[stays], theirs.data[comes])
        cells = np.divmod(np.append(own_cells[stays], their_cells[comes]), width)
        return type(own)((values, cells), shape=theirs.shape)

    def only(self, keys: Sequence[Key]) -> Points:
        matrix = self.points
        is_wanted = np.isin(matrix.indices, np.array(keys))
        cells = (entry_rows(matrix)[is_wanted], matrix.indices[is_wanted])
        return type(matrix)((matrix.data[is_wanted], cells), shape=matrix.shape)
