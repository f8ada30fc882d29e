"""Training learners on some folds and applying them to the rest, sharing all the work they can.

A search tries many *candidates*, which are learners. Those that differ only in options such as C
form a *path*. A path shares one kernel matrix, and is trained in order of rising C, so that each
fit can start from the model before it.

A learner's *task* is the plain SVM, such as `svc`, inside any combinators. A user's own learner has
none.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from typing import NamedTuple

import toolz

from fsvm._base.errors import NoSolution, numbered_as
from fsvm.layers.splitting import Split
from fsvm.selection.scoring import Scorable, outputs_of
from fsvm.selection.signatures import ScoreInput
from fsvm.solver.report import Status
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, was_interrupted
from fsvm.svm.model import Model, report_of
from fsvm.svm.parallel import distribute
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import by_row_numbers, can_share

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
    outputs: Scorable | NoSolution
    status: Status = Status.CONVERGED


def held_out(
    learners: Sequence[Learner[Model]],
    data: Data,
    splits: list[Split],
    executor: Executor | None,
    progress: bool,
    wanted: ScoreInput = ScoreInput.PREDICTIONS,
) -> Iterator[FoldResult]:
    """Every learner's outputs on every fold's held-out rows, for the caller to score.

    They come path by path, and so not always in the order of `learners`.
    """
    jobs = [
        PathOnFold(number, path, fold)
        for number, path in enumerate(_paths(learners))
        for fold in range(len(splits))
    ]
    results = toolz.concat(distribute(partial(_run_jobs, data, splits, wanted), jobs, executor))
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
    if task is None:
        # Nothing is known of a user's learner, so it is a path by itself.
        return candidate
    # A class of weight zero is left out of the model, which then suits no learner that keeps it.
    weights = task.class_weights if isinstance(task.class_weights, Mapping) else {}
    dropped_classes = frozenset(label for label, weight in weights.items() if weight == 0)
    return task.kernel, dropped_classes, tuple(layer.model_kind for layer in learner.layers())


def _run_jobs(
    data: Data, splits: list[Split], wanted: ScoreInput, jobs: Sequence[PathOnFold]
) -> Iterator[list[FoldResult]]:
    """One worker's share of the jobs. Neighbours on the same path share its kernel matrix."""
    for _, same_path in groupby(jobs, key=lambda job: job.path_number):
        path_jobs = list(same_path)
        path, path_data = _with_shared_matrix(path_jobs[0].path, data, len(path_jobs), wanted)
        for job in path_jobs:
            train_rows, test_rows = splits[job.fold]
            train = path_data[train_rows]
            yield list(_run_path(path, job.fold, train, path_data[test_rows], wanted))


def _with_shared_matrix(
    path: LearnerPath, data: Data, folds: int, wanted: ScoreInput
) -> tuple[LearnerPath, Data]:
    """The path's learners with no progress bars of their own, and the data to train them on.

    If no learner changes the points, they all get a kernel that looks its values up in one shared
    matrix. The data's points are then replaced by their row numbers in that matrix. That will not
    do for a scorer, which must be given a model of the real points.
    """
    options: Mapping[str, object] = {}
    task = toolz.first(path.values()).task
    if task is not None and wanted is not ScoreInput.MODEL and all(map(can_share, path.values())):
        options, data = by_row_numbers(task, data, folds * len(path))
    quiet = {
        candidate: learner.with_options(progress=False, **options)
        for candidate, learner in path.items()
    }
    return quiet, data


def _run_path(
    path: LearnerPath, fold: int, train: Data, test: Data, wanted: ScoreInput
) -> Iterator[FoldResult]:
    """Each candidate's result on one fold. Each fit starts from the model before it.

    A fit is skipped if that model is known to be optimal for the next candidate too. That happens
    when no α has reached C, so that a larger C changes nothing.
    """
    model: Model | None = None
    last: tuple[Learner[Model], FoldResult] | None = None
    for candidate, learner in path.items():
        if last is not None and model is not None:
            last_learner, last_result = last
            if last_learner.stays_optimal(model, learner, train):
                yield last_result._replace(candidate=candidate)
                continue
        try:
            model = learner.train(train, start=model)
        except NoSolution as error:
            last = None
            yield FoldResult(candidate, fold, error)
            continue
        if was_interrupted(model):
            raise KeyboardInterrupt
        with numbered_as(test.rows):
            outputs = outputs_of(model, test.points, wanted)
        report = report_of(model)
        result = FoldResult(candidate, fold, outputs, report.status if report else Status.CONVERGED)
        last = (learner, result)
        yield result
