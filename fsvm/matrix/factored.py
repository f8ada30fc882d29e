"""The matrix of a kernel that is a dot product of features."""

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense
from fsvm.matrix.features import Features
from fsvm.matrix.matrix import Matrix, View

ROWS_AT_ONCE = 8192  # of features, that a block takes out


class Factored(Matrix):
    """F·Fᵀ. A product is F·(weights·F), so it needs no kernel values."""

    features: Features

    def __init__(self, features: Features, diagonal: Array) -> None:
        self.features, self.diagonal = features, diagonal

    def block(self, rows: Array, columns: Array) -> Array:
        left, values = self.features.rows(rows).matrix, np.empty((len(rows), len(columns)))
        for span in spans(len(columns), ROWS_AT_ONCE):
            values[:, span] = dense(left @ self.features.rows(columns[span]).matrix.T)
        return values

    def square(self, rows: Array) -> Array:
        vectors = self.features.rows(rows).matrix
        if self.features.is_sparse:
            vectors = vectors[:, np.unique(vectors.indices)]
            if vectors.nnz > costs.DENSE_ENOUGH * len(rows) * vectors.shape[1]:
                vectors = vectors.toarray()
        return dense(vectors @ vectors.T)

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        w = self.features.summed(np.bincount(rows, weights, len(self)))
        if columns is not None and len(columns) < min(costs.WORTH_A_COPY * len(self), ROWS_AT_ONCE):
            return self.features.rows(columns).times(w)
        return self.features.times(w)[slice(None) if columns is None else columns]

    def subset(self, index: Array) -> Matrix:
        if np.array_equal(index, np.arange(len(self))):
            return self
        if len(index) > min(self.features.most_rows, len(self)):
            return View(self, index)
        return Factored(self.features.rows(index), self.diagonal[index])
