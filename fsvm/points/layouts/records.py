"""The layouts of mappings whose keys differ from point to point."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import toolz

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import DenseOrSparse
from fsvm.points.bags import bag_vectors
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
        """Every field of new points, for a kernel that compares levels."""
        if not self._have_same_keys:
            raise ValueError("records must all have the same keys, to be compared field by field")
        return select_fields(points, self.keys)

    @cached_property
    def _have_same_keys(self) -> bool:
        return all(len(named_fields(point)) == len(self.keys) for point in self.points)

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        """New points with some numeric columns changed, as when filling or standardising."""
        return with_changed_fields(self.conform(points), keys, change)

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        """The numbers in the wanted columns, from which medians and deviations are learnt.

        Each point has its own keys, so the values are listed one by one, with their rows.
        """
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
        """The points with some cells from the same rows of `others`, to see what those change."""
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
        """The points with only these columns' values, which is all that a model needs to keep."""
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
        """The training bags as a matrix with a column for each key, and the same for new bags."""
        matrix, to_vectors = bag_vectors(self.points, norm)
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
        """How to keep the columns that `columns(...)` asks for. One key gives that field itself.

        A key that a bag lacks counts as 0, but a record that lacks one is an error.
        """

        def select(points: Points) -> Points:
            table = select_fields(self.conform(points), keys, absent_is_zero=not self._are_records)
            return table_or_its_column(table)

        return select

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        return select_fields(points, keys, absent_is_zero=True)

    def only(self, keys: Sequence[Key]) -> Points:
        """The points with only these columns' values, which is all that a model needs to keep."""
        return as_bags({key: bag.get(key, 0) for key in keys} for bag in self.points)
