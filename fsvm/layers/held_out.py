"""The one loop over folds: train without each fold, and apply the model to it.

A model is too sure of the rows that it was trained on. So whatever judges a learner, as
`cross_validate` does, or learns from its outputs, as `calibrated` does, takes them from here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution, numbered_as
from fsvm.layers.splitting import Folds, Split, splits_to_learn_from
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.svm.class_weights import with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.many_classes.training import class_weights_of, on_real_points
from fsvm.svm.model import Model, classes_of, report_of
from fsvm.svm.parallel import distribute
from fsvm.svm.plans import Plan, all_of, alone, attempted
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import by_row_numbers, can_join, can_share, is_batched, is_one_job
from fsvm.svm.task import Task
from fsvm.svm.together import carry_out

# An output is a function such as `predict`, of a model and points.
Output: TypeAlias = Callable[[Model, Points], Any]

# This is what a step's `after` is given: `held_out_outputs`, which awaits only the output.
HeldOut: TypeAlias = Callable[[Output], tuple[Data, Array]]

# A path is learners with one kernel, by their numbers. Each can start from the last one's model.
Path: TypeAlias = Mapping[int, Learner[Model]]

# A job is the numbers of some paths, and those of some folds.
Job: TypeAlias = tuple[Sequence[int], Sequence[int]]


class FoldResult(NamedTuple):
    """What the learner of this number said of one fold's test rows, or why it has no model."""

    candidate: int
    fold: int
    outputs: Any = None
    classes: Array | None = None
    status: Status = Status.CONVERGED
    error: NoSolution | None = None


def over_folds(
    output: Output,
    paths: Sequence[Path],
    data: Data,
    splits: list[Split],
    *,
    executor: Executor | None = None,
    progress: bool = False,
    needs_points: bool = False,
) -> Iterator[FoldResult]:
    """`output(model, points)` on each fold's test rows, for each learner's model of the other rows.

    The results come path by path, and within a path fold by fold. The models may be of row numbers
    in a shared matrix, unless `needs_points` says that `output` must have real ones.

    Raises:
        OutOfTime: After Ctrl-C, since the outputs of hurried fits would mislead.
    """
    work = partial(_run_jobs, output, paths, data, splits, needs_points)
    results = distribute(work, _jobs(paths, data, len(splits), executor), executor)
    yield from with_bar(results, sum(map(len, paths)) * len(splits), "fit", progress)


def _jobs(
    paths: Sequence[Path], data: Data, fold_count: int, executor: Executor | None
) -> list[Job]:
    """Paths of small fits share a job while there is room. Any other has a job for each fold."""
    folds = range(fold_count)
    jobs: list[Job] = []
    joined: list[int] = []
    for number, path in enumerate(paths):
        if not is_one_job(toolz.first(path.values()), data, len(path) * fold_count, executor):
            jobs.extend(([number], [fold]) for fold in folds)
            joined = []
            continue
        fits = fold_count * sum(len(paths[each]) for each in [*joined, number])
        if joined and can_join(len(data), fits, kernels=len(joined) + 1):
            joined = [*joined, number]
            jobs[-1] = joined, folds
        else:
            joined = [number]
            jobs.append((joined, folds))
    return jobs


def _run_jobs(
    output: Output,
    paths: Sequence[Path],
    data: Data,
    splits: list[Split],
    needs_points: bool,
    jobs: Sequence[Job],
) -> Iterator[FoldResult]:
    """One worker's share of the jobs."""
    for numbers, own_jobs in groupby(jobs, key=toolz.first):
        own_splits = {fold: splits[fold] for _, folds in own_jobs for fold in folds}
        plans = (
            _plan_path(output, paths[each], data, own_splits, needs_points) for each in numbers
        )
        yield from toolz.concat(carry_out(all_of(list(plans))))


def _plan_path(
    output: Output, path: Path, data: Data, splits: Mapping[int, Split], needs_points: bool
) -> Plan[Iterator[FoldResult]]:
    """The plan for each learner's result on each fold. Small fits all pivot together."""
    # Ctrl-C may have come already, and a matrix takes a while to compute.
    Limits().require_time()
    path, data = _with_shared_matrix(path, data, len(splits), needs_points)
    if not all(is_batched(learner, len(splits) * len(path)) for learner in path.values()):
        return alone(partial(_run_in_turn, output, path, data, splits))
    plans = []
    for fold, (train_rows, test_rows) in splits.items():
        train, test = data[train_rows], data[test_rows]
        for candidate, learner in path.items():
            plan = attempted(partial(learner.plan, train, None))
            plans.append(plan.map(partial(_result, output, candidate, fold, test)))
    return all_of(plans)


def _with_shared_matrix(
    path: Path, data: Data, fold_count: int, needs_points: bool
) -> tuple[Path, Data]:
    """The path's learners with no progress bars of their own, and the data to train them on.

    If no learner changes the points, they all get a kernel that looks its values up in one shared
    matrix. The data's points are then replaced by their row numbers in that matrix.
    """
    options: Mapping[str, object] = {}
    task = toolz.first(path.values()).task
    if task is not None and not needs_points and all(map(can_share, path.values())):
        # If the kernel will not do for these points, each fit finds that out, and fails alone.
        with suppress(NoSolution):
            options, data = by_row_numbers(task, data, fold_count * len(path))
    quiet = {
        candidate: learner.with_options(progress=False, **options)
        for candidate, learner in path.items()
    }
    return quiet, data


def _run_in_turn(
    output: Output, path: Path, data: Data, splits: Mapping[int, Split]
) -> Iterator[FoldResult]:
    """Each learner's result on each fold. Within a fold, a fit starts from the model before it."""
    for fold, (train_rows, test_rows) in splits.items():
        train, test = data[train_rows], data[test_rows]
        start: Model | None = None
        for candidate, learner in path.items():
            Limits().require_time()
            outcome = carry_out(attempted(partial(learner.plan, train, start)))
            start = start if isinstance(outcome, NoSolution) else outcome
            yield _result(output, candidate, fold, test, outcome)


def _result(
    output: Output, candidate: int, fold: int, test: Data, outcome: Model | NoSolution
) -> FoldResult:
    """What a fit's model says of the test rows, or why there is no model."""
    if isinstance(outcome, NoSolution):
        return FoldResult(candidate, fold, error=outcome)
    # Each fit has its own time limit, so only Ctrl-C ends these.
    Limits().require_time()
    with numbered_as(test.rows):
        outputs = output(outcome, test.points)
    report = report_of(outcome)
    status = report.status if report else Status.CONVERGED
    return FoldResult(candidate, fold, outputs, classes_of(outcome), status)


def solved(results: Iterator[FoldResult]) -> Iterator[FoldResult]:
    """The results, for a caller who needs every one. The first error among them is raised."""
    for result in results:
        if result.error:
            raise result.error
        yield result


def in_order_of_rows(results: Sequence[FoldResult], splits: list[Split]) -> tuple[Array, Array]:
    """The numbers of the tested rows, in rising order, and one learner's output for each."""
    rows = np.concatenate([test for _, test in splits])
    order = np.argsort(rows, kind="stable")
    return rows[order], np.concatenate([result.outputs for result in results])[order]


def held_out_outputs(
    learner: Learner[Model], data: Data, folds: Folds, seed: int, has_classes: bool, output: Output
) -> tuple[Data, Array]:
    """What a step learns from: the rows that the folds test, in order, and the output on each.

    The caller's own folds may leave a row out, or test it more than once. A row of weight zero is
    never tested.
    """
    counted = data[data.counted_rows]
    splits = splits_to_learn_from(folds, data, learner, seed, has_classes)
    results = list(solved(over_folds(output, [{0: learner}], counted, splits)))
    rows, outputs = in_order_of_rows(results, splits)
    return counted[rows], outputs


def with_its_folds(task: Task, data: Data, folds: Folds, seed: int) -> tuple[Model, HeldOut]:
    """The model of all the rows, and `held_out_outputs`, from fits that all pivot together.

    Every row must count. To `over_folds`, the model's own fit is a fold that holds nothing out.
    """
    splits = splits_to_learn_from(folds, data, task, seed, task.classifies)
    every_row = np.arange(len(data))
    fits = over_folds(model_and_points, [{0: task}], data, [(every_row, every_row[:0]), *splits])
    whole, *results = solved(fits)

    def held_out(output: Output) -> tuple[Data, Array]:
        applied = [result._replace(outputs=output(*result.outputs)) for result in results]
        rows, outputs = in_order_of_rows(applied, splits)
        return data[rows], outputs

    model, _ = whole.outputs
    return on_real_points(model, task, data.points), held_out


def model_and_points(model: Model, points: Points) -> tuple[Model, Points]:
    """The output for a caller that will apply the model itself, as a scorer does."""
    return model, points


def without_weightless_classes(learner: Learner[Model], data: Data) -> Data:
    """The data with no weight on the rows of a class whose class weight is zero.

    The model will lack such a class. Other class weights are not applied, since what is learnt from
    held-out rows should follow how common the classes really are.
    """
    is_counted = with_class_weights(data, class_weights_of(learner)).weights > 0
    if is_counted.all():
        return data
    return replace(data, given_weights=np.where(is_counted, data.weights, 0.0))
