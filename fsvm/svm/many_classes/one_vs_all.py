"""A machine for each class against all the rest. A class's code is the number of its part."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.data import Data
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Learner
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate
from fsvm.svm.many_classes.training import (
    BinarySubproblem,
    class_weights_of,
    earlier_parts,
    parts_for,
    with_codes,
    with_weights_of_classes,
)
from fsvm.svm.model import Model
from fsvm.svm.plans import Plan
from fsvm.svm.task import Task


@schema.saved_as("one_vs_all", classes=schema.labels, parts=Fused | Separate)
@dataclass(frozen=True, eq=False, repr=False)
class OneVsAll(Multiclass):
    """A part for each class against the rest. The largest decision wins."""

    scheme = "one_vs_all"

    def decision(self, xs: PointsLike) -> Array:
        """Each class's decision against the rest, with a row for each point."""
        return in_chunks(self.parts, xs)

    def predict(self, xs: PointsLike) -> Array:
        return self.classes[in_chunks(self._winners, xs)]

    def _winners(self, points: Points) -> Array:
        """The code of the class that wins at each point."""
        codes: Array = self.parts(points).argmax(axis=1)
        return codes

    def check_fields(self) -> None:
        """Refuse a loaded model unless it has a part for each class."""
        schema.expect(len(self.parts.reports) == len(self.classes))


def rest_subproblems(class_count: int) -> list[BinarySubproblem]:
    """The subproblem of each part, in order."""
    return [BinarySubproblem(negative=None, positive=code) for code in range(class_count)]


def plan_one_vs_all(
    learner: Learner[Model], data: Data, start: Model | None, executor: Executor | None
) -> Plan[OneVsAll]:
    """Train `learner` on each class against the rest, with the workers of `executor`."""
    # A dict names the original labels, and a subproblem has only −1 and 1. "balanced" is left to
    # each subproblem, where it balances one class against the rest.
    if isinstance(class_weights_of(learner), dict):
        learner, data = with_weights_of_classes(learner, data)
    classes, coded = with_codes(learner, data)
    earlier = earlier_parts(start, OneVsAll, classes)
    if isinstance(learner, Task):
        learner = learner.with_fitted_kernel(data)
    # There is only one group, since any row can be a support vector of every part.
    groups = np.zeros(len(data), int), np.arange(len(classes))[None, :]
    parts = parts_for(rest_subproblems(len(classes)), learner, coded, groups, earlier, executor)
    return parts.map(partial(OneVsAll, classes))
