"""The combinator that trains a machine for each pair of classes, and lets them vote."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from math import comb
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.schema import expect
from fsvm.combinators.multiclass import MulticlassLearner, Subproblem
from fsvm.combinators.small_pairs import UNREACHED, Pairs, is_worth_stacking
from fsvm.matrix.threads import one_blas_thread
from fsvm.models.expansion import in_chunks
from fsvm.models.multiclass import Multiclass
from fsvm.models.parts import Fused, Separate, pairs, served_by_class
from fsvm.points.forms import Points
from fsvm.training.data import Data
from fsvm.training.learner import (
    Learner,
    LearnerLike,
    as_learner,
)


@dataclass(frozen=True, eq=False, repr=False)
class OneVsOne(Multiclass):
    """A part for each pair of classes, positive for the later one. Most votes win."""

    break_ties: bool = False
    order: Array | None = None  # the classes as a LIBSVM file listed them, which settles its ties
    scheme = "one_vs_one"

    def check_fields(self) -> None:
        expect(len(self.parts.reports) == comb(len(self.classes), 2))
        expect(self.order is None or sorted(self.order) == list(range(len(self.classes))))

    def decision(self, xs: Any) -> Array:
        """Each class's votes, plus its summed decisions squashed into (−⅓, ⅓), if over two."""
        return (
            in_chunks(self._scores, xs, len(self.parts.reports))
            if len(self.classes) > 2
            else in_chunks(self.parts, xs)[:, 0]
        )

    def predict(self, xs: Any) -> Array:
        return self.classes[in_chunks(self._winners, xs, len(self.parts.reports))]

    @cached_property
    def _sides(self) -> tuple[Array, Array, Array]:
        """Each class's parts; its sign in each; and what a part's decision must exceed to win."""
        count, rank = len(self.classes), np.argsort(self._order)
        low, high = np.triu_indices(count, 1)
        wins_ties = (rank[high] > rank[low]) & (self.order is not None)
        signs = np.where(np.tri(count, count - 1, -1, bool), 1, -1).astype(np.int8)
        return served_by_class(count), signs[:, :, None], np.where(wins_ties, -5e-324, 0)[:, None]

    @property
    def _order(self) -> Array:
        return np.arange(len(self.classes)) if self.order is None else self.order

    def _votes(self, decisions: Array) -> Array:
        """From a row for each part, to a row for each class."""
        parts, signs, thresholds = self._sides
        return np.asarray(np.count_nonzero((decisions > thresholds)[parts] == (signs > 0), axis=1))

    def _scores(self, points: Points) -> Array:
        (parts, signs, _), decisions = self._sides, self.parts(points).T
        sums = (decisions[parts] * signs).sum(axis=1)
        return np.asarray(self._votes(decisions) + sums / (3 * (np.abs(sums) + 1))).T

    def _winners(self, points: Points) -> Array:
        if self.break_ties:
            return np.asarray(self._scores(points).argmax(axis=1))
        return np.asarray(
            self._order[self._votes(self.parts(points).T)[self._order].argmax(axis=0)]
        )


@dataclass(frozen=True, repr=False)
class OneVsOneLearner(MulticlassLearner):
    break_ties: bool
    kind = OneVsOne

    def _parts(self, count: int) -> list[Subproblem]:
        return [Subproblem(low, high) for low, high in pairs(count)]

    def _layout(self, codes: Array, count: int) -> tuple[Array, Array]:
        return codes, served_by_class(count)

    def _solved(self, learner: Any, data: Data, count: int, start: Any) -> Fused | Separate:
        if not is_worth_stacking(learner, data.targets):
            return super()._solved(learner, data, count, start)
        limits = learner.limits()
        solved = Pairs(learner, data, start and start.parts)
        try:
            with one_blas_thread():
                solved.solve_small(limits)
        except KeyboardInterrupt:
            return solved.fused()
        seconds = limits.seconds_left
        rest = learner.with_options(kernel=solved.bound.as_kernel(), time_limit=seconds)
        numbers = replace(data, points=np.arange(len(data)))
        due = [each is UNREACHED or (seconds > 0 and not each.converged) for each in solved.reports]
        solved.finish(
            np.flatnonzero(due),
            lambda jobs: self._models(rest, numbers, [*starmap(Subproblem, jobs)]),
        )
        return solved.fused()

    def _model(self, classes: Array, parts: Fused | Separate) -> Multiclass:
        return OneVsOne(classes, parts, self.break_ties or getattr(self.inner, "break_ties", False))

    def __repr__(self) -> str:
        return f"one_vs_one({self.inner})"


@combinator
def one_vs_one(
    learner: LearnerLike, *, break_ties: bool = False, executor: Executor | None = None
) -> Learner[Multiclass]:
    """Train `learner` on each pair of classes, labelled −1 and 1, and let the pairs vote.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        break_ties: Whether a tie of votes goes to the larger sum of decisions, and not to the
            lowest label.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner for any number of classes.

    Raises:
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import dot, svc
        >>> one_vs_one(svc(dot))([[0], [5], [9]], list("abc")).predict([[5]]).tolist()
        ['b']
    """
    return OneVsOneLearner(as_learner(learner), executor, break_ties)
