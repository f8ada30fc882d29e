"""Telling when a descent will never arrive.

It has *stalled* if the KKT gap has long stopped falling. It is *ill-conditioned* if the weights β
have grown so large that rounding swamps the errors.

NaN fails every comparison. So a test here that must catch it is written as `not (all is well)`.
"""

from collections.abc import Iterator
from math import inf

import numpy as np

from fsvm._base.arrays import EPSILON
from fsvm.solver.descent import Descent
from fsvm.solver.optimality import decision_unit, kkt_gap, least_margin, typical_noise
from fsvm.solver.problem import Checked, Problem, Provisional, State
from fsvm.solver.report import Status

# Examining a state costs about as much as a pivot, so it is done only once in this many.
LOOK_EVERY = 32

# Sound problems need a few pivots for each variable, so a budget of these is ample.
BUDGET_PER_VARIABLE = 200
BUDGET_EXTRA = 100_000
# A descent has stalled if the KKT gap fails to halve in one of this many parts of the budget.
BUDGET_PARTS = 8

# Rounding may reach this share of the targets' size.
MOST_NOISE = 0.1
# With no bound on the weights, rounding is how overlapping classes show, so less is tolerated.
MOST_NOISE_IF_UNBOUNDED = 0.01
# Giving up in float32 only hands the run to float64, so that can be done early too.
MOST_NOISE_IN_FLOAT32 = 0.01
# Weights that sum to more than this are diverging, and their squares would soon overflow.
MOST_TOTAL_WEIGHT = 1e100


def pivot_budget(problem: Problem) -> int:
    """The number of pivots after which a run counts as stalled."""
    return BUDGET_EXTRA + BUDGET_PER_VARIABLE * len(problem)


def watched(
    descent: Descent, problem: Problem, state: State
) -> Iterator[tuple[State, Status | None]]:
    """A descent's states, some pivots apart, each with None while all is well.

    If there is a reason to give up, the stream ends with the last finite state and that reason.
    """
    patience = pivot_budget(problem) // BUDGET_PARTS
    gap_at_last_progress = inf
    pivots_at_last_progress = state.pivots
    for later in _spaced(descent(problem, state), start=state):
        if isinstance(later, Provisional):
            yield later, None
            continue
        gap = kkt_gap(problem, later)
        # A check in float64 may rightly raise the gap, so progress is measured anew from there.
        if gap < gap_at_last_progress / 2 or isinstance(later, Checked):
            gap_at_last_progress = gap
            pivots_at_last_progress = later.pivots

        if is_ill_conditioned(problem, later):
            failure = Status.ILL_CONDITIONED
        elif later.pivots - pivots_at_last_progress > patience:
            failure = Status.STALLED
        else:
            state = later
            yield state, None
            continue
        last_finite = later if is_finite(later) else state
        yield last_finite, failure
        return


def _spaced(states: Iterator[State], start: State) -> Iterator[State]:
    """States at least `LOOK_EVERY` pivots apart, the last, and each checked or provisional one."""
    last_yielded = start
    state = start
    for state in states:
        if isinstance(state, Provisional):
            yield state
        elif state.pivots >= last_yielded.pivots + LOOK_EVERY or isinstance(state, Checked):
            last_yielded = state
            yield state
    if state is not last_yielded:
        yield state


def is_finite(state: State) -> bool:
    """Whether all the weights and errors are finite. One product tests them all at once."""
    return bool(np.isfinite(state.beta @ state.errors))


def is_ill_conditioned(problem: Problem, state: State) -> bool:
    """Whether rounding in the support vectors' errors is approaching the size of the targets.

    In float64, the data then has no margin above about 1e-7 of its radius.
    """
    if isinstance(state, Provisional):
        return False
    if problem.per_margin and _margin_has_collapsed(problem, state):
        return True
    # If the targets are all zero, they set no scale for rounding to reach.
    target_size = problem.target_size if problem.target_size != 0 else inf
    if problem.noise > EPSILON:
        is_noisy = typical_noise(problem, state.beta) > MOST_NOISE_IN_FLOAT32 * target_size
        return is_noisy or not is_finite(state)

    alpha = state.alpha
    total_weight = float(alpha.sum())
    weighted_radii = float(problem.radii @ alpha)
    mean_radius = weighted_radii / total_weight if total_weight != 0 else weighted_radii
    rounding = EPSILON * weighted_radii * mean_radius
    share = MOST_NOISE if problem.is_bounded else MOST_NOISE_IF_UNBOUNDED
    return not (rounding <= share * target_size and total_weight < MOST_TOTAL_WEIGHT)


def _margin_has_collapsed(problem: Problem, state: State) -> bool:
    """Whether ν-SVC's margin is down to rounding, so that the classes cannot be told apart.

    The margin is only estimated until the run ends, and may recover. So ‖w‖²/Σα, the support
    vectors' mean margin, must be that small too. No step ever raises it.
    """
    mean_margin = abs(state.beta @ state.errors) / state.alpha.sum()
    return bool(max(mean_margin, decision_unit(problem, state)) < least_margin(problem, state.beta))
