"""A learner and its data, as a function from parameters to a held-out loss and its gradient.

This is the only file that knows both halves of the chain rule: the loss of a kernel matrix
(loss.py), and the slopes of a kernel's parameters under any such loss (slopes.py).
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import numbered_as
from fsvm.layers.questions import as_seen_inside
from fsvm.layers.splitting import Folds
from fsvm.matrix.binding import check_for_training
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.svm.class_weights import with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model
from fsvm.svm.tasks.classification import SVC
from fsvm.svm.tasks.regression import SVR
from fsvm.tuning.differences import Linearization
from fsvm.tuning.loss import HeldOutLoss, held_out_loss
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.sample import sample_splits, sampled_rows
from fsvm.tuning.slopes import kernel_slopes
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.subproblems import FoldProblem, fold_problems
from fsvm.tuning.units import target_spread


class ParameterTrial(NamedTuple):
    """A vector of the parameters' values, and the loss there."""

    values: Array
    loss: HeldOutLoss


@dataclass(frozen=True, eq=False)
class Objective:
    """The function that tuning minimises.

    Attributes:
        space: The meaning of a vector of values.
        rows: The numbers of the data's rows that are in the sample.
        sample: Those rows as the task sees them, with row weights whose mean is 1.
        problems: The folds to solve, with every coefficient at 0.
        store: The cache of the measures between the sample's points.
        executor: Where to solve the folds.
        mean_weight: The mean of the row weights with which the folds are trained.
    """

    space: ParameterSpace
    rows: Array
    sample: Data
    problems: list[FoldProblem]
    store: MeasureStore
    executor: Executor | None
    mean_weight: float

    @property
    def target_spread(self) -> float:
        """The targets' standard deviation, or 1 for classes. It sets the scale of epsilon."""
        return target_spread(self.sample, regresses=self.space.task.regresses)

    @property
    def spread_per_weight(self) -> float:
        """What sets the scale of C, since a coefficient's bound is C times its row's weight."""
        return self.target_spread / self.mean_weight

    def __call__(
        self, values: Array, limits: Limits = NO_LIMITS, near: ParameterTrial | None = None
    ) -> ParameterTrial:
        """The loss at these values. Each fold starts from its solution in `near`, if given."""
        task = self.space.task.with_options(**self.space.options_at(values), executor=None)
        K = kernel_matrix(task.kernel, self.store)
        problems = self.problems if near is None else _warm_started(near.loss, task.C)
        loss = held_out_loss(
            task,
            K,
            problems,
            row_weights=self.sample.weights,
            limits=limits,
            executor=self.executor,
        )
        return ParameterTrial(values, loss)

    def gradient(self, trial: ParameterTrial) -> Array:
        """The loss's slope in the logarithm of each parameter, or 0 if that is not free."""
        space = self.space
        W, own_slopes = trial.loss.gradient()
        at = Linearization(trial.loss.task.kernel, self.store, trial.loss.K, W)
        slopes = np.zeros(len(trial.values))
        slopes[space.kernel_places] = kernel_slopes(at, space.is_free[space.kernel_places])
        for name, place in space.own_places.items():
            slopes[place] = own_slopes[name]
        return np.asarray(slopes * space.is_free)


def _warm_started(last: HeldOutLoss, C: float) -> list[FoldProblem]:
    """The folds with the last solutions scaled to a new C, for the solver to start from.

    A coefficient at its bound mostly stays at it, and the bound is proportional to C.
    """
    # An infinite C never changes, and could not be divided by itself.
    if C == last.task.C:
        return last.problems
    ratio = C / last.task.C
    return [problem._replace(beta=problem.beta * ratio) for problem in last.problems]


def task_of(learner: Learner[Model]) -> SVC | SVR:
    """The task inside the learner, if it is one that can be tuned."""
    task = learner.task
    if not isinstance(task, SVC | SVR):
        raise ValueError(f"tune takes svc and svr, not {learner!r:.80}; search with grid_search")
    return task


def staged(learner: Learner[Model], data: Data) -> Data:
    """The data as the task inside the learner sees it, after all its preprocessing.

    Filling and scaling use no labels, so they are done once here, and not again in each fold.
    """
    data = as_seen_inside(learner, data)
    task = learner.task
    return with_class_weights(data, None if task is None else task.class_weights)


def objective_of(
    learner: Learner[Model],
    space: ParameterSpace,
    data: Data,
    *,
    folds: Folds,
    size: int,
    seed: int,
    executor: Executor | None = None,
    limits: Limits = NO_LIMITS,
) -> Objective:
    """The objective on at most `size` of the rows. `space` is that of the learner's task.

    After the deadline of `limits`, the objective and its gradient raise `OutOfTime`.
    """
    task = space.task
    data = staged(learner, data)
    rows = sampled_rows(data, size, has_classes=not task.regresses, seed=seed)
    sample = data[rows]
    splits = sample_splits(folds, data, rows, learner, seed)
    with numbered_as(sample.rows):
        check_for_training(task.kernel, sample.points)
    problems = fold_problems(learner, sample, splits, seed)
    # The folds train with the caller's weights. The loss uses these, whose mean is 1.
    mean_weight = float(sample.weights.mean())
    sample = replace(sample, given_weights=sample.weights / mean_weight)
    store = MeasureStore(sample.points, limits.require_time)
    return Objective(space, rows, sample, problems, store, executor, mean_weight)
