"""A two-class model as the primal problem sees it."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.vector import dot
from fsvm.models.expansion import in_chunks
from fsvm.models.machine import Machine
from fsvm.models.model import Model, innermost, require_fitted


def _two_classes(model: Model) -> Machine:
    if not isinstance(machine := innermost(model), Machine) or machine.classes is None:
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
    return require_fitted(model).weight_vector()


def margin(model: Model) -> float:
    """2/‖w‖: the width of the band where decisions lie between −1 and 1, in the kernel's space.

    Args:
        model: A trained model.

    Returns:
        The width.

    Raises:
        ValueError: If the model is not a single machine.

    Examples:
        >>> from fsvm import dot, svc
        >>> model = svc(dot, C=10)([[0, 0], [4, 0]], [-1, 1])
        >>> round(margin(model), 6)
        4.0
    """
    machine = _two_classes(model)
    if machine.kernel == dot and type(machine.support_vectors) is np.ndarray:
        squared_length = weights(machine) @ weights(machine)
    else:
        outputs = replace(machine, bias=0.0).decision(machine.support_vectors)
        squared_length = machine.coefficients @ outputs
    return 2 / float(squared_length) ** 0.5 if squared_length > 0 else inf


def slacks(model: Model, xs: Any, labels: Any) -> Array:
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
    classes, labels = _two_classes(model).classes, np.asarray(labels)
    scores = in_chunks(require_fitted(model).part_decisions, xs)[:, 0]
    if labels.shape != scores.shape or not np.isin(labels, classes).all():
        raise ValueError(f"each of the {len(scores)} points needs a label from {classes.tolist()}")
    return np.asarray(np.maximum(0, 1 - np.where(labels == classes[1], scores, -scores)))
