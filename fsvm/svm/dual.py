"""What a task says of its dual problem, which is all of it but the kernel's matrix."""

from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Matrix, View
from fsvm.solver.feasible import feasible
from fsvm.solver.problem import Problem

# This is an array with a number for each variable. A user may give a list, or one number for all.
Numbers: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class Dual:
    """minimise ½ βᵀKβ − targetsᵀβ, where lower ≤ β ≤ upper and Σβ = total.

    Its model's decision is Σⱼ βⱼ·k(xⱼ, x) + bias. The bias makes that equal to the target wherever
    β is strictly between its bounds. `learner_family` makes a learner of it.

    Attributes:
        targets: A number for each variable, or one for all.
        lower: Likewise. It may be −inf.
        upper: Likewise. It may be inf.
        total: The sum of β.
        rows: For each variable, the number of its point. By default there is one variable for each
            point, in order. `svr` has two, for the two edges of its tube.
        groups: In place of `total`, the size and the sum of each of two runs of variables. Only
            fsvm's own ν tasks have those.
        offset: What was taken from the targets to save digits, and is added to the bias.
        unit: What a tolerance of 1 stands for.

    Examples:
        >>> Dual([1, -1], lower=[0, -5], upper=[5, 0]).total
        0.0
    """

    targets: Numbers
    lower: Numbers
    upper: Numbers
    total: float = 0.0
    _: KW_ONLY
    rows: Numbers | None = None
    groups: tuple[tuple[int, float], ...] = ()
    offset: float = 0.0
    unit: float = 1.0


def problem_of(dual: Dual, matrix: Matrix, tolerance: float) -> Problem:
    """The problem for the solver, where `matrix` is K for the points."""
    if dual.rows is not None:
        # Where points repeat, a view tells the solver so, and copies no value.
        has_repeats = len(dual.rows) > len(matrix)
        matrix = View(matrix, dual.rows) if has_repeats else matrix.subset(dual.rows)
    return Problem(
        matrix=matrix,
        diagonal=matrix.diagonal,
        targets=dual.targets,
        lower=dual.lower,
        upper=dual.upper,
        tolerance=tolerance * dual.unit,
        splits=tuple(_edges(dual)[1:-1]),
    )


def feasible_start(dual: Dual, guess: Array) -> Array:
    """A β that meets the constraints, near a guess at each point's coefficient.

    The solver keeps the sums that it starts with, so this is what sets them.
    """
    if dual.groups and guess.any():
        # Two groups fix Σ|β|, and an earlier model's coefficients may be on quite another scale.
        guess = guess * (sum(abs(total) for _, total in dual.groups) / np.abs(guess).sum())
    # Where a point has two variables, their bounds clip its guess to one of them.
    beta = guess if dual.rows is None else guess[dual.rows]
    if not dual.groups:
        return feasible(beta, dual.lower, dual.upper, dual.total)
    runs = [slice(*edges) for edges in pairwise(_edges(dual))]
    starts = [
        feasible(beta[run], dual.lower[run], dual.upper[run], total)
        for run, (_, total) in zip(runs, dual.groups, strict=True)
    ]
    return np.concatenate(starts)


def coefficients_of(dual: Dual, beta: Array, point_count: int) -> Array:
    """Each point's coefficient, which is the sum of its variables."""
    return beta if dual.rows is None else np.bincount(dual.rows, beta, minlength=point_count)


def _edges(dual: Dual) -> list[int]:
    """The position at which each group begins, and that at which the last one ends."""
    return np.cumsum([0, *(size for size, _ in dual.groups)]).tolist() if dual.groups else []
