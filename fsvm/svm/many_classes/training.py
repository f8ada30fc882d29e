"""What `one_vs_one` and `one_vs_all` share: making a classifier of many classes from one of two.

Both replace each label by its *code*, which is its position among the sorted labels. They split
the data into binary subproblems, and train a two-class machine, called a *part*, on each of them
(see subproblems.py). The abstract methods of `MulticlassLearner` are the ways in which they differ.

A *task* is an SVM's own learner, such as `svc(kernel)`, and is *bare* if no combinator is around
it. The parts of a bare task have one kernel, so they are *fused*: stored together, with each
support vector kept once. Any other parts stay `Separate`.
"""

from abc import abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import ClassVar, Self, cast

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.svm.class_weights import ClassWeight, with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Combinator, Learner, checked_start
from fsvm.svm.many_classes.model import Multiclass
from fsvm.svm.many_classes.parts import Fused, Separate, fuse
from fsvm.svm.many_classes.subproblems import (
    BinarySubproblem,
    is_blank,
    train_machines,
    train_parts,
)
from fsvm.svm.model import Model
from fsvm.svm.task import Task

# These tasks take any two labels. Every other learner must be given −1 and 1.
CLASSIFYING_TASKS = ("svc", "nu_svc")

# So few classes are plausible even with a point or two in each, and so earn no warning.
PLAUSIBLE_CLASSES = 20


def class_weights_of(learner: Learner[Model]) -> ClassWeight:
    """The class weights of the task inside a learner. A user's function has none."""
    return None if learner.task is None else learner.task.class_weights


@dataclass(frozen=True, repr=False)
class MulticlassLearner(Combinator[Multiclass]):
    """`inner`, trained on each of several binary subproblems, by the workers of `executor`."""

    executor: Executor | None

    model_type: ClassVar[type[Multiclass]]
    keeps_points = True

    @staticmethod
    @abstractmethod
    def subproblems(class_count: int) -> list[BinarySubproblem]:
        """The subproblem of each part, in order."""

    @abstractmethod
    def _groups(self, codes: Array, class_count: int) -> tuple[Array, Array]:
        """Each row's group, and for each group, the parts in which its rows can be support vectors.

        `fuse` uses these to store a row's coefficients for those parts only.
        """

    @abstractmethod
    def _weighs_classes_first(self, class_weights: ClassWeight) -> bool:
        """Whether these class weights apply to the whole data, and not within each subproblem."""

    @abstractmethod
    def _model(self, classes: Array, parts: Fused | Separate) -> Multiclass:
        """The model that decides by these parts."""

    def _for_two_classes(self) -> Learner[Model] | None:
        """A learner that is better suited to data of only two classes, if there is one."""
        if self.task is not None and self.task.name in CLASSIFYING_TASKS:
            return self.inner
        return None

    def train(self, data: Data, start: Model | None) -> Multiclass:
        """Encode the labels, apply the class weights, and train a part on each subproblem."""
        self._require_a_learner_of_labels()
        # A class whose weight is zero is as good as absent, so it gets no code.
        class_weights = class_weights_of(self.inner)
        weighted = with_class_weights(data, class_weights)
        classes, codes = weighted.classes()
        substitute = self._for_two_classes() if len(classes) == 2 else None
        if substitute is not None:
            # Its model may be a single machine, which has the same attributes.
            return cast(Multiclass, substitute.train(data, start))

        # The parts of a bare task share one kernel, so it is fitted to all their rows at once.
        learner = self.inner.with_fitted_kernel(data) if self.inner is self.task else self.inner
        if self._weighs_classes_first(class_weights):
            data = weighted
            learner = learner.with_options(class_weight=None)
        _warn_if_labels_look_like_quantities(len(classes), len(data))
        coded = replace(data.without_weightless_points(), given_targets=codes)
        earlier = self._checked_start(start, classes)
        return self._model(classes, self._train_parts(learner, coded, len(classes), earlier))

    def _require_a_learner_of_labels(self) -> None:
        """Refuse a one-class SVM. A regression will do, since it can fit −1 and 1."""
        if self.task is not None and self.task.name == "one_class":
            raise TypeError(
                f"{self.model_type.scheme} needs a learner that tells two classes apart, but "
                "one_class ignores the labels; use svc or nu_svc"
            )

    def _checked_start(self, start: Model | None, classes: Array) -> Multiclass | None:
        """The model to resume from. Parts are matched by position, so its classes must be these."""
        earlier = checked_start(start, self.model_type)
        if earlier is not None and earlier.classes.tolist() != classes.tolist():
            raise ValueError("start= is a model of other classes")
        return earlier

    def _train_parts(
        self, learner: Learner[Model], data: Data, class_count: int, start: Multiclass | None
    ) -> Fused | Separate:
        """Train a binary model, or part, for each subproblem. The targets are class numbers.

        If the learner is a `Task` with nothing wrapped around it, its parts are plain machines with
        one kernel. They are then fused, so as to share their support vectors.
        """
        subproblems = self.subproblems(class_count)
        if start is not None:
            # A blank part is the placeholder for one that Ctrl-C kept from training. It has no
            # solution to resume, nor even the learner's kernel, so its subproblem starts afresh.
            subproblems = [
                subproblem if is_blank(part) else subproblem.resuming(part)
                for subproblem, part in zip(subproblems, start.models, strict=True)
            ]
        if not isinstance(learner, Task):
            models = train_parts(learner, data, subproblems, self.executor)
            return Separate(tuple(models), codes=data.targets)
        machines = train_machines(learner, data, subproblems, self.executor)
        groups, serves = self._groups(data.targets, class_count)
        return fuse(machines, learner.kernel, data.points, groups, serves)

    def with_options(self, **options: object) -> Self:
        """The learner with these options changed in `inner`, and with its own `executor` too."""
        executor = cast(Executor | None, options.get("executor", self.executor))
        return replace(super().with_options(**options), executor=executor)


def _warn_if_labels_look_like_quantities(class_count: int, point_count: int) -> None:
    """Warn if there are many classes, with fewer than two points in the average one."""
    if class_count > max(point_count / 2, PLAUSIBLE_CLASSES):
        found = f"{class_count} classes in {point_count} points"
        warn(f"there are {found}; if the labels are quantities, train a regression (svr)")
