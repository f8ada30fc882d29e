"""A better first state for a small C-SVC problem, from which fewer pivots are needed.

If C is small, most support vectors end *saturated*, with α at its bound C. SMO would spend a pivot
on every two of them. So we guess which they are from a crude model, and begin with them there.
A point's *capacity* is the most that its α may be, which is its own C.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median
from fsvm.matrix.matrix import Stored
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import can_improve, objective
from fsvm.solver.problem import Problem, State, state_of

# How many points end saturated is unknown, so each of these shares of the smaller class is tried.
SHARES = np.linspace(0, 1, 11)[1:, None]
# A first pivot has a lead of 2, so it would move 2 / distance². With C·distance² below this, that
# is at least half of the way to the bound.
SMALL_C = 4
# The weights count as summing to zero if they do to this share of their total size.
BALANCED = 1e-12


@accelerator
def with_warm_start(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Begin a small problem from a guess that is at least as good as the given state."""
    if _is_worth_a_guess(problem, state):
        values = problem.matrix.square(np.arange(len(problem)))
        in_memory = replace(problem, matrix=values)
        if _has_small_c(in_memory) and _is_c_svc(problem, state):
            state = better_start(in_memory, state)
        yield state
        # The descent is given the values too, so that it does not compute them again.
        problem = replace(problem, matrix=Stored(values))
    yield from descent(problem, state)


def _is_worth_a_guess(problem: Problem, state: State) -> bool:
    """Whether the whole matrix is cheap, and the run has neither begun nor finished."""
    return (
        costs.WORTH_A_WARM_START <= len(problem) <= costs.SMALL
        and not problem.matrix.by_rows
        and state.pivots == 0
        and can_improve(problem, state)
    )


def _has_small_c(problem: Problem) -> bool:
    """Whether C is so small that a typical first pivot would about meet its bounds."""
    if not problem.is_bounded:
        return False
    capacities = problem.upper - problem.lower
    return bool(rough_median(capacities * problem.distances(0) ** 2) < SMALL_C)


def _is_c_svc(problem: Problem, state: State) -> bool:
    """Whether the targets are labels ±1, each weight runs from 0 to label·C, and they sum to 0."""
    labels = problem.targets
    has_one_sum_constraint = len(problem.groups) == 1
    has_two_classes = np.array_equal(np.unique(labels), [-1, 1])
    bounds_follow_labels = not np.where(labels > 0, problem.lower, problem.upper).any()
    sums_to_zero = abs(state.beta.sum()) <= BALANCED * state.alpha.sum()
    return has_one_sum_constraint and has_two_classes and bounds_follow_labels and sums_to_zero


def better_start(problem: Problem, state: State) -> State:
    """The best of several guesses at which points end with α = C, or `state` if that is better.

    The matrix must be an array.
    """
    labels = problem.targets
    trials = _trials(problem, margins=labels * _crude_outputs(problem, state))
    errors = trials @ problem.matrix - labels
    objectives = np.vecdot(trials, labels - errors) / 2
    best = objectives.argmax()
    if not objectives[best] > objective(problem, state):
        return state
    return state_of(problem, trials[best], errors[best], state.pivots)


def _crude_outputs(problem: Problem, state: State) -> Array:
    """Rough decision values, without a bias, by which to rank the points' margins.

    They are those of the state's own model. If its weights are all zero, they are those of the w
    that joins the means of the two classes.
    """
    if state.beta.any():
        return np.asarray(state.errors + problem.targets)
    difference_of_means = problem.upper / problem.upper.sum() - problem.lower / problem.lower.sum()
    return np.asarray(difference_of_means @ problem.matrix)


def _trials(problem: Problem, margins: Array) -> Array:
    """A row of weights β for each of `SHARES`, with the points of least margin at their bounds.

    Both classes get the same total of α, so that each row sums to zero.
    """
    labels = problem.targets
    capacities = problem.upper - problem.lower
    worst_first = np.argsort(margins)
    classes = [worst_first[labels[worst_first] == label] for label in (-1, 1)]
    running_totals = [capacities[members].cumsum() for members in classes]
    smaller_class_totals = min(running_totals, key=lambda totals: totals[-1])
    last_saturated = (SHARES * (len(smaller_class_totals) - 1)).astype(int)
    amounts = smaller_class_totals[last_saturated]

    trials = np.empty((len(SHARES), len(problem)))
    for members in classes:
        trials[:, members] = _filled_in_turn(amounts, capacities[members]) * labels[members]
    return trials


def _filled_in_turn(amounts: Array, capacities: Array) -> Array:
    """For each amount, the α that sum to it, with each at its capacity before the next begins."""
    filled_after = capacities.cumsum()
    filled_before = np.append(0, filled_after[:-1])
    return np.where(filled_after <= amounts, capacities, np.maximum(amounts - filled_before, 0))
