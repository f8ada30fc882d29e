"""The post's two ingredients of the Gaussian kernel.

    radial_bias(sigma)(x, y) = rbf(sigma², dist(x, y))

The built-in `radial_bias` gives the same values, but computes whole blocks of them at once.
"""

import math

from fsvm._base.checks import positive
from fsvm._base.currying import curried2
from fsvm.kernels.evaluation.euclid import DISTANCE
from fsvm.kernels.kernel import NOT_KERNELS


@curried2
def dist(x: object, y: object) -> float:
    """The squared distance ‖x − y‖². It is an ingredient of kernels, not one itself.

    Args:
        x: A vector.
        y: Another.

    Returns:
        A number.

    Raises:
        ValueError: If the vectors differ in length.

    Examples:
        >>> dist([0, 0])([3, 4])
        25.0
    """
    return DISTANCE.between(x, y)


@curried2
def rbf(sig2: float, x: float) -> float:
    """exp(−x / sig2), for a squared distance x. The kernel made from it is `radial_bias`.

    Args:
        sig2: The width, squared.
        x: The squared distance.

    Returns:
        A number.

    Raises:
        ValueError: If `sig2` is not positive.

    Examples:
        >>> round(rbf(25.0)(25.0), 3)
        0.368
    """
    return math.exp(-x / positive("sig2", sig2))


# rbf(sig2) is easily mistaken for a kernel, so `as_kernel` refuses it with this message.
NOT_KERNELS[rbf] = (
    "rbf(sig2) is a function of one squared distance, not a kernel; use radial_bias(sigma)"
)
