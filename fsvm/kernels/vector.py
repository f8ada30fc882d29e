"""Kernels between vectors of numbers."""

import math
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from fsvm._base.checks import positive
from fsvm._base.errors import require
from fsvm.kernels.evaluation.coordinatewise import CHI_SQUARED, INTERSECTION
from fsvm.kernels.evaluation.measure import Pair, Values
from fsvm.kernels.family import DISCRETE, Positive, fixed_kernel, kernel_family
from fsvm.kernels.features.circle import Circle
from fsvm.kernels.kernel import raised, whole_power
from fsvm.kernels.transforms import Normalized


def decay(rate: float, amount: Values) -> Values:
    """exp(−rate·amount), the one implementation behind every Gaussian and its relatives."""
    exponent = amount * -rate
    if not isinstance(exponent, np.ndarray):
        return np.exp(exponent)
    if exponent.dtype == np.float32:
        exponent.clip(-60, 60, out=exponent)  # denormal results would be several times slower
    return np.exp(exponent, out=exponent)


def _width(name: str, value: float) -> float:
    if not 1e-150 < positive(name, value) < 1e150:
        raise ValueError(f"{name} is {value}, whose square is beyond floating point")
    return float(value)


Width: TypeAlias = Annotated[float, _width]
Degree: TypeAlias = Annotated[int, whole_power]
Smoothness: TypeAlias = Annotated[float, partial(positive, infinite=True), DISCRETE]


@fixed_kernel
def dot(pair: Pair) -> Values:
    """x·y, the linear kernel.

    Examples:
        >>> dot([1, 2])([3, 4])
        11.0
    """
    return pair.dot


@kernel_family
def polynomial(pair: Pair, degree: Degree, *, gamma: Positive = 1.0, coef0: float = 1.0) -> Values:
    """(gamma·x·y + coef0) ** degree.

    Args:
        degree: The most features in one product.
        gamma: A factor on the dot product.
        coef0: It weighs the terms of lower degree.

    Returns:
        The kernel.

    Raises:
        ValueError: If the degree is not whole, gamma is not positive, or coef0 is not finite.

    Examples:
        >>> polynomial(2)([1, 2], [3, 4])
        144.0
    """
    return raised(gamma * pair.dot + coef0, degree)


@kernel_family
def radial_bias(pair: Pair, sigma: Width) -> Values:
    """exp(−‖x − y‖² / sigma²), the Gaussian as the F# original states it.

    Args:
        sigma: The width: the distance over which points stay alike.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> radial_bias(5.0)([0, 0])([3, 4]) == radial_bias(5.0, [0, 0], [3, 4])
        True
    """
    return decay(1 / sigma**2, pair.squared_distance)


@kernel_family
def gaussian(pair: Pair, sigma: Width) -> Values:
    """exp(−‖x − y‖² / (2·sigma²)), the Gaussian as textbooks state it.

    Args:
        sigma: The width: the distance over which points stay alike.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(gaussian(5.0)([0, 0], [3, 4]), 3)
        0.607
    """
    return decay(0.5 / sigma**2, pair.squared_distance)


@kernel_family
def sigmoid(pair: Pair, gamma: Positive, *, coef0: float = 1.0) -> Values:
    """tanh(gamma·x·y + coef0). It is traditional, but in general not a true kernel.

    Args:
        gamma: A factor on the dot product.
        coef0: An offset.

    Returns:
        The kernel.

    Raises:
        ValueError: If gamma is not positive.

    Examples:
        >>> round(sigmoid(0.5, coef0=0)([1], [2]), 3)
        0.762
    """
    return np.tanh(gamma * pair.dot + coef0)


vars(sigmoid)["formula"].saturates = True  # so its diagonal hides what float32 does elsewhere


@kernel_family
def laplacian(pair: Pair, gamma: Positive) -> Values:
    """exp(−gamma·Σ|xᵢ − yᵢ|).

    Args:
        gamma: How quickly it falls with distance.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(laplacian(0.5)([0, 0], [1, 1]), 3)
        0.368
    """
    return decay(gamma, pair.manhattan)


@kernel_family
def chi_squared(pair: Pair, gamma: Positive = 1.0) -> Values:
    """exp(−gamma·Σ (xᵢ − yᵢ)² / (xᵢ + yᵢ)), for histograms.

    Args:
        gamma: How quickly it falls as histograms differ.

    Returns:
        The kernel.

    Raises:
        ValueError: If gamma is not positive; or, in use, if a value is negative.

    Examples:
        >>> round(chi_squared(1.0)([1, 0], [0, 1]), 3)
        0.135
    """
    return decay(gamma, pair[CHI_SQUARED])


@kernel_family
def matern(pair: Pair, length_scale: Width = 1.0, *, nu: Smoothness = 1.5) -> Values:
    """The Matérn kernel: exp(−d / length_scale) at nu=0.5, and smoother as nu grows.

    Values of nu other than 0.5, 1.5, 2.5 and infinity need scipy, and are much slower.

    Args:
        length_scale: The distance over which points stay alike.
        nu: The smoothness. `tune` leaves it alone.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(matern(5.0, nu=0.5)([0, 0], [3, 4]), 3)
        0.368
    """
    if nu == math.inf:
        return decay(0.5 / length_scale**2, pair.squared_distance)
    r = np.sqrt(np.abs(pair.squared_distance) * (2 * nu / length_scale**2))
    if nu == 0.5:
        return decay(1, r)
    if nu in (1.5, 2.5):
        return (1 + r if nu == 1.5 else 1 + r + r * r / 3) * decay(1, r)
    r = np.maximum(r, 1e-30, dtype=float)
    scaled_bessel = require("scipy.special", "sparse").kve(nu, np.minimum(r, 1e8))
    log = math.log(2) + nu * np.log(r / 2) - math.lgamma(nu) - r
    return np.exp(np.minimum(log + np.log(scaled_bessel), 0))


@kernel_family
def rational_quadratic(pair: Pair, length_scale: Width = 1.0, *, alpha: Positive = 1.0) -> Values:
    """(1 + ‖x − y‖² / (2·alpha·length_scale²)) ** −alpha, a mixture of Gaussians of all widths.

    Args:
        length_scale: The distance over which points stay alike.
        alpha: A smaller one mixes more widths, and so has a heavier tail.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(rational_quadratic(1.0, alpha=1.0)([0, 0], [1, 1]), 6)
        0.5
    """
    return decay(alpha, np.log1p(pair.squared_distance / (2 * alpha * length_scale**2)))


@kernel_family
def periodic(pair: Pair, length_scale: Width = 1.0, *, periodicity: Positive = 1.0) -> Values:
    """exp(−2·Σ sin²(π·(xᵢ − yᵢ) / periodicity) / length_scale²).

    Args:
        length_scale: A smaller one tells closer phases apart.
        periodicity: The period.

    Returns:
        The kernel.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(periodic(1.0, periodicity=24)([1], [25]), 6)
        1.0
    """
    return decay(0.5 / length_scale**2, pair.on(Circle(periodicity)).squared_distance)


@fixed_kernel
def cosine(pair: Pair) -> Values:
    """x·y / (‖x‖·‖y‖), and 0 for a zero vector.

    Examples:
        >>> round(cosine([1, 0], [3, 4]), 6)
        0.6
    """
    return Normalized(dot).evaluate(pair)


@fixed_kernel
def histogram_intersection(pair: Pair) -> Values:
    """Σ min(xᵢ, yᵢ), for histograms.

    Examples:
        >>> histogram_intersection([1, 5], [3, 2])
        3.0
    """
    return pair[INTERSECTION]


@fixed_kernel
def tanimoto(pair: Pair) -> Values:
    """x·y / (‖x‖² + ‖y‖² − x·y), and 1 between two zero vectors. On bits, the Jaccard index.

    Examples:
        >>> tanimoto([1, 1, 0], [1, 0, 0])
        0.5
    """
    left, right = pair.selves(dot)
    union = left + right - pair.dot
    return (pair.dot + (union == 0)) / (union + (union == 0))
