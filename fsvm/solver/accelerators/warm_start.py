"""A better first state for a small problem, from which fewer pivots are needed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import toolz

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median
from fsvm.matrix.matrix import Stored
from fsvm.solver.accelerators.newton import conjugate_move
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import attainable_gap, kkt_gap, objective
from fsvm.solver.problem import Problem, State, state_of

MOVES = 3  # of conjugate gradients
MANY_FREE = 64  # fewer free weights settle sooner by pivots
SHARES = np.linspace(0, 1, 11)[1:, None]  # of the smaller class, tried at their bounds


@accelerator
def with_warm_start(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Begin a small problem from a guess that is at least as good as the given state."""
    is_small = (
        costs.WORTH_A_WARM_START <= len(problem) <= costs.SMALL and not problem.matrix.by_rows
    )
    if is_small and not state.pivots and kkt_gap(problem, state) > attainable_gap(problem, state):
        values = problem.matrix.square(np.arange(len(problem)))
        yield (state := better_start(replace(problem, matrix=values), state))
        problem = replace(problem, matrix=Stored(values))
    yield from descent(problem, state)


def better_start(problem: Problem, state: State) -> State:
    """The guess. The matrix must be an array."""
    for _ in range(MOVES):  # another problem's solution leaves many free weights to settle
        if np.count_nonzero(state.free) < MANY_FREE or not (
            after := conjugate_move(problem, state)
        ):
            break
        state = after.unwrap()
    return _saturated(problem, state) if _ends_at_bounds(problem, state) else state


def _ends_at_bounds(problem: Problem, state: State) -> bool:
    """Whether this is C-SVC, with C so small that a typical first pivot would meet its bounds."""
    sizes = problem.upper - problem.lower
    return bool(
        not problem.splits
        and problem.is_bounded
        and rough_median(sizes * problem.distances(0) ** 2) < 4
        and np.array_equal((problem.upper + problem.lower) * problem.targets, sizes)
        and problem.targets.min() == -1 == -problem.targets.max()
        and abs(state.beta.sum()) <= 1e-12 * state.alpha.sum()
    )


def _saturated(problem: Problem, state: State) -> State:
    """The points that a crude model gets most wrong, put at their bounds, if that is better.

    The crude model is the state's own, or else the difference of the two classes' means.
    """
    labels, sizes = problem.targets, problem.upper - problem.lower
    means = problem.upper / problem.upper.sum() - problem.lower / problem.lower.sum()
    outputs = state.errors + labels if state.beta.any() else means @ problem.matrix
    worst_first = np.argsort(labels * outputs)
    classes = [worst_first[labels[worst_first] == label] for label in (-1, 1)]
    levels = min((sizes[members].cumsum() for members in classes), key=toolz.last)
    amounts = levels[(SHARES * (len(levels) - 1)).astype(int)]
    trials = np.empty((len(SHARES), len(problem)))
    for members in classes:
        trials[:, members] = _filled_in_turn(amounts, sizes[members]) * labels[members]
    errors = trials @ problem.matrix - labels
    objectives = np.vecdot(trials, labels - errors) / 2
    if not objectives[best := objectives.argmax()] > objective(problem, state):
        return state
    return state_of(problem, trials[best], errors[best], state.pivots)


def _filled_in_turn(amounts: Array, sizes: Array) -> Array:
    """For each amount, the weights that sum to it, with each at its size before the next begins."""
    ends = sizes.cumsum()
    return np.where(ends <= amounts, sizes, np.maximum(amounts - np.append(0, ends[:-1]), 0))
