"""What one against one and one against all share: training a two-class part for each subproblem.

After `with_codes`, the data's targets are codes, or −1 for a row whose weight is zero.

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
from fsvm.matrix.binding import Bound, shared_matrix
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.svm.class_weights import ClassWeight, with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, checked_start
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate, fuse, support_of
from fsvm.svm.model import Model, report_of
from fsvm.svm.parallel import distribute
from fsvm.svm.plans import Plan, all_of, alone
from fsvm.svm.progress import with_bar
from fsvm.svm.sharing import bind_shared, is_one_job
from fsvm.svm.task import Task
from fsvm.svm.together import carry_out

# So few classes are plausible even with only a point or two in each.
PLAUSIBLE_CLASSES = 20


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


def class_weights_of(learner: Learner[Model]) -> ClassWeight:
    """The class weights of the task inside a learner. A user's function has none."""
    return None if learner.task is None else learner.task.class_weights


def with_weights_of_classes(learner: Learner[Model], data: Data) -> tuple[Learner[Model], Data]:
    """The learner without its class weights, and the data with them in its rows' weights."""
    class_weights = class_weights_of(learner)
    if class_weights is None:
        return learner, data
    return learner.with_options(class_weight=None), with_class_weights(data, class_weights)


def with_codes(learner: Learner[Model], data: Data) -> tuple[Array, Data]:
    """The sorted labels, and the data with each label replaced by its code."""
    # A regression will do, since it can fit −1 and 1.
    if learner.task is not None and learner.task.name == "one_class":
        raise TypeError(
            "many classes need a learner that tells two classes apart, but one_class ignores the "
            "labels; use svc or nu_svc"
        )
    classes, codes = data.classes()
    require_plausible_classes(len(classes), len(data))
    return classes, replace(data.without_weightless_points(), given_targets=codes)


def require_plausible_classes(class_count: int, point_count: int) -> None:
    """Refuse many classes with fewer than two points in the average one, as ids and amounts are."""
    if class_count > max(point_count / 2, PLAUSIBLE_CLASSES):
        raise ValueError(
            f"there are {class_count} classes in {point_count} points, and over "
            f"{PLAUSIBLE_CLASSES} classes need two points each on average; check that the labels "
            "are not ids, and if they are quantities, train a regression (svr)"
        )


def earlier_parts(
    start: Model | None, kind: type[Multiclass], classes: Array
) -> Fused | Separate | None:
    """The parts to resume from. They are matched by position, so their classes must be these."""
    earlier = checked_start(start, kind)
    if earlier is None:
        return None
    if earlier.classes.tolist() != classes.tolist():
        raise ValueError("start= is a model of other classes")
    return earlier.parts


def parts_for(
    subproblems: list[BinarySubproblem],
    learner: Learner[Model],
    data: Data,
    groups: tuple[Array, Array],
    earlier: Fused | Separate | None,
    executor: Executor | None,
) -> Plan[Fused | Separate]:
    """Train a part on each subproblem. The data's targets are codes.

    The parts of a bare task are plain machines with one kernel, so they are fused. `groups` then
    gives each row's group, and for each group the parts of which its rows can be support vectors.
    """
    if earlier is not None:
        subproblems = [
            subproblem._replace(start=part)
            for subproblem, part in zip(subproblems, earlier.models, strict=True)
        ]

    def joined(models: list[Model]) -> Fused | Separate:
        if isinstance(learner, Task):
            return fuse(cast(list[Machine], models), learner.kernel, data.points, *groups)
        support_rows = [
            subproblem.rows(data.targets)[support_of(model)]
            for subproblem, model in zip(subproblems, models, strict=True)
        ]
        return Separate(tuple(models), tuple(support_rows))

    if is_one_job(learner, data, len(subproblems), executor):
        learner_of_parts, numbered, bound = _on_shared_matrix(learner, data)
        plans = [_plan_part(learner_of_parts, numbered, bound, each) for each in subproblems]
        return all_of(plans).map(list).map(joined)
    return alone(partial(train_parts, learner, data, subproblems, executor)).map(joined)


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

    A bare task's parts are machines whose `support` counts rows of the whole data. Their kernels
    and support vectors are only placeholders, since the `Fused` that they will join has those.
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
            report = report_of(model)
            if report is not None and report.is_resumable:
                pending[part] = subproblems[part]._replace(start=model)
            else:
                pending[part] = subproblems[part]
                restarted.add(part)
    return [trained[part] for part in range(len(subproblems))]


def _ran_out_of_time(model: Model) -> bool:
    report = report_of(model)
    return report is not None and report.status == Status.TIME_LIMIT


def _train_batch(
    learner: Learner[Model], data: Data, limits: Limits, batch: Sequence[BinarySubproblem]
) -> Iterator[Model]:
    """The parts for the subproblems that fall to one worker, one after another."""
    bound = None
    if isinstance(learner, Task) and not learner.starts_slowly(data, limits):
        learner, data, bound = _on_shared_matrix(learner, data)
    for done, subproblem in enumerate(batch):
        if learner.task is None:
            # Such a learner cannot be hurried, so after Ctrl-C it is not begun again.
            limits.require_time()
        timed = _with_share_of_time(learner, limits, parts_left=len(batch) - done)
        yield carry_out(_plan_part(timed, data, bound, subproblem))


def _on_shared_matrix(
    learner: Learner[Model], data: Data
) -> tuple[Learner[Model], Data, Bound | None]:
    """A bare task that looks its kernel values up in one matrix, with row numbers for points."""
    if not isinstance(learner, Task) or shared_matrix(learner.kernel):
        return learner, data, None
    bound = bind_shared(learner, data, fits=1)
    numbered = replace(data, points=np.arange(len(data)))
    return learner.with_options(kernel=bound.as_kernel()), numbered, bound


def _plan_part(
    learner: Learner[Model], data: Data, bound: Bound | None, subproblem: BinarySubproblem
) -> Plan[Model]:
    """The plan for one part, whose labels are −1 and 1."""
    rows = subproblem.rows(data.targets)
    signs = np.where(data.targets[rows] == subproblem.positive, 1, -1)
    if not isinstance(learner, Task):
        return learner.plan(replace(data[rows], given_targets=signs), subproblem.start)
    signed = replace(data[rows], given_targets=signs.astype(float))
    plan = learner.plan_part(signed, _restricted(subproblem.start, rows))
    return plan.map(partial(_ready_to_fuse, rows=rows, bound=bound))


def on_real_points(model: Model, task: Task, points: Points) -> Model:
    """The task's model of these points, from the one that it made of their row numbers."""
    machines = cast(Machine | Fused, model.parts if isinstance(model, Multiclass) else model)
    bound = shared_matrix(machines.kernel)
    if bound is None:
        return model
    vectors = task.points_to_keep(points[machines.support])
    real = replace(machines, kernel=task.kernel, support_vectors=vectors)
    # A linear kernel's features may have been centred, which moves each bias. This undoes that.
    if isinstance(real, Machine):
        change = float(bound.bias_change(real.support, real.coefficients))
        return replace(real, bias=real.bias + change)
    changes = [bound.bias_change(real.support[at], beta) for at, beta in real.terms()]
    return replace(cast(Multiclass, model), parts=replace(real, biases=real.biases + changes))


def _ready_to_fuse(machine: Machine, rows: Array, bound: Bound | None) -> Machine:
    """A machine trained on `rows`, perhaps of a shared matrix, in the whole data's terms."""
    support = rows[machine.support]
    bias = machine.bias
    if bound is not None:
        # A linear kernel's features may have been centred, which moves the bias. This undoes that.
        bias += float(bound.bias_change(support, machine.coefficients))
    # `dot` is a placeholder. The machine's own kernel would carry the whole matrix with it from a
    # worker's process.
    return replace(machine, kernel=dot, support=support, bias=bias)


def _with_share_of_time(learner: Learner[Model], limits: Limits, parts_left: int) -> Learner[Model]:
    """The learner, limited to an equal share of the time that remains for `parts_left` parts."""
    if limits.seconds_left == inf:
        return learner
    return learner.with_options(time_limit=limits.seconds_left / parts_left)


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
