"""What one against one and one against all share: training a two-class part for each subproblem."""

from concurrent.futures import Executor
from dataclasses import replace

from fsvm._base.arrays import Array
from fsvm.svm.class_weights import ClassWeight, with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, checked_start
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate, fuse, support_of
from fsvm.svm.many_classes.subproblems import BinarySubproblem, train_machines, train_parts
from fsvm.svm.model import Model
from fsvm.svm.task import Task

# So few classes are plausible even with only a point or two in each.
PLAUSIBLE_CLASSES = 20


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
) -> Fused | Separate:
    """Train a part on each subproblem. The data's targets are codes.

    The parts of a bare task are plain machines with one kernel, so they are fused. `groups` then
    gives each row's group, and for each group the parts of which its rows can be support vectors.
    """
    if earlier is not None:
        subproblems = [
            subproblem._replace(start=part)
            for subproblem, part in zip(subproblems, earlier.models, strict=True)
        ]
    if not isinstance(learner, Task):
        models = train_parts(learner, data, subproblems, executor)
        support_rows = [
            subproblem.rows(data.targets)[support_of(model)]
            for subproblem, model in zip(subproblems, models, strict=True)
        ]
        return Separate(tuple(models), tuple(support_rows))
    machines = train_machines(learner, data, subproblems, executor)
    return fuse(machines, learner.kernel, data.points, *groups)
