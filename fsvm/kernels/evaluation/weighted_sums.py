"""The measure Σᵢ Σⱼ uᵢ·vⱼ·k(xᵢ, yⱼ) between two sets, whose elements have weights (see sets.py).

The elements of all the sets are prepared together, as ordinary points. The kernel between them is
computed a tile at a time, and each tile is summed at once, so the memory is bounded for any sets.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt

import numpy as np
import toolz

from fsvm._base import costs
from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.measure import Formula, Measure, Pair, Reader, Reads, map_points
from fsvm.kernels.evaluation.prepared import Prepared, block, needs_of, prepare
from fsvm.points.forms import Point, Points, as_points, each_point, is_frame
from fsvm.points.pairs import comparable_with
from fsvm.points.table import Table

# A tile has about this many values, which fit in the processor's cache, and at most this many rows.
TILE_VALUES = 2**18
TILE_ROWS = 2**9
# A block takes about this many nanoseconds, however few values it has.
BLOCK_OVERHEAD = 100_000


def elements_of(sets: Points) -> tuple[Points, Array]:
    """The elements of each set in turn, and the size of each set."""
    if is_sparse(sets):
        raise ValueError("a sparse row is no set of points; give each set as a tuple of rows")
    if isinstance(sets, np.ndarray) and sets.ndim > 1:
        count, size, *shape = sets.shape
        return as_points(sets.reshape(count * size, *shape)), np.full(count, size)
    if isinstance(sets, Table):
        if sets.given is not None and any(map(is_frame, sets.given[:1])):
            raise ValueError("give each set as an array or a list of rows, and not as a data frame")
        # A row's cells are its elements, as in a table of winners and losers.
        sets = object_array(zip(*sets.columns.values(), strict=True))
    listed = map_points(_listed, sets)
    return as_points(list(toolz.concat(listed))), np.array([len(each) for each in listed], int)


def _listed(one_set: Point) -> list[Point]:
    if isinstance(one_set, str | bytes | Mapping | float | int):
        raise TypeError(f"this kernel needs a set or a pair of points, not {one_set!r:.40}")
    if isinstance(one_set, list | tuple):
        return list(one_set)
    return list(each_point(as_points(one_set)))


@dataclass(frozen=True, eq=False)
class Sets:
    """The elements of each set in turn, a weight for each element, and a size for each set."""

    elements: Prepared
    weights: Array
    sizes: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sizes.shape

    @cached_property
    def starts(self) -> Array:
        """The place of each set's first element."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def __getitem__(self, chosen: Array | slice) -> "Sets":
        sizes = self.sizes[chosen]
        moves = self.starts[chosen] - (np.cumsum(sizes) - sizes)
        places = np.arange(sizes.sum()) + np.repeat(moves, sizes)
        # With a slice, numpy gives a view of the elements and not a copy.
        is_one_run = len(places) and (moves == moves[0]).all()
        taken = slice(places[0], places[-1] + 1) if is_one_run else places
        return Sets(self.elements[taken], self.weights[taken], sizes)

    def pieces(self, most: int) -> Iterator[tuple[slice, "Sets"]]:
        """Runs of at most so many elements, each with the rows of the sets that it is cut from."""
        if len(self.weights) <= most:
            yield slice(None), self
            return
        # Sets of one size are quicker to sum if they stay whole.
        size = int(self.sizes[0])
        step = most - most % size if size <= most else most
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        for start in range(0, len(owners), step):
            run = slice(start, start + step)
            first, last = owners[run][[0, -1]]
            sizes = np.bincount(owners[run] - first)
            yield slice(first, last + 1), Sets(self.elements[run], self.weights[run], sizes)

    def summed(self, values: Array) -> Array:
        """From a row of values for each element, the weighted sum of those rows for each set."""
        sums = np.empty((len(self.sizes), values.shape[1]), values.dtype)
        # The sets of one size are summed together, which is quicker than `np.add.reduceat`.
        for size in np.unique(self.sizes):
            chosen = self.sizes == size
            places = self.starts[chosen, None] + np.arange(size)
            rows = values.reshape(*places.shape, -1) if chosen.all() else values[places]
            sums[chosen] = np.einsum("se,sev->sv", self.weights[places], rows)
        return sums


@dataclass(frozen=True)
class WeightedSum(Measure):
    """`weights` gives the weights of the elements, from the sizes of the sets."""

    kernel: Formula
    weights: Callable[[Array], Array]
    reads = Reads.OBJECTS

    def encoder(self, reference: Points, measures: Set[Measure], /) -> Callable[[Points], Sets]:
        known_elements, known_sizes = elements_of(reference)
        known_weights = self.weights(known_sizes)
        with numbered_as(np.repeat(np.arange(len(known_sizes)), known_sizes)):
            known, prepare_others = prepare(self.kernel, known_elements)

        def encode(points: Points) -> Sets:
            if points is reference:
                return Sets(known, known_weights, known_sizes)
            if isinstance(points, Table) and isinstance(reference, Table):
                # The order of the columns is the order of a pair.
                points = points.select(reference.columns)
            elements, sizes = elements_of(points)
            weights = self.weights(sizes)
            with numbered_as(np.repeat(np.arange(len(sizes)), sizes)):
                side = prepare_others(comparable_with(elements, known_elements))
            return Sets(side, weights, sizes)

        return encode

    def stored(self, point: Point, readers: Sequence[Reader]) -> Point:
        """A set as a tuple, which can be saved, of its elements as their own readers store them."""
        if type(point) not in (set, frozenset, list, tuple):
            return point
        needs = needs_of(self.kernel)
        # A user's function must get the elements as they were given.
        inner = [] if Reads.ANYTHING in needs.ways() else needs.readers()
        for reader in inner:
            point = [reader.stored(element, inner) for element in point]
        return tuple(point)

    def block(self, left: Sets, right: Sets, pair: Pair | None = None) -> Array:
        sums = np.zeros((*left.shape, *right.shape), left.weights.dtype)
        if not sums.size:
            return sums
        right_pieces = list(right.pieces(TILE_VALUES // min(TILE_ROWS, len(left.weights))))
        for rows, upper in left.pieces(TILE_ROWS):
            for columns, lower in right_pieces:
                values = block(self.kernel, upper.elements, lower.elements)
                by_element = np.ascontiguousarray(upper.summed(values).T)
                sums[rows, columns] += lower.summed(by_element).T
        return sums

    def diagonal(self, rows: Sets) -> Array:
        """The diagonals of small blocks, each about as costly as the overhead that it saves."""
        count = max(1, isqrt(int(BLOCK_OVERHEAD / self.cost(rows))))
        values = np.empty(rows.shape, rows.weights.dtype)
        for start in range(0, len(values), count):
            few = rows[start : start + count]
            values[start : start + count] = self.block(few, few).diagonal()
        return values

    def cost(self, rows: Sets) -> float:
        mean_size = max(1, len(rows.weights)) / max(1, len(rows.sizes))
        cost = rows.elements.cost * mean_size**2
        is_python = rows.elements.cost >= costs.PYTHON_CALL
        return cost if is_python else min(cost, costs.DEAREST)

    def narrowed(self, rows: Sets) -> Sets:
        weights = rows.weights.astype("float32")
        return replace(rows, elements=rows.elements.narrowed(), weights=weights)
