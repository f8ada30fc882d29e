"""A model's numbers as scikit-learn's fitted attributes hold them.

scikit-learn follows LIBSVM, whose decision for a pair of classes is positive for the earlier one;
see io/libsvm/layout.py. With just two classes it flips those signs, so that a positive decision
means the later class. In fsvm it always means the later class.
"""

from typing import cast

import numpy as np
from scipy import sparse

from fsvm._base.arrays import Array, frozen
from fsvm._base.matrices import Sparse
from fsvm.explanation.geometry import weights
from fsvm.io.libsvm.layout import LibsvmArrays, libsvm_arrays
from fsvm.sklearn.functions import EstimatorModel
from fsvm.solver.report import Report
from fsvm.svm.machine import Machine


def dual_solution(model: EstimatorModel) -> LibsvmArrays:
    """What `support_`, `n_support_`, `dual_coef_` and `intercept_` are made from."""
    # A model without classes makes no use of their order.
    class_count = 2 if model.classes is None else len(model.classes)
    arrays = libsvm_arrays(model, np.arange(class_count))
    has_two_classes = isinstance(model, Machine) and model.classes is not None
    # These arrays have LIBSVM's signs, which scikit-learn flips only for two classes.
    sign = -1 if has_two_classes else 1
    return arrays._replace(coefficients=sign * arrays.coefficients, biases=sign * arrays.biases)


def pivot_counts(model: EstimatorModel) -> Array | int:
    """`n_iter_`: the pivots of each of a classifier's machines, or one number for other models."""
    reports = (model.report,) if isinstance(model, Machine) else model.parts.reports
    # Only a model that another program trained can lack a report.
    pivots = np.array([cast(Report, report).pivots for report in reports], np.int32)
    return int(pivots.item()) if model.classes is None else pivots


def dense_weight_vectors(model: EstimatorModel) -> Array:
    """`coef_`: a read-only row for each linear machine, which holds its w = Σⱼ βⱼ·xⱼ."""
    vectors = np.array([weights(machine) for machine in model.models])
    return frozen(_sign_of_machines(model) * vectors)


def sparse_weight_vectors(model: EstimatorModel, sparse_type: type[Sparse]) -> Sparse:
    """`coef_` for sparse support vectors: each machine's w, as a row of a `sparse_type` matrix."""
    sign = _sign_of_machines(model)
    machines = cast(tuple[Machine, ...], model.models)
    rows = [_sparse_weight_vector(machine, sign, sparse_type) for machine in machines]
    stacked = sparse.vstack(rows, format="csr")
    stacked.sum_duplicates()
    vectors = sparse_type(stacked)
    vectors.data.flags.writeable = False
    return vectors


def _sparse_weight_vector(machine: Machine, sign: int, sparse_type: type[Sparse]) -> Sparse:
    """sign·Σⱼ βⱼ·xⱼ as a sparse row."""
    # The sum is taken cell by cell, since scipy's product takes memory for every column.
    cells = sparse.coo_array(machine.support_vectors)
    terms = sign * machine.coefficients[cells.row] * cells.data
    # Every term goes in row 0, and scipy adds up those that fall in the same column.
    places = (np.zeros_like(cells.row), cells.col)
    return sparse_type((terms, places), shape=(1, cells.shape[1]))


def _sign_of_machines(model: EstimatorModel) -> int:
    """The factor from the decisions of fsvm's machines to scikit-learn's.

    The two agree for a single machine. With more classes, they favour opposite ends of each pair.
    """
    return 1 if isinstance(model, Machine) else -1
