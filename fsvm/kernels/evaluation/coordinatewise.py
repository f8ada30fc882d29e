"""Measures that sum a term over the coordinates, Σᵢ term(xᵢ, yᵢ).

Unlike a dot product, such a sum cannot be a matrix product. Dense rows are compared one coordinate
at a time, for all pairs at once. Sparse rows need work only in the columns where both have a value.
"""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import TypeAlias, TypeVar, cast

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON_32, Array, spans
from fsvm._base.matrices import (
    DenseOrSparse,
    Sparse,
    dense,
    entry_rows,
    is_sparse,
    only_columns,
    row_sums,
    stored_values,
    with_stored_values,
)
from fsvm.kernels.evaluation.measure import QUANTITIES, Measure, Pair
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.layouts.base import ToVectors
from fsvm.points.pairs import two_vectors

M = TypeVar("M", bound=DenseOrSparse)
Term: TypeAlias = Callable[[Array, Array], Array]

# A small dense block takes several coordinates at once, up to this many terms, which fit the
# processor's cache.
DENSE_TERMS_AT_ONCE = 2**15
# A sparse block takes about this many pairs of stored values at once, which bounds its memory.
SPARSE_TERMS_AT_ONCE = 2**20


@dataclass(frozen=True)
class _Coordinatewise(Measure):
    """Σᵢ term(xᵢ, yᵢ).

    Attributes:
        term: A symmetric function that is never negative, and for which term(0, 0) is 0.
        histograms: Whether the points' values must not be negative.
    """

    term: Term
    histograms: bool

    def _checked(self, vectors: M) -> M:
        if self.histograms and (stored_values(vectors) < 0).any():
            raise ValueError("this kernel compares histograms, but the points have negative values")
        return vectors

    def between(self, x: Point, y: Point) -> float:
        u, v = two_vectors(x, y)
        return float(self.term(self._checked(u), self._checked(v)).sum())

    def encoder(self, reference: Points, measures: Set[Measure]) -> ToVectors:
        _, to_vectors = layout_of(reference).vectors(norm=1)
        return lambda points: self._checked(to_vectors(points))

    def block(self, left: DenseOrSparse, right: DenseOrSparse, pair: Pair) -> Array:
        # Both sides were prepared by one encoder, so they are both sparse or both dense.
        if is_sparse(left):
            return _block_of_sparse_rows(self.term, left, cast(Sparse, right))
        return _sums_over_all_columns(self.term, left, cast(Array, right))

    def diagonal(self, rows: DenseOrSparse) -> Array:
        """Each row against itself. In float32, against a copy that is off by one rounding.

        Training compares k(x, x) in the two precisions, to judge whether float32 is good enough.
        """
        values = stored_values(rows)
        others = values * (1 + EPSILON_32) if rows.dtype == np.float32 else values
        return row_sums(with_stored_values(rows, self.term(values, others)))

    def cost(self, rows: DenseOrSparse) -> float:
        if not is_sparse(rows):
            return costs.COORDINATE_TERM * float(rows.shape[1])
        _, values_per_column = np.unique(rows.indices, return_counts=True)
        densities = values_per_column / max(rows.shape[0], 1)
        # Two rows both have a value in a column with a chance of its density squared.
        cost_if_sparse = costs.SHARED_ENTRY * float(densities @ densities)
        cost_if_dense = costs.COORDINATE_TERM * len(densities)
        return costs.SPARSE_PRODUCT + min(cost_if_sparse, cost_if_dense)


def _sums_over_all_columns(term: Term, left: Array, right: Array) -> Array:
    """The block between dense rows."""
    sums = np.zeros((len(left), len(right)), left.dtype)
    # These two broadcast to [coordinate, left row, right row].
    left_values = left.T[:, :, None]
    right_values = np.ascontiguousarray(right.T)[:, None, :]
    coordinates_at_once = 1 + DENSE_TERMS_AT_ONCE // max(sums.size, 1)
    for span in spans(left.shape[1], coordinates_at_once):
        terms = term(left_values[span], right_values[span])
        # Summing over a single coordinate would only make a needless copy.
        sums += terms[0] if len(terms) == 1 else terms.sum(axis=0)
    return sums


def _block_of_sparse_rows(term: Term, left: Sparse, right: Sparse) -> Array:
    """The block between sparse rows, by whichever of the two methods should be quicker."""
    used = np.union1d(left.indices, right.indices)
    # `only_columns` adds a last column for what it leaves out, which here is nothing, so it is 0.
    left = only_columns(left, used)
    right = only_columns(right, used)
    left_values_per_column = np.bincount(left.indices, minlength=left.shape[1])
    shared_terms = left_values_per_column[right.indices].sum()
    all_terms = left.shape[0] * right.shape[0] * len(used)
    if shared_terms * costs.SHARED_ENTRY < all_terms * costs.COORDINATE_TERM:
        return _sums_over_shared_columns(term, left, right)
    return _sums_over_all_columns(term, dense(left), dense(right))


def _sums_over_shared_columns(term: Term, left: Sparse, right: Sparse) -> Array:
    """The block between sparse rows, with work only where both rows have a value.

    If two rows had no column in common, their sum would be Σ term(xᵢ, 0) + Σ term(yᵢ, 0). Each
    column that they do share corrects that by term(xᵢ, yᵢ) − term(xᵢ, 0) − term(yᵢ, 0).
    """
    left_count = left.shape[0]
    right_count = right.shape[0]
    # Stored by columns, a matrix's `indices` are the rows of its values.
    right_by_columns = right.tocsc()
    right_values = right_by_columns.data
    right_rows = right_by_columns.indices
    left_rows = entry_rows(left)
    left_alone = term(left.data, 0 * left.data)
    right_alone = term(right_values, 0 * right_values)
    sums = np.add.outer(
        np.bincount(left_rows, weights=left_alone, minlength=left_count),
        np.bincount(right_rows, weights=right_alone, minlength=right_count),
    ).astype(float)
    for i, j in _values_in_one_column(left, right_by_columns):
        corrections = term(left.data[i], right_values[j]) - left_alone[i] - right_alone[j]
        cells = left_rows[i] * right_count + right_rows[j]
        sums += np.bincount(cells, weights=corrections, minlength=sums.size).reshape(sums.shape)
    # The corrections cancel, and rounding may leave a sum just below 0.
    return np.asarray(np.maximum(sums, 0), left.dtype)


def _values_in_one_column(left: Sparse, right_by_columns: Sparse) -> Iterator[tuple[Array, Array]]:
    """Batches of the (i, j) where stored value i on the left and j on the right share a column."""
    # The partners of a left value are the right values in its column, which are stored in a run.
    partner_counts = np.diff(right_by_columns.indptr)[left.indices]
    pair_count = max(partner_counts.sum(), 1)
    left_values_at_once = max(SPARSE_TERMS_AT_ONCE * left.nnz // pair_count, 1)
    for span in spans(left.nnz, left_values_at_once):
        counts = partner_counts[span]
        i = np.repeat(np.arange(span.start, span.stop), counts)
        first_partners = right_by_columns.indptr[left.indices[span]]
        # Each left value has a run of pairs here, along which j rises from its first partner.
        run_starts = np.cumsum(counts) - counts
        j = np.repeat(first_partners - run_starts, counts) + np.arange(len(i))
        yield i, j


def _absolute_difference(x: Array, y: Array) -> Array:
    return np.asarray(np.abs(x - y))


def _chi_squared(x: Array, y: Array) -> Array:
    """(x − y)² / (x + y), and 0 where both are 0."""
    total = x + y
    terms: Array = (x - y) ** 2 / np.maximum(total, np.finfo(total.dtype).tiny)
    return terms


MANHATTAN = _Coordinatewise(_absolute_difference, histograms=False)
CHI_SQUARED = _Coordinatewise(_chi_squared, histograms=True)
INTERSECTION = _Coordinatewise(np.minimum, histograms=True)
# A formula asks for this as `pair.manhattan`.
QUANTITIES.update(manhattan=MANHATTAN)
