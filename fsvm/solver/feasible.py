"""Turning a guess into weights β that meet the constraints: lower ≤ β ≤ upper, and Σβ = total.

SMO keeps the constraints but cannot establish them. So a run starts here if zero is not feasible,
as in the ν forms, or if it resumes from the solution of another problem.
"""

import numpy as np

from fsvm._base.arrays import Array

# A relative difference this small is taken for rounding. It is a few hundred times float64's
# precision, to allow for a long sum.
NEGLIGIBLE = 1e-13


def feasible(guess: Array, lower: Array, upper: Array, total: float) -> Array:
    """Weights near `guess`, within the bounds, that sum to `total`. The bounds must allow it."""
    beta = _snapped_to_bounds(guess.clip(lower, upper), lower, upper)
    excess = float(beta.sum()) - total
    if abs(excess) <= NEGLIGIBLE * np.abs(beta).sum():
        return beta

    # Scaling down the weights that have the sign of the excess keeps the shape of the guess.
    nearest_zero = np.zeros(len(beta)).clip(lower, upper)
    spare = np.maximum((beta - nearest_zero) * np.sign(excess), 0)
    if spare.sum() > abs(excess):
        shrunk = beta - excess * (spare / spare.sum())
        return np.asarray(shrunk.clip(lower, upper))

    bounds = lower if excess > 0 else upper
    return _filled_to_bounds(beta, bounds, total).clip(lower, upper)


def balanced(beta: Array) -> Array:
    """Rows of weights that each sum to zero. In each, those of the heavier sign are scaled down.

    It does the work of `feasible` for a batch, if every weight's bounds allow zero.
    """
    positive = beta.clip(min=0).sum(axis=1, keepdims=True)
    negative = -beta.clip(max=0).sum(axis=1, keepdims=True)
    is_scaled = (beta != 0) & (np.abs(positive - negative) > NEGLIGIBLE * positive)
    totals = np.where(beta > 0, positive, negative)
    shares = np.divide(np.minimum(positive, negative), totals, np.ones(beta.shape), where=is_scaled)
    return np.asarray(beta * shares)


def _snapped_to_bounds(beta: Array, lower: Array, upper: Array) -> Array:
    """Put each weight that is within rounding of a bound exactly on it.

    Otherwise its point would be taken to lie on the margin, and would be used to find the bias.
    """
    if not beta.any():
        return beta
    for bound in (lower, upper):
        is_near = np.abs(beta - bound) <= NEGLIGIBLE * np.abs(beta)
        beta = np.where(is_near, bound, beta)
    return beta


def _filled_to_bounds(beta: Array, bounds: Array, total: float) -> Array:
    """Move weights to `bounds` in turn until they sum to `total`. The last goes part of the way.

    Those already in use go first, so that there are few new support vectors.
    """
    needed = abs(float(beta.sum()) - total)
    order = np.argsort(-np.abs(beta), kind="stable")
    moved_so_far = np.cumsum(np.abs(bounds[order] - beta[order]))
    full_count = int(np.searchsorted(moved_so_far, needed * (1 + NEGLIGIBLE), side="right"))
    full = order[:full_count]
    filled = beta.copy()
    filled[full] = bounds[full]
    remainder = total - filled.sum()
    if full_count < len(beta) and abs(remainder) > NEGLIGIBLE * needed:
        filled[order[full_count]] += remainder
    return filled
