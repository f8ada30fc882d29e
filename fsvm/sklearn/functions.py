"""Kernel matrices that the caller gives, or that a function of the caller's computes whole."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense
from fsvm.combinators.calibrated import Calibrated
from fsvm.models.machine import Machine

MOST_AT_ONCE = 25_000  # points. A larger matrix takes over 5 GB, so is computed in blocks.


def matrix_of(function: Any, X: Any, training: Any, shape: tuple[int, int]) -> Array:
    """`function(X, training)`, called as scikit-learn calls it."""
    matrix = np.asarray(dense(function(X, training)), dtype=float)
    if matrix.shape != shape:
        raise ValueError(
            f"the kernel function gave shape {matrix.shape}, not {shape}; "
            "if it compares just two points, wrap it in as_kernel"
        )
    if not np.isfinite(matrix).all():
        raise ValueError("the kernel function gave NaN or infinity")
    return matrix


def numbered(matrix: Array) -> Array:
    """Rows of kernel values as LIBSVM's points: each begins with its serial number, from 1."""
    return np.column_stack([np.arange(len(matrix)) + 1, matrix])


def with_fields(model: Any, **changes: Any) -> Any:
    """The model with another kernel or other support vectors."""
    if isinstance(model, Calibrated):
        return replace(model, model=with_fields(model.model, **changes))
    if isinstance(model, Machine):
        return replace(model, **changes)
    return replace(model, parts=replace(model.parts, **changes))
