"""A cheap move of all the free weights β: a few iterations of projected conjugate gradients.

Each iteration costs one product with the Hessian, where the exact move must factorise it.
SMO changes two weights at a time, and settles many free weights slowly. One such move can do the
work of many of its steps.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from returns.maybe import Maybe

from fsvm._base.arrays import Array
from fsvm.solver.accelerators.free_weights import FreeSubproblem, move_free_weights
from fsvm.solver.problem import Problem, State

# Later pivots will change which weights are free, so solving more closely than this is wasted.
ITERATIONS = 16
# The iterations stop early once a typical residual is this many times below the tolerance.
RESIDUAL_BELOW_TOLERANCE = 10
# The bounds may spoil a whole move, so these shares of it are tried in turn.
BACKTRACKING = 1, 1 / 2, 1 / 4, 1 / 8


def conjugate_move(problem: Problem, state: State) -> Maybe[State]:
    """The state after a few conjugate gradients on the free weights, or Nothing."""
    return move_free_weights(problem, state, partial(_destination, tolerance=problem.tolerance))


def _destination(free: FreeSubproblem, tolerance: float) -> Array:
    """The new values of the free weights, or the old ones if no move improves the objective.

    Conjugate gradients ignore the bounds, so their answer must be brought back within them, and
    that can make it worse than not moving. If it does, ever shorter moves in the same direction are
    tried, and the first that improves the objective is taken.
    """
    move = _unbounded_move(free, tolerance)
    for share in BACKTRACKING:
        end = free.projected(free.beta + share * move)
        if free.gain(end) > 0:
            return end
    return free.beta


def _unbounded_move(free: FreeSubproblem, tolerance: float) -> Array:
    """Nearly solve hessian·move = −gradient, keeping the sums but ignoring the bounds."""
    averaging = free.membership / free.membership.sum(axis=1, keepdims=True)

    def gradient_change(direction: Array) -> Array:
        change: Array = free.hessian.dot(direction)
        # Taking out each group's mean keeps every direction's sums at zero.
        change -= averaging.dot(change).dot(free.membership)
        return change

    # Python's own power would raise an error if this overflowed, as it can with huge kernel values.
    small_enough = len(free.beta) * np.square(tolerance / RESIDUAL_BELOW_TOLERANCE)
    return conjugate_gradients(gradient_change, -free.gradient, small_enough, ITERATIONS)


def conjugate_gradients(
    times: Callable[[Array], Array], right_side: Array, small_enough: float, most_steps: int
) -> Array:
    """Roughly, the x for which times(x) = right_side, where `times` multiplies by a Hessian.

    It ends when the squared length of the residual, right_side − times(x), is below `small_enough`.
    Every step gives a direction of descent, so an early end still has a useful answer.
    """
    x = np.zeros_like(right_side)
    residual = right_side.copy()
    direction = right_side.copy()
    squared_residual = residual.dot(residual)
    for _ in range(most_steps):
        image = times(direction)
        curvature = direction.dot(image)
        # The test is negated so that a NaN ends the loop too.
        if not curvature > 0:
            break
        length = squared_residual / curvature
        x += length * direction
        residual -= length * image
        previous_squared_residual = squared_residual
        squared_residual = residual.dot(residual)
        if squared_residual < small_enough:
            break
        direction *= squared_residual / previous_squared_residual
        direction += residual
    return x
