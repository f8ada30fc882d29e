"""A matrix F with a row of features for each point, for a kernel whose matrix is F·Fᵀ."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, reduce
from math import inf
from operator import iadd
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense, is_sparse
from fsvm.matrix import threads

BANDS = 8  # at most. Their number depends on the data alone, so no sum depends on the cores.


class Features(ABC):
    """What a descent may ask of F."""

    shape: tuple[int, int]
    is_sparse: bool = False
    most_rows: float = inf  # that may be asked for at once

    @abstractmethod
    def times(self, w: Array) -> Array:
        """F·w."""

    @abstractmethod
    def summed(self, weights: Array) -> Array:
        """weights·F. It is quicker the more of the weights are zero."""

    @abstractmethod
    def rows(self, chosen: Array) -> "InMemory":
        """A copy of some rows."""


class InMemory(Features):
    """A dense or CSR matrix, whose products are shared between threads by bands of rows."""

    def __init__(self, matrix: Any) -> None:
        self.matrix, self.shape, self.is_sparse = matrix, matrix.shape, is_sparse(matrix)
        self.cost = matrix.size * (costs.SPARSE_TERM if self.is_sparse else costs.DENSE_TERM)

    def __reduce__(self) -> tuple[Any, ...]:
        return InMemory, (self.matrix,)

    @cached_property
    def _bands(self) -> list[tuple[slice, Any, Any]]:
        """Each band's rows, its matrix, and that transposed."""
        least = costs.WORTH_A_BAND + costs.BAND_COLUMN * self.shape[1]
        count = min(2 * int(self.cost / (2 * least)), BANDS)
        if not count:
            return [(slice(None), self.matrix, self.matrix.T)]
        rows = spans(self.shape[0], -(-self.shape[0] // count))
        return [(span, band := self._band(span), band.T) for span in rows]

    def _band(self, rows: slice) -> Any:
        if not self.is_sparse:
            return self.matrix[rows]
        whole, band = self.matrix, type(self.matrix)((rows.stop - rows.start, self.shape[1]))
        cells = slice(whole.indptr[rows.start], whole.indptr[rows.stop])
        band.data, band.indices = whole.data[cells], whole.indices[cells]  # slicing would copy
        band.indptr = whole.indptr[rows.start : rows.stop + 1] - cells.start
        return band

    def _each(self, task: Callable[[slice, Any, Any], Array]) -> list[Array]:
        return threads.mapped(lambda band: task(*band), self._bands, self.cost)

    def times(self, w: Array) -> Array:
        return np.concatenate(self._each(lambda _, band, __: band @ w))

    def summed(self, weights: Array) -> Array:
        if np.count_nonzero(weights) < costs.WORTH_A_COPY * len(weights):
            used = np.flatnonzero(weights)
            return np.asarray(self.matrix[used].T @ weights[used])
        return reduce(iadd, self._each(lambda rows, _, columns: columns @ weights[rows]))

    def rows(self, chosen: Array) -> "InMemory":
        return InMemory(self.matrix[chosen])

    def in_float32(self, factor: float) -> "InMemory":
        """A multiple of the features, in float32."""
        whole = self.matrix
        values = whole.data if self.is_sparse else whole
        values = np.multiply(values, factor, out=np.empty(values.shape, np.float32))
        if not self.is_sparse:
            return InMemory(values)
        return InMemory(type(whole)((values, whole.indices, whole.indptr), shape=self.shape))

    def column_products(self) -> Array:
        """Fᵀ·F."""
        count, width = self.shape
        if self.is_sparse and self.matrix.nnz < costs.DENSE_FOR_PRODUCTS * count * width:
            return dense(self.matrix.T @ self.matrix)
        work = count * width**2 * costs.PRODUCT_TERM
        height = costs.TILE_ROWS * 4 if self.is_sparse else -(-count // (2 if work > 1e6 else 1))

        def products(rows: slice) -> Array:
            piece = dense(self.matrix[rows])
            return piece.T @ piece

        return np.asarray(sum(threads.mapped(products, spans(count, height), work)))


def compacted(matrix: Any) -> Any:
    """A CSR matrix with the same F·Fᵀ, whose products are quicker.

    In text, most columns have one entry, and only add to the diagonal. So each row gets a single
    column for all of those. The rest are sorted by use, so that the common ones stay in the cache.
    """
    count, uses = matrix.shape[0], np.bincount(matrix.indices, minlength=matrix.shape[1])
    if np.count_nonzero(uses <= 1) < count:
        return matrix
    shared = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses > 1)]
    lengths = np.sqrt(matrix.power(2) @ (uses == 1).astype(float))
    sparse = sys.modules["scipy.sparse"]
    return sparse.hstack([matrix[:, shared], sparse.diags_array(lengths).tocsr()], format="csr")


class Chosen(Features):
    """Some rows of other features, which may repeat."""

    def __init__(self, whole: Features, index: Array) -> None:
        self.whole, self.index, self.shape = whole, index, (len(index), whole.shape[1])
        self.is_sparse, self.most_rows = whole.is_sparse, whole.most_rows

    def times(self, w: Array) -> Array:
        return self.whole.times(w)[self.index]

    def summed(self, weights: Array) -> Array:
        return self.whole.summed(np.bincount(self.index, weights, self.whole.shape[0]))

    def rows(self, chosen: Array) -> InMemory:
        return self.whole.rows(self.index[chosen])
