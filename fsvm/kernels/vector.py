"""Kernels between vectors of numbers.

Each is written once, as a formula in the quantities of a `Pair`, such as `pair.dot` for x·y. The
decorators (family.py) hide that first argument, so a user calls `gaussian(sigma)(x, y)`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.checks import positive
from fsvm._base.errors import require
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.coordinatewise import CHI_SQUARED, INTERSECTION
from fsvm.kernels.evaluation.measure import Feature, Pair, Reads, Values
from fsvm.kernels.family import (
    DISCRETE,
    Positive,
    built_in,
    fixed_kernel,
    kernel_family,
    saturating,
    short_for,
)
from fsvm.kernels.kernel import raised, whole_power
from fsvm.kernels.transforms import Normalized
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of

# In float32, exponents are kept within this of 0. Denormal results would be several times slower.
LARGEST_EXPONENT_32 = 60
# Formulas divide by the square of a width, which floating point can hold between these.
SMALLEST_WIDTH = 1e-150
LARGEST_WIDTH = 1e150
# The Bessel function is infinite at 0, so a scaled distance counts as at least this.
SMALLEST_BESSEL_ARGUMENT = 1e-30
# scipy gives NaN far beyond this scaled distance, where the Matérn kernel is 0 anyway.
LARGEST_BESSEL_ARGUMENT = 1e8


def decay(rate: float, amount: Values) -> Values:
    """exp(−rate·amount), the one implementation behind every Gaussian and its relatives."""
    exponent = amount * -rate
    if not isinstance(exponent, np.ndarray):
        return np.exp(exponent)
    # The array is new, so it can be overwritten to save memory and time.
    if exponent.dtype == np.float32:
        exponent.clip(-LARGEST_EXPONENT_32, LARGEST_EXPONENT_32, out=exponent)
    return np.exp(exponent, out=exponent)


def _width(name: str, value: float) -> float:
    """The check of a width: it is positive, and its square is neither 0 nor infinite."""
    if not SMALLEST_WIDTH < positive(name, value) < LARGEST_WIDTH:
        raise ValueError(f"{name} is {value}, whose square is beyond floating point")
    return float(value)


Width: TypeAlias = Annotated[float, _width]
Degree: TypeAlias = Annotated[int, whole_power]
Smoothness: TypeAlias = Annotated[float, partial(positive, infinite=True), DISCRETE]


@built_in
@fixed_kernel
def dot(pair: Pair) -> Values:
    """x·y, the linear kernel.

    Examples:
        >>> dot([1, 2])([3, 4])
        11.0
    """
    return pair.dot


@built_in
@kernel_family
def polynomial(pair: Pair, degree: Degree, *, gamma: Positive = 1.0, coef0: float = 1.0) -> Values:
    """(gamma·x·y + coef0) ** degree.

    Args:
        degree: The most features in one product.
        gamma: A factor on the dot product.
        coef0: It weighs the terms of lower degree.

    Raises:
        ValueError: If the degree is not whole, gamma is not positive, or coef0 is not finite.

    Examples:
        >>> polynomial(2)([1, 2], [3, 4])
        144.0
    """
    return raised(gamma * pair.dot + coef0, degree)


@built_in
@kernel_family
def radial_bias(pair: Pair, sigma: Width) -> Values:
    """exp(−‖x − y‖² / sigma²), the Gaussian as the F# original states it.

    Args:
        sigma: The width: the distance over which points stay alike.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> radial_bias(5.0)([0, 0])([3, 4]) == radial_bias(5.0, [0, 0], [3, 4])
        True
    """
    return decay(1 / sigma**2, pair.squared_distance)


@built_in
@kernel_family
def gaussian(pair: Pair, sigma: Width) -> Values:
    """exp(−‖x − y‖² / (2·sigma²)), the Gaussian as textbooks state it.

    Args:
        sigma: The width: the distance over which points stay alike.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(gaussian(5.0)([0, 0], [3, 4]), 3)
        0.607
    """
    return decay(0.5 / sigma**2, pair.squared_distance)


@built_in
@kernel_family
@saturating
def sigmoid(pair: Pair, gamma: Positive, *, coef0: float = 1.0) -> Values:
    """tanh(gamma·x·y + coef0). It is traditional, but in general not a true kernel.

    Args:
        gamma: A factor on the dot product.
        coef0: An offset.

    Raises:
        ValueError: If gamma is not positive.

    Examples:
        >>> round(sigmoid(0.5, coef0=0)([1], [2]), 3)
        0.762
    """
    return np.tanh(gamma * pair.dot + coef0)


@built_in
@kernel_family
def laplacian(pair: Pair, gamma: Positive) -> Values:
    """exp(−gamma·Σ|xᵢ − yᵢ|).

    Args:
        gamma: How quickly it falls with distance.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(laplacian(0.5)([0, 0], [1, 1]), 3)
        0.368
    """
    return decay(gamma, pair.manhattan)


@built_in
@kernel_family
def chi_squared(pair: Pair, gamma: Positive = 1.0) -> Values:
    """exp(−gamma·Σ (xᵢ − yᵢ)² / (xᵢ + yᵢ)), for histograms.

    Args:
        gamma: How quickly it falls as histograms differ.

    Raises:
        ValueError: If gamma is not positive; or, in use, if a value is negative.

    Examples:
        >>> round(chi_squared(1.0)([1, 0], [0, 1]), 3)
        0.135
    """
    return decay(gamma, pair[CHI_SQUARED])


@built_in
@kernel_family
def matern(pair: Pair, length_scale: Width = 1.0, *, nu: Smoothness = 1.5) -> Values:
    """The Matérn kernel: exp(−d / length_scale) at nu=0.5, and smoother as nu grows.

    Values of nu other than 0.5, 1.5, 2.5 and infinity need scipy, and are much slower.

    Args:
        length_scale: The distance over which points stay alike.
        nu: The smoothness. `tune` leaves it alone.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(matern(5.0, nu=0.5)([0, 0], [3, 4]), 3)
        0.368
    """
    if nu == math.inf:
        return decay(0.5 / length_scale**2, pair.squared_distance)
    # r is √(2ν)·d / length_scale. Rounding may have left a squared distance just below 0.
    r = np.sqrt(np.abs(pair.squared_distance) * (2 * nu / length_scale**2))
    if nu == 0.5:
        return decay(1, r)
    if nu == 1.5:
        return (1 + r) * decay(1, r)
    if nu == 2.5:
        return (1 + r + r * r / 3) * decay(1, r)
    return _general_matern(r, nu)


def _general_matern(r: Values, nu: float) -> Values:
    """2·(r/2)^ν·K_ν(r) / Γ(ν), where K_ν is the modified Bessel function of the second kind.

    Its factors overflow, so they are multiplied as logarithms.
    """
    r = np.maximum(r, SMALLEST_BESSEL_ARGUMENT, dtype=float)
    # scipy's `kve` gives K_ν(r)·exp(r), so r is subtracted again in the other factors.
    special = require("scipy.special", "sparse")
    scaled_bessel = special.kve(nu, np.minimum(r, LARGEST_BESSEL_ARGUMENT))
    log_of_others = math.log(2) + nu * np.log(r / 2) - math.lgamma(nu) - r
    # The kernel is at most 1, even where the Bessel function has overflowed.
    return np.exp(np.minimum(log_of_others + np.log(scaled_bessel), 0))


@built_in
@kernel_family
def rational_quadratic(pair: Pair, length_scale: Width = 1.0, *, alpha: Positive = 1.0) -> Values:
    """(1 + ‖x − y‖² / (2·alpha·length_scale²)) ** −alpha, a mixture of Gaussians of all widths.

    Args:
        length_scale: The distance over which points stay alike.
        alpha: A smaller one mixes more widths, and so has a heavier tail.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(rational_quadratic(1.0, alpha=1.0)([0, 0], [1, 1]), 6)
        0.5
    """
    return decay(alpha, np.log1p(pair.squared_distance / (2 * alpha * length_scale**2)))


@dataclass(frozen=True)
class Circle(Feature):
    """Each coordinate as a point on the unit circle, which it goes round once in every `period`."""

    period: float
    reads = Reads.NUMBERS

    def __repr__(self) -> str:
        return "periodic"

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        to_vectors = layout_of(reference).fixed_vectors(asker=self)

        def on_circles(points: Points) -> Array:
            # Taking the remainder first keeps the digits of a coordinate that is very large.
            phases = np.mod(dense(to_vectors(points)), self.period)
            angles = phases * (2 * np.pi / self.period)
            return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)

        return on_circles


@built_in
@kernel_family
def periodic(pair: Pair, length_scale: Width = 1.0, *, periodicity: Positive = 1.0) -> Values:
    """exp(−2·Σ sin²(π·(xᵢ − yᵢ) / periodicity) / length_scale²).

    This is the product of scikit-learn's `ExpSineSquared` over the coordinates, because that
    formula on a distance is a true kernel only in one dimension.

    Args:
        length_scale: A smaller one tells closer phases apart.
        periodicity: The period.

    Raises:
        ValueError: If a parameter is not a positive number.

    Examples:
        >>> round(periodic(1.0, periodicity=24)([1], [25]), 6)
        1.0
    """
    # Points on a unit circle at an angle θ are 2·sin(θ/2) apart, so this is a Gaussian on circles.
    return decay(0.5 / length_scale**2, pair.on(Circle(periodicity)).squared_distance)


@built_in
@fixed_kernel
@short_for(lambda: Normalized(dot))
def cosine(pair: Pair) -> Values:
    """x·y / (‖x‖·‖y‖), and 0 for a zero vector.

    Examples:
        >>> round(cosine([1, 0], [3, 4]), 6)
        0.6
    """
    return Normalized(dot).evaluate(pair)


@built_in
@fixed_kernel
def histogram_intersection(pair: Pair) -> Values:
    """Σ min(xᵢ, yᵢ), for histograms.

    Examples:
        >>> histogram_intersection([1, 5], [3, 2])
        3.0
    """
    return pair[INTERSECTION]


@built_in
@fixed_kernel
def tanimoto(pair: Pair) -> Values:
    """x·y / (‖x‖² + ‖y‖² − x·y), and 1 between two zero vectors. On bits, the Jaccard index.

    Examples:
        >>> tanimoto([1, 1, 0], [1, 0, 0])
        0.5
    """
    # These are x·x and y·y.
    left_square, right_square = pair.selves(dot)
    union = left_square + right_square - pair.dot
    are_both_zero = union == 0
    return np.where(are_both_zero, 1, pair.dot) / np.where(are_both_zero, 1, union)
