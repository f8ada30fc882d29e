"""A whole SVM, trained by Platt's SMO, with the structure and the names of the F# post.

It works in the signed weights β = y·α, and takes the step that docs/maths.md derives.
"""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from returns.maybe import Maybe, Nothing, Some
from toolz import curry


@curry
def radial_bias(sigma, x, y):
    return np.exp(-np.sum((x - y) ** 2) / sigma**2)


class Parameters(NamedTuple):
    C: float
    tolerance: float = 1e-3
    depth: int = 1000  # passes, at most


class Problem(NamedTuple):
    K: np.ndarray  # the kernel between every two points
    lower: np.ndarray  # the bounds on β: 0 and C for a label of +1, or −C and 0 for −1
    upper: np.ndarray
    tolerance: float


class State(NamedTuple):
    beta: np.ndarray
    errors: np.ndarray  # each point's decision without the bias, minus its label


def is_free(problem, state):
    return (problem.lower < state.beta) & (state.beta < problem.upper)


def movable(problem, state):
    """The errors of the points whose β can rise, and of those whose β can fall."""
    rising = np.where(state.beta < problem.upper, state.errors, np.inf)
    falling = np.where(state.beta > problem.lower, state.errors, -np.inf)
    return rising, falling


def identify_candidate(problem, state, point) -> Maybe[tuple[int, int]]:
    """The point and the partner that give the largest lead, as (i, j): i rises, and j falls."""
    rising, falling = movable(problem, state)
    pairs = (point, falling.argmax()), (rising.argmin(), point)
    i, j = max(pairs, key=lambda pair: falling[pair[1]] - rising[pair[0]])
    return Some((i, j)) if falling[j] - rising[i] > problem.tolerance else Nothing


def best_move(problem, state, i, j) -> Maybe[float]:
    """The amount that reaches the top of the objective's parabola, if the pair has a lead."""
    K = problem.K
    lead = state.errors[j] - state.errors[i]
    curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)  # equal points have none
    return Some(lead / curvature) if lead > 0 else Nothing


def within_bounds(problem, state, i, j, amount) -> Maybe[float]:
    """The amount cut short at the first bound that it meets, if there is room to move."""
    room = min(problem.upper[i] - state.beta[i], state.beta[j] - problem.lower[j])
    return Some(min(amount, room)) if room > 0 else Nothing


def next_state(problem, state, i, j, amount) -> State:
    beta = state.beta.copy()
    beta[i] += amount
    beta[j] -= amount
    for bound in (problem.lower, problem.upper):  # a weight that just misses one would look free
        beta = np.where(abs(beta - bound) < 1e-12 * amount, bound, beta)
    return State(beta, state.errors + amount * (problem.K[i] - problem.K[j]))


def pivot_pair(problem, state, pair) -> Maybe[State]:
    """The state after the best move of the two weights, if they can move."""
    i, j = pair
    return Maybe.do(
        next_state(problem, state, i, j, amount)
        for unclipped in best_move(problem, state, i, j)
        for amount in within_bounds(problem, state, i, j, unclipped)
    )


def examine(problem, state, point) -> State:
    pivot = partial(pivot_pair, problem, state)
    return identify_candidate(problem, state, point).bind(pivot).value_or(state)


def smo(dataset, labels, kernel, parameters):
    """A model: the support vectors, their β, and the bias. The labels are +1 and −1."""
    K = np.array([[kernel(x, z) for z in dataset] for x in dataset])
    y = np.asarray(labels, float)
    limits = parameters.C * y
    problem = Problem(K, np.minimum(limits, 0), np.maximum(limits, 0), parameters.tolerance)
    state, is_full = State(np.zeros(len(K)), -y), True
    for _ in range(parameters.depth):
        rows = range(len(K)) if is_full else np.flatnonzero(is_free(problem, state))
        before, state = state, reduce(partial(examine, problem), rows, state)
        if is_full and state is before:
            break
        is_full = state is before  # settle the free points, and then look at all again
    else:
        raise RuntimeError(f"{parameters.depth} passes did not reach the optimum")
    rising, falling = movable(problem, state)
    bias = -(rising.min() + falling.max()) / 2
    used = state.beta != 0
    return np.asarray(dataset)[used], state.beta[used], bias


@curry
def classifier(kernel, model, x):
    vectors, weights, bias = model
    return weights @ [kernel(vector, x) for vector in vectors] + bias


if __name__ == "__main__":
    points = np.random.default_rng(0).uniform(0, 100, (400, 2))
    sides = np.where(np.hypot(*(points - (40, 60)).T) >= 30, 1, -1)
    model = smo(points[:200], sides[:200], radial_bias(30.0), Parameters(C=10.0))
    classify = classifier(radial_bias(30.0), model)
    right = np.sign([classify(x) for x in points[200:]]) == sides[200:]
    print(f"{len(model[0])} support vectors; {right.mean():.1%} of 200 new points are right")
