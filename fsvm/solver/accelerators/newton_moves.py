"""Moving all the free weights β at once, when that is worth its price.

Pair steps find out which weights are free. But they settle many free weights slowly, and zigzag
when the free points are nearly dependent, as with a linear kernel or a large C. With the others
held at their bounds, the free weights face a plain quadratic, and one move can go where thousands
of pivots would. Newton's method finds that move exactly, and conjugate gradients find it cheaply.

A move replaces the *idle* pivots: those that only adjust free weights, and do not change which are
free. Nobody knows how many more of them are to come. So we pay for a move once idle pivots have
cost about as much as it will, which bounds the waste, as in the ski rental problem. All prices are
in pivots.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm._base.matrices import inverse_root
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.problem import CURVATURE_ROUNDINGS, TINY, Problem, State, state_of

# Pivots are taken in batches of this many, so that counting the free weights costs little.
BATCH = 16
# The cheaper move is tried when a sixth of its price has been spent.
CONJUGATE_EAGERNESS = 6
# But it is tried only if the exact one costs this many times as much.
CONJUGATE_SAVING = 1.5
# A projection that has not settled after this many rounds is given up, and pivots go on instead.
PROJECTION_ROUNDS = 8

# Even in float64 the ridge is at least this share of the diagonal, since dependent points make the
# Hessian singular.
LEAST_RIDGE = 1e-12
# The ridge is multiplied by these in turn until Cholesky succeeds. A matrix that needs more is
# indefinite, and not just rounded.
RIDGE_FACTORS = 1, 30, 1000

# Later pivots will change which weights are free, so solving more closely than this is wasted.
CONJUGATE_ITERATIONS = 16
# Conjugate gradients stop early once a typical residual is this many times below the tolerance.
RESIDUAL_BELOW_TOLERANCE = 10
# The bounds may spoil a whole move, so these shares of it are tried in turn.
BACKTRACKING = 1, 1 / 2, 1 / 4, 1 / 8


@accelerator
def with_newton_moves(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Move all the free weights at once, when pivots have stopped changing which are free."""
    states = descent(problem, state)
    was_free = state.free
    spent_since_conjugate = 0
    spent_since_newton = 0.0
    while True:
        batch = list(islice(states, BATCH))
        if len(batch) < BATCH:
            # The descent has ended, and only its last state is still to be passed on.
            yield from batch[-1:]
            return
        pivoted = batch[-1]
        is_free = pivoted.free
        idle_pivots = max(BATCH - int(np.count_nonzero(is_free != was_free)), 0)
        was_free = is_free
        spent_since_conjugate += idle_pivots
        spent_since_newton += idle_pivots

        free_count = int(np.count_nonzero(is_free))
        exact_price = newton_price(free_count)
        conjugate_price = _conjugate_price(free_count, len(problem))
        conjugate_saves = exact_price > CONJUGATE_SAVING * conjugate_price
        if spent_since_newton > exact_price:
            state = move_free_weights(problem, pivoted, by_newton)
            spent_since_conjugate = 0
            spent_since_newton = 0
        elif conjugate_saves and CONJUGATE_EAGERNESS * spent_since_conjugate > conjugate_price:
            state = move_free_weights(problem, pivoted, by_conjugate_gradients)
            spent_since_conjugate = 0
            # An exact move would have made this one needless too.
            spent_since_newton += conjugate_price
        else:
            state = pivoted

        if state is not pivoted:
            states = descent(problem, state)
        yield state


def newton_price(free_count: Any) -> Any:
    """An exact move passes over the Hessian a few times, and factorises it."""
    passes = free_count**2 / costs.NEWTON_SQUARES_PER_PIVOT
    factorisation = free_count**3 / costs.NEWTON_CUBES_PER_PIVOT
    return costs.MOVE_OVERHEAD + passes + factorisation


def _conjugate_price(free_count: int, variable_count: int) -> float:
    """The cheaper move mostly sweeps over the free points' rows of K."""
    return costs.MOVE_OVERHEAD + free_count * variable_count / costs.SWEEP_VALUES_PER_PIVOT


class FreeSubproblem(NamedTuple):
    """The problem in the free weights alone: minimise gradient·move + ½ moveᵀ·hessian·move.

    Attributes:
        hessian: K, among the free points.
        gradient: Their errors, less each group's mean, which is irrelevant while sums are kept.
        membership: A row for each group, with ones at its members and zeros elsewhere.
        beta: The weights before the move.
    """

    hessian: Array
    gradient: Array
    membership: Array
    beta: Array
    lower: Array
    upper: Array

    def gain(self, end: Array) -> float:
        """How much the dual objective improves if the weights move to `end`."""
        move = end - self.beta
        return -float(move @ (self.gradient + self.hessian @ move / 2))

    def projected(self, end: Array) -> Array:
        """The weights `end`, brought within the bounds with each group's sum as it was.

        Clipping changes the sums. The weights still inside their bounds make up the difference
        equally, which may take some of them outside, so the two steps alternate. If they do not
        settle, the result is `beta`, which is no move at all.
        """
        for _ in range(PROJECTION_ROUNDS):
            end = end.clip(self.lower, self.upper)
            is_inside = (self.lower < end) & (end < self.upper)
            adjustable = self.membership * is_inside
            excess = self.membership @ (end - self.beta)
            end -= (excess / adjustable.sum(axis=1)) @ adjustable
            if ((self.lower <= end) & (end <= self.upper)).all():
                return end
        return self.beta


def move_free_weights(
    problem: Problem, state: State, destination: Callable[[Problem, FreeSubproblem], Array]
) -> State:
    """Move the free weights to where `destination` says, or give `state` if that does not pay."""
    free = np.flatnonzero(state.free)
    # One pivot already solves for two weights.
    if not 2 < len(free) <= costs.MOST_FREE:
        return state
    rows = problem.matrix[free]
    subproblem = _free_subproblem(problem, state, free, hessian=rows.take(free, axis=1))
    # Whatever goes wrong numerically shows as no gain.
    with np.errstate(all="ignore"):
        end = destination(problem, subproblem)
    if not subproblem.gain(end) > 0:
        return state
    beta = state.beta.copy()
    beta[free] = end
    errors = state.errors + (end - subproblem.beta) @ rows
    return state_of(problem, beta, errors, state.pivots)


def _free_subproblem(problem: Problem, state: State, free: Array, hessian: Array) -> FreeSubproblem:
    """The quadratic that the weights at the positions `free` face while the others are held."""
    is_member = [(group.start <= free) & (free < group.stop) for group in problem.groups]
    membership = np.array([row for row in is_member if row.any()], dtype=float)
    # At a free weight, `rising` is simply the error.
    errors = state.rising[free]
    group_means = membership @ errors / membership.sum(axis=1)
    return FreeSubproblem(
        hessian=hessian,
        gradient=errors - group_means @ membership,
        membership=membership,
        beta=state.beta[free],
        lower=problem.lower[free],
        upper=problem.upper[free],
    )


def by_newton(problem: Problem, free: FreeSubproblem) -> Array:
    """The new values of the free weights, by Newton's method with an active set for the bounds.

    Take the Cholesky factor L of the Hessian, and let root = L⁻ᵀ, so that root·rootᵀ = hessian⁻¹.
    Write a move as root·z. In the *whitened* coordinates z the Hessian is the identity, so:

    - With no constraints, the Newton step is z = −rootᵀ·gradient.
    - A constraint a·move = 0 makes z orthogonal to the *normal* rootᵀ·a. The best step under that
      constraint is the old one, with the normal projected out.

    Keeping a group's sum is such a constraint, and so is pinning a weight that has met its bound,
    while the others go on. So one factorisation serves the whole path, however many are pinned.
    """
    root = _ridged_inverse_root(_lifted(free.hessian), problem.noise)
    if root is None:
        return free.beta
    beta = free.beta
    # This holds 1 for a weight that may move, and 0 for one that is pinned.
    unpinned = np.ones(len(beta))
    whitened_step = -free.gradient.dot(root)
    pending_normals = list(free.membership @ root)
    applied_normals = np.empty(root.shape)

    # Each round applies one constraint. With as many constraints as weights, nothing could move.
    for count in range(len(beta) - 1):
        normal = _orthonormalised(pending_normals.pop(), basis=applied_normals[:count])
        applied_normals[count] = normal
        whitened_step -= normal * normal.dot(whitened_step)
        # No weight moves until the sum of every group is held.
        if pending_normals:
            continue

        move = root.dot(whitened_step) * unpinned
        bounds = np.where(move > 0, free.upper, free.lower)
        # Each weight can take this share of the move. fmin passes over a pinned weight's 0 / 0.
        shares = np.fmin(np.abs((bounds - beta) / move), 1)
        blocking = shares.argmin()
        beta = beta + shares[blocking] * move
        if shares[blocking] == 1:
            break

        beta[blocking] = bounds[blocking]
        unpinned[blocking] = 0
        whitened_step *= 1 - shares[blocking]
        pending_normals.append(root[blocking])
    return free.projected(beta)


def _lifted(hessian: Array) -> Array:
    """The Hessian plus a constant, as if every point had one more coordinate, the same for all.

    That changes no move that keeps the sum, but a point at the origin no longer has a row of zeros.
    """
    squared_lengths = hessian.diagonal()
    least_positive = squared_lengths[squared_lengths > 0].min(initial=squared_lengths.max())
    return np.asarray(hessian + least_positive)


def _orthonormalised(vector: Array, basis: Array) -> Array:
    """The unit vector along what is orthogonal to the rows of `basis`, by Gram–Schmidt."""
    rest: Array = vector - basis.dot(vector).dot(basis)
    # A second pass takes out what rounding left.
    rest -= basis.dot(rest).dot(basis)
    rest /= rest.dot(rest) ** 0.5
    return rest


def _ridged_inverse_root(hessian: Array, noise: float) -> Array | None:
    """L⁻ᵀ, for the Cholesky factor L of the Hessian. None if the kernel is indefinite.

    A ridge on the diagonal makes up for dependent points and for rounding. Independent roundings of
    the entries move an eigenvalue by about √n times one of them, so the ridge grows as √n.

    `noise` is the relative error of one kernel value, and a curvature, which combines several, may
    be off by CURVATURE_ROUNDINGS times that. Larger ridges are tried if the first does not suffice.
    """
    scales = np.diag(np.abs(hessian.diagonal()) + TINY) * len(hessian) ** 0.5
    first_ridge = max(LEAST_RIDGE, CURVATURE_ROUNDINGS * noise)
    for factor in RIDGE_FACTORS:
        try:
            return inverse_root(hessian + first_ridge * factor * scales)
        except np.linalg.LinAlgError:
            continue
    return None


def by_conjugate_gradients(problem: Problem, free: FreeSubproblem) -> Array:
    """The new values of the free weights, or the old ones if no move improves the objective.

    Each iteration costs one product with the Hessian, where Newton's method must factorise it. But
    they ignore the bounds, so their answer must be brought back within them, and that can make it
    worse than not moving. Ever shorter moves in the same direction are then tried.
    """
    move = _unbounded_move(free, problem.tolerance)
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
    return conjugate_gradients(gradient_change, -free.gradient, small_enough, CONJUGATE_ITERATIONS)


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
