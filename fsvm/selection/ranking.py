"""Metrics of decisions and of probabilities, and the curves behind them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsvm._base.arrays import EPSILON, Array
from fsvm._base.currying import curried2
from fsvm.points.labels import as_labels, encode_labels


def binary_problems(truth: Any, outputs: Any, classes: Any) -> tuple[list[Any], Array, Array]:
    """The classes, whether each row is in each, and the outputs with a column for each.

    One output a row belongs to the larger of two labels, so then that is the only class.
    """
    labels, values = as_labels(truth), np.asarray(outputs, float)
    if values.ndim not in (1, 2) or len(values) != len(labels) or not len(labels):
        raise ValueError(f"cannot score outputs of shape {values.shape} on {len(labels)} labels")
    if np.isnan(values).any():
        raise ValueError("the outputs to score contain NaN")
    found, codes = encode_labels(labels)
    names = (found if classes is None else as_labels(classes)).tolist()
    if unknown := [label for label in found.tolist() if label not in names]:
        raise ValueError(f"the label {unknown[0]!r} is not among the model's classes, {names}")
    values = values.reshape(len(labels), -1)
    if len(names) != max(values.shape[1], 2):
        raise ValueError(
            f"the outputs are for {max(values.shape[1], 2)} classes, but the labels have "
            f"{len(names)}; give a column for each, and classes= if some are absent"
        )
    places = np.array([names.index(label) for label in found.tolist()])[codes]
    members = places[:, None] == np.arange(len(names))
    if values.shape[1] == 1:
        return names[1:], members[:, 1:], values
    return names, members, values


def counts_above(members: Array, values: Array) -> tuple[Array, Array]:
    """The true and false positives, as the threshold falls past each distinct value."""
    order = np.argsort(-values, kind="stable")
    last = np.append(np.flatnonzero(values[order][1:] != values[order][:-1]), len(values) - 1)
    hits = np.cumsum(members[order])[last]
    return np.append(0, hits), np.append(0, last + 1 - hits)


def _averaged(
    area: Callable[[Array, Array], float], truth: Any, outputs: Any, classes: Any
) -> float:
    names, members, values = binary_problems(truth, outputs, classes)
    areas = []
    for at in range(len(names)) if len(names) > 2 else [-1]:
        if members[:, at].all() or not members[:, at].any():
            raise ValueError(
                f"a ranking needs rows in and out of the class {names[at]!r}; use fewer folds"
            )
        areas.append(area(*counts_above(members[:, at], values[:, at])))
    return float(np.mean(areas))


@curried2
def roc_auc(truth: Any, decisions: Any, *, classes: Any = None) -> float:
    """The area under the ROC curve: the chance that a positive row outranks a negative one.

    Args:
        truth: The true labels. Of two, the larger is positive.
        decisions: One for each row, or a column for each class.
        classes: The label of each column, if `truth` lacks some.

    Returns:
        The area; with more than two classes, the mean of each class's against the rest.

    Raises:
        ValueError: If a class has no row, or all of them.

    Examples:
        >>> roc_auc(["no", "no", "yes", "yes"], [-2.0, 0.5, 0.1, 3.0])
        0.75
    """

    def area(hits: Array, misses: Array) -> float:
        return float(np.trapezoid(hits, misses) / hits[-1] / misses[-1])

    return _averaged(area, truth, decisions, classes)


@curried2
def average_precision(truth: Any, decisions: Any, *, classes: Any = None) -> float:
    """The mean precision at the thresholds where each positive row is first found.

    Args:
        truth: The true labels. Of two, the larger is positive.
        decisions: One for each row, or a column for each class.
        classes: The label of each column, if `truth` lacks some.

    Returns:
        The mean; with more than two classes, the mean of each class's against the rest.

    Raises:
        ValueError: If a class has no row, or all of them.

    Examples:
        >>> round(average_precision([0, 1, 0, 1], [1, 2, 3, 4]), 3)
        0.833
    """

    def area(hits: Array, misses: Array) -> float:
        return float(np.diff(hits) @ (hits[1:] / (hits + misses)[1:]) / hits[-1])

    return _averaged(area, truth, decisions, classes)


@curried2
def log_likelihood(truth: Any, probabilities: Any, *, classes: Any = None) -> float:
    """The mean log of the probability given to the true class: the log loss, negated.

    Args:
        truth: The true labels.
        probabilities: A column for each class, or just those of the larger of two labels.
        classes: The label of each column, if `truth` lacks some.

    Returns:
        A number that is 0 at best.

    Raises:
        ValueError: If the values are not probabilities.

    Examples:
        >>> round(log_likelihood([0, 1], [0.5, 0.5]), 4)
        -0.6931
    """
    _, members, values = binary_problems(truth, probabilities, classes)
    if values.shape[1] == 1:
        members, values = np.hstack([~members, members]), np.hstack([1 - values, values])
    if values.min() < 0 or not np.allclose(values.sum(axis=1), 1, atol=1e-4):
        raise ValueError("probabilities must lie between 0 and 1, and sum to 1 in each row")
    return float(np.log(values[members].clip(EPSILON, 1 - EPSILON)).mean())
