"""The functional core of an SVM. docs/assignment.md has each part's formulas.

Replace each `raise NotImplementedError`, and run `python check.py` as you go.
No function may change its arguments, or the arrays inside them.
"""

from dataclasses import dataclass

import numpy as np  # noqa: F401
from given import Candidate, Maybe, Problem, State, curried


# Part 1
@dataclass(frozen=True)
class Some(Maybe):
    """A Maybe that holds a value."""

    value: object

    def bind(self, function):
        """Apply a function that returns a Maybe, and give that Maybe."""
        raise NotImplementedError

    def map(self, function):
        """Apply a function that returns a plain value, and give a Some of that value."""
        raise NotImplementedError


@dataclass(frozen=True)
class NothingType(Maybe):
    """The Maybe that holds no value. Both methods give Nothing, and never call the function."""

    def bind(self, function):
        raise NotImplementedError

    def map(self, function):
        raise NotImplementedError


Nothing = NothingType()


# Part 2
def radial_bias(sigma):
    """A curried kernel: radial_bias(sigma)(x)(z) is exp(−‖x − z‖² / sigma²)."""
    raise NotImplementedError


# Part 3
def weighted_sum(terms):
    """From a list of (factor, kernel), the curried kernel that sums factor · kernel(x)(z)."""
    raise NotImplementedError


# Part 4
@curried
def identify_candidate(problem: Problem, state: State) -> Maybe[Candidate]:
    """Some(Candidate(i, j)), where weight i is to rise and j to fall, or Nothing at the optimum."""
    raise NotImplementedError


# Part 5
@curried
def pivot_pair(problem: Problem, state: State, candidate: Candidate) -> Maybe[State]:
    """Some(the State after the best move of this pair), or Nothing if no move pays."""
    raise NotImplementedError


# Part 6
def step(problem, state):
    """Parts 4 and 5, chained with bind: Some(the next State), or Nothing."""
    raise NotImplementedError


def solve(problem, state):
    """The last State that repeated steps reach."""
    raise NotImplementedError
