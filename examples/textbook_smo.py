"""A whole SVM, trained by SMO in two pure steps, with the names of the F# post.

The post ports the solver in chapter 6 of Peter Harrington's Machine Learning in Action. This file
works in the signed weights β = y·α, and takes the step that docs/maths.md derives.
"""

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
    depth: int = 1000  # the most pivots, as a multiple of the number of points


class Problem(NamedTuple):
    K: np.ndarray  # the kernel between every two points
    lower: np.ndarray  # the bounds on β: 0 and C for a label of +1, or −C and 0 for −1
    upper: np.ndarray
    tolerance: float


class State(NamedTuple):
    beta: np.ndarray
    errors: np.ndarray  # each point's decision without the bias, minus its label


class Candidate(NamedTuple):
    i: int  # the point whose β is to rise
    j: int  # the point whose β is to fall


def movable(problem, state):
    """The errors of the points whose β can rise, and of those whose β can fall."""
    rising = np.where(state.beta < problem.upper, state.errors, np.inf)
    falling = np.where(state.beta > problem.lower, state.errors, -np.inf)
    return rising, falling


@curry
def identify_candidate(problem: Problem, state: State) -> Maybe[Candidate]:
    """The pair with the largest lead, or Nothing at the optimum."""
    rising, falling = movable(problem, state)
    i, j = rising.argmin(), falling.argmax()
    return Some(Candidate(i, j)) if falling[j] - rising[i] > problem.tolerance else Nothing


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


@curry
def pivot_pair(problem: Problem, state: State, candidate: Candidate) -> Maybe[State]:
    """The state after the best move of the two weights, if they can move."""
    i, j = candidate.i, candidate.j
    return Maybe.do(
        next_state(problem, state, i, j, amount)
        for unclipped in best_move(problem, state, i, j)
        for amount in within_bounds(problem, state, i, j, unclipped)
    )


def smo(dataset, labels, kernel, parameters):
    """A model: the support vectors, their β, and the bias. The labels are +1 and −1."""
    K = np.array([[kernel(x, z) for z in dataset] for x in dataset])
    y = np.asarray(labels, float)
    limits = parameters.C * y
    problem = Problem(K, np.minimum(limits, 0), np.maximum(limits, 0), parameters.tolerance)
    state = State(np.zeros(len(y)), -y)
    for _ in range(parameters.depth * len(y)):
        step = identify_candidate(problem, state).bind(pivot_pair(problem, state))
        if step == Nothing:
            break
        state = step.unwrap()
    else:
        raise RuntimeError(f"a depth of {parameters.depth} did not reach the optimum")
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
