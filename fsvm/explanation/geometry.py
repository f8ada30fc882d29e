"""A two-class model as the primal problem sees it.

The solver finds the dual coefficients β. In the kernel's space they give a hyperplane whose normal
is w = Σⱼ βⱼ·φ(xⱼ). The primal problem trades its margin 2/‖w‖ against the points' slacks.
"""

from dataclasses import replace
from math import inf

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import curried3
from fsvm.kernels.vector import dot
from fsvm.layers.imputed import IMPUTED
from fsvm.layers.layered import Layered, innermost
from fsvm.layers.questions import output_map
from fsvm.layers.standardized import Standardization, weights_in_own_units
from fsvm.points.forms import PointsLike, has_fixed_columns
from fsvm.points.labels import LabelsLike
from fsvm.svm.expansion import in_chunks, normal
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, require_fitted


def _two_class_machine(model: Model) -> Machine:
    """The machine inside any layers, which must be a classifier."""
    machine = innermost(model)
    if not isinstance(machine, Machine) or machine.classes is None:
        raise ValueError(f"this needs a two-class model, not {model}")
    return machine


def weights(model: Model) -> Array:
    """The w of a model trained with `dot`, whose decision is w·x + bias, in the caller's units.

    Args:
        model: A trained model.

    Returns:
        An array with a weight for each column.

    Raises:
        ValueError: If the model is not a single machine with the kernel `dot`.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0, 0], [4, 0]], [-1, 1])
        >>> weights(model).round(6).tolist()
        [0.5, 0.0]
    """
    model = require_fitted(model)
    if isinstance(model, Layered):
        return _weights_through(model)
    if not isinstance(model, Machine) or not _has_weights(model):
        raise ValueError(f"only a single machine with the kernel dot has weights, not {model}")
    return normal(model.support_vectors, model.coefficients)


def _has_weights(machine: Machine) -> bool:
    return machine.kernel == dot and has_fixed_columns(machine.support_vectors)


def _weights_through(layer: Layered) -> Array:
    """The inner model's w, in the units of this layer's points and values."""
    step = layer.step
    is_scaled = isinstance(layer.learnt, Standardization)
    # Filling changes no units.
    if step.points and not is_scaled and step is not IMPUTED:
        raise ValueError(
            f"the decision need not be linear in the points that {step} takes; "
            "weights(model.model) is the w for the points that it gives"
        )
    slope = output_map(layer).slope if step.values else 1.0
    w = weights(layer.inner)
    return slope * (weights_in_own_units(layer.learnt, w) if is_scaled else w)


def margin(model: Model) -> float:
    """2/‖w‖: the width of the band where decisions lie between −1 and 1, in the kernel's space.

    Args:
        model: A trained model.

    Returns:
        The width.

    Raises:
        ValueError: If the model is not a two-class machine. So it refuses a regression, a one-class
            model, and a model of more classes.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0, 0], [4, 0]], [-1, 1])
        >>> round(margin(model), 6)
        4.0
    """
    squared_length = _squared_normal_length(_two_class_machine(model))
    return 2 / squared_length**0.5 if squared_length > 0 else inf


def _squared_normal_length(machine: Machine) -> float:
    """‖w‖², which for any kernel is Σᵢ Σⱼ βᵢ·βⱼ·k(xᵢ, xⱼ) over the support vectors."""
    if machine.kernel == dot and type(machine.support_vectors) is np.ndarray:
        # Far from the origin that sum would lose digits, which w itself keeps.
        w = weights(machine)
        return float(w @ w)
    inner_sums = replace(machine, bias=0.0).decision(machine.support_vectors)
    return float(machine.coefficients @ inner_sums)


@curried3
def slacks(model: Model, xs: PointsLike, labels: LabelsLike) -> Array:
    """max(0, 1 − y·decision) for each point: how far it falls short of its side of the margin.

    Args:
        model: A trained model.
        xs: The points.
        labels: Their labels.

    Returns:
        An array with one for each point.

    Raises:
        ValueError: If the model does not have two classes, or a label is neither.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0, 0], [4, 0]], [-1, 1])
        >>> slacks(model, [[2, 0], [9, 0]], [1, 1]).round(6).tolist()
        [1.0, 0.0]
    """
    classes = _two_class_machine(model).classes
    labels = np.asarray(labels)
    # These are the machine's own decisions, before any calibration, in a single column.
    scores = in_chunks(require_fitted(model).part_decisions, xs)[:, 0]
    if labels.shape != scores.shape or not np.isin(labels, classes).all():
        raise ValueError(f"each of the {len(scores)} points needs a label from {classes.tolist()}")
    positive_class = classes[1]
    signed_scores = np.where(labels == positive_class, scores, -scores)
    return np.asarray(np.maximum(0, 1 - signed_scores))
