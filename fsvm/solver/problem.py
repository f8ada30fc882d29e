"""The dual problem to which every task reduces, and a state on the way to its solution.

    minimise  ½ βᵀKβ − tᵀβ    where  lower ≤ β ≤ upper,  and Σβ is fixed within each group

For two classes, t holds the labels y and β = y·α. The gradient Kβ − t is then each point's
prediction error, bias aside, which is why it is called `errors`.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from fsvm._base.arrays import EPSILON, Array, rough_median

DISTANCE_BYTES = 2**25
_set_writeable: Any = np.ndarray.setflags  # four times as quick as through `flags`


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """An SVM's dual. `matrix[i]` is row i of K."""

    matrix: Any  # a Matrix, or just an array for a working set
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array
    tolerance: float
    noise: float = EPSILON  # the relative rounding error of K
    splits: tuple[int, ...] = ()  # where one group of variables ends and the next begins
    per_margin: bool = False  # whether the tolerance is a share of the margin between two groups

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.targets)

    def __repr__(self) -> str:
        return f"<dual problem in {len(self)} variables>"

    @cached_property
    def groups(self) -> tuple[slice, ...]:
        edges = sorted({0, *self.splits, len(self)})
        return tuple(map(slice, edges, edges[1:]))

    @cached_property
    def radii(self) -> Array:
        """Each point's length in the kernel's space."""
        return np.sqrt(np.abs(self.diagonal))

    @cached_property
    def typical_radius(self) -> float:
        return float(rough_median(self.radii))

    @cached_property
    def target_size(self) -> float:
        return float(np.abs(self.targets).max())

    @cached_property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.upper - self.lower).all())

    @cached_property
    def distances(self) -> Callable[[int], Array]:
        """`distances(i)[j]` is how far apart i and j are in the kernel's space: √curvature."""
        matrix, rounding = self.matrix, 4 * self.noise * (np.abs(self.diagonal) + 1e-150)
        padded = self.diagonal + rounding  # so that equal points are never quite 0 apart

        @lru_cache(DISTANCE_BYTES // (8 * len(self)) + 2)
        def row(i: int) -> Array:
            squares: Array = padded - matrix[i]
            squares -= matrix[i]
            squares += padded.item(i)
            np.maximum(squares, rounding, out=squares)  # an indefinite kernel goes below zero
            _set_writeable(np.sqrt(squares, out=squares), False)
            return squares

        return row


class Candidate(NamedTuple):
    """A pair of points to pivot. A rule with a memory may leave itself a `bookmark`."""

    i: int
    j: int
    bookmark: Any = None


class State(NamedTuple):
    """Weights that meet the constraints, with every point's error. No step ever changes one."""

    beta: Array
    rising: Array  # the errors, but +∞ where the weight is at its upper bound and cannot rise
    falling: Array  # the errors, but −∞ where the weight is at its lower bound and cannot fall
    pivots: int = 0
    candidate: Candidate | None = None  # the pair whose pivot gave this state

    @property
    def alpha(self) -> Array:
        """The unsigned weights."""
        return np.abs(self.beta)

    @property
    def errors(self) -> Array:
        """Each point's prediction without the bias, minus its label."""
        return np.where(self.rising < np.inf, self.rising, self.falling)

    @property
    def free(self) -> Array:
        """Which weights are strictly between their bounds."""
        return np.asarray(self.rising == self.falling)

    def __eq__(self, other: object) -> bool:
        same_history = isinstance(other, State) and self[3:] == other[3:]
        return same_history and all(map(np.array_equal, self[:3], cast(State, other)[:3]))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return read_only, tuple(self)

    def __repr__(self) -> str:
        return (
            f"<state after {self.pivots} pivots, with {np.count_nonzero(self.beta)} weights in use>"
        )


class Checked(State):
    """A state whose errors have been confirmed in float64."""


def read_only(beta: Array, rising: Array, falling: Array, *history: Any) -> State:
    """The state of these arrays, which become read-only and so must not be a caller's."""
    _set_writeable(beta, False)
    _set_writeable(rising, False)
    _set_writeable(falling, False)
    return State(beta, rising, falling, *history)


def state_of(problem: Problem, beta: Array, errors: Array, pivots: int = 0) -> State:
    """The state with these weights and errors."""
    rising = np.where(beta < problem.upper, errors, np.inf)
    return read_only(beta.view(), rising, np.where(beta > problem.lower, errors, -np.inf), pivots)


def state_at(problem: Problem, beta: Array, pivots: int = 0) -> State:
    """The state with these weights, its errors computed afresh."""
    used = np.flatnonzero(beta)
    outputs = problem.matrix.product(used, beta[used]) if len(used) else 0.0
    return state_of(problem, beta, outputs - problem.targets, pivots)


def initial_state(problem: Problem) -> State:
    """The state where every weight is zero.

    Args:
        problem: What `dual_problem` gave.

    Returns:
        A `State`.

    Examples:
        >>> from fsvm import Parameters, dot, dual_problem
        >>> problem = dual_problem([[0], [2]], [-1, 1], dot, Parameters(1))
        >>> initial_state(problem).errors.tolist()
        [1.0, -1.0]
    """
    return state_at(problem, np.zeros(len(problem)))
