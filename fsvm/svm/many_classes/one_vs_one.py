"""A machine for each pair of classes, and a vote among them.

With k classes there are k·(k − 1)/2 parts. Each part votes for the higher of its two
codes where its decision is positive, and otherwise for the lower. `svc` and `nu_svc` do this by
themselves when they meet more than two classes, as LIBSVM does.
"""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from math import comb, nextafter

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.data import Data
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Learner
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate, class_pairs, parts_of_each_class
from fsvm.svm.many_classes.small_pairs import is_worth_batching, train_in_batches
from fsvm.svm.many_classes.training import (
    BinarySubproblem,
    earlier_parts,
    parts_for,
    with_codes,
    with_weights_of_classes,
)
from fsvm.svm.model import Model
from fsvm.svm.plans import Plan, alone
from fsvm.svm.task import Task

# The pairs of this many classes are two million machines, whose reports alone take gigabytes.
MOST_CLASSES = 2000

# No float lies between this and 0, so a decision exceeds it exactly when it is at least 0.
JUST_BELOW_ZERO = nextafter(0, -1)


@schema.saved_as(
    "one_vs_one",
    classes=schema.labels,
    parts=Fused | Separate,
    break_ties=bool,
    order=schema.optional(schema.integers),
)
@dataclass(frozen=True, eq=False, repr=False)
class OneVsOne(Multiclass):
    """A part for each pair of classes, positive for the later one. Most votes win.

    Attributes:
        break_ties: Whether a tie of votes goes to the larger sum of decisions, and not to the
            class that is listed first.
        order: The codes in the order in which a LIBSVM file listed the classes, if the model came
            from one. LIBSVM settles its ties by that order, so this model must too.
    """

    break_ties: bool = False
    order: Array | None = None
    scheme = "one_vs_one"

    def decision(self, xs: PointsLike) -> Array:
        """Each class's votes, plus its summed decisions squashed into (−⅓, ⅓).

        Two classes have only one part, whose decision is given as it is.
        """
        if len(self.classes) > 2:
            return in_chunks(self._scores, xs, width=len(self.parts.reports))
        return in_chunks(self.parts, xs)[:, 0]

    def predict(self, xs: PointsLike) -> Array:
        return self.classes[in_chunks(self._winners, xs, width=len(self.parts.reports))]

    def _winners(self, points: Points) -> Array:
        """The code of the class that wins at each point."""
        if self.break_ties:
            return np.asarray(self._scores(points).argmax(axis=1))
        votes = self._votes(self.parts(points).T)
        # `argmax` takes the first of equals, so a tie goes to the class that is listed first.
        listed = np.arange(len(self.classes)) if self.order is None else self.order
        return np.asarray(listed[votes[listed].argmax(axis=0)])

    def _scores(self, points: Points) -> Array:
        """scikit-learn's score for each point and class, which refines the count of votes."""
        decisions = self.parts(points).T
        sums = (decisions[self._parts_by_class] * self._signs).sum(axis=1)
        # Two of these differ by less than 1, so they settle a tie but never outweigh a vote.
        squashed = sums / (3 * (np.abs(sums) + 1))
        return np.asarray(self._votes(decisions) + squashed).T

    def _votes(self, decisions: Array) -> Array:
        """From a row of decisions for each part, to a row of votes for each class."""
        votes_positive = decisions > self._thresholds[:, None]
        is_won = votes_positive[self._parts_by_class] == (self._signs > 0)
        return np.asarray(np.count_nonzero(is_won, axis=1))

    @cached_property
    def _parts_by_class(self) -> Array:
        """For each class, the parts that can vote for it."""
        return parts_of_each_class(len(self.classes))

    @cached_property
    def _signs(self) -> Array:
        """For each class and each of those parts, 1 if it is the positive class, or else −1."""
        count = len(self.classes)
        # Class c meets the c lower codes first, and is the positive class against those.
        is_positive = np.arange(count - 1) < np.arange(count)[:, None]
        # The last axis broadcasts over the points.
        return np.where(is_positive, 1, -1).astype(np.int8)[:, :, None]

    @cached_property
    def _thresholds(self) -> Array:
        """For each part, what its decision must exceed to vote for the positive class.

        We give exactly 0 to the lower code. LIBSVM gives it to the class that its file lists later.
        """
        if self.order is None:
            return np.zeros(len(self.parts.reports))
        low, high = np.triu_indices(len(self.classes), 1)
        place_in_file = np.argsort(self.order)
        return np.where(place_in_file[high] > place_in_file[low], JUST_BELOW_ZERO, 0)

    def check_fields(self) -> None:
        """Refuse a loaded model that lacks a part for each pair, or whose order is not valid."""
        schema.expect(len(self.parts.reports) == comb(len(self.classes), 2))
        schema.expect(self.order is None or sorted(self.order) == list(range(len(self.classes))))


def pair_subproblems(class_count: int) -> list[BinarySubproblem]:
    """The subproblem of each part, in order."""
    return [BinarySubproblem(negative=low, positive=high) for low, high in class_pairs(class_count)]


def plan_one_vs_one(
    learner: Learner[Model],
    data: Data,
    start: Model | None,
    executor: Executor | None,
    break_ties: bool,
) -> Plan[OneVsOne]:
    """Train `learner` on each pair of classes, with the workers of `executor`."""
    # As in scikit-learn's SVC, "balanced" compares all the classes, and not the two of a pair.
    learner, data = with_weights_of_classes(learner, data)
    classes, coded = with_codes(learner, data)
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"there are {len(classes)} classes, and one against one takes at most {MOST_CLASSES}; "
            "if the labels are not ids or amounts, use one_vs_all"
        )
    earlier = earlier_parts(start, OneVsOne, classes)
    model = partial(OneVsOne, classes, break_ties=break_ties)
    if isinstance(learner, Task):
        learner = learner.with_fitted_kernel(data)
        if is_worth_batching(learner, coded.targets):
            # Many small pairs are solved together, to save Python's overhead.
            fused = alone(partial(train_in_batches, learner, coded, earlier, executor))
            return fused.map(model)
    # Each class is a group, since a row can be a support vector only in its own class's pairs.
    groups = coded.targets, parts_of_each_class(len(classes))
    parts = parts_for(pair_subproblems(len(classes)), learner, coded, groups, earlier, executor)
    return parts.map(model)
