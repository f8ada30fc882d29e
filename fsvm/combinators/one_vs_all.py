"""The combinator that trains a machine for each class against all the rest."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.schema import expect
from fsvm.combinators.multiclass import MulticlassLearner, Subproblem
from fsvm.combinators.one_vs_one import OneVsOneLearner
from fsvm.models.expansion import in_chunks
from fsvm.models.multiclass import Multiclass
from fsvm.training.learner import (
    Learner,
    LearnerLike,
    as_learner,
)


@dataclass(frozen=True, eq=False, repr=False)
class OneVsAll(Multiclass):
    """A part for each class against the rest. The largest decision wins."""

    scheme = "one_vs_all"

    def check_fields(self) -> None:
        expect(len(self.parts.reports) == len(self.classes))

    def decision(self, xs: Any) -> Array:
        return in_chunks(self.parts, xs)

    def predict(self, xs: Any) -> Array:
        return self.classes[in_chunks(lambda points: self.parts(points).argmax(axis=1), xs)]


@dataclass(frozen=True, repr=False)
class OneVsAllLearner(MulticlassLearner):
    kind = OneVsAll

    def _for_two_classes(self) -> Learner[Any]:
        return OneVsOneLearner(self.inner, self.executor, False)

    def _parts(self, count: int) -> list[Subproblem]:
        return [Subproblem(None, each) for each in range(count)]

    def _layout(self, codes: Array, count: int) -> tuple[Array, Array]:
        return np.zeros_like(codes), np.arange(count)[None]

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
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import radial_bias, svc
        >>> one_vs_all(svc(radial_bias(1.0)))([[0], [5], [9]], list("abc")).predict([[5]]).tolist()
        ['b']
    """
    return OneVsAllLearner(as_learner(learner), executor)
