"""Any of fsvm's learners as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fsvm._base.arrays import Array
from fsvm.combinators.calibrated import CalibratedLearner
from fsvm.kernels.kernel import as_kernel
from fsvm.models.model import decision, predict, probability
from fsvm.points.forms import as_points
from fsvm.training.learner import LearnerLike, as_learner

_OPTIONS = ("C", "nu", "epsilon")


class _Wrapped(BaseEstimator):  # type: ignore[misc]
    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.learner)  # a learner is frozen, and may hold a pool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        if not deep or not (task := as_learner(self.learner).task):
            return {"learner": self.learner}
        own = {name: getattr(task, name) for name in _OPTIONS if hasattr(task, name)}
        inner = {f"kernel__{name}": value for name, value in task.kernel.parameters.items()}
        return {"learner": self.learner, "kernel": task.kernel, **own, **inner}

    def set_params(self, **params: Any) -> Self:
        self.learner = params.pop("learner", self.learner)
        if "kernel" in params and "kernel" in self.get_params():
            self.learner = self.learner.with_options(kernel=as_kernel(params.pop("kernel")))
        if unknown := sorted(params.keys() - (known := self.get_params())):
            raise ValueError(f"Invalid parameter {unknown[0]!r}; this estimator has {list(known)}")
        if params:
            own = {name: params.pop(name) for name in _OPTIONS if name in params}
            inner = {name.removeprefix("kernel__"): value for name, value in params.items()}
            self.learner = self.learner.with_options(kernel=known["kernel"].replace(**inner), **own)
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on X and y. `model_` is then the fitted fsvm model."""
        self.model_ = as_learner(self.learner)(X, y, sample_weight)
        if len(shape := as_points(X).shape) == 2:
            self.n_features_in_ = shape[1]
        return self

    @property
    def _model(self) -> Any:
        check_is_fitted(self)
        return self.model_

    def predict(self, X: Any) -> Array:
        """The label, or the value, of each row of X."""
        return predict(self._model, X)


def _is_calibrated(wrapped: _Wrapped) -> bool:
    layers = as_learner(wrapped.learner).layers()
    is_known = hasattr(layers[-1], "kernel")
    return not is_known or any(isinstance(layer, CalibratedLearner) for layer in layers)


class Classifier(ClassifierMixin, _Wrapped):  # type: ignore[misc]
    @property
    def classes_(self) -> Array:
        classes = getattr(self._model, "classes", None)
        return np.array([-1, 1]) if classes is None else np.asarray(classes)

    def decision_function(self, X: Any) -> Array:
        """With two classes, a value that is positive for the second; else one for each class."""
        return decision(self._model, X)

    @available_if(_is_calibrated)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The probability of each class."""
        return probability(self._model, X)


class Regressor(RegressorMixin, _Wrapped):  # type: ignore[misc]
    pass


class Detector(OutlierMixin, _Wrapped):  # type: ignore[misc]
    def decision_function(self, X: Any) -> Array:
        """A value that is negative for outliers."""
        return decision(self._model, X)


def estimator(learner: LearnerLike) -> Any:
    """The learner as a scikit-learn estimator, for pipelines, searches and ensembles.

    X reaches the learner as it is, with any text, gaps or graphs. Searches can set `C`, `nu`,
    `epsilon`, `kernel`, and the kernel's parameters, as in `kernel__sigma`.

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
    task = as_learner(learner).layers()[-1]
    if task.regresses:
        return Regressor(learner)
    return Classifier(learner) if getattr(task, "sums_to_zero", True) else Detector(learner)
