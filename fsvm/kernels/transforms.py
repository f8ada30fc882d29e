"""Functions from a kernel to a kernel."""

from dataclasses import dataclass

import numpy as np

from fsvm._base import schema
from fsvm.kernels.evaluation.measure import Pair, Values
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel


@schema.saved_as("exponential", kernel=Kernel)
@dataclass(frozen=True, repr=False)
class Exponential(Kernel):
    """exp(k). It is a kernel because its power series has no negative coefficient."""

    kernel: Kernel

    def evaluate(self, pair: Pair) -> Values:
        return np.exp(self.kernel.evaluate(pair))

    def __repr__(self) -> str:
        return f"exponential({self.kernel})"


def exponential(kernel: KernelLike) -> Kernel:
    """exp(k(x, y)).

    Args:
        kernel: A kernel, or any function of two points.

    Raises:
        TypeError: If it is given something other than a kernel.

    Examples:
        >>> from fsvm import dot
        >>> round(exponential(dot)([1], [1]), 3)
        2.718
    """
    return Exponential(as_kernel(kernel))


@schema.saved_as("normalized", kernel=Kernel)
@dataclass(frozen=True, repr=False)
class Normalized(Kernel):
    """The cosine of the angle between two points, in the kernel's feature space."""

    kernel: Kernel

    def evaluate(self, pair: Pair) -> Values:
        # These are k(x, x) and k(y, y), the squared lengths in the feature space.
        left_square, right_square = pair.selves(self.kernel)
        left_factor = inverse_length(left_square)
        right_factor = inverse_length(right_square)
        return self.kernel.evaluate(pair) * left_factor * right_factor

    def __repr__(self) -> str:
        return f"normalized({self.kernel})"


def inverse_length(square: Values) -> Values:
    """1 / √square for a squared length k(x, x), and 0 where that is 0."""
    if np.any(square < 0):
        raise ValueError("normalized needs k(x, x) ≥ 0, but this kernel gives a negative value")
    return 1 / np.sqrt(np.where(square == 0, np.inf, square))


def normalized(kernel: KernelLike) -> Kernel:
    """k(x, y) / √(k(x, x)·k(y, y)), and 0 for a point whose k(x, x) is 0.

    Args:
        kernel: A kernel, or any function of two points.

    Raises:
        ValueError: In use, if k(x, x) is negative.

    Examples:
        >>> from fsvm import polynomial
        >>> round(normalized(polynomial(2))([1], [0]), 6)
        0.5
    """
    return Normalized(as_kernel(kernel))
