"""The combinator that replaces a kernel by an approximation of low rank: Nyström's method.

Some training rows are chosen at random as *landmarks*. Each point gets the features
φ(x) = k(x, landmarks)·M, where M·Mᵀ inverts the landmarks' own kernel matrix (see
matrix/nystrom.py). Then φ(x)·φ(y) approximates k(x, y), and training is a linear problem.

Its solution is a vector w = Σᵢ βᵢ·φ(xᵢ), over the training rows and their coefficients β. Since
w·φ(x) = k(x, landmarks)·(M·w), that is an ordinary machine with the original kernel: its support
vectors are the landmarks, and its coefficients are M·w.

A model of many classes has several two-class machines, called its *parts*. A *task* is an SVM's own
learner, such as `svc(kernel)`, and is *bare* if no combinator is around it.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, spans
from fsvm._base.currying import combinator
from fsvm._base.errors import numbered_as
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers, stored_points
from fsvm.kernels.kernel import Kernel
from fsvm.layers.wrapper import Wrapper
from fsvm.matrix.binding import Bound
from fsvm.matrix.features import Features
from fsvm.matrix.nystrom import ROWS_AT_ONCE, nystrom
from fsvm.matrix.threads import one_blas_thread
from fsvm.matrix.tiles import Checkpoint, never_stop
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import LabelsLike
from fsvm.solver.limits import Limits
from fsvm.solver.report import Report
from fsvm.svm.data import Data, as_data
from fsvm.svm.growing import Size, largest_fit, renumbered, sampling_order, with_reports
from fsvm.svm.learner import Combinator, Learner, LearnerLike, as_learner, checked_start
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.many_classes.training import MulticlassLearner
from fsvm.svm.model import Fitted, Model
from fsvm.svm.task import Task

# With this many landmarks, their own kernel matrix already takes 3 GB.
MOST_RANK = 20_000

# A fit of fewer rows, or with fewer landmarks, would be of little use as a model.
LEAST_ROWS = 50
LEAST_RANK = 10

# With more rows than this for each landmark, a model misses rows less than it misses landmarks.
ROWS_PER_LANDMARK = 32

# From this rank on, the landmarks' eigenvectors take a second or more, and cannot be stopped.
SLOW_RANK = 2000


@schema.saved_as("low_rank", model=Fitted, rank=int, asked_rank=schema.optional(int), seed=int)
@dataclass(frozen=True, eq=False, repr=False)
class LowRankModel(Wrapper):
    """`model`, whose support vectors are the landmarks. Its report is on the approximate kernel.

    `rank` is the number of landmarks. With few rows or little time, it is below `asked_rank`.
    """

    model: Any
    rank: int
    asked_rank: int | None = None
    seed: int = 0

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return low_rank(inner, rank=self.asked_rank or self.rank, seed=self.seed)

    def __repr__(self) -> str:
        return f"low_rank({self.model}, approximate, with {self.rank} landmarks)"


class NystromBasis(NamedTuple):
    """What is needed to rewrite a model over the training rows as one over the landmarks.

    Attributes:
        kernel: The original kernel, k.
        rows: The training rows that are landmarks.
        points: The points in those rows, as a model stores them.
        mapping: The matrix M.
        features: φ of every training row.
    """

    kernel: Kernel
    rows: Array
    points: Points
    mapping: Array
    features: Features


@dataclass(frozen=True, repr=False)
class LowRankLearner(Combinator[LowRankModel]):
    """`inner`, trained on the approximate kernel. It is a task, or a multiclass learner of one."""

    rank: int = 500
    seed: int = 0

    def read_data(
        self,
        xs: PointsLike,
        targets: LabelsLike | None,
        weights: ArrayLike | None,
        groups: LabelsLike | None = None,
    ) -> Data:
        """The caller's arguments, checked without loading a memory-mapped matrix into memory."""
        if isinstance(xs, np.memmap) and xs.ndim > 1 and xs.dtype.kind in "biuf":
            # Row numbers stand in while the other arguments are checked. So a matrix of numbers
            # stays on disk, and is converted to float64 some rows at a time.
            return replace(as_data(np.arange(len(xs)), targets, weights, groups), points=xs)
        return as_data(xs, targets, weights, groups)

    def landmarks(self, rows: Array) -> Array:
        """`rank` of these rows at random, or all of them if there are no more, in order."""
        shuffled = np.random.default_rng(self.seed).permutation(rows)
        return np.sort(shuffled[: self.rank])

    def train(self, data: Data, start: Model | None) -> LowRankModel:
        """Train on the approximate kernel. Under a time limit, smaller fits come first."""
        # A start is checked but not used, since it holds no coefficients of the training rows.
        checked_start(start, LowRankModel)
        task = self.with_fitted_kernel(data).task
        assert task is not None, "low_rank refuses a learner with no task"
        # The clock starts here, so that computing the features counts against the time limit.
        limits = self.limits()
        data = data.without_weightless_points()
        row_count = len(data.counted_rows)
        whole = _size(row_count, rank=min(self.rank, row_count))
        if whole.landmarks > MOST_RANK:
            raise ValueError(f"rank is {self.rank}, but must be at most {MOST_RANK}")
        refuse_levels_as_numbers(task.kernel, data.points)
        if limits.deadline == inf:
            model = self.train_once(task, data, limits, never_stop)
            return self._wrapped(model, whole.landmarks)

        order, least_rows = sampling_order(data, task.classifies, self.seed)

        def fit(size: Size, may_give_up: bool) -> Model:
            checkpoint = limits.require_time if may_give_up else never_stop
            if size == whole:
                return self.train_once(task, data, limits, checkpoint)
            rows = np.sort(order[: size.rows])
            smaller = replace(self, rank=size.landmarks)
            quiet = replace(limits, progress=False)
            model = smaller.train_once(task, data[rows], quiet, checkpoint)
            return renumbered(model, rows)

        model, size = largest_fit(fit, _growing_sizes(whole, least_rows), limits)
        return self._wrapped(model, size.landmarks)

    def _wrapped(self, model: Model, landmarks: int) -> LowRankModel:
        final = with_reports(model, _not_resumable)
        return LowRankModel(final, rank=landmarks, asked_rank=self.rank, seed=self.seed)

    def train_once(self, task: Task, data: Data, limits: Limits, checkpoint: Checkpoint) -> Model:
        """Choose landmarks, train on the approximate kernel, and rewrite the model over them."""
        rows = self.landmarks(data.counted_rows)
        with one_blas_thread(), numbered_as(data.rows):
            matrix, mapping = nystrom(task.kernel, data.points, rows, task.cache_mb, checkpoint)
        checkpoint()

        # The inner learner gets row numbers for points, which index the approximate matrix.
        lookup = Bound(task.kernel, matrix).as_kernel()
        learner = self.inner.with_options(kernel=lookup).with_limits(limits)
        model = learner.train(replace(data, points=np.arange(len(data))), None)

        points = stored_points(task.kernel, as_points(data.points[rows]))
        basis = NystromBasis(task.kernel, rows, points, mapping, matrix.features)
        return _on_landmarks(model, basis)

    def __repr__(self) -> str:
        seed = f", seed={self.seed}" if self.seed else ""
        return f"low_rank({self.inner}, rank={self.rank}{seed})"


def _size(rows: int, rank: int) -> Size:
    """The size of a fit, whose work is the multiplications that give the features."""
    return Size(rows, work=rows * rank**2, landmarks=rank, stops_promptly=rank < SLOW_RANK)


def _growing_sizes(whole: Size, least_rows: int) -> list[Size]:
    """The sizes to try, from the smallest to `whole`. Only `whole` may be below `least_rows`."""
    sizes = [whole]
    while True:
        rows, rank = sizes[-1].rows, sizes[-1].landmarks
        if rows > ROWS_PER_LANDMARK * rank:
            smaller = _size(rows // 4, rank)
        else:
            smaller = _size(rows // 2, max(rank // 2, min(rank, LEAST_RANK)))
        if smaller.rows < max(least_rows, LEAST_ROWS):
            return sizes[::-1]
        sizes.append(smaller)


def _not_resumable(report: Report) -> Report:
    """The report, with a cause if it was stopped, so that it does not advise `start=`."""
    if not report.is_resumable:
        return report
    return replace(report, cause="it was still solving for the approximate kernel")


def _on_landmarks(model: Model, basis: NystromBasis) -> Model:
    """The model that decides as this one does, with the landmarks as its support vectors."""
    if isinstance(model, Machine):
        return _machine_on_landmarks(model, basis)
    # A bare task's parts are always fused.
    assert isinstance(model, Multiclass) and isinstance(model.parts, Fused)
    return replace(model, parts=_parts_on_landmarks(model.parts, basis))


def _machine_on_landmarks(machine: Machine, basis: NystromBasis) -> Machine:
    """The same machine, with the landmarks as its support vectors and M·w as its coefficients."""
    row_count = basis.features.shape[0]
    beta = np.bincount(machine.support, weights=machine.coefficients, minlength=row_count)
    w = basis.features.summed(beta)
    return replace(
        machine,
        kernel=basis.kernel,
        support=basis.rows,
        support_vectors=basis.points,
        coefficients=basis.mapping @ w,
    )


def _parts_on_landmarks(parts: Fused, basis: NystromBasis) -> Fused:
    """The same parts, with the landmarks as their support vectors and M·w as their coefficients.

    `Fused` stores support vectors in groups, and `serves` lists the parts that use each group.
    Every part uses every landmark, so here there is a single group.
    """
    every_part = np.arange(len(parts.biases))
    return replace(
        parts,
        kernel=basis.kernel,
        support=basis.rows,
        support_vectors=basis.points,
        coefficients=basis.mapping @ _weight_vectors(parts, basis.features).T,
        sizes=(len(basis.rows),),
        serves=every_part[None, :],
    )


def _weight_vectors(parts: Fused, features: Features) -> Array:
    """Each part's w, as a row. The features may not fit in memory, so few are held at a time."""
    vectors = np.zeros((len(parts.biases), features.shape[1]))
    # The support vectors come in groups, and `serves` names the part of each column in a group.
    groups = np.split(np.arange(len(parts.support)), np.cumsum(parts.sizes)[:-1])
    for served_parts, group in zip(parts.serves, groups, strict=True):
        for span in spans(len(group), ROWS_AT_ONCE):
            positions = group[span]
            phi = features.rows(parts.support[positions]).matrix
            vectors[served_parts] += parts.coefficients[positions].T @ phi
    return vectors


def _around_task(learner: Learner[Model], rank: int, seed: int) -> Learner[Model]:
    """The learner, with a `LowRankLearner` inserted as close to its task as possible.

    Landmarks must be points as the kernel sees them. So it goes inside any combinator that changes
    the points, such as `standardized`. But it stays outside a multiclass learner of a bare task, so
    that all the parts share the same landmarks.
    """
    if isinstance(learner, LowRankLearner):
        raise ValueError(f"{learner!r:.80} is of low rank already")
    fuses_its_parts = isinstance(learner, MulticlassLearner) and isinstance(learner.inner, Task)
    if isinstance(learner, Task) or fuses_its_parts:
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

    If the learner has a `time_limit`, fits with fewer rows and landmarks come first. When the time
    runs out, the model is the largest of them that finished, and its report and a warning give its
    size. The limit may be passed by one step: the eigenvectors of the landmarks' matrix, a Newton
    step of the solver, or two passes over features that are not kept. `start=` resumes nothing.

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
        as_learner(learner), rank=checks.whole("rank", rank), seed=checks.whole("seed", seed, 0)
    )
