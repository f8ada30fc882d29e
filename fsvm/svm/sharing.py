"""Letting many fits on subsets of the same data share one kernel matrix.

Cross-validation, calibration and a model of many classes all train on overlapping subsets of the
rows, and would compute the same kernel values again and again. So the kernel is bound to all the
points once. Each fit is then given row numbers in place of points, and a kernel on row numbers that
looks its values up in that matrix. To the learner, these are just another kernel and other points.
"""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fsvm._base import costs
from fsvm._base.errors import NoSolution, numbered_as
from fsvm.kernels.evaluation.prepared import prepare
from fsvm.matrix.binding import Bound, shared_matrix
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model
from fsvm.svm.plans import suits_batches
from fsvm.svm.task import Task

# The whole matrix of this many points costs about as much as the rows that two fits would read.
FEW_POINTS = 2500

# This many fits read enough rows between them to repay computing the whole matrix, at any size.
MANY_FITS = 10

# A plan holds a few numbers for each of its rows, so this bounds the memory that plans take.
MOST_PLANNED_ROWS = 2**18

# Kernels share a job until its fits have this many rows. More would gain little, and leave an
# executor with too few jobs. Their matrices may have this many values between them.
MOST_JOINED_ROWS = 2**16
MOST_JOINED_VALUES = 2**23


def can_share(learner: Learner[Model]) -> bool:
    """Whether the learner has a task, and nothing on the way to it looks at the points."""
    # A kernel that awaits training must learn from each fit's own rows.
    if learner.task is None or learner.task.kernel.awaits_training:
        return False
    return learner.keeps_points


def can_batch(learner: Learner[Model], rows: int, fits: int) -> bool:
    """Whether to plan this many fits to subsets of the rows at once, to pivot them together."""
    is_small = rows <= costs.SMALL and fits * rows <= MOST_PLANNED_ROWS
    task = learner.task
    return is_small and task is not None and task.can_be_batched and can_share(learner)


def can_join(rows: int, fits: int, kernels: int) -> bool:
    """Whether this many fits, which have this many kernels between them, are one small job."""
    return fits * rows <= MOST_JOINED_ROWS and kernels * rows**2 <= MOST_JOINED_VALUES


def is_one_job(learner: Learner[Model], data: Data, fits: int, executor: Executor | None) -> bool:
    """Whether to keep these fits together, so that a batch is the same with any executor.

    The exception is a kernel that calls Python for each value, whose fits are never batched.
    """
    if learner.task is None or not can_batch(learner, len(data), fits):
        return False
    if executor is None:
        return True
    first = data[data.counted_rows[:1]]
    with numbered_as(first.rows), suppress(NoSolution):
        side, _ = prepare(learner.task.kernel, first.points)
        return side.cost < costs.PYTHON_CALL
    return False


def is_batched(learner: Learner[Model], fits: int) -> bool:
    """`can_batch`, for a learner that has been given its shared matrix, if it could have one."""
    shared = shared_matrix(learner.task.kernel) if learner.task else None
    if shared is None or not suits_batches(shared.matrix):
        return False
    return can_batch(learner, shared.size, fits)


def bind_shared(task: Task, data: Data, fits: int) -> Bound:
    """The kernel's matrix over all the points, for about `fits` fits to share.

    It is computed whole in advance if there are many fits or few points, since the fits would then
    read enough of it to repay that.
    """
    most_points_to_store = len(data) if fits >= MANY_FITS else FEW_POINTS
    return task.bind(data, store=most_points_to_store)


def by_row_numbers(task: Task, data: Data, fits: int) -> tuple[dict[str, object], Data]:
    """Options that make a learner use one shared matrix, and the data with row numbers for points.

    The options also take away the learner's executor, which would copy the matrix to each worker.
    """
    kernel_on_row_numbers = bind_shared(task, data, fits).as_kernel()
    options: dict[str, object] = {"kernel": kernel_on_row_numbers, "executor": None}
    return options, replace(data, points=np.arange(len(data)))
