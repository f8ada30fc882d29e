"""The points of a large matrix in random order, cut into chunks that grow.

The solver takes in one chunk after another, so the points that it has seen are always a random
sample of them all. The order is fixed by the number of points, so a fit is repeatable.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array

# A remainder smaller than this share of a chunk joins that chunk, and is not one of its own.
SMALL_REMAINDER = 0.3


class Chunk(NamedTuple):
    """Some columns of a matrix, with which products will be taken again and again.

    Attributes:
        points: The numbers of the columns, in increasing order.
        product: Given rows, their weights and the places in `points` that are wanted, it is
            weights · K[rows, points[wanted]].
    """

    points: Array
    product: Callable[[Array, Array, Array], Array]


def random_chunks(count: int) -> list[Array]:
    """The numbers below `count`, in chunks. Too few for a pool make a single chunk."""
    if count < costs.WORTH_A_POOL:
        return [np.arange(count)]
    order = np.random.default_rng(0).permutation(count)
    chunks = []
    seen = 0
    while seen < count:
        # Each chunk doubles the number of points seen, until that would make it too large.
        size = min(max(seen, costs.FIRST_CHUNK), costs.LARGEST_CHUNK)
        if count - seen < (1 + SMALL_REMAINDER) * size:
            size = count - seen
        chunks.append(np.sort(order[seen : seen + size]))
        seen += size
    return chunks
