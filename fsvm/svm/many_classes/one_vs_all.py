"""The combinator that trains a machine for each class against all the rest.

Those two-class machines are the model's *parts*. A class's *code* is its position among the sorted
labels, and is also the number of its part.
"""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.schema import expect
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.class_weights import ClassWeight
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.one_vs_one import OneVsOneLearner
from fsvm.svm.many_classes.parts import Fused, Separate
from fsvm.svm.many_classes.subproblems import BinarySubproblem
from fsvm.svm.many_classes.training import MulticlassLearner
from fsvm.svm.model import Model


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

    def is_seen_by(self, part: int, codes: Array) -> Array:
        """For training rows of the classes `codes`, whether this part is trained on each."""
        # Every part sees every row, except those of weight zero, whose code is −1.
        return codes >= 0

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return one_vs_all(inner)

    def check_fields(self) -> None:
        """Refuse a loaded model unless it has a part for each class."""
        expect(len(self.parts.reports) == len(self.classes))


@dataclass(frozen=True, repr=False)
class OneVsAllLearner(MulticlassLearner):
    """`inner`, trained on each class against the rest."""

    model_type = OneVsAll

    @staticmethod
    def subproblems(class_count: int) -> list[BinarySubproblem]:
        return [BinarySubproblem(negative=None, positive=code) for code in range(class_count)]

    def _groups(self, codes: Array, class_count: int) -> tuple[Array, Array]:
        """Each row's group, and the parts that use each group, by which support vectors are stored.

        There is only one group, since any row can be a support vector of every part.
        """
        every_part = np.arange(class_count)
        return np.zeros_like(codes), every_part[None, :]

    def _weighs_classes_first(self, class_weights: ClassWeight) -> bool:
        """Whether to apply the class weights to the whole data, before it is split up.

        A dict must be applied first, since it names the original labels, and a subproblem has only
        −1 and 1. "balanced" is left to each subproblem, where it balances one class against the
        rest.
        """
        return isinstance(class_weights, dict)

    def _model(self, classes: Array, parts: Fused | Separate) -> Multiclass:
        return OneVsAll(classes, parts)

    def _for_two_classes(self) -> Learner[Model]:
        """The learner to use instead when the data has only two classes.

        The two parts would mirror each other, so the single part of one against one will do.
        """
        return OneVsOneLearner(self.inner, self.executor, break_ties=False)

    def __repr__(self) -> str:
        return f"one_vs_all({self.inner})"


@combinator
def one_vs_all(learner: LearnerLike, *, executor: Executor | None = None) -> Learner[Multiclass]:
    """Train `learner` on each class (1) against the rest (−1). The largest decision wins.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner for any number of classes.

    Raises:
        TypeError: If it is given something other than a learner; or, in training, `one_class`.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> one_vs_all(svc(radial_bias(1.0)))([[0], [5], [9]], list("abc")).predict([[5]]).tolist()
        ['b']
    """
    return OneVsAllLearner(as_learner(learner), executor)
