"""The combinators that make a classifier of many classes from one of two."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.combinators.small_pairs import UNREACHED
from fsvm.kernels.vector import dot
from fsvm.models.machine import Machine
from fsvm.models.model import report_of
from fsvm.models.multiclass import Multiclass
from fsvm.models.parts import SIGNS, Fused, Separate, fuse
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.training.class_weights import with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import (
    Combinator,
    Learner,
    checked_start,
    was_interrupted,
)
from fsvm.training.parallel import distribute
from fsvm.training.progress import with_bar
from fsvm.training.sharing import bind_shared
from fsvm.training.task import Task


class Subproblem(NamedTuple):
    """One two-class question: a class against another, or against all the rest."""

    negative: int | None
    positive: int
    start: Any = None


@dataclass(frozen=True, repr=False)
class MulticlassLearner(Combinator[Multiclass]):
    executor: Executor | None
    kind: ClassVar[type[Multiclass]]
    keeps_points = True

    @abstractmethod
    def _parts(self, count: int) -> list[Subproblem]: ...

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
        if len(classes) == 2 and (other := self._for_two_classes()):
            return other.train(data, start)
        if isinstance(class_weight, dict) or (class_weight and self.kind.scheme == "one_vs_one"):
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

    def _for_two_classes(self) -> Learner[Any] | None:
        return None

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

    def _models(self, learner: Learner[Any], data: Data, parts: list[Subproblem]) -> list[Any]:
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
    learner: Learner[Any], data: Data, limits: Limits, parts: Sequence[Subproblem]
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
