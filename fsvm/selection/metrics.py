"""Metrics. Each is a curried function of the true values, then the predicted ones."""

from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import curried2
from fsvm.points.labels import as_labels, encode_labels


def _paired(truth: Any, predicted: Any) -> tuple[Array, Array]:
    left, right = as_labels(truth), as_labels(predicted)
    if len(left) != len(right) or not len(left):
        raise ValueError(f"cannot score {len(right)} predictions against {len(left)} true values")
    return left, right


def _comparable(truth: Any, predicted: Any) -> tuple[Array, Array]:
    """Labels that could be equal: "1" never matches 1."""
    left, right = _paired(truth, predicted)
    for texts, numbers in ((left, right), (right, left)):
        if numbers.dtype.kind in "biuf" and all(isinstance(label, str) for label in texts):
            found = f"{str(texts[0])!r} and {numbers[0]}"
            raise ValueError(f"one side is text and the other numbers, such as {found}")
    return left, right


def tally(truth: Any, predicted: Any) -> tuple[Array, Array]:
    """The sorted labels that occur on either side, and the confusion matrix over them."""
    left, right = _comparable(truth, predicted)
    alike = left.dtype.kind == right.dtype.kind
    classes, codes = encode_labels(np.concatenate([left, right], dtype=None if alike else object))
    cells = codes[: len(left)] * len(classes) + codes[len(left) :]
    return classes, np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)


@curried2
def accuracy(truth: Any, predicted: Any) -> float:
    """The share of predictions that are right.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.

    Returns:
        A number from 0 to 1.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> accuracy(["a", "a", "b", "b"], ["a", "b", "b", "b"])
        0.75
    """
    left, right = _comparable(truth, predicted)
    return float(np.mean(left == right))


@curried2
def confusion_matrix(truth: Any, predicted: Any) -> Array:
    """Counts, with a row for each true label and a column for each predicted one, both sorted.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.

    Returns:
        A square array of counts.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> confusion_matrix(["a", "a", "b"], ["a", "b", "b"]).tolist()
        [[1, 1], [0, 1]]
    """
    return tally(truth, predicted)[1]


@curried2
def class_rates(truth: Any, predicted: Any) -> dict[Any, float]:
    """For each true label, the share of its points that are predicted right.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.

    Returns:
        A dict from labels to shares.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> class_rates(["a", "a", "b"], ["a", "b", "b"])
        {'a': 0.5, 'b': 1.0}
    """
    classes, counts = tally(truth, predicted)
    rows = enumerate(zip(classes.tolist(), counts, strict=True))
    return {label: float(row[at] / row.sum()) for at, (label, row) in rows if row.any()}


@curried2
def balanced_accuracy(truth: Any, predicted: Any) -> float:
    """The mean of `class_rates`, which a large class cannot dominate.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.

    Returns:
        A number from 0 to 1.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> balanced_accuracy([0, 0, 0, 1], [0, 0, 0, 0])
        0.5
    """
    return float(np.mean(list(class_rates(truth, predicted).values())))


@curried2
def f1(truth: Any, predicted: Any, *, classes: Any = None) -> float:
    """The harmonic mean of precision and recall.

    Args:
        truth: The true labels. Of two, the larger is positive.
        predicted: The predicted labels.
        classes: All the labels that there are, if these rows may lack some.

    Returns:
        The positive class's F1; with more than two classes, the mean over those that occur.

    Raises:
        ValueError: If only one label occurs, and it is not known whether that is the positive one.

    Examples:
        >>> f1([0, 1, 1, 1], [1, 1, 1, 0]) == 2 / 3
        True
    """
    found, counts = tally(truth, predicted)
    each = 2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))
    scores = dict(zip(found.tolist(), each.tolist(), strict=True))
    labels = sorted({*scores, *([] if classes is None else as_labels(classes).tolist())})
    if len(labels) == 1 and labels[0] not in (-1, 0, 1):
        raise ValueError(f"only {labels[0]!r} occurs, so give both labels in classes=")
    if len(labels) > 2:
        return float(each.mean())
    return float(scores.get(labels[1] if len(labels) == 2 else 1, 0.0))


@curried2
def mean_squared_error(truth: Any, predicted: Any) -> float:
    """The mean of the squared errors. Less is better, so negate it for `score=`.

    Args:
        truth: The true values.
        predicted: The predicted values, in the same order.

    Returns:
        A number that is 0 for a perfect fit.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> mean_squared_error([1, 2], [1, 4])
        2.0
    """
    left, right = _paired(truth, predicted)
    return float(np.mean((left.astype(float) - right.astype(float)) ** 2))


@curried2
def r_squared(truth: Any, predicted: Any) -> float:
    """1 − squared error / variance. For a constant target, 1 if it is met and 0 if not.

    Args:
        truth: The true values.
        predicted: The predicted values, in the same order.

    Returns:
        1 for a perfect fit, and 0 for one that is no better than the mean.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> r_squared([0, 4], [1, 3])
        0.75
    """
    error, variance = mean_squared_error(truth, predicted), as_labels(truth).astype(float).var()
    return float(1 - error / variance if variance else error == 0)
