"""SMO's double loop as the F# post runs it, for `digits_sevens.py --post`.

The post ports the solver in chapter 6 of Peter Harrington's Machine Learning in Action.

Its loop differs from Platt's in three ways, marked below, and stops short of the optimum. Rounding
leaves a weight at 1e-17 and not at 0, so its point counts as free. Its error is far from the
others', so it is everyone's partner. It cannot move, and so a whole pass changes nothing.

Like the post, this file works in the unsigned weights α = y·β. Its `segment` and `best_change` make
the same move as the step in β that docs/maths.md derives and textbook_smo.py takes. Its steps,
`partner_for` and `move_pair`, take other arguments than the course's two, and so have other names.
"""

from typing import NamedTuple

import numpy as np
from returns.maybe import Maybe, Nothing, Some

import fsvm

SMALL_CHANGE = 1e-5  # the post's; a smaller pivot counts as failed


class Problem(NamedTuple):
    K: np.ndarray  # the kernel between every two points
    y: np.ndarray  # labels of +1 and −1
    C: float
    tolerance: float


class State(NamedTuple):
    alpha: np.ndarray
    errors: np.ndarray  # each point's decision without the bias, minus its label


def is_free(problem, state):
    return (state.alpha > 0) & (state.alpha < problem.C)


def segment(problem, state, i, j) -> Maybe[tuple[float, float]]:
    """The range of α[j] in which both weights stay between 0 and C, while Σ y·α stays 0."""
    C, a, b = problem.C, state.alpha[i], state.alpha[j]
    low, high = (a + b - C, a + b) if problem.y[i] == problem.y[j] else (b - a, b - a + C)
    return Some((max(low, 0), min(high, C))) if max(low, 0) < min(high, C) else Nothing


def best_change(problem, state, i, j, low, high) -> Maybe[float]:
    """The change in α[j] that reaches the top of the objective's parabola, or else a bound."""
    K, old = problem.K, state.alpha[j]
    curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)  # equal points have none
    top = old + problem.y[j] * (state.errors[i] - state.errors[j]) / curvature
    change = np.clip(top, low, high) - old
    return Some(change) if change else Nothing


def partner_for(problem, state, bias, random, i) -> Maybe[int]:
    """If point i breaks the KKT conditions: the free point whose error differs most, or any."""
    excess, alpha = problem.y[i] * (state.errors[i] + bias), state.alpha[i]
    wants_more = excess < -problem.tolerance and alpha < problem.C
    if not wants_more and not (excess > problem.tolerance and alpha > 0):
        return Nothing
    if len(free := np.flatnonzero(is_free(problem, state))) < 2:
        return Some((i + random.integers(1, len(problem.y))) % len(problem.y))
    return Some(free[np.abs(state.errors[free] - state.errors[i]).argmax()])


def move_pair(problem, state, i, j) -> Maybe[State]:
    def moved(change):
        if abs(change) < SMALL_CHANGE:
            return Nothing
        (K, y, *_), alpha = problem, state.alpha.copy()
        alpha[j] += change
        alpha[i] += y[i] * y[j] * (state.alpha[j] - alpha[j])
        return Some(State(alpha, state.errors + y[j] * change * (K[j] - K[i])))

    ends = segment(problem, state, i, j)
    return ends.bind(lambda both: best_change(problem, state, i, j, *both)).bind(moved)


def next_bias(problem, before, after, i, j) -> float:
    """First: it uses the errors from before the pivot, with no correction for the pivot itself."""
    free = [each for each in (i, j) if is_free(problem, after)[each]]
    return -before.errors[free[0]] if free else -before.errors[[i, j]].mean()


def post_smo(dataset, labels, kernel, parameters, seed=0):
    """The function from points to their decisions, and the dual objective that it reached."""
    problem = Problem(fsvm.gram(kernel, dataset), labels, parameters.C, parameters.tolerance)
    state, bias = State(np.zeros(len(labels)), -1.0 * labels), 0.0
    random, is_full = np.random.default_rng(seed), True
    for _ in range(parameters.depth):
        first = state
        for i in range(len(labels)) if is_full else np.flatnonzero(is_free(problem, state)):
            j = partner_for(problem, state, bias, random, i).value_or(i)
            # Second: when a pivot fails, no other partner is tried.
            if j != i and (after := move_pair(problem, state, i, j).value_or(None)):
                state, bias = after, next_bias(problem, state, after, i, j)
        if state is first and not is_full:  # Third: Platt stops only after an unchanged full pass.
            break
        is_full = not is_full
    beta, used = labels * state.alpha, state.alpha > 0

    def decide(points):
        return fsvm.gram(kernel, points, dataset[used]) @ beta[used] + bias

    return decide, beta @ (labels - state.errors) / 2
