"""The combinator that replaces a kernel by an approximation of low rank."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, spans
from fsvm._base.currying import combinator
from fsvm._base.errors import numbered_as
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers, stored_points
from fsvm.matrix.binding import Bound
from fsvm.matrix.features import Features
from fsvm.matrix.nystrom import ROWS_AT_ONCE, nystrom
from fsvm.matrix.threads import one_blas_thread
from fsvm.models.machine import Machine
from fsvm.models.model import Fitted
from fsvm.models.parts import Fused
from fsvm.models.wrapper import Wrapper
from fsvm.points.forms import as_points
from fsvm.training.data import Data, as_data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, checked_start
from fsvm.training.task import Task

MOST_RANK = 20_000  # the landmarks' own matrix then takes 3 GB


@schema.saved_as("low_rank", model=Fitted, rank=int)
@dataclass(frozen=True, eq=False, repr=False)
class LowRankModel(Wrapper):
    """`model`, whose support vectors are the landmarks. Its report is on the approximate kernel."""

    model: Any
    rank: int

    def __repr__(self) -> str:
        return f"low_rank({self.model}, approximate, with {self.rank} landmarks)"


@dataclass(frozen=True, repr=False)
class LowRankLearner(Combinator[Any]):
    rank: int = 500
    seed: int = 0

    def read_data(self, xs: Any, targets: Any, weights: Any) -> Data:
        if isinstance(xs, np.memmap) and xs.ndim > 1 and xs.dtype.kind in "biuf":
            # It stays on disk, and is converted to float64 some rows at a time.
            return replace(as_data(np.arange(len(xs)), targets, weights), points=xs)
        return as_data(xs, targets, weights)

    def landmarks(self, rows: Array) -> Array:
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[: self.rank])

    def train(self, data: Data, start: Any) -> LowRankModel:
        checked_start(
            start, LowRankModel
        )  # it holds no weights of the rows, so the fit begins afresh
        task, limits, data = self.task, self.limits(), data.without_weightless_points()
        chosen = self.landmarks(data.weighted_rows)
        if len(chosen) > MOST_RANK:
            raise ValueError(f"rank is {self.rank}, but must be at most {MOST_RANK}")
        refuse_levels_as_numbers(task.kernel, data.points)
        with one_blas_thread(), numbered_as(data.rows):
            matrix, mapping = nystrom(task.kernel, data.points, chosen, task.cache_mb)
        inner = self.inner.with_options(kernel=Bound(task.kernel, matrix).as_kernel()).with_limits(
            limits
        )
        model = inner.train(replace(data, points=np.arange(len(data))), None)
        vectors = stored_points(task.kernel, as_points(data.points[chosen]))
        own = {"kernel": task.kernel, "support": chosen, "support_vectors": vectors}
        if isinstance(model, Machine):
            w = matrix.features.summed(np.bincount(model.support, model.coefficients, len(data)))
            return LowRankModel(replace(model, coefficients=mapping @ w, **own), len(chosen))
        normals = _normals(model.parts, matrix.features)
        layout = {"sizes": (len(chosen),), "serves": np.arange(len(normals))[None]}
        parts = replace(model.parts, coefficients=mapping @ normals.T, **own, **layout)
        return LowRankModel(replace(model, parts=parts), len(chosen))

    def __repr__(self) -> str:
        return f"low_rank({self.inner}, rank={self.rank}{f', seed={self.seed}' * bool(self.seed)})"


def _normals(parts: Fused, features: Features) -> Array:
    """Each part's w, as a row."""
    normals = np.zeros((len(parts.biases), features.shape[1]))
    groups = np.split(np.arange(len(parts.support)), np.cumsum(parts.sizes)[:-1])
    for served, members in zip(parts.serves, groups, strict=True):
        for at in (members[span] for span in spans(len(members), ROWS_AT_ONCE)):
            normals[served] += parts.coefficients[at].T @ features.rows(parts.support[at]).matrix
    return normals


def _around_task(learner: Learner[Any], rank: int, seed: int) -> Learner[Any]:
    """Landmarks must be points as the kernel sees them, so go inside whatever changes those."""
    inner = getattr(learner, "inner", None)
    if isinstance(learner, LowRankLearner):
        raise ValueError(f"{learner!r:.80} is of low rank already")
    if isinstance(learner, Task) or (hasattr(learner, "kind") and isinstance(inner, Task)):
        return LowRankLearner(learner, rank, seed)
    if not isinstance(learner, Combinator):
        raise TypeError(f"low_rank needs one of fsvm's learners, such as svc, not {learner!r:.80}")
    return replace(learner, inner=_around_task(learner.inner, rank, seed))


@combinator
def low_rank(learner: LearnerLike, *, rank: int = 500, seed: int = 0) -> Learner[Any]:
    """The learner, with its kernel approximated through `rank` of the training rows.

    This is Nyström's method. Training time grows with the rows and not with their square, and the
    model holds only those landmarks. Features beyond the learner's `cache_mb` are not kept but
    computed again, and a `numpy.memmap` is read some rows at a time.

    Args:
        learner: One of fsvm's learners, on any kind of point.
        rank: The number of landmarks, at most 20,000. With every row among them, it is exact.
        seed: Fixes which rows they are.

    Returns:
        A learner whose models say that they are approximate.

    Raises:
        TypeError: If the learner is a function of your own, which shows no kernel.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> learn = low_rank(svc(radial_bias(9.0)), rank=5)
        >>> model = learn([[x] for x in range(100)], [x > 50 for x in range(100)])
        >>> len(model.support), model.predict([[10], [90]]).tolist()
        (5, [False, True])
    """
    return _around_task(
        as_learner(learner), checks.whole("rank", rank), checks.whole("seed", seed, 0)
    )
