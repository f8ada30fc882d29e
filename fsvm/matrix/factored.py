"""The matrix K = F·Fᵀ of a kernel that is a dot product of features."""

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense
from fsvm.matrix.features import Features
from fsvm.matrix.matrix import Matrix, View, is_everything

# The features of at most this many columns of K are copied out at a time, which bounds the memory.
COLUMNS_AT_ONCE = 8192


class Factored(Matrix):
    """F·Fᵀ. A product is F·w, where w = weights·F, so it needs no kernel values."""

    features: Features

    def __init__(self, features: Features, diagonal: Array) -> None:
        self.features = features
        self.diagonal = diagonal

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns], as the dot products of those points' features."""
        values = np.empty((len(rows), len(columns)))
        left = self.features.rows(rows).matrix
        for span in spans(len(columns), COLUMNS_AT_ONCE):
            right = self.features.rows(columns[span]).matrix
            values[:, span] = dense(left @ right.T)
        return values

    def square(self, rows: Array) -> Array:
        """K[rows, rows], for which the features need be copied out only once."""
        return self.features.rows(rows).row_products()

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], by which the solver updates its predictions.

        If few columns are wanted, copying out their features is quicker than multiplying all of F.
        """
        all_weights = np.bincount(rows, weights, minlength=len(self))
        w = self.features.summed(all_weights)
        if columns is None:
            return self.features.times(w)
        if len(columns) < min(costs.WORTH_A_COPY * len(self), COLUMNS_AT_ONCE):
            return self.features.rows(columns).times(w)
        return self.features.times(w)[columns]

    def subset(self, index: Array) -> Matrix:
        """A matrix with its own copy of the features, unless that would take too much memory."""
        if is_everything(index, len(self)):
            return self
        if len(index) > min(self.features.most_rows, len(self)):
            return View(self, index)
        return Factored(self.features.rows(index), self.diagonal[index])
