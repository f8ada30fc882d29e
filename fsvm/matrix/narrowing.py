"""Whether a kernel's values may be computed in float32, and how much rounding that brings.

float32 is about three times as quick as float64. The diagonal is cheap to compute in both, so its
errors serve as an estimate for the whole matrix.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import EPSILON_32, Array
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.prepared import Prepared, block, diagonal
from fsvm.kernels.kernel import Kernel

# float32 is not used if it spoils any diagonal value by more than this share.
NOISE_LIMIT = 1e-4

# A diagonal value is taken to be at least this share of the mean, since an error in a value that
# is nearly zero looks large but does no harm.
NEGLIGIBLE_SHARE = 1e-3

# This is added to a divisor, in case the whole diagonal is zero.
TINY = 1e-30

# float32 is not used if no diagonal value reaches this, since products would then underflow.
LEAST_SCALE = 1e-20

# The values off the diagonal are compared with float64 on about this many points.
SAMPLE_POINTS = 48

# They may be this many times as noisy as the diagonal. Long sums round by more than one ε, but by
# less than the solver's final check allows.
SAMPLE_NOISE_FACTOR = 12


class Narrowing(NamedTuple):
    """Points prepared in float32, with the typical and the worst noise of their kernel values."""

    side: Prepared
    noise: float
    worst_noise: float


def narrow(kernel: Kernel, side: Prepared, exact_diagonal: Array) -> Narrowing | None:
    """The points in float32, or None if the kernel cannot use that or would lose too much."""
    with np.errstate(all="ignore"):
        narrowed = side.narrowed()
        try:
            rounded_diagonal = diagonal(kernel, narrowed)
        except KernelError:
            # A user's function may insist on float64.
            return None
        errors = _relative_errors(rounded_diagonal, exact_diagonal)
    stays_in_float32 = rounded_diagonal.dtype == np.float32
    is_accurate = errors.max() < NOISE_LIMIT
    may_underflow = np.abs(exact_diagonal).max() < LEAST_SCALE
    if not stays_in_float32 or not is_accurate or may_underflow:
        return None
    noise = max(EPSILON_32, float(errors.mean()) / 2)
    worst_noise = max(noise, float(errors.max()) / 2)
    estimate = Narrowing(narrowed, noise, worst_noise)
    if kernel.diagonal_bounds_rounding and _sample_agrees(kernel, side, exact_diagonal, estimate):
        return estimate
    return Narrowing(narrowed, noise, worst_noise=inf)


def _relative_errors(rounded: Array, exact: Array) -> Array:
    """Each diagonal value's error as a share of its size, where no size counts as nearly zero."""
    sizes = np.abs(exact)
    least_size = sizes.mean() * NEGLIGIBLE_SHARE + TINY
    return np.asarray(np.abs(rounded - exact) / np.maximum(sizes, least_size))


def _sample_agrees(
    kernel: Kernel, side: Prepared, exact_diagonal: Array, estimate: Narrowing
) -> bool:
    """Whether some values off the diagonal are as accurate as the diagonal suggests."""
    # The sample is evenly spaced, and also has the point that is longest in the kernel's space.
    radii = np.sqrt(np.abs(exact_diagonal))
    stride = len(radii) // SAMPLE_POINTS + 1
    rows = np.append(np.arange(0, len(radii), stride), radii.argmax())
    exact = block(kernel, side[rows], side[rows])
    rounded = block(kernel, estimate.side[rows], estimate.side[rows])
    allowed_errors = SAMPLE_NOISE_FACTOR * estimate.worst_noise * np.outer(radii[rows], radii[rows])
    return bool((np.abs(rounded - exact) <= allowed_errors).all())
