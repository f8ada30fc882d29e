"""The errors of all the points, brought up to date one chunk at a time, and only when needed.

While the solver works on its pool, the other points' errors fall behind. Each chunk remembers the
weights for which its errors hold, so that one product with the weights that have moved updates it.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Chunk
from fsvm.solver.problem import State


class ChunkErrors(NamedTuple):
    """The errors of one chunk's points, under some earlier weights.

    Attributes:
        chunk: The points, and how to multiply by their columns of K.
        errors: An error for each of those points.
        support: The positions of the weights that were not zero, in the whole problem.
        support_beta: Those weights.
    """

    chunk: Chunk
    errors: Array
    support: Array
    support_beta: Array

    @property
    def points(self) -> Array:
        return self.chunk.points

    def updated(self, beta: Array) -> "ChunkErrors":
        """The errors under the weights `beta`."""
        everywhere = np.arange(len(self.points))
        return self._holding(beta, self._errors_under(beta, everywhere))

    def updated_outside(self, members: Array, state: State) -> "ChunkErrors":
        """The errors under a state's weights. Those of the pool's members are read from it."""
        outside = np.flatnonzero(~np.isin(self.points, members))
        errors = state.errors[self.points]
        errors[outside] = self._errors_under(state.beta, outside)
        return self._holding(state.beta, errors)

    def _errors_under(self, beta: Array, places: Array) -> Array:
        """The errors at some places in the chunk, once the weights have moved to `beta`."""
        move = beta.copy()
        move[self.support] -= self.support_beta
        moved = np.flatnonzero(move)
        return np.asarray(self.errors[places] + self.chunk.product(moved, move[moved], places))

    def _holding(self, beta: Array, errors: Array) -> "ChunkErrors":
        """This chunk with new errors, which hold under the weights `beta`."""
        support = np.flatnonzero(beta)
        return ChunkErrors(self.chunk, errors, support, beta[support])


def in_chunks(chunks: list[Chunk], beta: Array, errors: Array) -> list[ChunkErrors]:
    """The errors of all the points, which hold under the weights `beta`, shared among chunks."""
    support = np.flatnonzero(beta)
    support_beta = beta[support]
    return [ChunkErrors(chunk, errors[chunk.points], support, support_beta) for chunk in chunks]


def all_errors(chunks: list[ChunkErrors]) -> Array:
    """The errors in the order of the whole problem."""
    errors = np.empty(sum(len(chunk.points) for chunk in chunks))
    for chunk in chunks:
        errors[chunk.points] = chunk.errors
    return errors
