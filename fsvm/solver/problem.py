"""The dual problem to which every task reduces, and a state on the way to its solution.

    minimise  ½ βᵀKβ − tᵀβ    where  lower ≤ β ≤ upper,  and Σβ is fixed within each group

For two classes, t holds the labels y and β = y·α. The gradient Kβ − t is then each point's
prediction error, bias aside, which is why it is called `errors`.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fsvm._base.arrays import EPSILON, Array, rough_median
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points

# A curvature K[i, i] + K[j, j] − 2 K[i, j] may be off by this many roundings of its terms.
CURVATURE_ROUNDINGS = 4
# This is added to a divisor that may be zero. It is too small to matter beside any other value, and
# large enough that the quotient does not overflow.
TINY = 1e-150
# A problem keeps this many bytes of distances between points, and this many rows of them besides,
# so that even a huge problem keeps some.
DISTANCE_BYTES = 2**25
EXTRA_DISTANCE_ROWS = 2

Amount = TypeVar("Amount", float, Array)

# Every pivot freezes three arrays, and this is four times as quick as going through `flags`.
_set_writeable: Callable[..., None] = np.ndarray.setflags


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """An SVM's dual. `matrix[i]` is row i of K.

    Attributes:
        matrix: K, as a `Matrix`. A problem that is small enough may have just an array.
        diagonal: K[i, i] for each variable.
        targets: t, the linear term of the objective.
        lower: The least that each weight may be.
        upper: The most that each weight may be.
        tolerance: The KKT gap at which to stop.
        noise: The relative rounding error of K.
        splits: The positions where one group of variables ends and the next begins.
        per_margin: Whether the tolerance is a share of the margin between two groups, as in ν-SVC.
        depth: The limit on the work, from `Parameters`, for the steps that are taken by hand.
        origin: The kernel, the points and the two classes, from which `to_model` makes a model.
    """

    matrix: Any
    diagonal: Array
    targets: Array
    lower: Array
    upper: Array
    tolerance: float
    noise: float = EPSILON
    splits: tuple[int, ...] = ()
    per_margin: bool = False
    _: KW_ONLY
    depth: int | None = None
    origin: tuple[Kernel, Points, Array] | None = None

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds only the fields. The cached `distances` function cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.targets)

    def __repr__(self) -> str:
        return f"<dual problem in {len(self)} variables>"

    @cached_property
    def groups(self) -> tuple[slice, ...]:
        """The positions of each group's variables."""
        edges = sorted({0, *self.splits, len(self)})
        return tuple(slice(start, stop) for start, stop in pairwise(edges))

    @cached_property
    def radii(self) -> Array:
        """Each point's length in the kernel's space, which sets the scale of its rounding."""
        return np.sqrt(np.abs(self.diagonal))

    @cached_property
    def typical_radius(self) -> float:
        """The median of the radii, roughly. A few very long points do not sway it."""
        return float(rough_median(self.radii))

    @cached_property
    def target_size(self) -> float:
        """The largest target in size, against which rounding in the errors is judged."""
        return float(np.abs(self.targets).max())

    @cached_property
    def is_bounded(self) -> bool:
        """Whether every bound is finite, as it is unless the margin is hard."""
        return bool(np.isfinite(self.upper - self.lower).all())

    @cached_property
    def distances(self) -> Callable[[int], Array]:
        """`distances(i)[j]` is √(K[i, i] + K[j, j] − 2 K[i, j]), a distance in the kernel's space.

        SMO chooses a partner for point i by dividing each pair's difference of errors by its
        distance. So no distance may be zero, even between equal points. The same few points are
        chosen as i again and again, so the latest answers are kept, which saves 5% of a small fit.
        """
        # The function below does not refer to `self`, which would make a cycle of references.
        matrix = self.matrix
        # For each point, this is the squared distance that rounding alone could account for.
        rounding = least_curvature(self.diagonal, self.noise)
        # Adding it to K[i, i] and K[j, j] puts equal points that little way apart.
        diagonal_plus_rounding = self.diagonal + rounding
        rows_that_fit = DISTANCE_BYTES // (np.dtype(float).itemsize * len(self))

        @lru_cache(maxsize=rows_that_fit + EXTRA_DISTANCE_ROWS)
        def distances_from(i: int) -> Array:
            row = matrix[i]
            squares: Array = diagonal_plus_rounding - row
            squares -= row
            squares += diagonal_plus_rounding.item(i)
            # An indefinite kernel can make a square negative.
            np.maximum(squares, rounding, out=squares)
            distances: Array = np.sqrt(squares, out=squares)
            # Later callers get this same array, so none may change it.
            _set_writeable(distances, False)
            return distances

        return distances_from


def least_curvature(squared_lengths: Amount, noise: float) -> Amount:
    """What rounding alone could add to a curvature between points of these squared lengths."""
    return CURVATURE_ROUNDINGS * noise * (abs(squared_lengths) + TINY)


class Candidate(NamedTuple):
    """A pair of points to pivot.

    Attributes:
        i: The position of one point.
        j: The position of the other.
        bookmark: Anything that a rule with a memory wants to find again in the next state.
    """

    i: int
    j: int
    bookmark: Any = None


class State(NamedTuple):
    """Weights that meet the constraints, with every point's error. No step ever changes one.

    The errors are held twice, each time with infinities at the points that cannot move one way. So
    the best point to raise is just `rising.argmin()`, and the best to lower is `falling.argmax()`.

    Attributes:
        beta: The signed weights β.
        rising: The errors, but +∞ where the weight is at its upper bound and cannot rise.
        falling: The errors, but −∞ where the weight is at its lower bound and cannot fall.
        pivots: How many pivots have been made so far.
        candidate: The pair whose pivot gave this state.
    """

    beta: Array
    rising: Array
    falling: Array
    pivots: int = 0
    candidate: Candidate | None = None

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
        return (
            isinstance(other, State)
            and self.pivots == other.pivots
            and self.candidate == other.candidate
            and np.array_equal(self.beta, other.beta)
            and np.array_equal(self.rising, other.rising)
            and np.array_equal(self.falling, other.falling)
        )

    def __ne__(self, other: object) -> bool:
        """A tuple has its own `!=`, which would not consult `__eq__`."""
        return not self == other

    def __reduce__(self) -> tuple[object, ...]:
        """Arrays come out of a pickle writeable, so they are frozen again."""
        return read_only, tuple(self)

    def __repr__(self) -> str:
        in_use = np.count_nonzero(self.beta)
        return f"<state after {self.pivots} pivots, with {in_use} weights in use>"


class Checked(State):
    """A state whose errors have been confirmed in float64, so the final check can skip it."""


class Provisional(State):
    """A state of a large problem in which many errors are out of date, or not yet computed.

    It exists so that a time limit or Ctrl-C finds a good model, and it never ends a descent. Its
    weights may be those of a sample of the points, whose sums are then only a share of the final.

    Attributes:
        levels: Minus the bias of each group, which cannot be found from such errors.
        objective: The dual objective, which cannot either.
        share_seen: The share of the points that the run has taken in so far.
    """

    levels: tuple[float, ...]
    objective: float
    share_seen: float

    @classmethod
    def of(
        cls, state: State, levels: tuple[float, ...], objective: float, share_seen: float
    ) -> "Provisional":
        """The state, marked as provisional."""
        marked = cls(*state)
        marked.levels = levels
        marked.objective = objective
        marked.share_seen = share_seen
        return marked


def read_only(
    beta: Array, rising: Array, falling: Array, pivots: int = 0, candidate: Candidate | None = None
) -> State:
    """The state of these arrays, which are made read-only so that states can be shared safely.

    The arrays are not copied, so the caller must have no more need to write to them.
    """
    _set_writeable(beta, False)
    _set_writeable(rising, False)
    _set_writeable(falling, False)
    return State(beta, rising, falling, pivots, candidate)


def state_of(problem: Problem, beta: Array, errors: Array, pivots: int = 0) -> State:
    """The state with these weights and errors."""
    rising = np.where(beta < problem.upper, errors, np.inf)
    falling = np.where(beta > problem.lower, errors, -np.inf)
    # Freezing a view leaves the caller's own array writeable.
    return read_only(beta.view(), rising, falling, pivots)


def state_at(problem: Problem, beta: Array, pivots: int = 0) -> State:
    """The state with these weights, its errors computed afresh."""
    support = np.flatnonzero(beta)
    outputs = problem.matrix.product(support, beta[support]) if len(support) else 0.0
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
