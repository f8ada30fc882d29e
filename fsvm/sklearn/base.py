"""What the five estimators share. Only their parameters and tags come from scikit-learn's."""

from copy import deepcopy
from math import inf
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from fsvm._base.arrays import Array, frozen
from fsvm._base.errors import Interrupted, warn
from fsvm.io.libsvm_layout import layout
from fsvm.io.libsvm_model import libsvm_kernel
from fsvm.kernels.kernel import Kernel, vectorized
from fsvm.kernels.precomputed import CARRIED
from fsvm.kernels.vector import dot
from fsvm.models.geometry import weights
from fsvm.models.machine import Machine
from fsvm.points.forms import as_points
from fsvm.points.table import Table
from fsvm.points.vectors import as_vectors
from fsvm.sklearn.functions import MOST_AT_ONCE, matrix_of, numbered, with_fields
from fsvm.solver.report import Status
from fsvm.training.data import Data, as_data
from fsvm.training.learner import was_interrupted
from fsvm.training.task import Task


class Estimator(BaseEstimator):  # type: ignore[misc]
    """`model_` is the fitted fsvm model."""

    _task: ClassVar[type[Task]]
    _task_parameters: ClassVar[tuple[str, ...]]
    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    tol: float
    cache_size: float
    max_iter: int
    verbose: bool
    _training: Any = None  # X, where a plain function will be given it at every prediction
    _by_rows: Any = None  # the model on rows of kernel values, which then does the predicting

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """An fsvm kernel's parameters appear as kernel__sigma, and so on."""
        own: dict[str, Any] = super().get_params(deep)
        inner = self.kernel.parameters if deep and isinstance(self.kernel, Kernel) else {}
        return own | {f"kernel__{name}": value for name, value in inner.items()}

    def set_params(self, **params: Any) -> Self:
        ours = isinstance(params.get("kernel", self.kernel), Kernel)
        inner = [name for name in params if ours and name.startswith("kernel__")]
        changes = {name.removeprefix("kernel__"): params.pop(name) for name in inner}
        super().set_params(**params)
        if changes:
            self.kernel = self.kernel.replace(**changes)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on X and y."""
        self._validate_params()
        if y is None and self._task.sums_to_zero:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        self._warn_of_unused_parameters()
        points = self._points(X, reset=True)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, points.shape[0] * [0])
            if (sample_weight < 0).any():
                warn("rows with negative weights are left out, as in scikit-learn")
                sample_weight = sample_weight.clip(0)
        data = self._data(self._named(points), y, sample_weight)
        task = self._task(
            kernel=self._kernel(points),
            tolerance=self.tol,
            cache_mb=self.cache_size,
            progress=bool(self.verbose),
            max_pivots=inf if self.max_iter < 0 else self.max_iter,
            **self._task_options(),
        )
        model = self._train(task, data)
        if was_interrupted(model):
            raise Interrupted(model)
        self.fit_status_ = int(not model.report.converged)
        self.shape_fit_ = getattr(X, "shape", None) or (
            as_points(X).shape if self._has_matrix else points.shape
        )
        self._publish(model, data.points)
        if self.fit_status_:
            status = model.report.status
            why = (
                f"max_iter={self.max_iter} was reached"
                if status == Status.DEPTH
                else model.report.advice
            )
            warn(f"Solver terminated early: {why}", ConvergenceWarning)
        return self

    def _task_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._task_parameters}

    def _warn_of_unused_parameters(self) -> None:
        for name, default in {"gamma": "scale", "degree": 3, "coef0": 0}.items():
            if callable(self.kernel) and getattr(self, name) != default:
                own = [f"kernel__{each}" for each in getattr(self.kernel, "parameters", ())]
                advice = f"; this one has {', '.join(own)}" if own else ""
                warn(f"{name} has no effect unless the kernel is given by name{advice}")

    @property
    def _has_matrix(self) -> bool:
        """Whether the points are rows of kernel values."""
        return self.kernel == "precomputed" or self._training is not None

    def _data(self, points: Any, y: Any, sample_weight: Any) -> Data:
        return as_data(points, y, sample_weight)

    def _train(self, task: Task, data: Data) -> Any:
        return task.train(data, None)

    def _points(self, X: Any, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
        if reset:
            self._training = None
        if callable(self.kernel):  # its points need not be numbers
            points = as_points(X)
            if reset and len(points.shape) == 2:
                validate_data(self, X, skip_check_array=True)
            if reset and not isinstance(self.kernel, Kernel) and points.shape[0] <= MOST_AT_ONCE:
                self._training, self._training_size = deepcopy(X), points.shape[0]
            if self._training is None:
                return points
            shape = points.shape[0], self._training_size
            return numbered(matrix_of(self.kernel, X, X if reset else self._training, shape))
        given = self.kernel == "precomputed"
        X = validate_data(self, X, reset=reset, dtype=np.float64, accept_sparse=not given and "csr")
        if given and reset and X.shape[0] != X.shape[1]:
            raise ValueError(f"Precomputed matrix must be a square matrix, not {X.shape}")
        return numbered(X) if given else X

    def _named(self, points: Any) -> Any:
        """The points with their frame's column names again, so that `model_` matches by name."""
        named = hasattr(self, "feature_names_in_") and not self._has_matrix
        if not named or not isinstance(points, np.ndarray):
            return points
        return Table(dict(zip(self.feature_names_in_, points.T, strict=True)))

    def _kernel(self, points: Any) -> Kernel:
        if self._has_matrix:
            return CARRIED
        if callable(self.kernel):
            return self.kernel if isinstance(self.kernel, Kernel) else vectorized(self.kernel)
        if self.gamma == "scale":
            squares = points.multiply(points).mean() if sparse.issparse(points) else None
            variance = points.var() if squares is None else squares - points.mean() ** 2
            self._gamma = 1 / (points.shape[1] * variance) if variance else 1.0
        else:
            self._gamma = 1 / points.shape[1] if self.gamma == "auto" else self.gamma
        name = "polynomial" if self.kernel == "poly" else self.kernel
        return libsvm_kernel(name, self.degree, max(self._gamma, 1e-290), self.coef0)

    def _publish(self, model: Any, points: Any) -> None:
        """Set scikit-learn's attributes. With two classes it flips LIBSVM's signs."""
        binary = isinstance(model, Machine) and model.classes is not None
        count = 2 if model.classes is None else len(model.classes)
        positions, counts, coefficients, biases = layout(model, np.arange(count))
        self.model_, self._counts = model, counts.astype(np.int32)
        self.support_ = model.support[positions].astype(np.int32)
        self._by_rows = None
        if self._has_matrix:  # of a support vector's row, only its serial number is needed
            self.model_ = with_fields(model, support_vectors=points[model.support, :1])
        if self._training is not None:
            points, self._by_rows = as_points(self._training), self.model_
            own = {"kernel": vectorized(self.kernel), "support_vectors": points[model.support]}
            self.model_ = with_fields(model, **own)
        vectors = self.model_.support_vectors[positions]
        vectors = vectors if callable(self.kernel) else as_vectors(vectors)
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else vectors
        self.dual_coef_ = coefficients.T * (-1 if binary else 1)
        if sparse.issparse(vectors):
            self.dual_coef_ = type(vectors)(self.dual_coef_)
        self.intercept_ = biases * (-1 if binary else 1)
        reports: Any = [model.report] if isinstance(model, Machine) else model.parts.reports
        pivots = np.array([report.pivots for report in reports], np.int32)
        self.n_iter_ = pivots.item() if model.classes is None else pivots

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        check_is_fitted(self)
        return self._counts

    @property
    def coef_(self) -> Any:
        """The weights of each linear machine."""
        if self.kernel not in ("linear", dot):
            raise AttributeError("coef_ is only available when using a linear kernel")
        parts = self.model_.models
        sign = 1 if isinstance(self.model_, Machine) else -1
        if not sparse.issparse(self.dual_coef_):
            return frozen(sign * np.array([weights(part) for part in parts]))
        form: Any = type(self.dual_coef_)
        sums = []
        for part in parts:  # cell by cell, since scipy's product takes memory for every column
            cells = part.support_vectors.tocoo()
            values = sign * part.coefficients[cells.row] * cells.data
            sums.append(form((values, (0 * cells.row, cells.col)), shape=(1, cells.shape[1])))
        rows = form(sparse.vstack(sums))
        rows.sum_duplicates()
        rows.data.flags.writeable = False
        return rows

    @property
    def _predictor(self) -> Any:
        return self._by_rows or self.model_

    def predict(self, X: Any) -> Array:
        """The label, or the value, of each row of X."""
        points = self._points(X)
        return np.asarray(self._predictor.predict(points))
