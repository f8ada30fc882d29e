"""Descending in float32, and checking the result in float64.

Kernel values are much cheaper in float32, but the errors that are built from them *drift* from
their true values. So no answer is believed until its errors have been confirmed in float64. Most
points are so far from violating the KKT conditions that no drift could matter, and the check
computes only the others again.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import is_optimal, slack, typical_noise
from fsvm.solver.problem import Checked, Problem, State, state_at, state_of
from fsvm.solver.stopping import is_finite, is_ill_conditioned, watched

# A descent in float32 aims at the first of these shares of the tolerance, which leaves room for
# drift. If the check refutes its answer, it goes on to the second.
AIMS = 0.91, 0.7
# The drift is only an estimate, so an error is computed again unless its slack is this many times
# as large.
SAFETY = 15


def _in_float32(problem: Problem) -> Problem:
    """The problem with a float32 matrix, if it has one that is worth using."""
    if len(problem) <= costs.ALWAYS_FLOAT64:
        return problem
    matrix = problem.matrix.float32
    if matrix is problem.matrix:
        return problem
    return replace(problem, matrix=matrix, noise=matrix.noise)


def first_state(
    make_state: Callable[[Problem, Array], State], problem: Problem, beta: Array
) -> State:
    """The state with these weights. Its errors are computed in float32, unless that overflows."""
    state = make_state(_in_float32(problem), beta)
    return state if is_finite(state) else make_state(problem, beta)


@accelerator
def float32_first(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Go as far as float32 can. If a check in float64 is not satisfied, finish in float64."""
    quick = _in_float32(problem)
    # A state that is checked already has come further than float32 could take it.
    if quick.noise <= EPSILON or isinstance(state, Checked):
        yield from descent(problem, state)
        return

    drift = _worst_drift(quick, state)
    for share in AIMS:
        has_failed = is_ill_conditioned(quick, state)
        if not has_failed:
            aimed = replace(quick, tolerance=share * problem.tolerance)
            states = watched(descent, aimed, state)
            for state, failure in states:
                has_failed = failure is not None
                if not has_failed:
                    yield state

        drift = inf if has_failed else max(drift, _worst_drift(quick, state))
        state = _rechecked(problem, state, drift)
        yield state
        if is_optimal(problem, state):
            return
        if has_failed:
            break
    yield from descent(problem, state)


def _worst_drift(problem: Problem, state: State) -> float:
    """How far float32 may have taken an error from its true value. Infinite if that is unknown."""
    worst_noise: float = problem.matrix.worst_noise
    if worst_noise == inf:
        return inf
    return typical_noise(problem, state.beta) * worst_noise / problem.noise


def checked(problem: Problem, state: State) -> Checked:
    """The state with errors that can be trusted."""
    return state if isinstance(state, Checked) else _rechecked(problem, state, drift=inf)


def _rechecked(problem: Problem, state: State, drift: float) -> Checked:
    """The state, with every error that could hide a KKT violation computed again in float64.

    An error is in doubt unless its slack is many times the `drift`. If the new values show more
    drift than was expected, more errors come into doubt, and so the check repeats.
    """
    if drift == inf:
        return Checked(*state_at(problem, state.beta, state.pivots))
    slacks = slack(problem, state)
    errors = state.errors
    support = np.flatnonzero(state.beta)
    # The drift is that of a typical point. A longer point's is larger, in proportion.
    typical_radius = problem.typical_radius if problem.typical_radius != 0 else 1
    relative_radii = np.maximum(problem.radii / typical_radius, 1)
    # With no support vectors, no kernel value has entered any error.
    is_confirmed = np.full(len(problem), len(support) == 0)
    while True:
        is_safe = slacks > SAFETY * drift * relative_radii
        doubtful = np.flatnonzero(~(is_confirmed | is_safe))
        if not len(doubtful):
            return Checked(*state_of(problem, state.beta, errors, state.pivots))
        outputs = problem.matrix.product(support, state.beta[support], doubtful)
        true_errors = outputs - problem.targets[doubtful]
        drift = max(drift, float(np.abs(true_errors - errors[doubtful]).max()))
        errors[doubtful] = true_errors
        is_confirmed[doubtful] = True
