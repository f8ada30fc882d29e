"""The API of Mathias Brandewinder's F# SVM."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from math import inf, nan
from typing import Any, overload

import numpy as np
import toolz

from fsvm._base import checks
from fsvm._base.currying import curried, curried2, curried4
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.learners.classification import SVC
from fsvm.models.machine import Machine
from fsvm.points.forms import Point, each_point
from fsvm.training.data import Data, as_data


@dataclass(frozen=True)
class Parameters:
    """The price of slack, the KKT gap at which to stop, and a limit on the work, if any.

    Args:
        C: The price of slack. It may be infinite, for a hard margin.
        tolerance: The KKT gap at which to stop.
        depth: For `platt_smo`, the most passes; for `smo`, the most pivots ÷ points;
            for `simple_smo`, the most failures in a row.

    Raises:
        ValueError: If one of them is not positive.

    Examples:
        >>> Parameters(5.0, depth=20)
        Parameters(C=5.0, tolerance=0.001, depth=20)
    """

    C: float
    tolerance: float = 1e-3
    depth: int | None = None

    def __post_init__(self) -> None:
        checks.positive("C", self.C, infinite=True)
        checks.positive("tolerance", self.tolerance)
        if self.depth is not None:
            object.__setattr__(self, "depth", checks.whole("depth", self.depth))


def signed_data(dataset: Any, labels: Any) -> Data:
    """Checked data whose labels are all 1 or −1."""
    data = as_data(dataset, labels)
    if data.targets.dtype == bool or not np.isin(data.targets, (-1, 1)).all():
        found = next(x for x in data.targets.tolist() if x not in (-1, 1) or isinstance(x, bool))
        raise ValueError(f"labels must be +1 or -1, not {found!r}; svc takes labels of any kind")
    return data


def checked(parameters: Parameters) -> Parameters:
    if not isinstance(parameters, Parameters):
        raise TypeError(f"expected Parameters(C=...), not {type(parameters).__name__}")
    return parameters


@curried4
def smo(dataset: Any, labels: Any, kernel: KernelLike, parameters: Parameters) -> Machine:
    """Train on labels of +1 and −1 with the fast solver. For `depth`, a pass is n pivots.

    Args:
        dataset: The points.
        labels: +1 or −1 for each point.
        kernel: A kernel, or any function of two points.
        parameters: C, the tolerance and the depth, as `Parameters`.

    Returns:
        The model. If it stopped short, there is also a `ConvergenceWarning`.

    Raises:
        ValueError: If a label is not +1 or −1, or only one occurs.

    Examples:
        >>> from fsvm import dot, weights
        >>> weights(smo([[0, 0], [2, 0]], [-1, 1], dot, Parameters(C=10))).round(9).tolist()
        [1.0, 0.0]
    """
    data, depth = signed_data(dataset, labels), checked(parameters).depth
    limits: Any = {"tolerance": parameters.tolerance, "max_pivots": (depth or inf) * len(data)}
    return SVC(kernel=as_kernel(kernel), C=parameters.C, **limits)(data.points, data.targets)


def _decision(model: Machine, x: Point) -> float:
    return float(model.decision([x]).item())


@overload
def classifier(kernel: KernelLike, /) -> Callable[[Machine], Callable[[Point], float]]: ...
@overload
def classifier(kernel: KernelLike, model: Machine) -> Callable[[Point], float]: ...
@overload
def classifier(kernel: KernelLike, model: Machine, observation: Point, /) -> float: ...
@curried  # type: ignore[misc]
def classifier(kernel: KernelLike, model: Machine, *observation: Point) -> Any:
    """The function from one observation to its decision value, which is positive for label +1.

    Args:
        kernel: The model's kernel.
        model: A two-class model.
        *observation: At most one point.

    Returns:
        That function; or, given an observation, its decision value.

    Raises:
        ValueError: If the model was trained with another kernel.

    Examples:
        >>> from fsvm import Parameters, dot, smo
        >>> classify = classifier(dot, smo([[0], [2]], [-1, 1], dot, Parameters(1)))
        >>> round(classify([3]), 6)
        2.0
    """
    if not isinstance(model, Machine):
        raise TypeError(f"classifier needs a single machine; use predict for {model!r:.60}")
    if as_kernel(kernel) != model.kernel:
        raise ValueError(
            f"the model was trained with the kernel {model.kernel}, not {as_kernel(kernel)}"
        )
    return _decision(model, *observation) if observation else partial(_decision, model)


@curried2
def quality(classify: Callable[[Point], float], pairs: Iterable[tuple[Point, float]]) -> float:
    """The share of (observation, label) pairs whose decision has the label's sign; NaN of none.

    Args:
        classify: A function from a point to its decision value.
        pairs: Each is a point and its label, +1 or −1.

    Returns:
        A number from 0 to 1.

    Examples:
        >>> quality(lambda x: x - 2, [(0, -1), (3, -1)])
        0.5
    """
    right = [classify(observation) * label > 0 for observation, label in pairs]
    return float(np.mean(right)) if right else nan


@curried2
def evaluate(classify: Callable[[Point], float], sample: tuple[Any, Any]) -> tuple[float, float]:
    """The `quality` on the +1 points, and on the −1 points, of (dataset, labels).

    Args:
        classify: A function from a point to its decision value.
        sample: The points, and their labels.

    Returns:
        The two shares.

    Raises:
        ValueError: If a label is not +1 or −1.

    Examples:
        >>> evaluate(lambda x: x - 2, ([0, 3, 4], [-1, -1, 1]))
        (1.0, 0.5)
    """
    data = signed_data(*sample)
    pairs = toolz.groupby(
        toolz.second, zip(each_point(data.points), data.targets.tolist(), strict=True)
    )
    return quality(classify, pairs.get(1, [])), quality(classify, pairs.get(-1, []))
