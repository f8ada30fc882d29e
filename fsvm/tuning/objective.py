"""A learner and its data, as a function from parameters to a held-out loss."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import numbered_as, warn
from fsvm.combinators.one_vs_all import OneVsAllLearner
from fsvm.kernels.evaluation.prepared import needs_of, prepare
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers
from fsvm.kernels.parameters import Parameter, numbered
from fsvm.learners.classification import SVC
from fsvm.learners.regression import SVR, regression_targets
from fsvm.models.parts import pairs
from fsvm.selection.splitting import Folds, Split, splits_of
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.training.class_weights import with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import Learner, combinators_of
from fsvm.tuning.expression import refilled
from fsvm.tuning.loss import Evaluation, Job, evaluate, loss_slopes
from fsvm.tuning.quantities import Quantities, matrix_of
from fsvm.tuning.slopes import kernel_slopes

MOST_PAIRS = 200  # of classes. With more, a random choice of them stands for all.
CLASS_FLOOR = 1 / 4  # of a sample, shared equally between the classes, so that rare ones are in it


def task_of(learner: Learner[Any]) -> SVC | SVR:
    """The task inside the learner, if it is one that can be tuned."""
    if not isinstance(task := learner.task, SVC | SVR):
        raise ValueError(f"tune takes svc and svr, not {learner!r:.80}; search with grid_search")
    return task


def parameters_of(task: SVC | SVR) -> list[Parameter]:
    """The kernel's, and then the task's own."""
    own = (Parameter(name, getattr(task, name), True) for name in _own_names(task))
    return numbered([*numbered(task.kernel.all_parameters()), *own])


def _own_names(task: SVC | SVR) -> list[str]:
    return ["C", "epsilon"] if task.regresses else ["C"]


def options_at(task: SVC | SVR, values: Array) -> dict[str, Any]:
    """The options that give the task these values, in the order of `parameters_of`."""
    names = _own_names(task)
    own = dict(zip(names, values[-len(names) :].tolist(), strict=True))
    return {"kernel": refilled(task.kernel, values), **own}


def free_parameters(task: SVC | SVR, fixed: Iterable[str]) -> Array:
    """Which of the parameters to tune."""
    parameters, held = parameters_of(task), set(fixed)
    if unknown := sorted(held - {each.name for each in parameters}):
        known = f"{[each.name for each in parameters]!s:.300}"
        raise ValueError(f"fixed= names {unknown[0]!r}, but the parameters are {known}")
    if whole := [each.name for each in parameters if each.is_ambiguous and each.name not in held]:
        warn(f"{whole} are integers, so are not tuned; give floats, or name them in fixed=")
    wanted = [each for each in parameters if each.is_continuous and each.name not in held]
    if stuck := [each.name for each in wanted if each.value in (0, inf)]:
        warn(f"tuning multiplies parameters, so {stuck} cannot move; name them in fixed=")
    return np.array([each in wanted and each.name not in stuck for each in parameters])


@dataclass(frozen=True, eq=False)
class Objective:
    task: SVC | SVR
    rows: Array  # of the data, which the sample holds
    sample: Data
    jobs: list[Job]
    known: Quantities
    executor: Executor | None

    def __call__(
        self, values: Array, last: Evaluation | None, limits: Limits = NO_LIMITS
    ) -> Evaluation:
        """The loss at these values. Each fold starts from its solution in `last`."""
        task = self.task.with_options(**options_at(self.task, values), executor=None)
        self.known.keep_only(needs_of(task.kernel))
        matrix, jobs = matrix_of(task.kernel, self.known), self.jobs
        if last:
            jobs = [job._replace(guess=_rescaled(job, last.task.C, task.C)) for job in last.jobs]
        return evaluate(task, matrix, jobs, self.sample.weights, limits, self.executor)

    def gradient(self, at: Evaluation, free: Array) -> Array:
        """The loss's slope in the logarithm of each free parameter."""
        W, *own = loss_slopes(at)
        count = len(_own_names(self.task))
        inner = kernel_slopes(at.task.kernel, self.known, at.values, W, free[:-count])
        return np.asarray(np.append(inner, own[:count]) * free)


def _rescaled(job: Job, old: float, new: float) -> Array:
    """A solution for another C. Weights that were at their bounds most likely stay there."""
    return job.guess if old == new else job.guess * (new / old)


def staged(learner: Learner[Any], data: Data) -> Data:
    """The data as the task sees it. Filling and scaling use no labels, so they are done once."""
    for combinator in combinators_of(learner):
        data = combinator.preprocess(data)
    return with_class_weights(data, getattr(learner.task, "class_weight", None))


def _sampled(data: Data, regresses: bool, size: int, seed: int) -> Array:
    rows = np.random.default_rng(seed).permutation(data.weighted_rows)
    if len(rows) > size and not regresses:
        classes, codes = data.classes()
        floor = int(CLASS_FLOOR * size / len(classes))
        by_class = np.argsort(codes[rows], kind="stable")
        ordered = codes[rows][by_class]
        rank = np.arange(len(rows)) - np.searchsorted(ordered, ordered)
        rows = rows[np.argsort(rank[np.argsort(by_class)] >= floor, kind="stable")]
    return np.sort(rows[:size])


def _splits(folds: Folds, data: Data, rows: Array, learner: Learner[Any], seed: int) -> list[Split]:
    """Folds of the sample. The caller's own are folds of all the data."""
    if isinstance(folds, int | np.integer):
        return splits_of(folds, data[rows], learner, seed)
    splits = splits_of(folds, data, learner, seed)
    return [(np.flatnonzero(np.isin(rows, a)), np.flatnonzero(np.isin(rows, b))) for a, b in splits]


def _questions(learner: Learner[Any], sample: Data, seed: int) -> Iterable[Array]:
    """For each machine, every row's target, or NaN if the row is none of its business."""
    if learner.regresses:
        return [regression_targets(sample)]
    classes, codes = sample.classes()
    if len(classes) > 2 and any(isinstance(each, OneVsAllLearner) for each in learner.layers()):
        return (np.where(codes == each, 1.0, -1.0) for each in range(len(classes)))
    chosen = np.random.default_rng(seed).permutation(pairs(len(classes)))[:MOST_PAIRS]
    return (np.select([codes == a, codes == b], [-1.0, 1.0], np.nan) for a, b in chosen)


def objective_of(
    learner: Learner[Any], data: Data, folds: Folds, size: int, seed: int, executor: Executor | None
) -> Objective:
    """The objective on at most `size` of the rows."""
    task, data = task_of(learner), staged(learner, data)
    rows = _sampled(data, task.regresses, size, seed)
    sample, splits, jobs = data[rows], _splits(folds, data, rows, learner, seed), []
    refuse_levels_as_numbers(task.kernel, sample.points)
    with numbered_as(sample.rows):
        prepare(task.kernel, sample.points)  # which says best what is wrong with a point
    for question, targets in enumerate(_questions(learner, sample, seed)):
        for split in splits:
            train, test = (each[~np.isnan(targets[each])] for each in split)
            if len(test) and len(np.unique(targets[train])) > (not task.regresses):
                part = Data(train, targets[train], sample.weights[train])
                jobs.append(Job(question, train, test, part, targets[test], np.zeros(len(train))))
    if not jobs:
        raise ValueError(
            "there are too few rows to tune on: no fold has both classes to learn from"
        )
    sample = replace(sample, given_weights=sample.weights / sample.weights.mean())
    return Objective(task, rows, sample, jobs, Quantities(sample.points), executor)
