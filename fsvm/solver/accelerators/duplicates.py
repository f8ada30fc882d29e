"""Variables that the problem cannot tell apart are solved as one, with their bounds added.

If two variables have the same point, target and group, the objective depends only on the sum of
their weights β. So the solver finds that sum, and it is shared out between them afterwards.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.problem import Problem


class DistinctProblem(NamedTuple):
    """A problem with no duplicates, its starting weights, and the way back to the original's."""

    problem: Problem
    beta: Array
    split: Callable[[Array], Array]


class _DuplicateSets(NamedTuple):
    """The variables, sorted into sets of duplicates.

    Set s is `order[starts[s] : starts[s] + sizes[s]]`.
    """

    order: Array
    starts: Array
    sizes: Array

    def members(self, number: int) -> Array:
        """The positions of the variables in one set."""
        start = self.starts[number]
        return self.order[start : start + self.sizes[number]]

    def sums(self, values: Array) -> Array:
        """For each set, the sum of its members' values."""
        return np.add.reduceat(values[self.order], self.starts)


def merge_duplicates(problem: Problem, beta: Array) -> DistinctProblem:
    """The problem with one variable for each set of duplicates."""
    identity = problem.matrix.identity
    if np.bincount(identity).max() == 1:
        return DistinctProblem(problem, beta, split=lambda weights: weights)

    group_numbers = np.searchsorted(problem.splits, np.arange(len(problem)), side="right")
    # Only weights of one sign are merged. The group is the last key, so it is sorted by first, and
    # each group's variables stay together.
    sets = _equal_columns(np.array([problem.upper > 0, problem.targets, identity, group_numbers]))
    firsts = sets.order[sets.starts]
    later_groups = range(1, len(problem.splits) + 1)
    merged = replace(
        problem,
        matrix=problem.matrix.subset(firsts),
        diagonal=problem.diagonal[firsts],
        targets=problem.targets[firsts],
        lower=sets.sums(problem.lower),
        upper=sets.sums(problem.upper),
        splits=tuple(np.searchsorted(group_numbers[firsts], later_groups).tolist()),
    )
    return DistinctProblem(merged, sets.sums(beta), split=partial(_split, problem, merged, sets))


def _equal_columns(keys: Array) -> _DuplicateSets:
    """The sets of variables that agree in every row of `keys`."""
    order = np.lexsort(keys)
    differs_from_previous = (np.diff(keys[:, order]) != 0).any(axis=0)
    starts = np.flatnonzero(np.append(True, differs_from_previous))
    return _DuplicateSets(order, starts, sizes=np.diff(starts, append=len(order)))


def _split(original: Problem, merged: Problem, sets: _DuplicateSets, merged_beta: Array) -> Array:
    """The original variables' weights, given each set's sum."""
    # This is right for a set of one. The larger sets are corrected below.
    beta = np.empty(len(original))
    beta[sets.order] = np.repeat(merged_beta, sets.sizes)

    # If a set is at a bound, each of its members is at its own.
    for set_bounds, own_bounds in ((merged.lower, original.lower), (merged.upper, original.upper)):
        at_bound = sets.order[np.repeat(merged_beta == set_bounds, sets.sizes)]
        beta[at_bound] = own_bounds[at_bound]

    # A free set fills its members in turn, so that few of them become support vectors.
    is_free = (merged.lower < merged_beta) & (merged_beta < merged.upper)
    for number in np.flatnonzero(is_free & (sets.sizes > 1)):
        remaining = merged_beta[number]
        for member in sets.members(int(number)):
            beta[member] = min(max(remaining, original.lower[member]), original.upper[member])
            remaining -= beta[member]
    return beta
