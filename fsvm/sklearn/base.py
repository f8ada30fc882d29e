"""What the five estimators share. Only their parameters and tags come from scikit-learn's.

An estimator is mutable, as scikit-learn requires, but only on the surface: `fit` builds a frozen
learner from the parameters, trains it, and stores the model's numbers as attributes.

The parameter `kernel` decides what the solver takes for points:

| `kernel`              | the points                                                   |
|-----------------------|--------------------------------------------------------------|
| a name, such as "rbf" | X, which must be a matrix of numbers                         |
| an fsvm kernel        | X, in any form that the kernel can read                      |
| "precomputed"         | the rows of X, which hold kernel values                      |
| a plain function      | the rows of `kernel(X, training X)`, or X if that is too big |

Released pickles hold the private attributes of estimators, so those must keep their names.
"""

from abc import abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from math import inf
from typing import Any, ClassVar, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from fsvm._base.arrays import Array
from fsvm._base.ctrl_c import until_ctrl_c
from fsvm._base.errors import Interrupted, warn
from fsvm._base.matrices import DenseOrSparse, is_sparse, variance_of_cells
from fsvm.io.libsvm.names import libsvm_kernel
from fsvm.kernels.evaluation.partials import bound_numbers, with_numbers
from fsvm.kernels.evaluation.remembered import remembering_images
from fsvm.kernels.kernel import Kernel, KernelLike, refuse_a_model, vectorized
from fsvm.kernels.precomputed import CARRIED
from fsvm.kernels.vector import dot
from fsvm.points.conversions import with_column_names
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import LabelsLike
from fsvm.points.vectors import as_vectors
from fsvm.sklearn.attributes import (
    dense_weight_vectors,
    dual_solution,
    pivot_counts,
    sparse_weight_vectors,
)
from fsvm.sklearn.functions import (
    MOST_AT_ONCE,
    EstimatorModel,
    matrix_of,
    numbered,
    with_support_vectors,
)
from fsvm.sklearn.inputs import forget_columns, row_weights_of
from fsvm.solver.report import Status
from fsvm.svm.data import Data, as_data
from fsvm.svm.task import Task

# This is whatever scikit-learn takes for y, or for the rows' weights.
ColumnLike: TypeAlias = ArrayLike | LabelsLike

# A kernel's own parameters appear under this prefix, as those of a nested estimator would.
KERNEL_PREFIX = "kernel__"

# scikit-learn allows gamma=0, but fsvm's kernels need a positive value. This one acts like zero.
SMALLEST_GAMMA = 1e-290


def kernel_parameters(kernel: object) -> dict[str, float]:
    """The parameters of an fsvm kernel or of a partial application, as kernel__sigma and so on."""
    if not callable(kernel):
        return {}
    parameters = kernel.parameters if isinstance(kernel, Kernel) else bound_numbers(kernel)
    return {KERNEL_PREFIX + name: value for name, value in parameters.items()}


def _replaced(kernel: KernelLike, changes: Mapping[str, float]) -> KernelLike:
    """The kernel with other parameters. A plain function stays a plain function."""
    if isinstance(kernel, Kernel):
        return kernel.replace(**changes)
    return with_numbers(kernel, vectorized(kernel).replace(**changes).parameters)


class Estimator(BaseEstimator):  # type: ignore[misc]
    """The fitting and predicting that all five share. `model_` is the fitted fsvm model."""

    # scikit-learn's constructors set these parameters.
    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    tol: float
    cache_size: float
    max_iter: int
    verbose: bool

    # The types of these fitted attributes depend on the data, which a type checker cannot see.
    model_: Any
    support_vectors_: Any
    dual_coef_: Any
    shape_fit_: Any
    n_iter_: Any

    _needs_targets: ClassVar[bool] = True

    # If the kernel is a plain function, it is given this copy of X again at every prediction.
    _training: PointsLike | None = None

    # In that case this model, which reads rows of kernel values, predicts in place of `model_`.
    _by_rows: EstimatorModel | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """An fsvm kernel's parameters appear as kernel__sigma, and so on."""
        own: dict[str, object] = super().get_params(deep)
        return {**own, **kernel_parameters(self.kernel)} if deep else own

    def set_params(self, **params: Any) -> Self:
        """Set parameters. An fsvm kernel is frozen, so kernel__sigma replaces it by a new one."""
        kernel_changes = {}
        if callable(params.get("kernel", self.kernel)):
            for name in list(params):
                if name.startswith(KERNEL_PREFIX):
                    kernel_changes[name.removeprefix(KERNEL_PREFIX)] = params.pop(name)
        super().set_params(**params)
        if kernel_changes:
            self.kernel = _replaced(self.kernel, kernel_changes)
        return self

    def fit(
        self, X: PointsLike, y: ColumnLike | None, sample_weight: ColumnLike | None = None
    ) -> Self:
        """Train on X and y."""
        self._validate_params()
        if y is None and self._needs_targets:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        self._refuse_unused_parameters()
        points = self._training_points(X)
        row_weights = row_weights_of(sample_weight, count=points.shape[0])
        data = self._data(self._with_feature_names(points), y, row_weights)
        task = self._task(
            kernel=self._fsvm_kernel(points),
            tolerance=self.tol,
            cache_mb=self.cache_size,
            progress=bool(self.verbose),
            max_pivots=inf if self.max_iter < 0 else self.max_iter,
        )
        with remembering_images():
            model = until_ctrl_c(lambda: self._train(task, data), Interrupted)
        self.fit_status_ = 0 if model.report.converged else 1
        self.shape_fit_ = self._shape_of(X, points)
        self._publish(model, data.points)
        report = model.report
        if not report.converged:
            reached_max_iter = report.status == Status.DEPTH
            why = f"max_iter={self.max_iter} was reached" if reached_max_iter else report.advice
            warn(f"Solver terminated early: {why}", ConvergenceWarning)
        return self

    def predict(self, X: PointsLike) -> Array:
        """The label, or the value, of each row of X."""
        points = self._new_points(X)
        return np.asarray(self._predictor.predict(points))

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        check_is_fitted(self)
        return self._counts

    @property
    def coef_(self) -> Any:
        """The vector w of each linear machine."""
        if self.kernel not in ("linear", dot):
            raise AttributeError("coef_ is only available when using a linear kernel")
        if is_sparse(self.dual_coef_):
            return sparse_weight_vectors(self.model_, type(self.dual_coef_))
        return dense_weight_vectors(self.model_)

    # Each kind of estimator supplies or extends these three steps of `fit`, and `_publish`.

    def _data(self, points: Points, y: ColumnLike | None, row_weights: Array | None) -> Data:
        """The training data, checked."""
        return as_data(points, y, row_weights)

    @abstractmethod
    def _task(self, **options: Any) -> Task:
        """The fsvm learner that this estimator's parameters describe, with the shared `options`."""

    def _train(self, task: Task, data: Data) -> EstimatorModel:
        """The model for this data. Classifiers extend this step to fit probabilities too."""
        return task.train(data, None)

    # These methods turn X into points.

    @property
    def _reads_kernel_rows(self) -> bool:
        """Whether the points are rows of kernel values."""
        return self.kernel == "precomputed" or self._training is not None

    def _training_points(self, X: PointsLike) -> Points:
        """The points to train on. This also records what later calls need to know about X."""
        self._training = None
        forget_columns(self)
        if not callable(self.kernel):
            return self._numeric_points(X, is_training=True)
        refuse_a_model(self.kernel)
        # These points need not be numbers, so scikit-learn only records their columns.
        points = as_points(X)
        count = points.shape[0]
        if len(points.shape) == 2:
            validate_data(self, X, skip_check_array=True)
        if isinstance(self.kernel, Kernel) or count > MOST_AT_ONCE:
            return points
        self._training = deepcopy(X)
        self._training_size = count
        return numbered(matrix_of(self.kernel, X, X, shape=(count, count)))

    def _new_points(self, X: PointsLike) -> Points:
        """The points to predict for, in the form that `_predictor` reads."""
        check_is_fitted(self)
        if not callable(self.kernel):
            return self._numeric_points(X, is_training=False)
        points = as_points(X)
        if self._training is None:
            return points
        shape = (points.shape[0], self._training_size)
        return numbered(matrix_of(self.kernel, X, self._training, shape))

    def _numeric_points(self, X: PointsLike, is_training: bool) -> Points:
        """The points for a kernel that is given by name, after scikit-learn's own checks of X."""
        is_precomputed = self.kernel == "precomputed"
        sparse_format = False if is_precomputed else "csr"
        matrix: Array = validate_data(
            self, X, reset=is_training, dtype=np.float64, accept_sparse=sparse_format
        )
        if not is_precomputed:
            return matrix
        if is_training and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"Precomputed matrix must be a square matrix, not {matrix.shape}")
        return numbered(matrix)

    def _with_feature_names(self, points: Points) -> Points:
        """The points with their frame's column names again, so that `model_` matches by name."""
        # scikit-learn sets this attribute only if X had names.
        names = vars(self).get("feature_names_in_")
        if names is None or self._reads_kernel_rows:
            return points
        return with_column_names(points, names)

    def _shape_of(self, X: PointsLike, points: Points) -> tuple[int, ...]:
        """The shape of X as the caller gave it. A list has none, so its points' shape is used."""
        own_shape: tuple[int, ...] | None = getattr(X, "shape", None)
        if own_shape:
            return own_shape
        return as_points(X).shape if self._reads_kernel_rows else points.shape

    # These methods turn scikit-learn's parameters into fsvm's.

    def _fsvm_kernel(self, points: Points) -> Kernel:
        """The kernel for these training points. Like scikit-learn, it records γ in `_gamma`."""
        if self._reads_kernel_rows:
            return CARRIED
        if isinstance(self.kernel, Kernel):
            return self.kernel
        if callable(self.kernel):
            return vectorized(self.kernel)
        self._gamma = _numeric_gamma(self.gamma, cast(DenseOrSparse, points))
        name = "polynomial" if self.kernel == "poly" else self.kernel
        gamma = max(self._gamma, SMALLEST_GAMMA)
        return libsvm_kernel(name, degree=self.degree, gamma=gamma, coef0=self.coef0)

    def _refuse_unused_parameters(self) -> None:
        """Refuse a parameter of the named kernels, if the kernel is not one of them."""
        if not callable(self.kernel):
            return
        is_set = {
            "gamma": not isinstance(self.gamma, str),
            "degree": self.degree != 3,
            "coef0": self.coef0 != 0,
        }
        if unused := [name for name in is_set if is_set[name]]:
            usable = kernel_parameters(self.kernel)
            cure = f"this one has {', '.join(usable)}" if usable else "leave it out"
            raise ValueError(f"{unused[0]} has no effect unless the kernel is named; {cure}")

    # These methods store the trained model.

    def _publish(self, model: EstimatorModel, points: Points) -> None:
        """Set scikit-learn's fitted attributes, from a model that was trained on these points."""
        self._keep_model(model, points)
        solution = dual_solution(model)
        self._counts = solution.counts.astype(np.int32)
        self.support_ = model.support[solution.positions].astype(np.int32)
        self.support_vectors_ = self._support_vectors_at(solution.positions)
        self.dual_coef_ = solution.coefficients.T
        # With sparse points, scikit-learn's coefficients are a sparse matrix of the same type.
        if is_sparse(self.support_vectors_):
            self.dual_coef_ = type(self.support_vectors_)(self.dual_coef_)
        self.intercept_ = solution.biases
        self.n_iter_ = pivot_counts(model)

    def _keep_model(self, model: EstimatorModel, points: Points) -> None:
        """Set `model_`, which takes the caller's kind of points, and `_by_rows` if it is needed.

        A plain kernel function was trained through its rows of values. So `_by_rows` is the model
        that reads such rows, and `model_` is a copy with the caller's own points and function.
        """
        self.model_ = model
        self._by_rows = None
        if self._reads_kernel_rows:
            # Of a support vector's long row of kernel values, only the serial number is needed.
            serial_numbers = points[model.support, :1]
            self.model_ = with_support_vectors(model, serial_numbers, model.kernel)
        if self._training is not None:
            self._by_rows = self.model_
            vectors = as_points(self._training)[model.support]
            self.model_ = with_support_vectors(model, vectors, vectorized(self.kernel))

    def _support_vectors_at(self, positions: Array) -> Points:
        """`support_vectors_`. A named kernel's are a matrix, even if X was a data frame."""
        if self.kernel == "precomputed":
            return np.empty((0, 0))
        vectors: Points = self.model_.support_vectors[positions]
        return vectors if callable(self.kernel) else as_vectors(vectors)

    @property
    def _predictor(self) -> EstimatorModel:
        """The model that reads what `_new_points` gives."""
        model: EstimatorModel = self.model_ if self._by_rows is None else self._by_rows
        return model


def _numeric_gamma(gamma: str | float, matrix: DenseOrSparse) -> float:
    """γ as a number: 1 / features for "auto", and 1 / (features · variance of X) for "scale"."""
    if not isinstance(gamma, str):
        return gamma
    features: int = matrix.shape[1]
    if gamma == "auto":
        return 1 / features
    variance = variance_of_cells(matrix)
    return 1.0 if variance == 0 else 1 / (features * variance)
