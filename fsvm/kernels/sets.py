"""Kernels between sets of points, and between ordered pairs of points.

Both give each *element* of a set a weight, and compare weighted sums in the feature space:

    K(X, Y) = Σᵢ Σⱼ uᵢ·vⱼ·k(xᵢ, yⱼ) = (Σ uᵢ·φ(xᵢ))·(Σ vⱼ·φ(yⱼ))

So both are kernels. `averaged` weighs each of n elements by 1 / n, and `differenced` weighs the two
of a pair by 1 and −1. evaluation/weighted_sums.py computes the sums.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm._base.errors import ROW, BadPoint
from fsvm.kernels.evaluation.measure import Pair, Values
from fsvm.kernels.evaluation.weighted_sums import WeightedSum, elements_of
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel
from fsvm.points.forms import Points


@dataclass(frozen=True, repr=False)
class OnSets(Kernel):
    """A weighted sum of `kernel` between the elements of two sets."""

    kernel: Kernel

    @staticmethod
    @abstractmethod
    def weights(sizes: Array) -> Array:
        """The weight of each element of each set in turn, for sets of these sizes."""

    def evaluate(self, pair: Pair) -> Values:
        return pair[WeightedSum(self.kernel, self.weights)]

    def fitted(self, points: Points) -> Kernel:
        if not self.awaits_training:
            return self
        elements, _ = elements_of(points)
        return replace(self, kernel=self.kernel.fitted(elements))


@schema.saved_as("averaged", kernel=Kernel)
@dataclass(frozen=True, repr=False)
class Averaged(OnSets):
    """The dot product of two sets' means in the feature space."""

    @staticmethod
    def weights(sizes: Array) -> Array:
        if not sizes.all():
            problem = f"the set in row {ROW} is empty, so it has no average; leave that row out"
            raise BadPoint(problem, int(sizes.argmin()))
        return np.repeat(1 / sizes, sizes)

    def __repr__(self) -> str:
        return f"averaged({self.kernel})"


def averaged(kernel: KernelLike) -> Kernel:
    """The mean of k(x, y) over each x in one set of points and each y in another.

    The sets may differ in size. With a feature that lists a point's variants, such as the shifts of
    an image, `averaged(kernel).on(variants)` treats those variants alike.

    Args:
        kernel: A kernel between the elements, or any function of two of them.

    Raises:
        ValueError: In use, if a set is empty, or a point is no set.

    Examples:
        >>> from fsvm import dot
        >>> averaged(dot)([[1, 0], [3, 0]], [[5, 5]])
        10.0
    """
    return Averaged(as_kernel(kernel))


@schema.saved_as("differenced", kernel=Kernel)
@dataclass(frozen=True, repr=False)
class Differenced(OnSets):
    """The dot product of two pairs' differences in the feature space."""

    # The four terms cancel, so a value may be much smaller than its rounding suggests.
    diagonal_bounds_rounding = False

    @staticmethod
    def weights(sizes: Array) -> Array:
        if (sizes != 2).any():
            row = int(np.argmax(sizes != 2))
            problem = f"differenced compares pairs (a, b), but row {ROW} has {sizes[row]} items"
            raise BadPoint(problem, row)
        return np.tile([1.0, -1.0], len(sizes))

    def __repr__(self) -> str:
        return f"differenced({self.kernel})"


def differenced(kernel: KernelLike) -> Kernel:
    """k(a, c) − k(a, d) − k(b, c) + k(b, d), between the ordered pairs (a, b) and (c, d).

    A model's decision for (a, b) is then score(a) − score(b) + bias, so it learns to rank. Train on
    each pair in both orders, with opposite labels, and the bias is 0.

    Args:
        kernel: A kernel between the items, or any function of two of them.

    Raises:
        ValueError: In use, if a point does not have two items.

    Examples:
        >>> from fsvm import dot
        >>> differenced(dot)(([3, 0], [1, 0]), ([5, 5], [1, 1]))
        8.0
    """
    return Differenced(as_kernel(kernel))
