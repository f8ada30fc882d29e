"""Any of fsvm's learners as a scikit-learn estimator.

The estimator's one real parameter is the learner. So that searches can reach inside it, the options
of its task (the SVM within all the combinators) and of its kernel are shown as parameters too. A
learner is frozen, so setting one of those replaces the learner by a changed copy.

Terms:
    learner: A function from training data to a model.
    combinator: A learner that wraps another, as `standardized(svc(...))` does.
    layers: A learner and those inside it, outermost first.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fsvm._base.arrays import Array
from fsvm.combinators.calibrated import CalibratedLearner
from fsvm.kernels.kernel import as_kernel
from fsvm.learners.novelty import OneClass
from fsvm.models.model import Model, classes_of, decision, predict, probability
from fsvm.points.forms import PointsLike, as_points
from fsvm.points.labels import LabelsLike
from fsvm.sklearn.base import KERNEL_PREFIX, kernel_parameters
from fsvm.training.learner import LearnerLike, as_learner
from fsvm.training.task import Task

# A search may set those of these options that the task has.
_TASK_OPTIONS = ("C", "nu", "epsilon")


class _Wrapped(BaseEstimator):  # type: ignore[misc]
    """What the estimators around a classifier, a regression and a one-class learner share."""

    def __init__(self, learner: LearnerLike) -> None:
        self.learner = learner

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy that shares the frozen learner, since a pool in it cannot be copied."""
        return type(self)(self.learner)

    def __sklearn_tags__(self) -> Tags:
        """Let every kind of X through, since only the learner knows what it can read."""
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """The learner; and if `deep`, its kernel, its options, and the kernel's parameters."""
        task = as_learner(self.learner).task if deep else None
        if task is None:
            return {"learner": self.learner}
        fields = vars(task)
        options = {name: fields[name] for name in _TASK_OPTIONS if name in fields}
        return {
            "learner": self.learner,
            "kernel": task.kernel,
            **options,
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
        task = as_learner(self.learner).task
        if params and task is not None:
            options = {name: value for name, value in params.items() if name in _TASK_OPTIONS}
            kernel_changes = {
                name.removeprefix(KERNEL_PREFIX): value
                for name, value in params.items()
                if name not in _TASK_OPTIONS
            }
            self._set_options(kernel=task.kernel.replace(**kernel_changes), **options)
        return self

    def _set_options(self, **options: object) -> None:
        """Replace the learner by a copy in which the SVM inside has these options, such as C."""
        self.learner = as_learner(self.learner).with_options(**options)

    def fit(
        self, X: PointsLike, y: LabelsLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on X and y. `model_` is then the fitted fsvm model."""
        self.model_: Model = as_learner(self.learner)(X, y, sample_weight)
        # Points such as strings or graphs have no features to count.
        shape = as_points(X).shape
        if len(shape) == 2:
            self.n_features_in_ = shape[1]
        return self

    @property
    def _model(self) -> Model:
        """`model_`, or scikit-learn's own error if there is none yet."""
        check_is_fitted(self)
        return self.model_

    def predict(self, X: PointsLike) -> Array:
        """The label, or the value, of each row of X."""
        return predict(self._model, X)


def _may_give_probabilities(wrapped: _Wrapped) -> bool:
    """Whether the learner is calibrated, or is a user's function, which might give any model."""
    layers = as_learner(wrapped.learner).layers()
    innermost = layers[-1]
    is_users_own = not isinstance(innermost, Task)
    return is_users_own or any(isinstance(layer, CalibratedLearner) for layer in layers)


class Classifier(ClassifierMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a learner of classes."""

    @property
    def classes_(self) -> Array:
        """The sorted labels. A user's model that lists none is taken to have −1 and 1."""
        classes = classes_of(self._model)
        return np.array([-1, 1]) if classes is None else classes

    def decision_function(self, X: PointsLike) -> Array:
        """With two classes, a value that is positive for the second; else one for each class."""
        return decision(self._model, X)

    @available_if(_may_give_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: PointsLike) -> Array:
        """The probability of each class."""
        return probability(self._model, X)


class Regressor(RegressorMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a regression learner."""


class Detector(OutlierMixin, _Wrapped):  # type: ignore[misc]
    """The estimator around a one-class learner. It predicts 1 for inliers and −1 for outliers."""

    def decision_function(self, X: PointsLike) -> Array:
        """A value that is negative for outliers."""
        return decision(self._model, X)


def estimator(learner: LearnerLike) -> Any:
    """The learner as a scikit-learn estimator, for pipelines, searches and ensembles.

    X reaches the learner as it is, with any text, missing values or graphs. Searches can set
    `C`, `nu`, `epsilon`, `kernel`, and the kernel's parameters, as in `kernel__sigma`.

    Args:
        learner: Any of fsvm's learners. A function of your own is taken for a classifier.

    Returns:
        A classifier, a regressor or an outlier detector, whose `model_` is the fitted model. It has
        `predict_proba` if the learner is `calibrated`.

    Raises:
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import dot, imputed, svc
        >>> fitted = estimator(imputed(svc(dot))).fit([[0], [None], [4], [5]], list("aabb"))
        >>> fitted.predict([[1], [6]]).tolist()
        ['a', 'b']
    """
    innermost = as_learner(learner).layers()[-1]
    if innermost.regresses:
        return Regressor(learner)
    if isinstance(innermost, OneClass):
        return Detector(learner)
    return Classifier(learner)
