"""Many small two-class problems, pivoted together. A row of each array is one problem.

A pivot on 40 points costs what numpy's calls cost, so a thousand problems can share those calls.
The two steps are those of steps.py, and the test of the answer is that of optimality.py. Unlike
those, the steps here change private arrays in place.

Terms:

- A *weight* is a signed dual coefficient β, which is y·α for two classes.
- A weight is *free* if it is strictly between its bounds.
- A point's *error* is its prediction without the bias, minus its target.
- `rising` holds the errors, with +∞ where a weight is at its upper bound and cannot rise. `falling`
  holds them with −∞ where it is at its lower bound. They are equal at free weights.
- A *pivot* is one step of SMO, which moves weight from one point to another.
- A pair's *lead* is the error of a point whose weight can fall, minus that of one whose weight can
  rise. A pivot gains if the lead is positive.
- A pair's *curvature* is K[i, i] + K[j, j] − 2 K[i, j]. The best move is lead / curvature.
- The *level* is the error that free points share at the optimum, which is minus the bias.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.feasible import NEGLIGIBLE
from fsvm.solver.limits import Limits
from fsvm.solver.optimality import room_to_move
from fsvm.solver.problem import TINY

# A problem that needs more pivots than these is better off with Newton moves, in `solve`.
PIVOTS_PER_POINT = 8
EXTRA_PIVOTS = 50
# Dropping finished problems copies the arrays, so it waits until no more than this share go on.
WORTH_DROPPING = 0.75
# Pivoting aims at this share of the tolerance, which leaves room for rounding.
AIM = 0.99


class Stack(NamedTuple):
    """Problems of one size. A shorter one is padded with weights β whose bounds are both zero.

    `row(problems, positions)` gives, for each of those problems, the row of its K at that position.
    """

    row: Callable[[Array, Array], Array]
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array


class StackSolutions(NamedTuple):
    """Each problem's weights β and bias, whether they are optimal, and its report's numbers."""

    beta: Array
    biases: Array
    is_optimal: Array
    pivots: Array
    kkt_gaps: Array
    objectives: Array
    duality_gaps: Array


def solve_together(stack: Stack, guess: Array, tolerance: float, limits: Limits) -> StackSolutions:
    """Pivot from near the guess, and check each answer with errors that are computed afresh."""
    start = _balanced(guess.clip(stack.lower, stack.upper))
    beta, pivots = _pivoted(stack, start, tolerance, limits)

    errors = _errors(stack, beta)
    rising = np.where(beta < stack.upper, errors, np.inf)
    falling = np.where(beta > stack.lower, errors, -np.inf)
    rounding = _rounding_bounds(stack, beta)
    certain_gaps = (falling + rounding).max(axis=1) - (rising - rounding).min(axis=1)

    kkt_gaps = (falling.max(axis=1) - rising.min(axis=1)).clip(min=0)

    levels = _levels(stack, beta, errors)
    residuals = errors - levels[:, None]
    favoured_bounds = np.where(residuals < 0, stack.upper, stack.lower)
    return StackSolutions(
        beta=beta,
        biases=-levels,
        is_optimal=certain_gaps <= tolerance,
        pivots=pivots,
        kkt_gaps=kkt_gaps,
        objectives=np.vecdot(beta, stack.targets - errors) / 2,
        duality_gaps=np.vecdot(residuals, beta - favoured_bounds),
    )


def _levels(stack: Stack, beta: Array, errors: Array) -> Array:
    """Each problem's level: the mean error of its free points, or else the middle of its range."""
    can_rise, can_fall = room_to_move(beta, stack.lower, stack.upper)
    is_free = can_rise & can_fall
    mean_free_errors = np.vecdot(errors, is_free) / np.count_nonzero(is_free, axis=1)
    lowest_rising = np.where(can_rise, errors, np.inf).min(axis=1)
    highest_falling = np.where(can_fall, errors, -np.inf).max(axis=1)
    midpoints = (lowest_rising + highest_falling) / 2
    return np.asarray(np.where(is_free.any(axis=1), mean_free_errors, midpoints))


def _balanced(beta: Array) -> Array:
    """The weights with the heavier class's scaled down, since SMO must start from Σβ = 0."""
    positive = beta.clip(min=0).sum(axis=1, keepdims=True)
    negative = -beta.clip(max=0).sum(axis=1, keepdims=True)
    shares = np.minimum(positive, negative) / np.where(beta > 0, positive, negative)
    is_balanced = np.abs(positive - negative) <= NEGLIGIBLE * positive
    return np.where((beta == 0) | is_balanced, beta, beta * shares)


def _errors(stack: Stack, beta: Array) -> Array:
    """Kβ − t for each problem, from the rows of K at which any of them has a weight."""
    problems = np.arange(len(beta))
    errors = -stack.targets
    for position in np.flatnonzero(beta.any(axis=0)):
        errors += beta[:, position, None] * stack.row(problems, np.full(len(beta), position))
    return errors


def _rounding_bounds(stack: Stack, beta: Array) -> Array:
    """For each error, a bound on what rounding may have added to it. Every target has size 1."""
    radii = np.sqrt(np.abs(stack.diagonal))
    return np.asarray(EPSILON * (radii * np.vecdot(radii, np.abs(beta))[:, None] + 1))


class _Unfinished(NamedTuple):
    """The working arrays of the problems that are still being pivoted.

    Attributes:
        problems: Their numbers in the stack.
        half_diagonal: K[i, i] / 2. Working with half of each curvature saves doubling a row of K.
        rising_mask: 0 where a weight can rise, and +∞ elsewhere. Adding the errors gives `rising`.
        falling_mask: 0 where a weight can fall, and −∞ elsewhere.
    """

    problems: Array
    beta: Array
    errors: Array
    half_diagonal: Array
    lower: Array
    upper: Array
    rising_mask: Array
    falling_mask: Array

    def only(self, is_kept: Array) -> "_Unfinished":
        """The same arrays, for only the problems that are kept."""
        return _Unfinished._make(array[is_kept] for array in self)


def _pivoted(stack: Stack, start: Array, tolerance: float, limits: Limits) -> tuple[Array, Array]:
    """Each problem's weights when it is optimal or must stop, and the number of pivots it made.

    i and j hold one point of each problem. They index the flattened arrays, which is quickest.
    """
    count, size = start.shape
    beta = start.copy()
    pivots = np.zeros(count, int)
    work = _Unfinished(
        problems=np.arange(count),
        beta=start.copy(),
        errors=_errors(stack, start),
        half_diagonal=stack.diagonal / 2,
        lower=stack.lower,
        upper=stack.upper,
        rising_mask=np.where(start < stack.upper, 0, np.inf),
        falling_mask=np.where(start > stack.lower, 0, -np.inf),
    )
    # Equal points have no curvature, so they are given what rounding could account for.
    least_half_curvature = 2 * EPSILON * float(np.abs(stack.diagonal).max()) + TINY

    for _ in range(PIVOTS_PER_POINT * size + EXTRA_PIVOTS):
        if limits.is_out_of_time:
            break
        # As in identify_candidate, i has the lowest error of the points that can rise.
        offsets = np.arange(0, work.beta.size, size)
        i = offsets + (work.errors + work.rising_mask).argmin(axis=1)
        leads = work.errors + work.falling_mask
        leads -= work.errors.take(i)[:, None]
        goes_on = leads.take(offsets + leads.argmax(axis=1)) > AIM * tolerance
        if np.count_nonzero(goes_on) <= WORTH_DROPPING * len(goes_on):
            beta[work.problems] = work.beta
            work = work.only(goes_on)
            if not len(work.problems):
                break
            continue

        # j is the partner with which i gains most.
        row_i = stack.row(work.problems, i - offsets)
        half_curvatures = _half_curvatures(work, i, row_i, least_half_curvature)
        j = offsets + _gains(leads, half_curvatures).argmax(axis=1)

        # As in pivot_pair, weight moves from j to i, and two rows of K update every error.
        best_amounts = leads.take(j) / half_curvatures.take(j) / 2
        amounts = _move_weights(work, i, j, best_amounts, goes_on)
        # Row i is not needed again, so its memory is reused.
        change = np.subtract(row_i, stack.row(work.problems, j - offsets), out=row_i)
        change *= amounts[:, None]
        np.add(work.errors, change, out=work.errors)
        pivots[work.problems[goes_on]] += 1

    beta[work.problems] = work.beta
    return beta, pivots


def _half_curvatures(work: _Unfinished, i: Array, row_i: Array, least: float) -> Array:
    """(K[i, i] + K[j, j]) / 2 − K[i, j] for every j, but no less than `least`."""
    halves: Array = work.half_diagonal - row_i
    halves += work.half_diagonal.take(i)[:, None]
    np.maximum(halves, least, out=halves)
    return halves


def _gains(leads: Array, half_curvatures: Array) -> Array:
    """A multiple of each pair's gain, lead² / curvature, which is negative if its lead is."""
    gains: Array = np.abs(leads)
    gains *= leads
    gains /= half_curvatures
    return gains


def _move_weights(work: _Unfinished, i: Array, j: Array, wanted: Array, goes_on: Array) -> Array:
    """Move the wanted amounts from j to i in place, as far as the bounds allow. Gives the amounts.

    A finished problem that has not yet been dropped moves nothing.
    """
    old_i = work.beta.take(i)
    old_j = work.beta.take(j)
    top = work.upper.take(i)
    bottom = work.lower.take(j)
    room = np.minimum(top - old_i, old_j - bottom)
    amounts = np.where(goes_on, np.minimum(wanted, room), 0)
    # A weight must land on its bound exactly, or rounding would leave it looking free.
    work.beta.put(i, np.where(amounts == top - old_i, top, old_i + amounts))
    work.beta.put(j, np.where(amounts == old_j - bottom, bottom, old_j - amounts))

    both = np.concatenate([i, j])
    moved = work.beta.take(both)
    work.rising_mask.put(both, np.where(moved < work.upper.take(both), 0, np.inf))
    work.falling_mask.put(both, np.where(moved > work.lower.take(both), 0, -np.inf))
    return amounts
