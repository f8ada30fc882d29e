"""A cheap move of all the free weights β: a few iterations of projected conjugate gradients.

Each iteration costs one product with the Hessian, where the exact move must factorise it.
SMO changes two weights at a time, and settles many free weights slowly. One such move can do the
work of many of its steps.

Terms:

- A *weight* is a signed dual coefficient β, which is y·α for two classes.
- A weight is *free* if it is strictly between its bounds.
- A *group* is a run of weights whose sum is fixed. C-SVC has one, and ν-SVC and ν-SVR have two.
- A *pivot* is one step of SMO, which moves weight from one point to another.
- `free.membership` has a row for each group, with ones at its members and zeros elsewhere.
"""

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
    move = _conjugate_gradients(free, tolerance)
    for share in BACKTRACKING:
        end = free.projected(free.beta + share * move)
        if free.gain(end) > 0:
            return end
    return free.beta


def _conjugate_gradients(free: FreeSubproblem, tolerance: float) -> Array:
    """Nearly solve hessian·move = −gradient, keeping the sums but ignoring the bounds."""
    averaging = free.membership / free.membership.sum(axis=1, keepdims=True)
    # Python's own power would raise an error if this overflowed, as it can with huge kernel values.
    small_enough = len(free.beta) * np.square(tolerance / RESIDUAL_BELOW_TOLERANCE)
    move = np.zeros(len(free.beta))
    residual = -free.gradient
    direction = residual
    squared_residual = residual.dot(residual)
    for _ in range(ITERATIONS):
        gradient_change = free.hessian.dot(direction)
        # Taking out each group's mean keeps every direction's sums at zero.
        gradient_change -= averaging.dot(gradient_change).dot(free.membership)
        curvature = direction.dot(gradient_change)
        if not curvature > 0:
            break
        step = squared_residual / curvature
        move += step * direction
        residual = residual - step * gradient_change
        previous_squared_residual = squared_residual
        squared_residual = residual.dot(residual)
        if squared_residual < small_enough:
            break
        direction = residual + squared_residual / previous_squared_residual * direction
    return move
