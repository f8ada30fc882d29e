"""Any of fsvm's learners as a scikit-learn estimator.

The estimator's one real parameter is the learner. So that searches can reach inside it, the options
of its task (the SVM within all the combinators) and of its kernel are shown as parameters too. A
learner is frozen, so setting one of those replaces the learner by a changed copy.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import as_kernel
from fsvm.layers.layered import innermost
from fsvm.layers.many_classes import ONE_VS_ALL, ONE_VS_ONE
from fsvm.layers.questions import has_probabilities, innermost_learner, steps_of
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import LabelsLike
from fsvm.points.layouts import layout_of
from fsvm.sklearn import inputs
from fsvm.sklearn.base import KERNEL_PREFIX, kernel_parameters
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, classes_of, decision, predict, probability
from fsvm.svm.task import Task
from fsvm.svm.tasks.novelty import OneClass


class _Wrapped(BaseEstimator):  # type: ignore[misc]
    """What the estimators around a classifier, a regression and a one-class learner share."""

    def __init__(self, learner: LearnerLike) -> None:
        self.learner = learner

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy that shares the frozen learner, since a pool in it cannot be copied."""
        # scikit-learn clones all the rest, such as the requests for metadata.
        without_learner = copy(self)
        without_learner.__dict__["learner"] = None
        twin: Self = BaseEstimator.__sklearn_clone__(without_learner)
        twin.learner = self.learner
        return twin

    def __sklearn_tags__(self) -> Tags:
        """Let every kind of X through, since only the learner knows what it can read."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = inputs.may_take_gaps(self.learner)
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    @property
    def _task(self) -> Task | None:
        """The SVM inside the learner, if any. Only `fit` may refuse what is not a learner."""
        return self.learner.task if isinstance(self.learner, Learner) else None

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """The learner; and if `deep`, its kernel, its options, and the kernel's parameters."""
        task = self._task if deep else None
        if task is None:
            return {"learner": self.learner}
        return {
            "learner": self.learner,
            "kernel": task.kernel,
            **task.own_options,
            **kernel_parameters(task.kernel),
        }

    def set_params(self, **params: Any) -> Self:
        """Set the learner, then its kernel, then the rest: each decides which names can follow."""
        self.learner = params.pop("learner", self.learner)
        if "kernel" in params and "kernel" in self.get_params():
            self._set_options(kernel=as_kernel(params.pop("kernel")))
        known = self.get_params()
        unknown = sorted(params.keys() - known.keys())
        if unknown:
            raise ValueError(f"Invalid parameter {unknown[0]!r}; this estimator has {list(known)}")
        task = self._task
        if params and task is not None:
            options = {name: value for name, value in params.items() if name in task.own_options}
            kernel_changes = {
                name.removeprefix(KERNEL_PREFIX): value
                for name, value in params.items()
                if name not in task.own_options
            }
            self._set_options(kernel=task.kernel.replace(**kernel_changes), **options)
        return self

    def _set_options(self, **options: object) -> None:
        """Replace the learner by a copy in which the SVM inside has these options, such as C."""
        self.learner = as_learner(self.learner).with_options(**options)

    def fit(
        self,
        X: PointsLike,
        y: LabelsLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: LabelsLike | None = None,
    ) -> Self:
        """Train on X and y. `model_` is then the fitted fsvm model.

        Any folds inside the learner keep together the rows that have the same label in `groups`.
        """
        X = inputs.checked_points(X)
        targets = self._checked_targets(y)
        points = as_points(X)
        weights = inputs.row_weights_of(sample_weight, count=points.shape[0])
        learn = as_learner(self.learner)
        self.model_: Model = learn(X, targets, weights, groups=inputs.as_iterable(groups))
        self._record_columns(points)
        return self

    def _checked_targets(self, y: LabelsLike | None) -> LabelsLike | None:
        """The targets for the learner. A user's own function decides for itself what it takes."""
        learner = as_learner(self.learner)
        if not isinstance(innermost_learner(learner), Task):
            targets = inputs.as_iterable(y)
            inputs.require_one_spelling(() if targets is None else targets)
            return targets
        return inputs.checked_targets(y, learner.regresses, asker=type(self).__name__)

    def _record_columns(self, points: Points) -> None:
        """Set `n_features_in_`, and `feature_names_in_` if every column is named by a string."""
        inputs.forget_columns(self)
        # Points such as strings or graphs have no features to count.
        if len(points.shape) != 2:
            return
        self.n_features_in_ = points.shape[1]
        names = layout_of(points).keys
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _outputs(self, output: Callable[[Model, PointsLike], Array], X: PointsLike) -> Array:
        """`output` of the model. If it refuses the shape of X, the error is in the usual words."""
        model = self._model
        X = inputs.as_iterable(X)
        try:
            return output(model, X)
        except ValueError as error:
            fault = inputs.fault_in_shape(X, vars(self).get("n_features_in_"), type(self).__name__)
            if fault is None:
                raise
            raise ValueError(f"{fault}: {error}") from error

    @property
    def _model(self) -> Model:
        """`model_`, or scikit-learn's own error if there is none yet."""
        check_is_fitted(self)
        return self.model_

    def predict(self, X: PointsLike) -> Array:
        """The label, or the value, of each row of X."""
        return self._outputs(predict, X)


def _gives_probabilities(wrapped: _Wrapped) -> bool:
    """Whether the model has probabilities; or before `fit`, whether it is sure to have them."""
    if "model_" in vars(wrapped):
        return has_probabilities(wrapped.model_)
    steps = steps_of(wrapped.learner) if isinstance(wrapped.learner, Learner) else []
    for step in steps:
        if "probability" in step.outputs:
            return True
        if step in (ONE_VS_ONE, ONE_VS_ALL):
            # It reads only the decisions of its parts, even if they are calibrated.
            return False
    return False


class Classifier(ClassifierMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a learner of classes."""

    @property
    def classes_(self) -> Array:
        """The sorted labels. A user's model that lists none is taken to have −1 and 1."""
        classes = classes_of(self._model)
        return np.array([-1, 1]) if classes is None else classes

    def decision_function(self, X: PointsLike) -> Array:
        """With two classes, a value that is positive for the second; else one for each class."""
        return self._outputs(decision, X)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: PointsLike) -> Array:
        """The probability of each class."""
        return self._outputs(probability, X)

    def score(self, X: PointsLike, y: LabelsLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy; or R², if a user's function has turned out to be a regression."""
        predictions = self.predict(X)
        are_fractions = predictions.dtype.kind == "f" and (predictions % 1).any()
        regresses = classes_of(self._model) is None and are_fractions
        metric = r2_score if regresses else accuracy_score
        return float(metric(y, predictions, sample_weight=sample_weight))


class Regressor(RegressorMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a regression learner."""


class Detector(OutlierMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a one-class learner. It predicts 1 for inliers and −1 for outliers."""

    def _checked_targets(self, y: LabelsLike | None) -> None:
        """A detector ignores y."""

    @property
    def _machine(self) -> Machine:
        machine = innermost(self._model)
        assert isinstance(machine, Machine)
        return machine

    @property
    def offset_(self) -> float:
        """ρ, the value of `score_samples` on the boundary."""
        return -self._machine.bias

    def decision_function(self, X: PointsLike) -> Array:
        """Negative for an outlier. A point just outside the boundary is an inlier, and gets 0."""
        decisions = self._outputs(decision, X)
        is_inlier = decisions > self._machine.threshold
        return np.where(is_inlier, np.maximum(decisions, 0), decisions)

    def score_samples(self, X: PointsLike) -> Array:
        """The decisions without their bias. The lower it is, the stranger the point."""
        return self.decision_function(X) + self.offset_


def estimator(learner: LearnerLike, *, regresses: bool = False) -> Any:
    """The learner as a scikit-learn estimator, for pipelines, searches and ensembles.

    X reaches the learner as it is, with any text, missing values or graphs. Searches can set
    `C`, `nu`, `epsilon`, `kernel`, and the kernel's parameters, as in `kernel__sigma`.

    It passes `check_estimator`, with two exceptions. A flat X is accepted, since a point may be one
    number. And a weight equals repeating a row to seven digits only at `tolerance=1e-10`, and never
    under `calibrated`, whose folds split the repeats.

    Args:
        learner: Any of fsvm's learners, or a function of your own.
        regresses: Whether such a function is a regression. scikit-learn asks before any training,
            to choose its folds and to fill its ensembles, and is otherwise told of a classifier.

    Returns:
        A classifier, a regressor or an outlier detector, whose `model_` is the fitted model. It has
        `predict_proba` if the learner is `calibrated`, or once a function of your own has given a
        model with probabilities.

    Raises:
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import dot, imputed, svc
        >>> fitted = estimator(imputed(svc(dot))).fit([[0], [None], [4], [5]], list("aabb"))
        >>> fitted.predict([[1], [6]]).tolist()
        ['a', 'b']
    """
    checked = as_learner(learner)
    if checked.regresses or (regresses and checked.task is None):
        return Regressor(learner)
    if isinstance(innermost_learner(checked), OneClass):
        return Detector(learner)
    return Classifier(learner)
