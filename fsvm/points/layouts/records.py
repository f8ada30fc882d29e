"""The layouts of mappings whose keys differ from point to point."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import chain, compress, count, repeat

import numpy as np
import toolz

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import require
from fsvm._base.matrices import DenseOrSparse, Sparse
from fsvm.points.cells import is_missing, is_number, number_in
from fsvm.points.conversions import select_fields
from fsvm.points.forms import Bags, Points, as_bags, each_point, has_names
from fsvm.points.layouts.base import (
    Change,
    Entries,
    KeyTest,
    Layout,
    ToVectors,
    table_or_its_column,
    wanted_entries,
)
from fsvm.points.layouts.tables import TableLayout, with_changed_fields
from fsvm.points.table import Key, Table, named_fields
from fsvm.points.vectors import refuse_value

# More distinct keys than this need a sparse matrix, and so scipy.
MOST_DENSE_KEYS = 4096
# A matrix with no more cells than this is quicker dense.
FEW_CELLS = 2**20
# This stands for the column of a key that no training point has.
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class RecordLayout(Layout):
    """Each point has named fields of any type. A field that a point lacks is an error to read."""

    points: Array

    @cached_property
    def keys(self) -> Sequence[Key]:
        return list(toolz.unique(toolz.concat(named_fields(x).keys() for x in self.points)))

    def conform(self, points: Points) -> Points:
        return points

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        return select_fields(points, keys)

    def all_fields(self, points: Points) -> Table:
        if not self._have_same_keys:
            raise ValueError("records must all have the same keys, to be compared field by field")
        return select_fields(points, self.keys)

    @cached_property
    def _have_same_keys(self) -> bool:
        return all(len(named_fields(point)) == len(self.keys) for point in self.points)

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        return with_changed_fields(self.conform(points), keys, change)

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        """Each point has its own keys, so the values are listed one by one, with their rows."""
        places: dict[Key, int] = {}
        cells = []
        for row, point in enumerate(self.points):
            for key, value in named_fields(point).items():
                if isinstance(value, str) and reads_text(key) and number_in(value) is not None:
                    value = number_in(value)
                if is_number(value) or is_missing(value):
                    number = np.nan if is_missing(value) else value
                    cells.append((number, places.setdefault(key, len(places)), row))
        values, columns, rows = np.array(cells, float).reshape(-1, 3).T
        entries = Entries(object_array(places), values, columns.astype(int), rows.astype(int))
        return wanted_entries(entries, is_wanted)

    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        mixed = []
        for point, other, is_theirs in zip(self.points, each_point(others), is_taken, strict=True):
            taken = list(compress(keys, is_theirs))
            theirs = named_fields(other)
            # A field that the other point lacks is taken too, by leaving it out.
            fields = toolz.dissoc(named_fields(point), *taken)
            fields.update((key, theirs[key]) for key in taken if key in theirs)
            mixed.append(Counter(fields) if isinstance(point, Counter) else fields)
        return object_array(mixed).view(type(self.points))

    def only(self, keys: Sequence[Key]) -> Points:
        return select_fields(self.points, keys)


@dataclass(frozen=True, eq=False)
class BagLayout(RecordLayout):
    """Each point maps keys to numbers, and a key that it lacks counts as 0."""

    points: Bags

    @cached_property
    def _are_records(self) -> bool:
        """Whether these are plain dicts with the same keys, as a user's feature may give."""
        return all(type(bag) is dict and bag.keys() == self.points[0].keys() for bag in self.points)

    def conform(self, points: Points) -> Bags:
        """New points as bags, even if these few happen to have the same keys."""
        if isinstance(points, Bags):
            return points
        if not has_names(points):
            raise ValueError("the training points were bags, so these must be Counters or dicts")
        return as_bags(map(named_fields, each_point(points)))

    def vectors(self, norm: int = 2) -> tuple[DenseOrSparse, ToVectors]:
        matrix, to_vectors = _bag_vectors(self.points, norm)
        return matrix, lambda xs: matrix if xs is self.points else to_vectors(self.conform(xs))

    def fixed_vectors(self, asker: object) -> ToVectors:
        """How to get vectors for a feature that treats each coordinate in its own way.

        That needs every training bag to have the same keys in the same order.
        """
        key_orders = {tuple(bag) for bag in self.points}
        if not self._are_records or len(key_orders) > 1:
            raise ValueError(f"{asker} needs fixed columns, but the keys of these points vary")
        return TableLayout(select_fields(self.points, self.keys)).fixed_vectors(asker)

    def multiplier(self, factors: Array, asker: object) -> Callable[[Points], Points]:
        """How to apply the factors of `scaled`. A single factor leaves bags as bags."""
        if len(factors) > 1:
            return super().multiplier(factors, asker)
        factor = factors.item()

        def multiplied(bag: Mapping[Key, float]) -> Mapping[Key, float]:
            return {key: value * factor for key, value in bag.items()}

        return lambda points: as_bags(map(multiplied, self.conform(points)))

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        """A key that a bag lacks counts as 0, but a record that lacks one is an error."""

        def select(points: Points) -> Points:
            table = select_fields(self.conform(points), keys, absent_is_zero=not self._are_records)
            return table_or_its_column(table)

        return select

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        return select_fields(points, keys, absent_is_zero=True)

    def only(self, keys: Sequence[Key]) -> Points:
        return as_bags({key: bag.get(key, 0) for key in keys} for bag in self.points)


def _bag_vectors(
    training: Bags, norm_order: int
) -> tuple[DenseOrSparse, Callable[[Bags], DenseOrSparse]]:
    """The training bags as a matrix, and a function that lays other bags out in the same way.

    One more column holds the p-norm of all the keys that the training bags lack, where p is
    `norm_order`. So those keys still count in lengths and distances, but match nothing.
    """
    # Looking a new key up gives it the next free column, with no loop in Python.
    column_of: defaultdict[Key, int] = defaultdict(count().__next__)
    keys = chain.from_iterable(training)
    training_columns = np.fromiter(map(column_of.__getitem__, keys), np.int32)
    width = len(column_of) + 1
    prefers_dense = len(training) * width <= FEW_CELLS or find_spec("scipy") is None
    is_dense = prefers_dense and len(column_of) <= MOST_DENSE_KEYS

    def matrix_of(bags: Bags, columns: Array) -> DenseOrSparse:
        """A row for each bag. `columns` has the column of each key, one bag after another."""
        rows = np.repeat(np.arange(len(bags), dtype=np.int32), list(map(len, bags)))
        values = _finite_values(bags, rows)
        is_unknown = columns == UNKNOWN
        if is_unknown.any():
            powers = np.abs(values[is_unknown]) ** norm_order
            norms = np.bincount(rows[is_unknown], powers, len(bags)) ** (1 / norm_order)
            affected = np.flatnonzero(norms)
            rows = np.append(rows[~is_unknown], affected)
            columns = np.append(columns[~is_unknown], np.full(len(affected), width - 1))
            values = np.append(values[~is_unknown], norms[affected])
        shape = (len(bags), width)
        if is_dense:
            matrix = np.zeros(shape)
            matrix[rows, columns] = values
            return matrix
        csr_array: type[Sparse] = require("scipy.sparse", "sparse").csr_array
        return csr_array((values, (rows, columns)), shape=shape)

    def to_vectors(bags: Bags) -> DenseOrSparse:
        columns = map(column_of.get, chain.from_iterable(bags), repeat(UNKNOWN))
        return matrix_of(bags, np.fromiter(columns, np.int32))

    return matrix_of(training, training_columns), to_vectors


def _finite_values(bags: Bags, rows: Array) -> Array:
    """The values of all the bags, one after another. `rows` tells which bag each comes from."""
    try:
        values = np.fromiter(chain.from_iterable(bag.values() for bag in bags), float, len(rows))
    except (TypeError, ValueError) as error:
        raise ValueError(f"a bag must map each key to a number: {error}") from None
    if not np.isfinite(values).all():
        first = np.isfinite(values).argmin()
        refuse_value(values[first], rows[first])
    return values
