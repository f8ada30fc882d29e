"""The combinator that approximates a learner's kernel. svm/low_rank.py has the method."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm._base.currying import options_first
from fsvm.layers.layer import Layer
from fsvm.layers.layered import Layered
from fsvm.layers.many_classes import ONE_VS_ALL, ONE_VS_ONE
from fsvm.layers.step import Internal, Step
from fsvm.points.forms import PointsLike
from fsvm.svm.data import Data, as_data
from fsvm.svm.learner import Learner, LearnerLike, as_learner, checked_start
from fsvm.svm.low_rank import train_low_rank
from fsvm.svm.model import Model
from fsvm.svm.task import Task


def _train(layer: Layer, data: Data, start: Model | None) -> Layered:
    """The step's state is the number of landmarks, which may be below the rank asked for."""
    # A start is checked but not used, since it holds no coefficients of the training rows.
    checked_start(start, Layered)
    model, landmark_count = train_low_rank(layer.inner, data, **layer.options)
    return layer.model(landmark_count, model)


def _data_left_on_disk(xs: PointsLike, targets: object, weights: object, groups: object) -> Data:
    """The caller's arguments, checked without loading a memory-mapped matrix into memory."""
    if isinstance(xs, np.memmap) and xs.ndim > 1 and xs.dtype.kind in "biuf":
        # Row numbers stand in while the other arguments are checked. So a matrix of numbers stays
        # on disk, and is converted to float64 some rows at a time.
        return replace(as_data(np.arange(len(xs)), targets, weights, groups), points=xs)
    return as_data(xs, targets, weights, groups)


LOW_RANK = Step(
    "low_rank",
    train=_train,
    options={"rank": None, "seed": 0},
    internal=Internal(
        "low_rank",
        fits=lambda count, model: type(count) is int,
        text=lambda count, model: f"low_rank({model}, approximate, with {count} landmarks)",
        read_data=_data_left_on_disk,
    ),
)


def _around_task(learner: Learner[Model], rank: int, seed: int) -> Layer:
    """The learner, with the step inserted as close to its task as possible.

    Landmarks must be points as the kernel sees them. So it goes inside any combinator that changes
    the points, such as `standardized`. But it stays outside a multiclass learner of a bare task, so
    that all the parts share the same landmarks.
    """
    if isinstance(learner, Task):
        return LOW_RANK(learner, rank=rank, seed=seed)
    if not isinstance(learner, Layer):
        raise TypeError(f"low_rank needs one of fsvm's learners, such as svc, not {learner!r:.80}")
    if learner.step is LOW_RANK:
        raise ValueError(f"{learner!r:.80} is of low rank already")
    if learner.step in (ONE_VS_ONE, ONE_VS_ALL) and isinstance(learner.inner, Task):
        return LOW_RANK(learner, rank=rank, seed=seed)
    return replace(learner, inner=_around_task(learner.inner, rank, seed))


@options_first
def low_rank(learner: LearnerLike, *, rank: int = 500, seed: int = 0) -> Learner[Any]:
    """The learner, with its kernel approximated through `rank` of the training rows.

    This is Nyström's method. Training time grows with the rows and not with their square, and the
    model holds only those landmarks. Features beyond the learner's `cache_mb` are not kept but
    computed again, and a `numpy.memmap` is read some rows at a time.

    A quarter of the landmarks are shared equally among the classes, so that a rare class has its
    own. The model's report is that of the approximate kernel. `tuned` tunes the exact kernel on its
    sample, and then fits the approximation to all the rows.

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
