"""How far to go along a Newton direction, on the primal of a proximal step.

At a given length along the direction, the dual coefficients are β = clip(unclipped + length·rates).
The primal's slope there, times σ, is

    slope + length·curvature + (β − its first value)·rates

That is piecewise linear and never falls, so the primal is least where it is zero. `unclipped` holds
the coefficients before they are clipped to their bounds, and `rates` says how fast each changes.
"""

from math import inf

from fsvm._base.arrays import Array

# The search ends when the slope has shrunk to this share of its first size.
SLOPE_LEFT = 0.05

# It also ends after this many trials, by which bisection alone would have found nine digits.
MOST_TRIALS = 30

# This is added to a divisor that may be zero. The huge step that results is then refused.
TINY = 1e-300


def step_length(
    unclipped: Array, rates: Array, lower: Array, upper: Array, slope: float, curvature: float
) -> float:
    """The length at which the slope is nearly zero, by Newton's method guarded with bisection."""
    first_beta = unclipped.clip(lower, upper)
    too_short = 0.0
    too_long = inf
    length = 1.0
    for _ in range(MOST_TRIALS):
        moved = unclipped + length * rates
        beta = moved.clip(lower, upper)
        slope_here = slope + length * curvature + (beta - first_beta) @ rates
        # The test is negated so that a NaN ends the loop too.
        if not abs(slope_here) > SLOPE_LEFT * abs(slope):
            break
        if slope_here > 0:
            too_long = length
        else:
            too_short = length
        # A coefficient that is clipped does not move, so only the free ones add curvature.
        is_free = beta == moved
        free_rates = rates * is_free
        curvature_here = curvature + free_rates @ rates
        length -= slope_here / (curvature_here + TINY)
        if not too_short < length < too_long:
            length = (too_short + too_long) / 2 if too_long < inf else 2 * too_short
    return length
