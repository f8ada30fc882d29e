"""Sequential minimal optimisation, as two pure steps.

The dual is written in signed *weights* β = y·α. Its gradient holds each point's *error*: the
prediction without the bias, minus the target. A state has the errors twice. `rising` has +∞ where a
weight is at its upper bound and cannot rise, and `falling` has −∞ where one cannot fall.

The weights must keep their sum, so the smallest possible move takes some weight from one point, j,
and gives it to another, i. That is a *pivot*. Moving an amount s raises the dual objective by

    s·lead − ½ s²·curvature       lead      = error[j] − error[i]
                                  curvature = K[i, i] + K[j, j] − 2 K[i, j]

So a move pays whenever a point that can fall has a larger error than a point that can rise. The
best amount is lead / curvature, and it gains lead² / (2·curvature). When no pair leads by more than
the tolerance, the weights are optimal.

Either step may find that there is nothing to do, so each returns a `Maybe`, and `bind` chains them.
batched_steps.py has the same two steps for many small problems at once.
"""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Protocol, TypeAlias

from returns.maybe import Maybe, Nothing, Some

from fsvm.solver.problem import Candidate, Problem, State, least_curvature, read_only

# A Move is (i, j, amount): that amount of weight goes to i, from j. A Clipped move is followed by
# the new weights of i and j. They are plain tuples, since named ones would add a twentieth to the
# time of a pivot.
Move: TypeAlias = tuple[int, int, float]
Clipped: TypeAlias = tuple[int, int, float, float, float]


class Rule(Protocol):
    """A way to choose the next pair: `identify_candidate`, or a function like it."""

    def __call__(self, problem: Problem, state: State, /) -> Maybe[Candidate]: ...


def identify_candidate(problem: Problem, state: State) -> Maybe[Candidate]:
    """The pair to pivot next, or Nothing if the state is optimal.

    i has the lowest error of the points that can rise, and j is the partner with which it gains
    most: the second-order rule of Fan, Chen and Lin (2005).

    Args:
        problem: What `dual_problem` gave.
        state: A state of that problem.

    Returns:
        `Some(Candidate(i, j))`, or `Nothing`.

    Examples:
        >>> from fsvm import Parameters, dot, dual_problem, identify_candidate, initial_state
        >>> problem = dual_problem([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> identify_candidate(problem)(initial_state(problem))
        <Some: Candidate(i=1, j=0, bookmark=None)>
    """
    i = int(state.rising.argmin())
    leads = state.falling - state.rising.item(i)
    # A distance is √curvature, so lead / distance ranks the partners as their gains do.
    j = int((leads / problem.distances(i)).argmax())
    # The state is optimal only if no partner leads. Trying j first nearly always saves the search.
    if leads.item(j) > problem.tolerance or leads.max() > problem.tolerance:
        return Some(Candidate(i, j))
    return Nothing


def pivot_pair(problem: Problem, state: State, candidate: Candidate) -> Maybe[State]:
    """The state after the best move between the pair, or Nothing if no move pays.

    Args:
        problem: What `dual_problem` gave.
        state: A state of that problem.
        candidate: The pair, in either order.

    Returns:
        `Some(state)`, or `Nothing`. The given state is unchanged.

    Examples:
        >>> from fsvm import Candidate, Parameters, dot, dual_problem, initial_state, pivot_pair
        >>> problem = dual_problem([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> pivot_pair(problem, initial_state(problem))(Candidate(1, 0))
        <Some: <state after 1 pivots, with 2 weights in use>>
    """
    return (
        best_move(problem, state, candidate)
        .bind(partial(within_bounds, problem, state))
        .map(partial(next_state, problem, state, candidate))
    )


def best_move(problem: Problem, state: State, candidate: Candidate) -> Maybe[Move]:
    """The best amount to move if there were no bounds, or Nothing if neither point leads."""
    i = candidate.i
    j = candidate.j
    lead = state.falling.item(j) - state.rising.item(i)
    if not lead > 0:
        # A rule may name the two in either order.
        i, j = j, i
        lead = state.falling.item(j) - state.rising.item(i)
    if not lead > 0:
        return Nothing
    squared_lengths = problem.diagonal.item(i) + problem.diagonal.item(j)
    curvature = squared_lengths - 2 * problem.matrix.item(i, j)
    # Equal points have no curvature. They get a huge move, which a bound will cut short.
    return Some((i, j, lead / max(curvature, least_curvature(squared_lengths, problem.noise))))


def within_bounds(problem: Problem, state: State, move: Move) -> Maybe[Clipped]:
    """The move cut short at the first bound that it meets, or Nothing if that changes no weight."""
    i, j, amount = move
    old_i = state.beta.item(i)
    old_j = state.beta.item(j)
    top = problem.upper.item(i)
    bottom = problem.lower.item(j)
    amount = min(amount, top - old_i, old_j - bottom)
    # A weight must land on its bound exactly, or rounding would leave it looking free.
    new_i = top if amount == top - old_i else old_i + amount
    new_j = bottom if amount == old_j - bottom else old_j - amount
    if new_i == old_i and new_j == old_j:
        return Nothing
    return Some((i, j, amount, new_i, new_j))


def next_state(problem: Problem, state: State, candidate: Candidate, move: Clipped) -> State:
    """The new weights. Two kernel rows update every error: the "error cache" of the literature."""
    i, j, amount, new_i, new_j = move
    beta = state.beta.copy()
    beta[i] = new_i
    beta[j] = new_j

    change = problem.matrix[i] - problem.matrix[j]
    change *= amount
    rising = state.rising + change
    falling = state.falling + change

    # Now that i has risen it can fall, and j can rise. But either may have reached its bound.
    falling[i] = rising.item(i)
    rising[j] = falling.item(j)
    if new_i == problem.upper.item(i):
        rising[i] = inf
    if new_j == problem.lower.item(j):
        falling[j] = -inf
    return read_only(beta, rising, falling, state.pivots + 1, candidate)


def pivots(problem: Problem, state: State, select: Rule = identify_candidate) -> Iterator[State]:
    """The states that follow this one, for as long as there is a step to take."""
    while step := select(problem, state).bind(partial(pivot_pair, problem, state)):
        state = step.unwrap()
        yield state
