"""The two classic ways to identify a candidate. Both hand it to the same `pivot_pair`.

They walk through the points, so each leaves a bookmark on its candidate and finds it again in the
next state. That keeps them pure: the same state always gives the same candidate.
"""

from dataclasses import dataclass
from itertools import count
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np
from returns.maybe import Maybe, Nothing, Some

from fsvm._base.arrays import Array
from fsvm.solver.optimality import level
from fsvm.solver.problem import Candidate, Problem, State
from fsvm.solver.steps import Rule

Bookmark = TypeVar("Bookmark")

EVERY_POINT = slice(None)
# A pair is worth a pivot if it leads by this share of the tolerance. A violator is half the
# tolerance from the level, so it always has such a partner.
LEAST_LEAD = 1 / 4


def _violators(problem: Problem, state: State) -> Array:
    """Which points break the KKT conditions, by an error on the wrong side of the level.

    The tolerance limits the difference of two errors, so each is allowed half of it.
    """
    # Every free weight counts here, however near its bound. A point that broke the conditions only
    # at the level of the final model would have no partner, and the search for one would not end.
    current_level = level(state.rising, state.falling)
    allowance = problem.tolerance / 2
    return (state.rising < current_level - allowance) | (state.falling > current_level + allowance)


def _can_pivot(problem: Problem, state: State, i: int | slice, j: Array | slice) -> Array:
    """Whether each pair (i, j) leads by enough, in whichever direction it can move."""
    leads = np.maximum(state.falling[j] - state.rising[i], state.falling[i] - state.rising[j])
    return np.asarray(leads > LEAST_LEAD * problem.tolerance)


def _bookmark(state: State, first: Bookmark) -> Bookmark:
    """The bookmark left by the last pivot; or `first`, if there was none or another rule's."""
    if state.candidate is not None and isinstance(state.candidate.bookmark, type(first)):
        return state.candidate.bookmark
    return first


def _depth(problem: Problem) -> float:
    """How many failed visits in a row, or how many of Platt's passes, a rule may make.

    This is the F# API's `depth`.
    """
    return inf if problem.depth is None else problem.depth


@dataclass(frozen=True)
class SimpleRule:
    """Visit the points in turn, lap after lap, and give each a random partner.

    The bookmark is the number of visits so far. A whole lap is tested at once, and its partners
    depend only on the seed and the lap's number, so a lap can be resumed from its middle.
    """

    seed: int

    def __call__(self, problem: Problem, state: State) -> Maybe[Candidate]:
        """The next point that breaks the KKT conditions and can pivot with its random partner."""
        violators = _violators(problem, state)
        if not violators.any():
            return Nothing
        size = len(problem)
        visits_before = _bookmark(state, first=0)
        for lap in count(visits_before // size):
            partners = np.random.default_rng([self.seed, lap]).integers(size, size=size)
            works = violators & _can_pivot(problem, state, EVERY_POINT, partners)
            already_visited = max(visits_before - lap * size, 0)
            works[:already_visited] = False
            i = int(works.argmax()) if works.any() else size
            failures_in_a_row = lap * size + i - visits_before
            if failures_in_a_row >= _depth(problem):
                break
            if i < size:
                return Some(Candidate(i, int(partners[i]), bookmark=lap * size + i + 1))
        return Nothing


def simple_rule(*, seed: int = 0) -> Rule:
    """The naive rule: each point in turn, with a random partner.

    It stops at the optimum, or after `depth` points in a row gave no pivot.

    Args:
        seed: Fixes the random partners.

    Returns:
        A rule, for `steps`.

    Examples:
        >>> from fsvm import Parameters, dot, steps
        >>> len(list(steps([[0], [2]], [-1, 1], dot, Parameters(1), select=simple_rule())))
        2
    """
    return SimpleRule(seed)


class Pass(NamedTuple):
    """Platt's place in his double loop.

    Attributes:
        number: Which pass this is, counting from one.
        over_all: Whether it visits all the points, or only the free ones.
        position: The next point to visit. It is zero until the pass has pivoted.
    """

    number: int = 1
    over_all: bool = True
    position: int = 0


@dataclass(frozen=True)
class PlattRule:
    """The two heuristics of Platt (1998). The bookmark is a `Pass`."""

    seed: int

    def __call__(self, problem: Problem, state: State) -> Maybe[Candidate]:
        """Platt's first heuristic: the next point of the pass that breaks the KKT conditions."""
        violators = _violators(problem, state)
        current = _bookmark(state, first=Pass())
        while current.number <= _depth(problem):
            eligible = violators if current.over_all else violators & state.free
            for offset in np.flatnonzero(eligible[current.position :]):
                i = current.position + int(offset)
                j = self._partner(problem, state, i)
                if j is not None:
                    return Some(Candidate(i, j, bookmark=current._replace(position=i + 1)))
            has_pivoted = current.position > 0
            # Only a full pass that changes nothing proves the optimum.
            if current.over_all and not has_pivoted:
                break
            current = Pass(current.number + 1, over_all=not has_pivoted)
        return Nothing

    def _partner(self, problem: Problem, state: State, i: int) -> int | None:
        """Platt's second heuristic: a partner j with which i can pivot, or None if there is none.

        The free point whose error differs most from i's promises the longest step, so it is tried
        first. Next comes a random free point that can pivot with i, and last any that can.
        """
        works = _can_pivot(problem, state, i, EVERY_POINT)
        free = np.flatnonzero(state.free)
        if len(free) > 1:
            errors = state.errors
            furthest = free[np.abs(errors[free] - errors[i]).argmax()]
            if works[furthest]:
                return int(furthest)
        for choices in (free[works[free]], np.flatnonzero(works)):
            if len(choices):
                return int(np.random.default_rng([self.seed, state.pivots]).choice(choices))
        return None


def platt_rule(*, seed: int = 0) -> Rule:
    """Platt's rule: a pass over all points, then passes over the free ones until they settle.

    It stops after a full pass that changes nothing, or after `depth` passes.

    Args:
        seed: Fixes the random partners.

    Returns:
        A rule, for `steps`.

    Examples:
        >>> from fsvm import Parameters, dot, steps
        >>> len(list(steps([[0], [2]], [-1, 1], dot, Parameters(1), select=platt_rule())))
        2
    """
    return PlattRule(seed)
