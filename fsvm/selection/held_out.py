"""Training learners on some folds and applying them to the rest, sharing all the work they can.

A search tries many *candidates*, which are learners. Those that differ only in options such as C
form a *path*. A path shares one kernel matrix, and is trained in order of rising C, so that each
fit can start from the model before it.

A learner's *task* is the plain SVM, such as `svc`, inside any combinators. A user's own learner has
none.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution, numbered_as
from fsvm.layers.questions import steps_of
from fsvm.layers.splitting import Split
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model, classes_of, report_of
from fsvm.svm.parallel import distribute
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import by_row_numbers, can_share

Output = Callable[[Model, Points], Any]

# The learners of one path, by their candidates' numbers, in the order in which to train them.
LearnerPath = dict[int, Learner[Model]]


class PathOnFold(NamedTuple):
    """The unit of work that a worker is given."""

    path_number: int
    path: LearnerPath
    fold: int


class FoldResult(NamedTuple):
    """What one candidate said of one fold's held-out rows, or why it has no model there."""

    candidate: int
    fold: int
    outputs: Any = None
    classes: Array | None = None
    status: Status = Status.CONVERGED
    error: NoSolution | None = None


def held_out(
    output: Output,
    learners: Sequence[Learner[Model]],
    data: Data,
    splits: list[Split],
    *,
    executor: Executor | None = None,
    progress: bool = False,
    needs_points: bool = False,
) -> Iterator[FoldResult]:
    """`output(model, points)` on each fold's test rows, for each learner's model of the others.

    The results come path by path, and so not always in the order of `learners`. The models may be
    of row numbers in a shared matrix, unless `needs_points` says that `output` must have real ones.
    """
    jobs = [
        PathOnFold(number, path, fold)
        for number, path in enumerate(_paths(learners))
        for fold in range(len(splits))
    ]
    work = partial(_run_jobs, output, data, splits, needs_points)
    results = toolz.concat(distribute(work, jobs, executor))
    yield from with_bar(results, len(learners) * len(splits), "fit", progress)


def _paths(learners: Sequence[Learner[Model]]) -> list[LearnerPath]:
    """The learners grouped into paths, each in order of rising C."""

    def c_of(candidate: int) -> float:
        # A ν-SVC or a user's learner has no C, and such candidates keep their order.
        return getattr(learners[candidate].task, "C", 0)

    groups = toolz.groupby(lambda number: _path_key(number, learners[number]), range(len(learners)))
    return [
        {number: learners[number] for number in sorted(candidates, key=c_of)}
        for candidates in groups.values()
    ]


def _path_key(candidate: int, learner: Learner[Model]) -> Hashable:
    """A value that is equal for learners that can start from each other's models."""
    task = learner.task
    steps = tuple(steps_of(learner))
    if task is None or not all(step.internal.resumable for step in steps):
        # Nothing is known of a user's learner, so it is a path by itself.
        return candidate
    # A class of weight zero is left out of the model, which then suits no learner that keeps it.
    weights = task.class_weights if isinstance(task.class_weights, Mapping) else {}
    dropped_classes = frozenset(label for label, weight in weights.items() if weight == 0)
    return task.kernel, dropped_classes, steps


def _run_jobs(
    output: Output, data: Data, splits: list[Split], needs_points: bool, jobs: Sequence[PathOnFold]
) -> Iterator[list[FoldResult]]:
    """One worker's share of the jobs. Neighbours on the same path share its kernel matrix."""
    for _, same_path in groupby(jobs, key=lambda job: job.path_number):
        path_jobs = list(same_path)
        path, path_data = _with_shared_matrix(path_jobs[0].path, data, len(path_jobs), needs_points)
        for job in path_jobs:
            train_rows, test_rows = splits[job.fold]
            yield list(
                _run_path(output, path, job.fold, path_data[train_rows], path_data[test_rows])
            )


def _with_shared_matrix(
    path: LearnerPath, data: Data, folds: int, needs_points: bool
) -> tuple[LearnerPath, Data]:
    """The path's learners with no progress bars of their own, and the data to train them on.

    If no learner changes the points, they all get a kernel that looks its values up in one shared
    matrix. The data's points are then replaced by their row numbers in that matrix.
    """
    options: Mapping[str, object] = {}
    task = toolz.first(path.values()).task
    if task is not None and not needs_points and all(map(can_share, path.values())):
        # If the kernel will not do for these points, each fit finds that out, and fails alone.
        with suppress(NoSolution):
            options, data = by_row_numbers(task, data, folds * len(path))
    quiet = {
        candidate: learner.with_options(progress=False, **options)
        for candidate, learner in path.items()
    }
    return quiet, data


def _run_path(
    output: Output, path: LearnerPath, fold: int, train: Data, test: Data
) -> Iterator[FoldResult]:
    """Each candidate's result on one fold. Each fit starts from the model before it."""
    model: Model | None = None
    # Each fit has its own time limit, so only Ctrl-C ends these. A hurried fit must get no score.
    limits = Limits()
    for candidate, learner in path.items():
        limits.require_time()
        try:
            model = learner.train(train, start=model)
        except NoSolution as error:
            yield FoldResult(candidate, fold, error=error)
            continue
        limits.require_time()
        with numbered_as(test.rows):
            outputs = output(model, test.points)
        report = report_of(model)
        status = report.status if report else Status.CONVERGED
        yield FoldResult(candidate, fold, outputs, classes_of(model), status)
