"""What is common to the steps that move all the free weights β at once.

Pair steps find out which weights are free. But they settle many free weights slowly, and zigzag
when the free points are nearly dependent, as with a linear kernel or a large C. With the others
held at their bounds, the free weights face a plain quadratic, and one move can go where thousands
of pivots would. newton.py finds that move exactly, and conjugate.py finds it cheaply.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from returns.maybe import Maybe, Nothing, Some

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.solver.problem import Problem, State, state_of

# A projection that has not settled after this many rounds is given up, and pivots go on instead.
PROJECTION_ROUNDS = 8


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
    problem: Problem, state: State, destination: Callable[[FreeSubproblem], Array]
) -> Maybe[State]:
    """Move the free weights to where `destination` says, or give Nothing if that does not pay."""
    free = np.flatnonzero(state.free)
    # One pivot already solves for two weights.
    if not 2 < len(free) <= costs.MOST_FREE:
        return Nothing
    rows = problem.matrix[free]
    subproblem = _free_subproblem(problem, state, free, hessian=rows.take(free, axis=1))
    # Whatever goes wrong numerically shows as no gain.
    with np.errstate(all="ignore"):
        end = destination(subproblem)
    if not subproblem.gain(end) > 0:
        return Nothing
    beta = state.beta.copy()
    beta[free] = end
    errors = state.errors + (end - subproblem.beta) @ rows
    return Some(state_of(problem, beta, errors, state.pivots))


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
