"""Telling when a descent will never arrive. Tests are for success, since NaN fails them all."""

from collections.abc import Iterator
from math import inf

import numpy as np

from fsvm._base.arrays import EPSILON
from fsvm.solver.descent import Descent
from fsvm.solver.optimality import kkt_gap, least_margin, typical_noise, unit
from fsvm.solver.problem import Checked, Problem, State
from fsvm.solver.report import Status

LOOK_EVERY = 32  # pivots
# The share of the targets' size that rounding may reach. With no bound on the weights, rounding is
# how overlapping classes show, so less is tolerated.
MOST_NOISE, MOST_NOISE_IF_UNBOUNDED, MOST_NOISE_IN_FLOAT32 = 0.1, 0.01, 0.01


def pivot_budget(problem: Problem) -> int:
    """Pivots after which a run counts as stalled. Sound problems need a few for each variable."""
    return 100_000 + 200 * len(problem)


def watched(
    descent: Descent, problem: Problem, state: State
) -> Iterator[tuple[State, Status | None]]:
    """A descent's states, some pivots apart, each with the reason to give up if there is one."""
    milestone, since, patience = inf, state.pivots, pivot_budget(problem) // 8
    for later in _spaced(descent(problem, state), state):
        if (gap := kkt_gap(problem, later)) < milestone / 2 or isinstance(later, Checked):
            milestone, since = gap, later.pivots
        if has_outgrown(problem, later):
            yield later, Status.ILL_CONDITIONED
        else:
            yield later, Status.STALLED if later.pivots - since > patience else None


def _spaced(states: Iterator[State], shown: State) -> Iterator[State]:
    state = shown
    for state in states:
        if state.pivots >= shown.pivots + LOOK_EVERY or isinstance(state, Checked):
            yield (shown := state)
    if state is not shown:
        yield state


def is_finite(state: State) -> bool:
    return bool(np.isfinite(state.beta @ state.errors))


def has_outgrown(problem: Problem, state: State) -> bool:
    """Whether rounding in the support vectors' errors is approaching the size of the targets.

    In float64, the data then has no margin above about 1e-7 of its radius.
    """
    size = problem.target_size or inf
    if problem.per_margin and _has_collapsed(problem, state):
        return True
    if problem.noise > EPSILON:
        is_noisy = typical_noise(problem, state.beta) > MOST_NOISE_IN_FLOAT32 * size
        return is_noisy or not is_finite(state)
    alpha = state.alpha
    length, total = float(problem.radii @ alpha), float(alpha.sum())
    limit = (MOST_NOISE if problem.is_bounded else MOST_NOISE_IF_UNBOUNDED) * size
    return not (EPSILON * length * (length / (total or 1)) <= limit and total < 1e100)


def _has_collapsed(problem: Problem, state: State) -> bool:
    """Whether ν-SVC's margin is down to rounding, and so is ‖w‖²/Σα, which can only fall."""
    mean_margin = abs(state.beta @ state.errors) / state.alpha.sum()
    return bool(max(mean_margin, unit(problem, state)) < least_margin(problem, state.beta))
