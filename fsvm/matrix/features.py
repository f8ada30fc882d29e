"""A matrix F with a row of features for each point, for a kernel whose matrix is F·Fᵀ.

With such a kernel, the decision is F·w + b for a vector w = β·F, which has an entry for each
feature. Those two products take time in proportion to the points, and not to their square.

`InMemory(matrix)` gives `SparseFeatures` if the matrix is sparse. That is the one place that asks
which a matrix is, and the subclass answers for everything that depends on it.
"""

import sys
from abc import ABC, abstractmethod
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median, spans
from fsvm._base.matrices import (
    DenseOrSparse,
    Sparse,
    dense,
    is_sparse,
    stored_values,
    with_stored_values,
)
from fsvm.matrix import threads

# Threads share a product in at most this many bands of rows. Their number depends on the data
# alone, so no sum depends on the number of cores.
MOST_BANDS = 8

# For Fᵀ·F, dense features are split in two halves if it takes more nanoseconds than this.
WORTH_HALVING = 1e6

# For Fᵀ·F, sparse features are made dense this many rows at a time, which bounds the memory.
ROWS_MADE_DENSE = 2048

# Compacting copies the features, which pays only if it leaves at most this share of the columns.
WORTH_COMPACTING = 0.5


class Features(ABC):
    """What a descent may ask of F.

    Attributes:
        shape: The number of points, and the number of features.
        most_rows: The most rows that fit in memory, and so may be asked for at once.
    """

    shape: tuple[int, int]
    most_rows: float = inf

    @abstractmethod
    def times(self, w: Array) -> Array:
        """F·w, with an entry for each point."""

    @abstractmethod
    def summed(self, weights: Array) -> Array:
        """weights·F, a weighted sum of the rows. It is quicker the more of the weights are zero."""

    @abstractmethod
    def rows(self, chosen: Array) -> "InMemory":
        """A copy of some rows."""

    @property
    def most_rows_for_pivots(self) -> int:
        """With more points than this, a descent through such features is quicker than pivots."""
        return costs.ROWS_PER_FEATURE * self.shape[1]


class FeatureBand(NamedTuple):
    """Consecutive rows of F. Their transpose is kept, since scipy is slow to make one."""

    rows: slice
    matrix: DenseOrSparse
    transposed: DenseOrSparse


class InMemory(Features):
    """A dense or CSR matrix, whose products are shared between threads by bands of rows."""

    # A product with a vector takes this many nanoseconds for each stored value.
    term_cost = costs.DENSE_TERM

    # A linear system in F·Fᵀ is worth forming and solving exactly up to this many rows.
    most_unknowns = costs.MOST_UNKNOWNS

    def __new__(cls, matrix: DenseOrSparse) -> "InMemory":
        """Choose the class that suits the matrix, as `pathlib.Path` does for the system."""
        return super().__new__(SparseFeatures if is_sparse(matrix) else InMemory)

    def __init__(self, matrix: DenseOrSparse) -> None:
        count, width = matrix.shape
        self.matrix = matrix
        self.shape = (count, width)
        self.product_cost = matrix.size * self.term_cost

    def __reduce__(self) -> tuple[type, tuple[DenseOrSparse]]:
        """The bands are left out of a pickle, which would store the matrix again for them."""
        return InMemory, (self.matrix,)

    def times(self, w: Array) -> Array:

        def band_times(band: FeatureBand) -> Array:
            return band.matrix @ w

        return np.concatenate(threads.mapped(band_times, self._bands, self.product_cost))

    def summed(self, weights: Array) -> Array:
        """weights·F. If few weights are nonzero, only their rows are read."""
        if np.count_nonzero(weights) < costs.WORTH_A_COPY * len(weights):
            used = np.flatnonzero(weights)
            return np.asarray(self.matrix[used].T @ weights[used])

        def band_sum(band: FeatureBand) -> Array:
            return band.transposed @ weights[band.rows]

        total, *other_sums = threads.mapped(band_sum, self._bands, self.product_cost)
        for other in other_sums:
            total += other
        return total

    def rows(self, chosen: Array) -> "InMemory":
        return InMemory(self.matrix[chosen])

    def in_float32(self, factor: float) -> "InMemory":
        """factor·F in float32. It is rounded after multiplying, since F alone might overflow."""
        values = stored_values(self.matrix)
        scaled = np.multiply(values, factor, out=np.empty(values.shape, np.float32))
        return InMemory(with_stored_values(self.matrix, scaled))

    @cached_property
    def _bands(self) -> list[FeatureBand]:
        """As many bands as repay their overhead. It is an even number, to suit two threads."""
        count, width = self.shape
        least_band_cost = costs.WORTH_A_BAND + costs.BAND_COLUMN * width
        pairs_of_bands = int(self.product_cost / (2 * least_band_cost))
        if not pairs_of_bands:
            return [FeatureBand(slice(None), self.matrix, self.matrix.T)]
        height = ceil(count / min(2 * pairs_of_bands, MOST_BANDS))
        return [self._band(rows) for rows in spans(count, height)]

    @property
    def _column_products_cost(self) -> float:
        """The nanoseconds that BLAS takes for Fᵀ·F."""
        count, width = self.shape
        return count * width**2 * costs.PRODUCT_TERM

    def _column_products_by_bands(self, height: int) -> Array:
        """Fᵀ·F, as a sum over dense bands of this many rows."""

        def band_products(rows: slice) -> Array:
            band = dense(self.matrix[rows])
            return band.T @ band

        bands = spans(self.shape[0], height)
        return np.asarray(sum(threads.mapped(band_products, bands, self._column_products_cost)))

    # The rest is for a dense matrix, and `SparseFeatures` overrides it.

    def _band(self, rows: slice) -> FeatureBand:
        """Consecutive rows, without a copy."""
        return FeatureBand(rows, self.matrix[rows], self.matrix[rows].T)

    def row_products(self) -> Array:
        """F·Fᵀ, which is the kernel matrix."""
        return np.asarray(self.matrix @ self.matrix.T)

    def column_products(self) -> Array:
        """Fᵀ·F, for the Hessian of a Newton step in w. Two threads may each take half the rows."""
        count = self.shape[0]
        height = ceil(count / 2) if self._column_products_cost > WORTH_HALVING else count
        return self._column_products_by_bands(height)

    def rough_centre(self) -> Array | None:
        """A point amid the rows, or None if subtracting one from them would fill in their zeros.

        Rows that are far from the origin are centred on it, so that their dot products keep their
        digits.
        """
        return rough_median(dense(self.matrix))

    def compacted(self) -> "InMemory":
        """Features with the same F·Fᵀ and quicker products. Dense ones are as quick as can be."""
        return self

    @property
    def is_wide_and_sparse(self) -> bool:
        """Whether F is sparse, with too many columns for exact Newton steps, as text is."""
        return False


class SparseFeatures(InMemory):
    """Features in one of scipy's CSR matrices. `Sparse` explains how those store their rows."""

    matrix: Sparse
    term_cost = costs.SPARSE_TERM
    most_unknowns = costs.MOST_SPARSE_UNKNOWNS

    @property
    def most_rows_for_pivots(self) -> int:
        """Empty columns cost a descent nothing, so the width does not matter here."""
        return costs.SMALL

    def _band(self, rows: slice) -> FeatureBand:
        """Consecutive rows, without a copy, so that the bands take no more memory for values."""
        # scipy would copy the values to slice or transpose them, so empty matrices are given views.
        whole = self.matrix
        entries = slice(whole.indptr[rows.start], whole.indptr[rows.stop])
        matrix = type(whole)((rows.stop - rows.start, self.shape[1]))
        transposed = matrix.T
        for view in (matrix, transposed):
            view.data = whole.data[entries]
            view.indices = whole.indices[entries]
            view.indptr = whole.indptr[rows.start : rows.stop + 1] - entries.start
        return FeatureBand(rows, matrix, transposed)

    def row_products(self) -> Array:
        # Without the columns that none of these rows uses, the rest may be dense enough for BLAS.
        used = self.matrix[:, np.unique(self.matrix.indices)]
        count, width = used.shape
        if used.nnz > costs.DENSE_ENOUGH * count * width:
            array = used.toarray()
            return array @ array.T
        return dense(used @ used.T)

    def column_products(self) -> Array:
        """Fᵀ·F as a dense array. Unless F is very sparse, dense bands of it multiply faster."""
        count, width = self.shape
        if self.matrix.nnz < costs.DENSE_FOR_PRODUCTS * count * width:
            return dense(self.matrix.T @ self.matrix)
        return self._column_products_by_bands(ROWS_MADE_DENSE)

    def rough_centre(self) -> None:
        """None, since centring sparse rows would fill in their zeros."""

    def compacted(self) -> InMemory:
        """Features with the same F·Fᵀ and fewer columns, whose products are quicker.

        In text, most columns have one entry, and only add to the diagonal of F·Fᵀ. So each row gets
        a single column for all of those, which holds their length. The other columns are sorted by
        use, so that the common ones stay in the processor's cache.
        """
        count, width = self.shape
        uses = np.bincount(self.matrix.indices, minlength=width)
        shared_count = np.count_nonzero(uses > 1)
        if shared_count + count > WORTH_COMPACTING * width:
            return self
        most_used_first = np.argsort(-uses, kind="stable")
        shared_columns = most_used_first[:shared_count]
        is_unshared = uses == 1
        squares = with_stored_values(self.matrix, self.matrix.data**2)
        unshared_lengths = np.sqrt(squares @ is_unshared.astype(float))
        # The matrix is sparse, so scipy has been imported already.
        scipy_sparse = sys.modules["scipy.sparse"]
        own_columns = scipy_sparse.diags_array(unshared_lengths).tocsr()
        blocks = [self.matrix[:, shared_columns], own_columns]
        return InMemory(scipy_sparse.hstack(blocks, format="csr"))

    @property
    def is_wide_and_sparse(self) -> bool:
        return self.shape[1] > costs.MOST_UNKNOWNS


class Chosen(Features):
    """Some rows of other features, without a copy. Row i is row `index[i]`, which may repeat."""

    def __init__(self, whole: Features, index: Array) -> None:
        self.whole = whole
        self.index = index
        self.shape = (len(index), whole.shape[1])
        self.most_rows = whole.most_rows

    def times(self, w: Array) -> Array:
        return self.whole.times(w)[self.index]

    def summed(self, weights: Array) -> Array:
        """weights·F. A row that is chosen more than once gets the sum of its weights."""
        whole_weights = np.bincount(self.index, weights, minlength=self.whole.shape[0])
        return self.whole.summed(whole_weights)

    def rows(self, chosen: Array) -> InMemory:
        return self.whole.rows(self.index[chosen])

    @property
    def most_rows_for_pivots(self) -> int:
        return self.whole.most_rows_for_pivots
