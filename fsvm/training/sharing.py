"""Letting many fits on parts of the same data share one kernel matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsvm.matrix.binding import Bound
from fsvm.points.labels import encode_labels
from fsvm.training.data import Data
from fsvm.training.learner import Learner, combinators_of
from fsvm.training.task import Task

FEW_POINTS = 2500  # their whole matrix costs about as much as the rows of two fits
MANY_FITS = 10


def can_share(learner: Learner[Any]) -> bool:
    """Whether the learner has a task, and nothing on the way to it changes the points."""
    return bool(learner.task) and all(each.keeps_points for each in combinators_of(learner))


def bind_shared(task: Task, data: Data, fits: int) -> Bound:
    """The matrix to share, computed whole if that many fits to all the data will repay it."""
    return task.bind(data, store=len(data) if fits >= MANY_FITS else FEW_POINTS)


def by_row_numbers(
    task: Task, data: Data, fits: int, known: dict[Any, Any] | None = None
) -> tuple[dict[str, Any], Data]:
    """Options for looking values up in one matrix, and the data with row numbers for points.

    Calls on the same data that pass the same `known` sort the rows only once.
    """
    known = {} if known is None else known
    if "order" not in known:
        order = np.arange(len(data))
        if 8 * len(data) ** 2 <= task.cache_mb * 1e6:  # classes side by side are quick to take out
            order = np.argsort(encode_labels(data.targets)[1], kind="stable")
        known.update(order=order, data=data[order])
    kernel = bind_shared(task, known["data"], fits).as_kernel()
    return {"kernel": kernel, "executor": None}, replace(data, points=np.argsort(known["order"]))
