"""The five estimators. base.py does the fitting, and each class here adds what its task needs.

Each one inherits from its namesake in scikit-learn, but only for the parameters and the tags.
"""

from dataclasses import dataclass, replace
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
from fsvm.layers.calibrated import CALIBRATED
from fsvm.layers.layered import Layered
from fsvm.points.forms import Points, PointsLike
from fsvm.sklearn.base import ColumnLike, Estimator
from fsvm.sklearn.functions import EstimatorModel
from fsvm.sklearn.inputs import require_one_spelling
from fsvm.svm.class_weights import ClassWeight
from fsvm.svm.data import Data, as_data
from fsvm.svm.expansion import in_chunks
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import JUST_BELOW_ZERO
from fsvm.svm.task import Task
from fsvm.svm.tasks import classification, novelty, regression

# scikit-learn is removing `probability`, so the two classifiers declare it for themselves. Its
# default is the installed version's, which is False or "deprecated".
_NO_PROBABILITY = svm.SVC().get_params().get("probability", False)

# LIBSVM fits its sigmoids to the decisions from this many folds.
CALIBRATION_FOLDS = 5

# Seeds are drawn from below this number, so that they fit a 32-bit integer on every platform.
SEED_LIMIT = 2**31


def _constraints_with_probability(namesake: type[svm.SVC | svm.NuSVC]) -> dict[str, object]:
    """The values that scikit-learn allows for each parameter, with those for `probability`."""
    inherited = namesake._parameter_constraints  # noqa: SLF001
    return {**inherited, "probability": ["boolean", Hidden(StrOptions({"deprecated"}))]}


def _asks_for_probabilities(estimator: "_Classifier") -> bool:
    return estimator.probability != "deprecated" and bool(estimator.probability)


def _gives_probabilities(estimator: "_Classifier") -> bool:
    """The test for `available_if`. It raises in place of giving False, so as to say why."""
    if not _asks_for_probabilities(estimator):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


def _with_libsvm_ties(model: EstimatorModel) -> EstimatorModel:
    """The model that settles ties as LIBSVM does: a decision of zero goes to the later class."""
    if isinstance(model, Machine):
        # The later class needs a decision above the threshold, which zero now is.
        return replace(model, threshold=JUST_BELOW_ZERO)
    # A model that has an `order` counts a zero as a vote for the class that is listed later in it.
    return replace(model, order=np.arange(len(model.classes)))


@dataclass(kw_only=True, eq=False, repr=False)
class _Classifier(Estimator):
    """What SVC and NuSVC share: classes and their weights, voting, and probabilities.

    scikit-learn reads the parameters from the signature of `__init__`, which `dataclass` writes.
    """

    kernel: Any = "rbf"
    degree: int = 3
    gamma: Any = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    probability: Any = _NO_PROBABILITY
    tol: float = 1e-3
    cache_size: float = 200
    class_weight: Any = None
    verbose: bool = False
    max_iter: int = -1
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    def _data(self, points: Points, y: ColumnLike | None, row_weights: Array | None) -> Data:
        """The training data, checked. This also records the classes and their weights."""
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        require_one_spelling(labels)
        data = as_data(points, labels, row_weights)
        classes, codes = np.unique(data.targets, return_inverse=True)
        factors = compute_class_weight(self.class_weight, classes=classes, y=data.targets)
        # A class whose rows all have a weight of zero is as good as absent.
        weighted = replace(data, given_weights=data.weights * factors[codes])
        self.classes_, _ = weighted.classes()
        self._class_weights = dict(zip(classes.tolist(), factors.tolist(), strict=True))
        self.class_weight_ = factors[np.isin(classes, self.classes_)]
        return data

    def _class_weight_option(self) -> ClassWeight:
        """The factor on C for each class, for the task's `class_weight`; None if none was asked.

        These are not multiplied into the rows' weights, because the sigmoids must ignore them.
        """
        return self._class_weights if self.class_weight else None

    def _train(self, task: Task, data: Data) -> EstimatorModel:
        """The model that votes. Any sigmoids are kept apart, since `predict` must ignore them."""
        self._calibrated: Layered | None = None
        if not _asks_for_probabilities(self):
            return super()._train(task, data)
        seed = int(check_random_state(self.random_state).randint(SEED_LIMIT))
        learner = CALIBRATED(task, folds=CALIBRATION_FOLDS, seed=seed, as_libsvm=True)
        trained: Any = learner.train(data, None)
        # After Ctrl-C the model comes back bare, with no sigmoids.
        if isinstance(trained, Layered):
            self._calibrated = trained
        model: EstimatorModel = trained if self._calibrated is None else self._calibrated.inner
        return model

    def _publish(self, model: EstimatorModel, points: Points) -> None:
        """Set the fitted attributes, from a model that settles ties as scikit-learn's does."""
        super()._publish(_with_libsvm_ties(model), points)
        # The sigmoids must wrap the model as it is kept, which holds no whole kernel matrix.
        if self._calibrated is not None:
            self._calibrated = replace(self._calibrated, inner=self._predictor)

    def decision_function(self, X: PointsLike) -> Array:
        """A column for each class, or for each pair if `decision_function_shape` is "ovo"."""
        points = self._new_points(X)
        model = self._predictor
        if isinstance(model, Machine):
            return np.asarray(model.decision(points))
        if self.decision_function_shape == "ovo":
            # A positive decision favours a pair's later class in fsvm, but its earlier class in
            # scikit-learn.
            return -in_chunks(model.part_decisions, points)
        # Here, unlike in `predict`, scikit-learn counts a decision of exactly zero as a vote for
        # the earlier class. A model with no `order` does the same.
        return np.asarray(replace(model, order=None).decision(points))

    def predict(self, X: PointsLike) -> Array:
        """The label of each row of X, by votes and not by probabilities."""
        if not self.break_ties:
            return super().predict(X)
        if self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        scores = self.decision_function(X)
        # Two classes have a single vote, so they cannot tie.
        if scores.ndim == 1:
            return super().predict(X)
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: PointsLike) -> Array:
        """Each class's probability."""
        points = self._new_points(X)
        if self._calibrated is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return np.asarray(self._calibrated.probability(points))

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: PointsLike) -> Array:
        """The logarithm of each class's probability."""
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> Array:
        """Each pair's A in Platt's sigmoid, 1 / (1 + exp(A·decision + B)), with LIBSVM's signs."""
        return np.zeros(0) if self._calibrated is None else -self._calibrated.learnt.slopes

    @property
    def probB_(self) -> Array:
        """Each pair's B in that sigmoid."""
        return (
            np.zeros(0) if self._calibrated is None else np.array(self._calibrated.learnt.offsets)
        )


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(_Classifier, svm.SVC):  # type: ignore[misc]
    """`sklearn.svm.SVC`, whose `kernel` may also be any fsvm kernel.

    The fitted fsvm model is `model_`. All five estimators differ from scikit-learn's in these ways:

    - Solutions agree within `tol`. `n_iter_` and `max_iter` count fsvm's steps of SMO.
    - `shrinking` is ignored, and `verbose` shows a progress bar.
    - A negative weight counts as zero, with a warning.
    - A model that was trained on dense input also accepts sparse input.
    - A plain function as `kernel` gets X in blocks, if there are over 25,000 points.
    - They pass `check_estimator`, but for its two checks that a weight equals repeating a row.
      Those want seven digits, which takes `tol=1e-10`, a fixed `gamma` and a suitable ν.

    The two classifiers leave a class out of `classes_` if its weights are all zero. They refuse two
    spellings of one class, since scikit-learn's scores compare labels exactly. `probability=True`
    uses other folds, and neither it nor `probA_` and `probB_` are deprecated.
    """

    C: float = 1.0
    _parameter_constraints = _constraints_with_probability(svm.SVC)

    def _task(self, **options: Any) -> Task:
        return classification.SVC(C=self.C, class_weight=self._class_weight_option(), **options)


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(_Classifier, svm.NuSVC):  # type: ignore[misc]
    """`sklearn.svm.NuSVC`, whose `kernel` may also be any fsvm kernel.

    It differs as `SVC` does. Also, `class_weight` takes effect, and a ν that leaves no margin is an
    error. So it fails `check_class_weight_classifiers`, whose weights make ν=0.5 infeasible.
    """

    nu: float = 0.5
    _parameter_constraints = _constraints_with_probability(svm.NuSVC)

    def _task(self, **options: Any) -> Task:
        return classification.NuSVC(nu=self.nu, class_weight=self._class_weight_option(), **options)


class _Regressor(Estimator):
    """What SVR and NuSVR share: they take y as a column too, with scikit-learn's warning."""

    def _data(self, points: Points, y: ColumnLike | None, row_weights: Array | None) -> Data:
        return as_data(points, column_or_1d(y, warn=True), row_weights)


class SVR(_Regressor, svm.SVR):  # type: ignore[misc]
    """`sklearn.svm.SVR`, whose `kernel` may also be any fsvm kernel.

    `fsvm.sklearn.SVC` lists the differences.
    """

    def _task(self, **options: Any) -> Task:
        return regression.SVR(C=self.C, epsilon=self.epsilon, **options)


class NuSVR(_Regressor, svm.NuSVR):  # type: ignore[misc]
    """`sklearn.svm.NuSVR`, whose `kernel` may also be any fsvm kernel.

    `fsvm.sklearn.SVC` lists the differences.
    """

    def _task(self, **options: Any) -> Task:
        return regression.NuSVR(C=self.C, nu=self.nu, **options)


class OneClassSVM(Estimator, svm.OneClassSVM):  # type: ignore[misc]
    """`sklearn.svm.OneClassSVM`, whose `kernel` may also be any fsvm kernel.

    It differs as `SVC` does. Also, a point within `tol` outside the boundary has decision 0 and is
    an inlier, so that rounding does not decide for the points on the boundary.
    """

    _needs_targets = False

    def _task(self, **options: Any) -> Task:
        return novelty.OneClass(nu=self.nu, **options)

    def fit(self, X: PointsLike, y: object = None, sample_weight: ColumnLike | None = None) -> Self:
        """Learn the region where X lies. `y` is ignored."""
        super().fit(X, None, sample_weight)
        self.offset_ = -self.intercept_
        return self

    def decision_function(self, X: PointsLike) -> Array:
        """Negative for an outlier. A point within `tol` outside the boundary is put on it."""
        points = self._new_points(X)
        scores = self._predictor.decision(points)
        # The threshold is a little below zero, but scikit-learn expects no inlier to be negative.
        is_inlier = scores > self.model_.threshold
        return np.asarray(np.where(is_inlier, np.maximum(scores, 0), scores))
