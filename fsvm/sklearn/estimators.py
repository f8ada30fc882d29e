"""The five estimators."""

from dataclasses import replace
from inspect import signature
from math import nextafter
from typing import Any, Self

import numpy as np
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, column_or_1d, compute_class_weight
from sklearn.utils._param_validation import Hidden, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite

from fsvm._base.arrays import Array
from fsvm.combinators.calibrated import Calibrated, CalibratedLearner
from fsvm.learners import classification, novelty, regression
from fsvm.models.expansion import in_chunks
from fsvm.models.machine import Machine
from fsvm.models.model import part_decisions
from fsvm.sklearn.base import Estimator
from fsvm.training.data import Data, as_data
from fsvm.training.task import Task

# scikit-learn is removing `probability`, so the two classifiers declare it for themselves.
_NO_PROBABILITY = getattr(svm.SVC(), "probability", False)
_PROBABILITY = {"probability": ["boolean", Hidden(StrOptions({"deprecated"}))]}


def _initialise(inherited: Any, self: Any, **parameters: Any) -> None:
    known = signature(inherited).parameters
    inherited(**{name: value for name, value in parameters.items() if name in known})
    self.probability = parameters["probability"]


def _gives_probabilities(estimator: Any) -> bool:
    if estimator.probability == "deprecated" or not estimator.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class _Classifier(Estimator):
    class_weight: Any
    random_state: Any
    break_ties: bool
    _calibrated: Any
    decision_function_shape: str

    def _data(self, points: Any, y: Any, sample_weight: Any) -> Data:
        assert_all_finite(y := column_or_1d(y, warn=True), input_name="y")
        check_classification_targets(y)
        data = as_data(points, y, sample_weight)
        classes, codes = np.unique(y, return_inverse=True)
        factors = compute_class_weight(self.class_weight, classes=classes, y=y)
        self.classes_, _ = replace(data, given_weights=data.weights * factors[codes]).classes()
        self._class_weights = dict(zip(classes.tolist(), factors.tolist(), strict=True))
        self.class_weight_ = factors[np.isin(classes, self.classes_)]
        return data

    def _task_options(self) -> dict[str, Any]:
        """Class weights stay apart from the rows' weights, so that probabilities ignore them."""
        return super()._task_options() | {"class_weight": self.class_weight and self._class_weights}

    def _publish(self, model: Any, points: Any) -> None:
        if isinstance(model, Machine):  # LIBSVM gives a decision of zero to the later class
            model = replace(model, threshold=nextafter(0, -1))
        else:
            model = replace(model, order=np.arange(len(model.classes)))
        super()._publish(model, points)
        if self._calibrated:
            self._calibrated = replace(self._calibrated, model=self._predictor)

    def _train(self, task: Task, data: Data) -> Any:
        self._calibrated = None
        if not hasattr(self, "predict_proba"):
            return task.train(data, None)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self._calibrated = model = CalibratedLearner(task, 5, seed, takes_lone_points=True).train(
            data, None
        )
        return model.model if isinstance(model, Calibrated) else model

    def decision_function(self, X: Any) -> Array:
        """A column for each class, or for each pair if `decision_function_shape` is "ovo"."""
        points = self._points(X)
        if self.decision_function_shape == "ovo" and len(self.classes_) > 2:
            return -in_chunks(lambda chunk: part_decisions(self._predictor, chunk), points)
        model = self._predictor  # here, scikit-learn gives a zero's vote to the earlier class
        model = model if isinstance(model, Machine) else replace(model, order=None)
        return np.asarray(model.decision(points))

    def predict(self, X: Any) -> Array:
        """The label of each row of X, by votes and not by probabilities."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and (scores := self.decision_function(X)).ndim > 1:
            return np.asarray(self.classes_[scores.argmax(axis=1)])
        return super().predict(X)

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Each class's probability."""
        points = self._points(X)
        if self._calibrated is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return np.asarray(self._calibrated.probability(points))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of each class's probability."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> Array:
        return -self._calibrated.slopes if self._calibrated else np.zeros(0)

    @property
    def probB_(self) -> Array:
        return np.array(self._calibrated.offsets) if self._calibrated else np.zeros(0)


class SVC(_Classifier, svm.SVC):  # type: ignore[misc]
    """`sklearn.svm.SVC`, whose `kernel` may also be any fsvm kernel."""

    _task, _task_parameters = classification.SVC, ("C",)
    _parameter_constraints = {**svm.SVC._parameter_constraints, **_PROBABILITY}  # noqa: RUF012

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: Any = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: Any = _NO_PROBABILITY,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        _initialise(super().__init__, **locals())


class NuSVC(_Classifier, svm.NuSVC):  # type: ignore[misc]
    """`sklearn.svm.NuSVC`, whose `kernel` may also be any fsvm kernel."""

    _task, _task_parameters = classification.NuSVC, ("nu",)
    _parameter_constraints = {**svm.NuSVC._parameter_constraints, **_PROBABILITY}  # noqa: RUF012

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: Any = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: Any = _NO_PROBABILITY,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        _initialise(super().__init__, **locals())


class _Regressor(Estimator):
    def _data(self, points: Any, y: Any, sample_weight: Any) -> Data:
        return as_data(points, column_or_1d(y, warn=True), sample_weight)


class SVR(_Regressor, svm.SVR):  # type: ignore[misc]
    """`sklearn.svm.SVR`, whose `kernel` may also be any fsvm kernel."""

    _task, _task_parameters = regression.SVR, ("C", "epsilon")


class NuSVR(_Regressor, svm.NuSVR):  # type: ignore[misc]
    """`sklearn.svm.NuSVR`, whose `kernel` may also be any fsvm kernel."""

    _task, _task_parameters = regression.NuSVR, ("C", "nu")


class OneClassSVM(Estimator, svm.OneClassSVM):  # type: ignore[misc]
    """`sklearn.svm.OneClassSVM`, whose `kernel` may also be any fsvm kernel."""

    _task, _task_parameters = novelty.OneClass, ("nu",)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the region where X lies. `y` is ignored."""
        self.offset_ = -super().fit(X, None, sample_weight).intercept_
        return self

    def decision_function(self, X: Any) -> Array:
        """Negative for an outlier. A point within `tol` outside the boundary is put on it."""
        points = self._points(X)
        scores = self._predictor.decision(points)
        return np.asarray(np.where(scores > self.model_.threshold, np.maximum(scores, 0), scores))
