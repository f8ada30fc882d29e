"""The values that the assignment works on, and the code around them. Leave this file as it is."""

from functools import partial, wraps
from inspect import signature
from typing import Generic, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")


class Maybe(Generic[T]):
    """Either Some(value) or Nothing. In an annotation, Maybe[State] says what the value is."""


class Problem(NamedTuple):
    """What never changes during a run. Each array has an entry for each training point."""

    K: np.ndarray  # K[i, j] is the kernel between points i and j
    y: np.ndarray  # the labels, +1 or −1
    lower: np.ndarray  # the least that each weight may be
    upper: np.ndarray  # the most that each weight may be
    tolerance: float  # a pair that leads by no more than this is not worth moving


class State(NamedTuple):
    """How far a run has got."""

    beta: np.ndarray  # the signed weights, which sum to zero
    errors: np.ndarray  # K @ beta − y


class Candidate(NamedTuple):
    """A pair of points to move, by their positions."""

    i: int  # its weight is to rise
    j: int  # its weight is to fall


def curried(function):
    """Let a function take its arguments a few at a time, so that f(a, b)(c) is f(a, b, c)."""
    needed = len(signature(function).parameters)

    @wraps(function)
    def call(*arguments):
        return function(*arguments) if len(arguments) >= needed else partial(call, *arguments)

    return call


def make_problem(K, labels, C, tolerance=1e-3):
    """A weight lies in [0, C] if its label is +1, and in [−C, 0] if its label is −1."""
    y = np.array(labels, float)
    return Problem(np.array(K, float), y, np.minimum(C * y, 0), np.maximum(C * y, 0), tolerance)


def initial_state(problem):
    """Every weight is zero."""
    return State(np.zeros(len(problem.y)), -problem.y)


def kernel_matrix(kernel, points):
    """A kernel is symmetric, so each pair of points is compared only once."""
    K = np.zeros((len(points), len(points)))
    for i, x in enumerate(points):
        K[i, i:] = K[i:, i] = list(map(kernel(x), points[i:]))
    return K


def classifier(kernel, points, problem, state):
    """The function from a new point to its label, for an optimal state."""
    lowest = state.errors[state.beta < problem.upper].min()
    highest = state.errors[state.beta > problem.lower].max()
    bias = -(lowest + highest) / 2
    support = np.flatnonzero(state.beta)

    def classify(x):
        decision = state.beta[support] @ list(map(kernel(x), points[support])) + bias
        return 1 if decision >= 0 else -1

    return classify
