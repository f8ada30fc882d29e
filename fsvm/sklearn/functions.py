"""Kernel matrices that the caller gives, or that a function of the caller's computes whole.

Either way, each point reaches the solver as its row of kernel values against the training points.
As in LIBSVM's precomputed format, the row begins with a serial number, which says which column of
any other row belongs to this point. The kernel `CARRIED` only looks that value up.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm._base.matrices import DenseOrSparse, dense
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Fused

# An estimator's model is one machine, or with more than two classes, a machine for each pair.
EstimatorModel: TypeAlias = Machine | OneVsOne

# The matrix of more points than this takes over 5 GB, so it is computed in blocks instead.
MOST_AT_ONCE = 25_000


def matrix_of(
    function: Callable[[PointsLike, PointsLike], DenseOrSparse],
    X: PointsLike,
    training: PointsLike,
    shape: tuple[int, int],
) -> Array:
    """`function(X, training)`, called as scikit-learn calls it. It must have this shape."""
    cure = "if it compares just two points, wrap it in as_kernel"
    try:
        matrix = np.asarray(dense(function(X, training)), dtype=float)
    except (ValueError, TypeError) as error:
        raise KernelError(f"the kernel function failed on all of X ({error}); {cure}") from error
    if matrix.shape != shape:
        raise ValueError(f"the kernel function gave shape {matrix.shape}, not {shape}; {cure}")
    if not np.isfinite(matrix).all():
        raise ValueError("the kernel function gave NaN or infinity")
    return matrix


def numbered(matrix: Array) -> Array:
    """Rows of kernel values as LIBSVM's points: each begins with its serial number, from 1."""
    serial_numbers = np.arange(len(matrix)) + 1
    return np.column_stack([serial_numbers, matrix])


def with_support_vectors(model: EstimatorModel, vectors: Points, kernel: Kernel) -> EstimatorModel:
    """The same model, with its support vectors in another form, and a kernel that reads them.

    After training on rows of kernel values, an estimator uses this to swap those long rows for just
    their serial numbers, or for the caller's own points.
    """
    if isinstance(model, Machine):
        return replace(model, support_vectors=vectors, kernel=kernel)
    # The machines of an estimator share one kernel, so they keep their support vectors together.
    assert isinstance(model.parts, Fused)
    return replace(model, parts=replace(model.parts, support_vectors=vectors, kernel=kernel))
