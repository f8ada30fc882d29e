"""Descending in float32, and checking the result in float64."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array
from fsvm.solver.descent import Descent, accelerator
from fsvm.solver.optimality import is_optimal, slack, typical_noise
from fsvm.solver.problem import Checked, Problem, State, state_at, state_of
from fsvm.solver.stopping import has_outgrown, is_finite, watched

AIMS = 0.91, 0.7  # shares of the tolerance: if the check refutes one descent, the next aims lower
SAFETY = 15  # an error is recomputed unless it is this many times its drift from mattering


def _in_float32(problem: Problem) -> Problem:
    """The problem with a float32 matrix, if it has one that is worth using."""
    matrix = problem.matrix.float32 if len(problem) > costs.ALWAYS_FLOAT64 else problem.matrix
    return (
        problem if matrix is problem.matrix else replace(problem, matrix=matrix, noise=matrix.noise)
    )


def first_state(problem: Problem, beta: Array) -> State:
    """The state with these weights. Its errors need be no better than float32's."""
    state = state_at(_in_float32(problem), beta)
    return state if is_finite(state) else state_at(problem, beta)


@accelerator
def float32_first(descent: Descent, problem: Problem, state: State) -> Iterator[State]:
    """Go as far as float32 can. If a check in float64 is not satisfied, finish in float64."""
    quick = _in_float32(problem)
    if quick.noise > EPSILON and not isinstance(state, Checked):
        drift = _worst_drift(quick, state)
        for share in AIMS:
            aimed, trouble = replace(quick, tolerance=share * problem.tolerance), None
            states = () if has_outgrown(quick, state) else watched(descent, aimed, state)
            for later, trouble in states:
                state = later if is_finite(later) else state
                if trouble:
                    break
                yield state
            drift = inf if trouble or not states else max(drift, _worst_drift(quick, state))
            yield (state := _rechecked(problem, state, drift))
            if is_optimal(problem, state):
                return
            if trouble or not states:
                break
    yield from descent(problem, state)


def _worst_drift(problem: Problem, state: State) -> float:
    """How far float32 may have taken an error from its true value."""
    worst = problem.matrix.worst_noise
    return inf if worst == inf else typical_noise(problem, state.beta) * worst / problem.noise


def checked(problem: Problem, state: State) -> Checked:
    """The state with errors that can be trusted."""
    return state if isinstance(state, Checked) else _rechecked(problem, state, inf)


def _rechecked(problem: Problem, state: State, expected: float) -> Checked:
    """Recompute in float64 every error that float32 could have put on the wrong side.

    The others are further from mattering than many times the drift, both expected and observed.
    """
    if expected == inf:
        return Checked(*state_at(problem, state.beta, state.pivots))
    room, errors = slack(problem, state), state.errors
    used, stale = np.flatnonzero(state.beta), np.ones(len(problem), bool)
    radii, drift = np.maximum(problem.radii / (problem.typical_radius or 1), 1), expected
    while len(used) and (due := np.flatnonzero(stale & ~(room > SAFETY * drift * radii))).size:
        fresh = problem.matrix.product(used, state.beta[used], due) - problem.targets[due]
        drift = max(drift, float(np.abs(fresh - errors[due]).max()))
        errors[due], stale[due] = fresh, False
    return Checked(*state_of(problem, state.beta, errors, state.pivots))
