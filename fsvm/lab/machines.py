"""The lab's kernels, training, classification and cross-validation.

The lab keeps points as the columns of X, and fsvm keeps them as rows. The lab gives each support
vector a label y = ±1 and a multiplier α ≥ 0, and fsvm gives it one coefficient, β = y·α. So

    decision(x) = Σᵢ αᵢ·yᵢ·k(svᵢ, x) + b
"""

from collections.abc import Mapping, Sequence
from math import ceil, inf
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.fsharp.parameters import signed_data
from fsvm.kernels.kernel import Kernel, vectorized
from fsvm.kernels.vector import dot, gaussian, polynomial
from fsvm.lab.quadratic import progress_printer
from fsvm.matrix.binding import gram
from fsvm.selection.validation import cross_validate
from fsvm.solver.optimality import level
from fsvm.svm.machine import NO_REPORT, Machine
from fsvm.svm.tasks.classification import SVC

# The lab passes options and models as plain dicts, whose values are of many types.
LabOptions: TypeAlias = Mapping[str, Any]
LabModel: TypeAlias = Mapping[str, Any]

# The numbers of the columns of X that are in one fold, in any form that can index an array.
FoldIndices: TypeAlias = Sequence[int] | Sequence[np.integer] | Array

# This tolerance is tight enough that counts of support vectors are those of the optimum.
TOLERANCE = 1e-5

# The lab takes an α that is this near to a bound to be on it.
NEGLIGIBLE = 1e-10


def _kernel(options: LabOptions) -> Kernel:
    """The kernel that the lab's options describe."""
    try:
        name = options["kernel"]
        if name == "linear":
            return dot
        if name == "rbf":
            return gaussian(options["sigma"])
        if name == "polynomial":
            return _polynomial_kernel(checks.number("d", options["d"]))
    except KeyError as error:
        raise ValueError(f"the options lack {error}") from None
    raise ValueError(f"the kernel must be linear, polynomial or rbf, not {name!r}")


def _polynomial_kernel(degree: float) -> Kernel:
    """(1 + x·y) ** degree. The lab allows any degree, but fsvm's own kernel needs a whole one."""
    if degree >= 0 and degree.is_integer():
        return polynomial(int(degree))
    return vectorized(lambda xs, ys: (1 + xs @ ys.T) ** degree, name=f"(1 + x·y) ** {degree}")


def _learner(C: float, options: LabOptions) -> SVC:
    return SVC(
        kernel=_kernel(options),
        C=C,
        tolerance=TOLERANCE,
        max_pivots=options.get("t_max", inf),
        trace=progress_printer(options.get("verb", 0)),
    )


def _as_rows(X: ArrayLike) -> Array:
    """The lab's columns as fsvm's rows."""
    return np.ascontiguousarray(np.atleast_2d(X).T, dtype=float)


def get_kernel(Xi: ArrayLike, Xj: ArrayLike, options: LabOptions) -> Array:
    """The (m, n) kernel matrix between the columns of Xi and those of Xj.

    Args:
        Xi: A (d, m) array.
        Xj: A (d, n) array.
        options: A dict. Its "kernel" is "linear", "polynomial" (with "d") or "rbf" (with "sigma").

    Raises:
        ValueError: If the options name no known kernel, or lack its setting.

    Examples:
        >>> get_kernel([[1, 2]], [[3]], {"kernel": "linear"}).tolist()
        [[3.0], [6.0]]
    """
    return gram(_kernel(options), _as_rows(Xi), _as_rows(Xj))


def svm(X: ArrayLike, y: ArrayLike, C: float, options: LabOptions) -> dict[str, Any]:
    """Train a two-class SVM. `options` may also hold "t_max" and "verb", as for `gsmo`.

    Args:
        X: The points, as the columns of a (d, n) array.
        y: +1 or −1 for each point.
        C: The price of each unit of slack. A larger C fits the training points more closely.
            `math.inf` asks for a hard margin.
        options: A dict. Its "kernel" is "linear", "polynomial" (with "d") or "rbf" (with "sigma").

    Returns:
        A dict of "sv", "y", "alpha", "b", "options" and "fun".

    Raises:
        ValueError: If the options name no known kernel, or lack its setting; or if a hard margin
            does not exist.

    Examples:
        >>> model = svm([[0, 1, 3, 4]], [-1, -1, 1, 1], 10, {"kernel": "linear"})
        >>> model["sv"].tolist()
        [[1, 3]]
    """
    data = signed_data(_as_rows(X), np.ravel(y))
    model = _learner(C, options)(data.points, data.targets)
    alpha = np.abs(model.coefficients)
    # Very large kernel values make every α tiny, and a fixed threshold would then drop them all.
    # So it shrinks with the largest α.
    is_kept = alpha > NEGLIGIBLE * min(alpha.max(initial=0), 1)
    support = model.support[is_kept]
    return {
        "sv": np.asarray(X)[:, support],
        "y": data.targets[support],
        "alpha": alpha[is_kept],
        "b": model.bias,
        "options": dict(options),
        "fun": classif_svm,
    }


def decisions(X: ArrayLike, model: LabModel) -> Array:
    """The decision value of each column of X. The model may be one that a student's code made."""
    coefficients = np.ravel(model["alpha"]) * np.ravel(model["y"])
    machine = Machine(
        task="svc",
        kernel=_kernel(model["options"]),
        # The lab keeps no row numbers, and a decision needs none.
        support=np.arange(len(coefficients)),
        support_vectors=_as_rows(model["sv"]),
        coefficients=coefficients,
        bias=model["b"],
        report=NO_REPORT,
    )
    return machine.decision(_as_rows(X))


def classif_svm(X: ArrayLike, model: LabModel) -> Array:
    """The label, 1 or −1, of each column of X.

    Args:
        X: The points, as the columns of a (d, n) array.
        model: What `svm` gave.

    Raises:
        ValueError: If the points have another number of features.

    Examples:
        >>> from fsvm.lab import svm
        >>> model = svm([[0, 1, 3, 4]], [-1, -1, 1, 1], 10, {"kernel": "linear"})
        >>> classif_svm([[1.9, 2.1]], model).tolist()
        [-1, 1]
    """
    return np.where(decisions(X, model) >= 0, 1, -1)


def compute_bias(K: ArrayLike, ys: ArrayLike, alphas: ArrayLike, C: float) -> float:
    """The bias that the KKT conditions give for these multipliers.

    A free support vector, with 0 < α < C, lies on its margin, which fixes the bias. This is the
    mean over all of them. With none, it is the middle of the range that the other points allow.

    Args:
        K: The kernel matrix of the training points.
        ys: Their labels.
        alphas: Their multipliers α, unsigned.
        C: The upper bound on α.

    Examples:
        >>> compute_bias([[0, 0], [0, 4]], [-1, 1], [0.5, 0.5], 10)
        -1.0
    """
    signs = np.ravel(ys).astype(float)
    alpha = np.ravel(alphas)
    # A point's error is its decision without the bias, less its label. On a margin it is −bias.
    errors = (alpha * signs) @ np.asarray(K) - signs
    alpha_can_grow = alpha < C - NEGLIGIBLE
    alpha_can_shrink = alpha > NEGLIGIBLE
    # The solver works with β = y·α, which for a negative label rises as α shrinks.
    beta_can_rise = np.where(signs > 0, alpha_can_grow, alpha_can_shrink)
    beta_can_fall = np.where(signs > 0, alpha_can_shrink, alpha_can_grow)
    # −bias is at most the error of any β that can rise, and at least that of any that can fall.
    upper_limits = np.where(beta_can_rise, errors, inf)
    lower_limits = np.where(beta_can_fall, errors, -inf)
    # `level` is the mean error of the free points, or with none, the middle of the allowed range.
    minus_bias = level(upper_limits, lower_limits)
    # Unlike a bare minus sign, subtracting from 0.0 never gives −0.0.
    return 0.0 - minus_bias


def crossval(num_data: int, num_folds: int) -> tuple[list[Array], list[Array]]:
    """Each fold's training indices, and its test indices. It draws on numpy's global generator.

    Args:
        num_data: The number of points.
        num_folds: The number of folds.

    Raises:
        ValueError: If there are fewer than two folds.

    Examples:
        >>> [len(test) for test in crossval(10, 3)[1]]
        [4, 4, 2]
    """
    # As in the lab, the size is rounded up, so the last folds may be short or even empty.
    fold_size = ceil(checks.whole("num_data", num_data) / checks.whole("num_folds", num_folds, 2))
    order = np.random.permutation(num_data)
    folds = [slice(fold * fold_size, (fold + 1) * fold_size) for fold in range(num_folds)]
    training_indices = [np.delete(order, fold) for fold in folds]
    test_indices = [order[fold] for fold in folds]
    return training_indices, test_indices


def svm_crossvalidation(
    itrn: Sequence[FoldIndices],
    itst: Sequence[FoldIndices],
    X: ArrayLike,
    y: ArrayLike,
    C: float,
    options: LabOptions,
) -> float:
    """The mean of the folds' test error rates.

    Args:
        itrn: Each fold's training indices.
        itst: Each fold's test indices.
        X: The points, as the columns of a (d, n) array.
        y: +1 or −1 for each point.
        C: The price of each unit of slack. A larger C fits the training points more closely.
            `math.inf` asks for a hard margin.
        options: A dict. Its "kernel" is "linear", "polynomial" (with "d") or "rbf" (with "sigma").

    Returns:
        A number from 0 to 1.

    Raises:
        ValueError: If the options name no known kernel, or lack its setting.

    Examples:
        >>> X, y = [[0, 4, 1, 5]], [-1, 1, -1, 1]
        >>> svm_crossvalidation([[0, 1], [2, 3]], [[2, 3], [0, 1]], X, y, 9, {"kernel": "linear"})
        0.0
    """
    data = signed_data(_as_rows(X), np.ravel(y))
    # `crossval` can leave a fold empty, and that one has no error rate.
    folds = [(train, test) for train, test in zip(itrn, itst, strict=True) if len(test) > 0]
    learn = _learner(C, options)
    rates = cross_validate(learn, data.points, data.targets, folds=folds, score=_error_rate)
    return float(rates.mean())


def _error_rate(truth: Array, decisions: Array) -> float:
    """The share of wrong labels. As in `classif_svm`, a decision of exactly 0 means +1."""
    return float(np.mean((decisions >= 0) != (truth > 0)))
