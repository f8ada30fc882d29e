"""Steps that move all the free weights at once.

Pair steps find out which weights are free. But they settle many free weights slowly, and zigzag
when the free points are nearly dependent, as with a linear kernel or a large C. A Newton move goes
where thousands of them would. `newton_move` is exact, and `conjugate_move` is cheap.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from returns.maybe import Maybe, Nothing, Some

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.solver.problem import Problem, State, state_of

ITERATIONS = 16  # of conjugate gradients, in one move


class FreePart(NamedTuple):
    """The problem in the free weights alone."""

    hessian: Array
    errors: Array  # less each group's mean
    members: Array  # a row of zeros and ones for each group
    beta: Array
    lower: Array
    upper: Array

    def gain(self, end: Array) -> float:
        move = end - self.beta
        return -float(move @ (self.errors + self.hessian @ move / 2))


def newton_move(problem: Problem, state: State) -> Maybe[State]:
    """The state after an exact Newton move on the free weights, or Nothing if that does not pay."""
    return _moved(problem, state, lambda part: _newton(part, problem.noise))


def conjugate_move(problem: Problem, state: State) -> Maybe[State]:
    """The state after a few conjugate gradients on the free weights, or Nothing."""
    return _moved(problem, state, lambda part: _conjugate(part, problem.tolerance))


def _moved(
    problem: Problem, state: State, destination: Callable[[FreePart], Array]
) -> Maybe[State]:
    free = np.flatnonzero(state.free)
    if not 2 < len(free) <= costs.MOST_FREE:
        return Nothing
    rows, errors = problem.matrix[free], state.rising[free]
    members = np.array([(g.start <= free) & (free < g.stop) for g in problem.groups], float)
    members = members[members.any(axis=1)]
    errors -= (members @ errors / members.sum(axis=1)) @ members
    bounds = problem.lower[free], problem.upper[free]
    part = FreePart(rows.take(free, axis=1), errors, members, state.beta[free], *bounds)
    with np.errstate(all="ignore"):  # whatever goes wrong shows as no gain
        end = destination(part)
    if not part.gain(end) > 0:
        return Nothing
    beta = state.beta.copy()
    beta[free] = end
    return Some(state_of(problem, beta, state.errors + (end - part.beta) @ rows, state.pivots))


def _conjugate(part: FreePart, tolerance: float) -> Array:
    means = part.members / part.members.sum(axis=1, keepdims=True)
    move, direction, residual = np.zeros(len(part.beta)), -part.errors, -part.errors
    size = residual.dot(residual)
    for _ in range(ITERATIONS):
        bent = part.hessian.dot(direction)
        bent -= means.dot(bent).dot(part.members)
        if not (curvature := direction.dot(bent)) > 0:
            break
        move += size / curvature * direction
        residual = residual - size / curvature * bent
        size, before = residual.dot(residual), size
        if size < len(move) * (tolerance / 10) ** 2:
            break
        direction = residual + size / before * direction
    ends = (_projected(part, part.beta + share * move) for share in (1, 1 / 2, 1 / 4, 1 / 8))
    return next((end for end in ends if part.gain(end) > 0), part.beta)


def _projected(part: FreePart, end: Array) -> Array:
    """`end` brought within the bounds, with each group's sum as it was."""
    for _ in range(8):
        end = end.clip(part.lower, part.upper)
        inside = part.members * ((part.lower < end) & (end < part.upper))
        end -= (part.members @ (end - part.beta) / inside.sum(axis=1)) @ inside
        if ((part.lower <= end) & (end <= part.upper)).all():
            return end
    return part.beta


def _newton(part: FreePart, noise: float) -> Array:
    """Go along the Newton move. A weight that meets its bound is pinned, and the others go on.

    With root·rootᵀ = hessian⁻¹, the move is root·pull, for pull = −rootᵀ·errors. Keeping a sum or a
    pin just takes one direction out of `pull`, so one factorisation serves the whole path.
    """
    # Adding a constant changes no move that keeps the sum, and lifts a point at the origin off it.
    lengths = part.hessian.diagonal()
    lift = lengths[lengths > 0].min(initial=lengths.max())
    if (root := _inverse_root(part.hessian + lift, noise)) is None:
        return part.beta
    beta, moving = part.beta, np.ones(len(part.beta))
    pull, barred = -part.errors.dot(root), np.empty(root.shape)
    normals = list(part.members @ root)
    for count in range(len(beta) - 1):
        normal, earlier = normals.pop(), barred[:count]
        normal = normal - earlier.dot(normal).dot(earlier)
        normal -= earlier.dot(normal).dot(earlier)  # once more, for what rounding left
        barred[count] = normal = normal / normal.dot(normal) ** 0.5
        pull -= normal * normal.dot(pull)
        if normals:
            continue
        move = root.dot(pull) * moving
        limits = np.where(move > 0, part.upper, part.lower)
        room = np.fmin(np.abs((limits - beta) / move), 1)
        first = room.argmin()
        beta = beta + room[first] * move
        if room[first] == 1:
            break
        beta[first], moving[first] = limits[first], 0
        pull *= 1 - room[first]
        normals.append(root[first])
    return _projected(part, beta)


def _inverse_root(hessian: Array, noise: float) -> Array | None:
    """A ridge makes up for dependent points and for rounding. None if the kernel is indefinite."""
    sizes = np.diag(np.abs(hessian.diagonal()) + 1e-150) * len(hessian) ** 0.5
    for ridge in (max(1e-12, 4 * noise) * factor for factor in (1, 30, 1000)):
        try:
            return _inverse_of_lower(np.linalg.cholesky(hessian + ridge * sizes)).T
        except np.linalg.LinAlgError:
            continue
    return None


def _inverse_of_lower(lower: Array) -> Array:
    """By halves, since numpy has no triangular solver, and its general one is much slower."""
    if len(lower) <= 48:
        return np.linalg.inv(lower)
    half, inverse = len(lower) // 2, np.zeros(lower.shape)
    inverse[:half, :half] = top = _inverse_of_lower(lower[:half, :half])
    inverse[half:, half:] = bottom = _inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -bottom @ (lower[half:, :half] @ top)
    return inverse
