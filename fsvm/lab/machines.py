"""The lab's kernels, training, classification and cross-validation."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, TypeAlias

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.fsharp.smo import signed_data
from fsvm.kernels.kernel import Kernel, vectorized
from fsvm.kernels.vector import dot, gaussian, polynomial
from fsvm.lab.quadratic import printer
from fsvm.learners.classification import SVC
from fsvm.matrix.binding import gram
from fsvm.models.machine import NO_REPORT, Machine
from fsvm.solver.optimality import level

LabModel: TypeAlias = Mapping[str, Any]

TOLERANCE = 1e-5  # tight enough that counts of support vectors are those of the optimum
NEGLIGIBLE = 1e-10  # the lab's threshold for a weight that is zero


def _kernel(options: Mapping[str, Any]) -> Kernel:
    try:
        if options["kernel"] == "linear":
            return dot
        if options["kernel"] == "rbf":
            return gaussian(options["sigma"])
        if options["kernel"] == "polynomial":
            d = checks.number("d", options["d"])
            if d >= 0 and d.is_integer():
                return polynomial(int(d))
            return vectorized(lambda xs, ys: (1 + xs @ ys.T) ** d, name=f"(1 + x·y) ** {d}")
    except KeyError as error:
        raise ValueError(f"the options lack {error}") from None
    raise ValueError(f"the kernel must be linear, polynomial or rbf, not {options['kernel']!r}")


def _rows(X: Any) -> Array:
    return np.ascontiguousarray(np.atleast_2d(X).T, dtype=float)


def get_kernel(Xi: Any, Xj: Any, options: Mapping[str, Any]) -> Array:
    """The (m, n) kernel matrix between the columns of Xi and those of Xj.

    Args:
        Xi: A (d, m) array.
        Xj: A (d, n) array.
        options: A dict. Its "kernel" is "linear", "polynomial" (with "d") or "rbf" (with "sigma").

    Returns:
        The matrix.

    Raises:
        ValueError: If the options name no known kernel, or lack its setting.

    Examples:
        >>> get_kernel([[1, 2]], [[3]], {"kernel": "linear"}).tolist()
        [[3.0], [6.0]]
    """
    return gram(_kernel(options), _rows(Xi), _rows(Xj))


def svm(X: Any, y: Any, C: float, options: Mapping[str, Any]) -> dict[str, Any]:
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
    data, trace = signed_data(_rows(X), np.ravel(y)), printer(options.get("verb", 0))
    learn = SVC(
        kernel=_kernel(options),
        C=C,
        tolerance=TOLERANCE,
        max_pivots=options.get("t_max", inf),
        trace=trace,
    )
    model = learn(data.points, data.targets)
    alpha = np.abs(model.coefficients)
    kept = alpha > NEGLIGIBLE * min(alpha.max(initial=0), 1)  # steep kernels have tiny weights
    return {
        "sv": np.asarray(X)[:, model.support[kept]],
        "y": data.targets[model.support[kept]],
        "alpha": alpha[kept],
        "b": model.bias,
        "options": dict(options),
        "fun": classif_svm,
    }


def decisions(X: Any, model: Mapping[str, Any]) -> Array:
    """The decision value of each column of X."""
    coefficients = np.ravel(model["alpha"]) * np.ravel(model["y"])
    rows, kernel = np.arange(len(coefficients)), _kernel(model["options"])
    machine = Machine("svc", kernel, rows, _rows(model["sv"]), coefficients, model["b"], NO_REPORT)
    return machine.decision(_rows(X))


def classif_svm(X: Any, model: Mapping[str, Any]) -> Array:
    """The label, 1 or −1, of each column of X.

    Args:
        X: The points, as the columns of a (d, n) array.
        model: What `svm` gave.

    Returns:
        An array of labels.

    Raises:
        ValueError: If the points have another number of features.

    Examples:
        >>> from fsvm.lab import svm
        >>> model = svm([[0, 1, 3, 4]], [-1, -1, 1, 1], 10, {"kernel": "linear"})
        >>> classif_svm([[1.9, 2.1]], model).tolist()
        [-1, 1]
    """
    return np.where(decisions(X, model) >= 0, 1, -1)


def compute_bias(K: Any, ys: Any, alphas: Any, C: float) -> float:
    """The mean bias that the free points ask for; with none, the middle of what the rest allow.

    Args:
        K: The kernel matrix of the training points.
        ys: Their labels.
        alphas: Their weights, unsigned.
        C: The bound on the weights.

    Returns:
        The bias.

    Examples:
        >>> compute_bias([[0, 0], [0, 4]], [-1, 1], [0.5, 0.5], 10)
        -1.0
    """
    signs, alpha = np.ravel(ys).astype(float), np.ravel(alphas)
    errors = (alpha * signs) @ np.asarray(K) - signs
    can_grow, can_shrink = alpha < C - NEGLIGIBLE, alpha > NEGLIGIBLE
    rising = np.where(np.where(signs > 0, can_grow, can_shrink), errors, inf)
    return 0.0 - level(rising, np.where(np.where(signs > 0, can_shrink, can_grow), errors, -inf))


def crossval(num_data: int, num_folds: int) -> tuple[list[Array], list[Array]]:
    """Each fold's training indices, and its test indices. It draws on numpy's global generator.

    Args:
        num_data: The number of points.
        num_folds: The number of folds.

    Returns:
        Two lists of arrays.

    Raises:
        ValueError: If there are fewer than two folds.

    Examples:
        >>> [len(test) for test in crossval(10, 3)[1]]
        [4, 4, 2]
    """
    size = -(-checks.whole("num_data", num_data) // checks.whole("num_folds", num_folds, 2))
    order = np.random.permutation(num_data)
    tests = [slice(fold * size, (fold + 1) * size) for fold in range(num_folds)]
    return [np.delete(order, test) for test in tests], [order[test] for test in tests]


def svm_crossvalidation(
    itrn: Sequence[Any], itst: Sequence[Any], X: Any, y: Any, C: float, options: Mapping[str, Any]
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
    X, y = np.asarray(X), np.ravel(y)
    errors = [
        np.mean(classif_svm(X[:, test], svm(X[:, train], y[train], C, options)) != y[test])
        for train, test in zip(itrn, itst, strict=True)
        if len(test)
    ]
    return float(np.mean(errors))
