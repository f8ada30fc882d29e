"""What a learner is: a frozen function from data to a model.

A user only calls a learner. Combinators, searches and tuning need a little more, and the methods of
`Learner` are all that they may ask.

A *task* is an SVM's own learner, such as `svc(kernel)`. A *combinator* is a learner built around
another, such as `calibrated(svc(kernel))`. A learner's *layers* are its combinators and the learner
inside them.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import toolz
from numpy.typing import ArrayLike

from fsvm._base.errors import ConvergenceWarning, Interrupted, numbered_as, warn
from fsvm.kernels.evaluation.reading import EVERYTHING, Reading
from fsvm.kernels.fitting import awaits_training, fitted_kernel
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points, PointsLike, as_given
from fsvm.points.labels import LabelsLike
from fsvm.solver.limits import NO_LIMITS, Limits
from fsvm.solver.report import Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.model import LearnerLike as LearnerLike
from fsvm.svm.model import Model, report_of
from fsvm.svm.parallel import stop_if_abandoned

if TYPE_CHECKING:
    from fsvm.svm.task import Task

M = TypeVar("M", bound=Model, covariant=True)
SomeModel = TypeVar("SomeModel", bound=Model)


class Learner(ABC, Generic[M]):
    """A frozen function from data to a model: `learn(xs, targets, weights=None)`."""

    def __call__(
        self,
        xs: PointsLike,
        targets: LabelsLike | None = None,
        weights: ArrayLike | None = None,
        *,
        start: Model | None = None,
        groups: LabelsLike | None = None,
    ) -> M:
        """Train. `start` is an earlier model to resume from, whose rows must come first in `xs`.

        `groups` has a label for each row. Any folds inside the learner keep each group together.
        """
        try:
            model = self.train(self.read_data(xs, targets, weights, groups), start)
        except Interrupted:
            raise
        except KeyboardInterrupt:
            raise Interrupted(start) from None
        return warn_if_unfinished(model)

    def read_data(
        self,
        xs: PointsLike,
        targets: LabelsLike | None,
        weights: ArrayLike | None,
        groups: LabelsLike | None = None,
    ) -> Data:
        """The caller's arguments, checked."""
        return as_data(xs, targets, weights, groups)

    @abstractmethod
    def train(self, data: Data, start: Model | None) -> M:
        """The model for checked data. If it stopped short, only its report says so."""

    def layers(self) -> list["Learner[Model]"]:
        """This learner and those inside it, outermost first."""
        return [self]

    @property
    def task(self) -> "Task | None":
        """The SVM inside all the combinators, or None if there is a user's function instead."""
        return None

    @property
    def regresses(self) -> bool:
        """Whether the targets are amounts to predict, and not classes."""
        return False

    @property
    def model_kind(self) -> Hashable:
        """A value that is equal for layers whose models are built alike.

        A search compares these, to tell whether one learner can resume from another's model.
        """
        return type(self)

    def reading(self, points: Points) -> Reading:
        """Which columns of these points it reads, and as what. Preprocessors are fitted by this."""
        return EVERYTHING

    def with_options(self, **options: object) -> Self:
        """The learner with these options changed, in every layer that has them."""
        return self

    def with_fitted_kernel(self, data: Data) -> Self:
        """The learner, with any settings of its kernel that await training decided by this data.

        The data must be as the task sees it.
        """
        task = self.task
        if task is None or not awaits_training(task.kernel):
            return self
        counted = data[data.counted_rows]
        with numbered_as(counted.rows):
            return self.with_options(kernel=fitted_kernel(task.kernel, counted.points))

    def limits(self) -> Limits:
        """The deadline, the most solver steps and the progress display, for a fit starting now."""
        return NO_LIMITS

    def with_limits(self, limits: Limits) -> Self:
        """The learner that may use the time that these limits leave, and shows their progress."""
        return self.with_options(time_limit=limits.seconds_left, progress=limits.progress)

    def stays_optimal(self, model: Model, other: "Learner[Model]", data: Data) -> bool:
        """Whether `model`, which this learner gave, is known to be what `other` would give too.

        A search can then reuse the model and skip a fit. False is always a safe answer.
        """
        return False


@dataclass(frozen=True, repr=False)
class Combinator(Learner[M]):
    """A learner built around another. Unless it says otherwise, `inner` answers for it."""

    inner: Learner[Model]

    # If `inner` sees the points unchanged, then fits to parts of them can share a kernel matrix.
    keeps_points: ClassVar[bool] = False
    # Whether it learns from how `inner` does on held-out rows, as `calibrated` does.
    holds_rows_out: ClassVar[bool] = False
    # Whether it must be given the targets in the caller's own units, and not standardised.
    needs_raw_targets: ClassVar[bool] = False

    def preprocess(self, data: Data) -> Data:
        """The data as `inner` will see it. Tuning uses this to reach the task inside."""
        return data

    def layers(self) -> list[Learner[Model]]:
        return [self, *self.inner.layers()]

    @property
    def task(self) -> "Task | None":
        return self.inner.task

    @property
    def regresses(self) -> bool:
        return self.inner.regresses

    def reading(self, points: Points) -> Reading:
        return self.inner.reading(points)

    def with_options(self, **options: object) -> Self:
        return replace(self, inner=self.inner.with_options(**options))

    def limits(self) -> Limits:
        return self.inner.limits()


def combinators_of(learner: Learner[Model]) -> list[Combinator[Model]]:
    """The combinators around the innermost learner, outermost first."""
    return [layer for layer in learner.layers() if isinstance(layer, Combinator)]


@dataclass(frozen=True, repr=False)
class UserLearner(Learner[Model]):
    """A function `(xs, targets, weights=None)` that a user wrote, as one of our learners."""

    function: LearnerLike

    def train(self, data: Data, start: Model | None) -> Model:
        """Call the function on the points in the form that the user gave, and check its result."""
        stop_if_abandoned()
        # The function need not take these options, so each is passed only if the caller gave it.
        options = {"weights": data.given_weights, "start": start}
        # Groups matter only to a function that makes folds, which says so by naming them.
        if data.groups is not None and _has_parameter(self.function, "groups"):
            options["groups"] = data.groups
        given = {name: value for name, value in options.items() if value is not None}
        with numbered_as(data.rows):
            model: object = self.function(as_given(data.points), data.given_targets, **given)
        if not isinstance(model, Model):
            raise TypeError(f"{self} returned a {type(model).__name__}, which has no decision(xs)")
        return model

    def __repr__(self) -> str:
        return _name_of(self.function)


def _has_parameter(function: LearnerLike, name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except (TypeError, ValueError):
        # Some compiled functions have no signature.
        return False


def as_learner(learner: LearnerLike) -> Learner[Any]:
    """One of our learners as it is, or a user's function wrapped as one."""
    if isinstance(learner, Learner):
        return learner
    if not callable(learner) or isinstance(learner, Kernel) or _is_fsvm_function(learner):
        raise TypeError(f"expected a learner, such as svc(kernel), not {_name_of(learner):.60}")
    return UserLearner(learner)


def _is_fsvm_function(function: LearnerLike) -> bool:
    """Whether this is `svc` itself, say, where `svc(kernel)` was meant.

    The F# solvers are learners once they have their settings: `smo(kernel=k, parameters=p)`.
    """
    if isinstance(function, partial | toolz.curry) and "parameters" in function.keywords:
        return False
    return str(getattr(function, "__module__", "")).startswith("fsvm.")


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", function))


def checked_start(start: Model | None, kind: type[SomeModel]) -> SomeModel | None:
    """`start`, which must be None or the kind of model that a learner makes."""
    if start is None or isinstance(start, kind):
        return start
    raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")


def was_interrupted(model: Model) -> bool:
    """Whether Ctrl-C ended the model's training."""
    report = report_of(model)
    return report is not None and report.status == Status.INTERRUPTED


def warn_if_unfinished(model: SomeModel) -> SomeModel:
    """The model, with a warning if it stopped short. After Ctrl-C it is raised in `Interrupted`."""
    if was_interrupted(model):
        raise Interrupted(model)
    report = report_of(model)
    if report is not None and not report.converged:
        gap = "" if report.kkt_gap == inf else f", with a KKT gap of {report.kkt_gap:.3g}"
        warn(f"training stopped short{gap}: {report.advice}", ConvergenceWarning)
    return model
