"""Using a trained model as the post does: as a function of one observation, and scoring that."""

from collections.abc import Callable, Iterable
from functools import partial
from math import nan
from typing import overload

import numpy as np

from fsvm._base.currying import curried, curried2
from fsvm.fsharp.parameters import signed_data
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.points.forms import Point, PointsLike, each_point
from fsvm.points.labels import LabelsLike
from fsvm.svm.machine import Machine
from fsvm.svm.model import Fitted


@overload
def classifier(kernel: KernelLike, /) -> Callable[[Machine], Callable[[Point], float]]: ...
@overload
def classifier(kernel: KernelLike, model: Machine) -> Callable[[Point], float]: ...
@overload
def classifier(kernel: KernelLike, model: Machine, observation: Point, /) -> float: ...
@curried  # type: ignore[misc]
def classifier(
    kernel: KernelLike, model: Machine, *observation: Point
) -> float | Callable[[Point], float]:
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
    # The post's model does not hold its kernel. Ours does, so this argument is only checked.
    if as_kernel(kernel) != model.kernel:
        raise ValueError(
            f"the model was trained with the kernel {model.kernel}, not {as_kernel(kernel)}"
        )
    # Unlike a closure, a partial can be pickled.
    classify = partial(_decision_for_one, model)
    return classify(*observation) if observation else classify


def _decision_for_one(model: Machine, x: Point) -> float:
    return float(model.decision([x]).item())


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
    if isinstance(classify, Fitted):
        raise TypeError("expected a function of one point, as in classifier(kernel, model)")
    is_right = [classify(observation) * label > 0 for observation, label in pairs]
    return float(np.mean(is_right)) if is_right else nan


@curried2
def evaluate(
    classify: Callable[[Point], float], sample: tuple[PointsLike, LabelsLike]
) -> tuple[float, float]:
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
    pairs = list(zip(each_point(data.points), data.targets.tolist(), strict=True))
    positives = [(point, label) for point, label in pairs if label == 1]
    negatives = [(point, label) for point, label in pairs if label == -1]
    return quality(classify, positives), quality(classify, negatives)
