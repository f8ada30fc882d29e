"""Variables that the problem cannot tell apart are solved as one, with their bounds added."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fsvm._base.arrays import Array
from fsvm.solver.problem import Problem


def merge_duplicates(
    problem: Problem, beta: Array
) -> tuple[Problem, Array, Callable[[Array], Array]]:
    """The smaller problem, its starting weights, and a function that splits its weights again."""
    identity = problem.matrix.identity
    if np.bincount(identity).max() == 1:
        return problem, beta, lambda weights: weights
    group = np.searchsorted(problem.splits, np.arange(len(problem)), side="right")
    keys = np.array([problem.upper > 0, problem.targets, identity, group])
    order = np.lexsort(keys)
    begins = np.append(True, (np.diff(keys[:, order]) != 0).any(axis=0))
    starts, first = np.flatnonzero(begins), order[begins]
    lower, upper, summed = (
        np.add.reduceat(values[order], starts) for values in (problem.lower, problem.upper, beta)
    )
    merged = replace(
        problem,
        matrix=problem.matrix.subset(first),
        diagonal=problem.diagonal[first],
        targets=problem.targets[first],
        lower=lower,
        upper=upper,
        splits=tuple(np.searchsorted(group[first], range(1, len(problem.splits) + 1)).tolist()),
    )
    sizes = np.diff(starts, append=len(problem))

    def split(weights: Array) -> Array:
        """Fill each set's members in turn, so that few of them become support vectors."""
        shares = np.empty(len(problem))
        shares[order] = np.repeat(weights, sizes)
        for bound, own in ((lower, problem.lower), (upper, problem.upper)):
            full = order[np.repeat(weights == bound, sizes)]
            shares[full] = own[full]
        for at in np.flatnonzero((lower < weights) & (weights < upper) & (sizes > 1)):
            left = weights[at]
            for member in order[starts[at] : starts[at] + sizes[at]]:
                shares[member] = min(max(left, problem.lower[member]), problem.upper[member])
                left -= shares[member]
        return shares

    return merged, summed, split
