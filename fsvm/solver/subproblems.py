"""Let some variables move and hold the others, and what is left is again a `Problem`.

The held weights only add a constant to each error, and a state carries its errors with it. So a
descent can go on in the subproblem without knowing of them. Working sets and pools both do so.
`chosen` always holds the positions of the variables that move, in increasing order.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Matrix
from fsvm.solver.problem import Problem, State, read_only


def subproblem(
    problem: Problem, chosen: Array, matrix: Matrix | Array, tolerance: float
) -> Problem:
    """The problem in the chosen variables. `matrix` must be K among those variables alone."""
    return Problem(
        matrix=matrix,
        diagonal=problem.diagonal[chosen],
        targets=problem.targets[chosen],
        lower=problem.lower[chosen],
        upper=problem.upper[chosen],
        tolerance=tolerance,
        noise=problem.noise,
        splits=tuple(np.searchsorted(chosen, problem.splits).tolist()),
    )


def restricted(state: State, chosen: Array) -> State:
    """The state of the chosen variables alone."""
    return read_only(state.beta[chosen], state.rising[chosen], state.falling[chosen], state.pivots)


def patched(state: State, chosen: Array, solved: State, error_change: Array | float) -> State:
    """`state` with the subproblem's state put in, and `error_change` added to the other errors."""
    beta = state.beta.copy()
    rising = state.rising + error_change
    falling = state.falling + error_change
    beta[chosen] = solved.beta
    rising[chosen] = solved.rising
    falling[chosen] = solved.falling
    return read_only(beta, rising, falling, solved.pivots)


def merged(problem: Problem, state: State, chosen: Array, solved: State) -> State:
    """The whole problem's state, once the chosen weights have moved to those of `solved`.

    One matrix product brings the errors of the held variables up to date.
    """
    move = solved.beta - state.beta[chosen]
    moved = np.flatnonzero(move)
    error_change = problem.matrix.product(chosen[moved], move[moved])
    return patched(state, chosen, solved, error_change)
