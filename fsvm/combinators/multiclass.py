"""The combinators that make a classifier of many classes from one of two."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from math import inf
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import warn
from fsvm.combinators.small_pairs import UNREACHED, Pairs, is_worth_stacking
from fsvm.kernels.vector import dot
from fsvm.matrix.threads import one_blas_thread
from fsvm.models.machine import Machine
from fsvm.models.model import report_of
from fsvm.models.multiclass import Multiclass, OneVsAll, OneVsOne
from fsvm.models.parts import SIGNS, Fused, Separate, fuse, pairs, served_by_class
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.training.class_weights import with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import (
    Combinator,
    Learner,
    LearnerLike,
    as_learner,
    checked_start,
    was_interrupted,
)
from fsvm.training.parallel import distribute
from fsvm.training.progress import with_bar
from fsvm.training.sharing import bind_shared
from fsvm.training.task import Task


class Part(NamedTuple):
    """One two-class question: a class against another, or against all the rest."""

    negative: int | None
    positive: int
    start: Any = None


@dataclass(frozen=True, repr=False)
class _Splitting(Combinator[Multiclass]):
    executor: Executor | None
    kind: ClassVar[type[Multiclass]]
    keeps_points = True

    @abstractmethod
    def _parts(self, count: int) -> list[Part]: ...

    @abstractmethod
    def _layout(self, codes: Array, count: int) -> tuple[Array, Array]:
        """Each row's group, and the parts that each group serves."""

    def with_options(self, **options: Any) -> Self:
        executor = options.get("executor", self.executor)
        return replace(super().with_options(**options), executor=executor)

    def train(self, data: Data, start: Any) -> Any:
        task, learner = self.inner.task, self.inner
        class_weight = getattr(task, "class_weight", None)
        classes, codes = with_class_weights(data, class_weight).classes()
        if len(classes) == 2 and hasattr(task, "class_weight"):  # a classifier of any two labels
            return learner.train(data, start)
        if len(classes) == 2 and self.kind is OneVsAll:
            return OneVsOneLearner(learner, self.executor, False).train(data, start)
        if isinstance(class_weight, dict) or (class_weight and self.kind is OneVsOne):
            data, learner = (
                with_class_weights(data, class_weight),
                learner.with_options(class_weight=None),
            )
        if len(classes) > max(len(data) / 2, 20):
            found = f"{len(classes)} classes in {len(data)} points"
            warn(f"there are {found}; if the labels are quantities, train a regression (svr)")
        data = data.without_weightless_points()
        if checked_start(start, self.kind) and start.classes.tolist() != classes.tolist():
            raise ValueError("start= is a model of other classes")
        coded = replace(data, given_targets=codes)
        return self._model(classes, self._solved(learner, coded, len(classes), start))

    def _solved(
        self, learner: Learner[Any], data: Data, count: int, start: Any
    ) -> Fused | Separate:
        parts = self._parts(count)
        if start is not None:
            begun = (None if _is_blank(model) else model for model in start.models)
            parts = [part._replace(start=model) for part, model in zip(parts, begun, strict=True)]
        models = self._models(learner, data, parts)
        if not isinstance(learner, Task):
            return Separate(tuple(models), data.targets)
        return fuse(models, learner.kernel, data.points, *self._layout(data.targets, count))

    def _model(self, classes: Array, parts: Fused | Separate) -> Multiclass:
        return self.kind(classes, parts)

    def _models(self, learner: Learner[Any], data: Data, parts: list[Part]) -> list[Any]:
        """A model for each part. Time that some leave unused goes to those that ran out."""
        task, quiet = learner.task, learner.with_options(progress=False)
        limits = learner.limits()
        models, due = [part.start for part in parts], list(range(len(parts)))
        shows_bar = limits.progress
        try:
            while due:
                work = partial(_fit_parts, quiet, data, limits)
                jobs = [parts[at]._replace(start=models[at]) for at in due]
                fits = with_bar(distribute(work, jobs, self.executor), len(jobs), "part", shows_bar)
                for at, model in zip(tuple(due), fits, strict=True):
                    models[at] = model
                    due.remove(at)
                    if was_interrupted(model):
                        raise KeyboardInterrupt
                if task and limits.seconds_left > 0:
                    due = [
                        at for at, m in enumerate(models) if m.report.status == Status.TIME_LIMIT
                    ]
        except KeyboardInterrupt:
            return _abandoned(models, due, data)
        return models


def _is_blank(model: Any) -> bool:
    return report_of(model) == UNREACHED and isinstance(model, Machine) and not len(model.support)


def _abandoned(models: list[Any], due: list[int], data: Data) -> list[Any]:
    """After Ctrl-C, a part that was not reached stays as it started, or else is blank."""
    none, kept = np.arange(0), list(models)
    blank = Machine("svc", dot, none, data.points[none], np.zeros(0), 0.0, UNREACHED, SIGNS)
    for at in due:
        model = kept[at] or blank
        kept[at] = replace(model, report=UNREACHED) if isinstance(model, Machine) else model
    if not any(map(was_interrupted, kept)):
        raise KeyboardInterrupt  # no report could say that these parts are unfinished
    return kept


def _fit_parts(
    learner: Learner[Any], data: Data, limits: Limits, parts: Sequence[Part]
) -> Iterator[Any]:
    """The data's targets are positions among the classes. The parts share the seconds."""
    bound = None
    if isinstance(learner, Task):
        bound = bind_shared(learner, data, fits=1)
        learner = learner.with_options(kernel=bound.as_kernel())
        data = replace(data, points=np.arange(len(data)))
    for done, (negative, positive, start) in enumerate(parts):
        others = data.targets >= 0 if negative is None else data.targets == negative
        rows = np.flatnonzero(others | (data.targets == positive))
        part = replace(data[rows], given_targets=np.where(data.targets[rows] == positive, 1, -1))
        if limits.deadline < inf:
            share = limits.divided_by(len(parts) - done).seconds_left
            learner = learner.with_options(time_limit=share)
        if bound is None:
            yield learner.train(part, start)
            continue
        if start is not None:  # its support counts rows of the whole data
            places = np.searchsorted(rows, start.support).clip(max=len(rows) - 1)
            kept = rows[places] == start.support
            start = replace(start, support=places[kept], coefficients=start.coefficients[kept])
        model = learner.train(part, start)
        bias = model.bias + bound.bias_change(rows[model.support], model.coefficients)
        # `fuse` has the real kernel, and this one would carry the whole matrix between processes.
        yield replace(model, kernel=None, support=rows[model.support], bias=bias)


@dataclass(frozen=True, repr=False)
class OneVsOneLearner(_Splitting):
    break_ties: bool
    kind = OneVsOne

    def _parts(self, count: int) -> list[Part]:
        return [Part(low, high) for low, high in pairs(count)]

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
            np.flatnonzero(due), lambda jobs: self._models(rest, numbers, [*starmap(Part, jobs)])
        )
        return solved.fused()

    def _model(self, classes: Array, parts: Fused | Separate) -> Multiclass:
        return OneVsOne(classes, parts, self.break_ties or getattr(self.inner, "break_ties", False))

    def __repr__(self) -> str:
        return f"one_vs_one({self.inner})"


@dataclass(frozen=True, repr=False)
class OneVsAllLearner(_Splitting):
    kind = OneVsAll

    def _parts(self, count: int) -> list[Part]:
        return [Part(None, each) for each in range(count)]

    def _layout(self, codes: Array, count: int) -> tuple[Array, Array]:
        return np.zeros_like(codes), np.arange(count)[None]

    def __repr__(self) -> str:
        return f"one_vs_all({self.inner})"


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
