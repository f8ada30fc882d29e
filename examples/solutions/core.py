"""A solution to examples/functional_assignment, for teachers.

In that folder, `python check.py ../solutions/core.py` checks it.
"""

from dataclasses import dataclass
from math import exp

import numpy as np
from given import Candidate, Maybe, Problem, State, curried

LEAST_CURVATURE = 1e-12


@dataclass(frozen=True)
class Some(Maybe):
    value: object

    def bind(self, function):
        return function(self.value)

    def map(self, function):
        return Some(function(self.value))


@dataclass(frozen=True)
class NothingType(Maybe):
    def bind(self, function):
        return self

    def map(self, function):
        return self


Nothing = NothingType()


def radial_bias(sigma):
    def kernel(x):
        def likeness(z):
            difference = x - z
            return exp(-(difference @ difference) / sigma**2)

        return likeness

    return kernel


def weighted_sum(terms):
    return lambda x: lambda z: sum(factor * kernel(x)(z) for factor, kernel in terms)


@curried
def identify_candidate(problem: Problem, state: State) -> Maybe[Candidate]:
    rising = np.where(state.beta < problem.upper, state.errors, np.inf)
    falling = np.where(state.beta > problem.lower, state.errors, -np.inf)
    i = int(rising.argmin())
    j = int(falling.argmax())
    if falling[j] - rising[i] > problem.tolerance:
        return Some(Candidate(i, j))
    return Nothing


@curried
def pivot_pair(problem: Problem, state: State, candidate: Candidate) -> Maybe[State]:
    i, j = candidate.i, candidate.j
    K = problem.K
    lead = state.errors[j] - state.errors[i]
    curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], LEAST_CURVATURE)
    room_to_rise = problem.upper[i] - state.beta[i]
    room_to_fall = state.beta[j] - problem.lower[j]
    amount = min(lead / curvature, room_to_rise, room_to_fall)
    if amount <= 0:
        return Nothing
    beta = state.beta.copy()
    beta[i] += amount
    beta[j] -= amount
    errors = state.errors + amount * (K[i] - K[j])
    return Some(State(beta, errors))


def step(problem, state):
    return identify_candidate(problem, state).bind(pivot_pair(problem, state))


def solve(problem, state):
    while (after := step(problem, state)) != Nothing:
        state = after.value
    return state
