"""Training the parts of a model of many classes, each on a binary subproblem.

Throughout this file the data's targets are codes, or −1 for a row whose weight is zero.

The parts share an executor's workers and one time limit. If the learner is a bare task, such as
`svc`, they share one kernel matrix too, unless computing it might use up their time.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.vector import dot
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, checked_start
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, report_of
from fsvm.svm.parallel import distribute
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import bind_shared
from fsvm.svm.task import Task


class BinarySubproblem(NamedTuple):
    """One class against another, or against all the rest.

    Attributes:
        negative: The code of the class that is labelled −1, or None for all the other classes.
        positive: The code of the class that is labelled 1.
        start: An earlier part to resume from.
    """

    negative: int | None
    positive: int
    start: Model | None = None

    def rows(self, codes: Array) -> Array:
        """The rows that it is trained on, in increasing order."""
        if self.negative is None:
            return np.flatnonzero(codes >= 0)
        return np.flatnonzero((codes == self.negative) | (codes == self.positive))


def train_machines(
    task: Task, data: Data, subproblems: Sequence[BinarySubproblem], executor: Executor | None
) -> list[Machine]:
    """`train_parts` for a bare task.

    Each machine's `support` counts rows of the whole data. Its kernel and support vectors are only
    placeholders, since it is meant to become one part of a `Fused`, which has the real ones.
    """
    return cast(list[Machine], train_parts(task, data, subproblems, executor))


def train_parts(
    learner: Learner[Model],
    data: Data,
    subproblems: Sequence[BinarySubproblem],
    executor: Executor | None,
) -> list[Model]:
    """A part for each subproblem, within the learner's time limit.

    Each part gets an equal share of the time that is left when it begins. If easy parts leave time
    unused, those that ran out are resumed in another round. A part that cannot be resumed, such as
    one of low rank, is begun again once, and is replaced only if that fit is not cut short too.
    """
    limits = learner.limits()
    train_batch = partial(_train_batch, learner.with_options(progress=False), data, limits)
    trained: dict[int, Model] = {}
    pending = dict(enumerate(subproblems))
    restarted: set[int] = set()
    while pending:
        models = distribute(train_batch, list(pending.values()), executor)
        counted = with_bar(models, len(pending), "part", limits.progress)
        for part, model in zip(pending, counted, strict=True):
            if part not in restarted or not _ran_out_of_time(model):
                trained[part] = model
        pending = {}
        # A user's function has no time limit of ours, so more time would not help it.
        if learner.task is None or limits.is_out_of_time:
            break
        for part, model in trained.items():
            if part in restarted or not _ran_out_of_time(model):
                continue
            if _is_resumable(model):
                pending[part] = subproblems[part]._replace(start=model)
            else:
                pending[part] = subproblems[part]
                restarted.add(part)
    return [trained[part] for part in range(len(subproblems))]


def _ran_out_of_time(model: Model) -> bool:
    report = report_of(model)
    return report is not None and report.status == Status.TIME_LIMIT


def _is_resumable(model: Model) -> bool:
    report = report_of(model)
    return report is not None and report.is_resumable


def _train_batch(
    learner: Learner[Model], data: Data, limits: Limits, batch: Sequence[BinarySubproblem]
) -> Iterator[Model]:
    """The parts for the subproblems that fall to one worker, one after another."""
    if isinstance(learner, Task):
        train = _train_apart if learner.starts_slowly(data, limits) else _train_on_shared_matrix
        yield from train(learner, data, limits, batch)
        return
    for done, subproblem in enumerate(batch):
        if learner.task is None:
            # Such a learner cannot be hurried, so after Ctrl-C it is not begun again.
            limits.require_time()
        timed = _with_share_of_time(learner, limits, parts_left=len(batch) - done)
        rows = subproblem.rows(data.targets)
        yield timed.train(_with_signs(data[rows], subproblem.positive), subproblem.start)


def _train_apart(
    task: Task, data: Data, limits: Limits, batch: Sequence[BinarySubproblem]
) -> Iterator[Machine]:
    """Machines that each compute their own kernel values, and so can keep their time limits."""
    for done, subproblem in enumerate(batch):
        rows = subproblem.rows(data.targets)
        signed = _with_signs(data[rows], subproblem.positive)
        timed = _with_share_of_time(task, limits, parts_left=len(batch) - done)
        machine = cast(Machine, timed.train(signed, _restricted(subproblem.start, rows)))
        yield replace(machine, kernel=dot, support=rows[machine.support])


def _train_on_shared_matrix(
    task: Task, data: Data, limits: Limits, batch: Sequence[BinarySubproblem]
) -> Iterator[Machine]:
    """Machines that look their kernel values up in one matrix, with row numbers for points."""
    bound = bind_shared(task, data, fits=1)
    on_matrix = task.with_options(kernel=bound.as_kernel())
    numbered = replace(data, points=np.arange(len(data)))
    for done, subproblem in enumerate(batch):
        rows = subproblem.rows(data.targets)
        signed = _with_signs(numbered[rows], subproblem.positive)
        timed = _with_share_of_time(on_matrix, limits, parts_left=len(batch) - done)
        machine = cast(Machine, timed.train(signed, _restricted(subproblem.start, rows)))
        support = rows[machine.support]
        # A linear kernel's features may have been centred, which moves the bias. This undoes that.
        bias = machine.bias + bound.bias_change(support, machine.coefficients)
        # `dot` is a placeholder. The machine's own kernel would carry the whole matrix with it
        # from a worker's process.
        yield replace(machine, kernel=dot, support=support, bias=float(bias))


def _with_signs(data: Data, positive: int) -> Data:
    """The data with the target 1 for one class, and −1 for any other."""
    return replace(data, given_targets=np.where(data.targets == positive, 1, -1))


def _with_share_of_time(learner: Learner[Model], limits: Limits, parts_left: int) -> Learner[Model]:
    """The learner, limited to an equal share of the time that remains for `parts_left` parts."""
    if limits.seconds_left == inf:
        return learner
    return learner.with_options(time_limit=limits.divided_by(parts_left).seconds_left)


def _restricted(start: Model | None, rows: Array) -> Machine | None:
    """An earlier machine, renumbered so that a subproblem on `rows` can resume from it.

    Its `support` holds row numbers in the whole data. The result's holds positions in `rows`, and
    any support vector outside those rows is dropped.
    """
    machine = checked_start(start, Machine)
    if machine is None:
        return None
    positions = np.searchsorted(rows, machine.support).clip(max=len(rows) - 1)
    is_among_rows = rows[positions] == machine.support
    return replace(
        machine, support=positions[is_among_rows], coefficients=machine.coefficients[is_among_rows]
    )
