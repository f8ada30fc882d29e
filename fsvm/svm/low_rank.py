"""Training with a kernel that is replaced by an approximation of low rank: Nyström's method.

Some training rows are chosen at random as *landmarks*. Each point gets the features
φ(x) = k(x, landmarks)·M, where M·Mᵀ inverts the landmarks' own kernel matrix (see
matrix/nystrom.py). Then φ(x)·φ(y) approximates k(x, y), and training is a linear problem.

Its solution is a vector w = Σᵢ βᵢ·φ(xᵢ), over the training rows and their coefficients β. Since
w·φ(x) = k(x, landmarks)·(M·w), that is an ordinary machine with the original kernel: its support
vectors are the landmarks, and its coefficients are M·w.
"""

from dataclasses import replace
from functools import partial
from math import ceil, inf

import numpy as np

from fsvm._base.arrays import Array, spans
from fsvm._base.errors import numbered_as
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers, stored_points
from fsvm.matrix.binding import Bound
from fsvm.matrix.features import Features
from fsvm.matrix.nystrom import ROWS_AT_ONCE, nystrom
from fsvm.matrix.threads import one_blas_thread
from fsvm.matrix.tiles import Checkpoint, never_stop
from fsvm.points.forms import as_points
from fsvm.solver.limits import Limits
from fsvm.solver.report import Report
from fsvm.svm.data import Data
from fsvm.svm.growing import (
    LEAST_ROWS_PER_CLASS,
    Size,
    fused_parts,
    largest_fit,
    renumbered,
    rows_to_sample,
    with_fields,
    with_reports,
)
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.parts import Fused
from fsvm.svm.model import Model
from fsvm.svm.task import Task

# With this many landmarks, their own kernel matrix already takes 3 GB.
MOST_RANK = 20_000

# This share of the landmarks is divided equally among the classes. The rest follow the data. It is
# small enough that classes of similar sizes would have had their part of it by chance.
RESERVED_SHARE = 1 / 4

# A fit of fewer rows, or with fewer landmarks, would be of little use as a model.
LEAST_ROWS = 50
LEAST_RANK = 10

# With more rows than this for each landmark, a model misses rows less than it misses landmarks.
ROWS_PER_LANDMARK = 32

# From this rank on, the landmarks' eigenvectors take a second or more, and cannot be stopped.
SLOW_RANK = 2000


def train_low_rank(learner: Learner[Model], data: Data, rank: int, seed: int) -> tuple[Model, int]:
    """The model on the approximate kernel, and the number of its landmarks.

    `learner` is a task, or splits one into many classes. With few rows or little time there are
    fewer landmarks than `rank`, since under a time limit smaller fits come first.
    """
    assert learner.task is not None, "low_rank refuses a learner with no task"
    task = learner.task.with_fitted_kernel(data)
    learner = learner.with_options(kernel=task.kernel)
    # The clock starts here, so that computing the features counts against the time limit.
    limits = task.limits()
    data = data.without_weightless_points()
    row_count = len(data.counted_rows)
    whole = _size(row_count, rank=min(rank, row_count))
    if whole.landmarks > MOST_RANK:
        raise ValueError(f"rank is {rank}, but must be at most {MOST_RANK}")
    refuse_levels_as_numbers(task.kernel, data.points)
    # A learner that splits its task into many classes has classes, even if that task regresses.
    has_classes = task.classifies or not isinstance(learner, Task)
    order = rows_to_sample(data, has_classes, seed)

    def fit(size: Size, may_give_up: bool) -> Model:
        checkpoint = limits.require_time if may_give_up else never_stop
        if size == whole:
            landmarks = _landmarks(data, has_classes, rank, seed)
            return _train_once(learner, data, landmarks, limits, checkpoint)
        rows = np.sort(order[: size.rows])
        sample = data[rows]
        landmarks = _landmarks(sample, has_classes, size.landmarks, seed)
        quiet = replace(limits, progress=False)
        return renumbered(_train_once(learner, sample, landmarks, quiet, checkpoint), rows)

    if limits.deadline == inf:
        return with_reports(fit(whole, may_give_up=True), _not_resumable), whole.landmarks

    least_rows = LEAST_ROWS_PER_CLASS * len(data.classes()[0]) if has_classes else 0
    model, size = largest_fit(fit, _growing_sizes(whole, least_rows), limits)
    if size != whole and isinstance(model, Machine):
        model = task.made_usable(model, data)
    return with_reports(model, _not_resumable), size.landmarks


def _landmarks(data: Data, has_classes: bool, rank: int, seed: int) -> Array:
    """`rank` of the rows at random, or all of them if there are no more, in order.

    A class with no landmark near it could not be told from empty space, so each is sure of some.
    """
    class_count = len(data.classes()[0]) if has_classes else 1
    first_of_each = ceil(RESERVED_SHARE * rank / class_count)
    return np.sort(rows_to_sample(data, has_classes, seed, first_of_each)[:rank])


def _train_once(
    learner: Learner[Model], data: Data, landmarks: Array, limits: Limits, checkpoint: Checkpoint
) -> Model:
    """Train on the kernel as these rows approximate it, and rewrite the model over them."""
    task = learner.task
    assert task is not None
    with one_blas_thread(), numbered_as(data.rows):
        matrix, mapping = nystrom(task.kernel, data.points, landmarks, task.cache_mb, checkpoint)
    checkpoint()

    # The learner gets row numbers for points, which index the approximate matrix.
    on_matrix = learner.with_options(
        kernel=Bound(task.kernel, matrix).as_kernel(),
        time_limit=limits.seconds_left,
        progress=limits.progress,
    )
    model = on_matrix.train(replace(data, points=np.arange(len(data))), None)

    points = stored_points(task.kernel, as_points(data.points[landmarks]))
    rewritten = partial(with_fields, kernel=task.kernel, support=landmarks, support_vectors=points)
    if isinstance(model, Machine):
        beta = np.bincount(model.support, weights=model.coefficients, minlength=len(data))
        w = matrix.features.summed(beta)
        return rewritten(model, coefficients=mapping @ w)
    weight_vectors = _weight_vectors(fused_parts(model), matrix.features)
    # Every part uses every landmark, so they make a single group, which serves all the parts.
    return rewritten(
        model,
        coefficients=mapping @ weight_vectors.T,
        sizes=(len(landmarks),),
        serves=np.arange(len(weight_vectors))[None, :],
    )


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
