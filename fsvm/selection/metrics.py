"""Metrics of predictions. Each is a curried function of the true values, then the predicted ones.

Most metrics of classification are read off the confusion matrix, whose cell (t, p) counts the rows
of class t that were predicted as class p. So its diagonal counts the right predictions, its rows
sum to the sizes of the classes, and its columns sum to how often each class was predicted.

The metrics of decisions and of probabilities are in `ranking.py`.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array, object_array
from fsvm._base.currying import curried2
from fsvm.points.labels import LabelsLike, as_labels, encode_labels

# Labels or numbers, in a list, an array or a Series. `as_labels` checks them.
ValuesLike: TypeAlias = LabelsLike | ArrayLike

# Labels are commonly −1 and 1, or 0 and 1. If just one of these occurs, 1 is taken to be positive.
CONVENTIONAL_LABELS = (-1, 0, 1)


def _paired(truth: ValuesLike, predicted: ValuesLike) -> tuple[Array, Array]:
    """Both as flat arrays, which must be equally long and not empty."""
    true_values = as_labels(truth)
    predictions = as_labels(predicted)
    if len(true_values) != len(predictions) or len(true_values) == 0:
        raise ValueError(
            f"cannot score {len(predictions)} predictions against {len(true_values)} true values"
        )
    return true_values, predictions


def _comparable(truth: ValuesLike, predicted: ValuesLike) -> tuple[Array, Array]:
    """Paired labels that could be equal. "1" never matches 1, and would silently score 0."""
    true_labels, predictions = _paired(truth, predicted)
    _refuse_text_against_numbers(texts=true_labels, numbers=predictions)
    _refuse_text_against_numbers(texts=predictions, numbers=true_labels)
    return true_labels, predictions


def _refuse_text_against_numbers(texts: Array, numbers: Array) -> None:
    """Raise ValueError if `texts` really are all text, and `numbers` really are numbers."""
    if numbers.dtype.kind in "biuf" and all(isinstance(label, str) for label in texts):
        examples = f"{str(texts[0])!r} and {numbers[0]}"
        raise ValueError(f"one side is text and the other numbers, such as {examples}")


def classes_and_confusion(truth: ValuesLike, predicted: ValuesLike) -> tuple[Array, Array]:
    """The sorted labels that occur on either side, and the confusion matrix over them."""
    true_labels, predictions = _comparable(truth, predicted)
    # numpy would convert labels of different kinds to one kind. As objects they stay as they are.
    are_one_kind = true_labels.dtype.kind == predictions.dtype.kind
    all_labels = np.concatenate([true_labels, predictions], dtype=None if are_one_kind else object)
    classes, codes = encode_labels(all_labels)
    true_codes, predicted_codes = np.split(codes, 2)

    # The cells are numbered row after row, so that one `bincount` fills the whole matrix.
    class_count = len(classes)
    cells = true_codes * class_count + predicted_codes
    counts = np.bincount(cells, minlength=class_count**2)
    return classes, counts.reshape(class_count, class_count)


@curried2
def accuracy(truth: ValuesLike, predicted: ValuesLike) -> float:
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
    true_labels, predictions = _comparable(truth, predicted)
    return float(np.mean(true_labels == predictions))


@curried2
def confusion_matrix(truth: ValuesLike, predicted: ValuesLike) -> Array:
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
    _, counts = classes_and_confusion(truth, predicted)
    return counts


# The keys are typed `Any` because they are the caller's own labels, of whatever type.
@curried2
def class_rates(truth: ValuesLike, predicted: ValuesLike) -> dict[Any, float]:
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
    classes, counts = classes_and_confusion(truth, predicted)
    right_counts = counts.diagonal()
    class_sizes = counts.sum(axis=1)
    # This rate is the class's recall. A label that is only ever predicted has none.
    return {
        label: float(right / size)
        for label, right, size in zip(classes.tolist(), right_counts, class_sizes, strict=True)
        if size > 0
    }


@curried2
def balanced_accuracy(truth: ValuesLike, predicted: ValuesLike) -> float:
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
    rates = class_rates(truth, predicted)
    return float(np.mean(list(rates.values())))


@curried2
def f1(truth: ValuesLike, predicted: ValuesLike, *, classes: ValuesLike | None = None) -> float:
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
    occurring, counts = classes_and_confusion(truth, predicted)
    # Precision is right / times predicted, and recall is right / class size. This form of their
    # harmonic mean is defined even where one of them is 0 / 0.
    times_predicted = counts.sum(axis=0)
    class_sizes = counts.sum(axis=1)
    scores = 2 * counts.diagonal() / (times_predicted + class_sizes)
    score_of_label = dict(zip(occurring.tolist(), scores.tolist(), strict=True))

    declared = [] if classes is None else as_labels(classes).tolist()
    # Labels that have no order of their own get the one that they have in a model's classes.
    ordered, _ = encode_labels(object_array([*score_of_label, *declared]))
    labels = ordered.tolist()
    if len(labels) > 2:
        return float(scores.mean())
    if len(labels) == 2:
        _, positive_label = labels
    elif labels[0] in CONVENTIONAL_LABELS:
        positive_label = 1
    else:
        raise ValueError(f"only {labels[0]!r} occurs, so give both labels in classes=")
    # A positive class that is neither present nor predicted scores 0, as in scikit-learn.
    return float(score_of_label.get(positive_label, 0.0))


@curried2
def mean_squared_error(truth: ValuesLike, predicted: ValuesLike) -> float:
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
    true_values, predictions = _paired(truth, predicted)
    errors = true_values.astype(float) - predictions.astype(float)
    return float(np.mean(errors**2))


@curried2
def r_squared(truth: ValuesLike, predicted: ValuesLike) -> float:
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
    true_values, predictions = _paired(truth, predicted)
    error = mean_squared_error(true_values, predictions)
    variance = true_values.astype(float).var()
    if variance == 0:
        return 1.0 if error == 0 else 0.0
    return float(1 - error / variance)
