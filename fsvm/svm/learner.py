"""What a learner is: a frozen function from data to a model.

There are three kinds. A `Task` is an SVM's own learner, such as `svc(kernel)`. A `UserLearner` is a
function that a user wrote. A `Layer`, in fsvm/layers, is a combinator around another learner.
"""

import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import toolz
from numpy.typing import ArrayLike

from fsvm._base import schema
from fsvm._base.ctrl_c import until_ctrl_c
from fsvm._base.errors import ConvergenceWarning, Interrupted, numbered_as, warn
from fsvm.kernels.evaluation.functions import applied_function
from fsvm.kernels.evaluation.remembered import forgetting_images, remembering_images
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import PointsLike, as_given
from fsvm.points.labels import LabelsLike
from fsvm.solver.limits import Limits
from fsvm.solver.report import Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.model import Fitted, LearnerLike as LearnerLike, Model, report_of
from fsvm.svm.parallel import stop_if_abandoned
from fsvm.svm.plans import Plan, alone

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
        with remembering_images():
            model = until_ctrl_c(
                lambda: self.train(self.read_data(xs, targets, weights, groups), start),
                interrupted=lambda best: Interrupted(start if best is None else best),
            )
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

    def plan(self, data: Data, start: Model | None) -> Plan[M]:
        """`train` as a plan, whose problems can be solved together with those of other fits."""
        return alone(partial(self.train, data, start))

    @property
    def task(self) -> "Task | None":
        """The SVM inside all the combinators, or None if there is a user's function instead."""
        return None

    @property
    def regresses(self) -> bool:
        """Whether the targets are amounts to predict, and not classes."""
        return False

    @property
    def keeps_points(self) -> bool:
        """Whether only its task looks at the points, so that fits can share a kernel matrix."""
        return False

    def with_options(self, **options: object) -> Self:
        """The learner with these options changed, in every layer that has them."""
        return self

    def limits(self) -> Limits:
        """The deadline, the most solver steps and the progress display, for a fit starting now."""
        return Limits() if self.task is None else self.task.limits()


@schema.pickled_as("own_learner")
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
        with numbered_as(data.rows), forgetting_images():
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
    if isinstance(learner, Fitted):
        raise TypeError("expected a learner, such as svc(kernel), not a model that one has trained")
    if isinstance(learner, partial | toolz.curry) and _is_fsvm_function(learner):
        raise TypeError(
            f"expected a learner, such as svc(kernel), but {_name_of(learner)} awaits an argument"
        )
    if not callable(learner) or isinstance(learner, Kernel) or _is_fsvm_function(learner):
        raise TypeError(f"expected a learner, such as svc(kernel), not {_name_of(learner):.60}")
    return UserLearner(learner)


def _is_fsvm_function(function: LearnerLike) -> bool:
    """Whether this is `svc` itself, say, where `svc(kernel)` was meant.

    The F# solvers are learners once they have their settings: `smo(kernel=k, parameters=p)`.
    """
    if isinstance(function, partial | toolz.curry) and "parameters" in function.keywords:
        return False
    # A user's own family of learners, or of kernels, is known by its formula.
    is_family = hasattr(applied_function(function), "formula")
    return is_family or str(getattr(function, "__module__", "")).startswith("fsvm.")


def _name_of(function: Any) -> str:
    return str(getattr(applied_function(function), "__name__", function))


def checked_start(start: Model | None, kind: type[SomeModel]) -> SomeModel | None:
    """`start`, which must be None or the kind of model that a learner makes."""
    if start is None or isinstance(start, kind):
        return start
    raise TypeError(f"start= needs a model that this kind of learner made, not {start!r:.80}")


def warn_if_unfinished(model: SomeModel) -> SomeModel:
    """The model, with a warning if it stopped short. Whoever pressed Ctrl-C needs none."""
    report = report_of(model)
    if report is not None and report.status not in (Status.CONVERGED, Status.INTERRUPTED):
        gap = "" if report.kkt_gap == inf else f", with a KKT gap of {report.kkt_gap:.3g}"
        warn(f"training stopped short{gap}: {report.advice}", ConvergenceWarning)
    return model
