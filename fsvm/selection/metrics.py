"""Metrics of predictions. Each is a curried function of the true values, then the predicted ones.

Most metrics of classification are read off the confusion matrix, whose cell (t, p) counts the rows
of class t that were predicted as class p. So its diagonal counts the right predictions, its rows
sum to the sizes of the classes, and its columns sum to how often each class was predicted.

The metrics of decisions and of probabilities are in `ranking.py`.
"""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array, object_array
from fsvm._base.currying import curried2
from fsvm.points.labels import LabelsLike, as_labels, encode_labels, merged_spellings, spelt_as

# Labels or numbers, in a list, an array or a Series. `as_labels` checks them.
ValuesLike: TypeAlias = LabelsLike | ArrayLike

# Among these labels, which include False and True, everyone takes 1 for the positive class.
CONVENTIONAL_LABELS = {-1, 0, 1}

# A class is much the commoner of two if it has more than this many times the other's rows.
MUCH_COMMONER = 2

# So many different fractions, if they are no true labels, are not a few classes that went unseen.
FEWEST_STRANGE_FRACTIONS = 3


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
    """Paired labels of one kind, with each class spelt in one way, as in training.

    Labels that could never be equal, such as "1" and 1, are refused, since they would score 0.
    """
    true_labels, predictions = _paired(truth, predicted)
    _refuse_text_against_numbers(texts=true_labels, numbers=predictions)
    _refuse_text_against_numbers(texts=predictions, numbers=true_labels)
    _refuse_amounts(true_labels, predictions)
    # numpy would convert labels of different kinds to one kind. As objects they stay as they are.
    are_one_kind = true_labels.dtype.kind == predictions.dtype.kind
    all_labels = np.concatenate([true_labels, predictions], dtype=None if are_one_kind else object)
    merged = merged_spellings(all_labels)
    return merged[: len(true_labels)], merged[len(true_labels) :]


def _refuse_text_against_numbers(texts: Array, numbers: Array) -> None:
    """Raise ValueError if `texts` really are all text, and `numbers` really are numbers."""
    if numbers.dtype.kind in "biuf" and all(isinstance(label, str) for label in texts):
        examples = f"{str(texts[0])!r} and {numbers[0]}"
        raise ValueError(f"one side is text and the other numbers, such as {examples}")


def _refuse_amounts(true_labels: Array, predictions: Array) -> None:
    """Raise ValueError if most of the different predictions are fractions that are no label."""
    if predictions.dtype.kind != "f":
        return
    values = np.unique(predictions)
    strange = set(values[values != values.round()].tolist()) - set(true_labels.tolist())
    if len(strange) >= FEWEST_STRANGE_FRACTIONS and 2 * len(strange) > len(values):
        raise ValueError(
            f"this score compares labels, but got amounts such as {min(strange):.4g}; give it what "
            "a classifier predicts, or use roc_auc for decisions, or r_squared for a regression"
        )


def positive_class(truth: Array, labels: list[object], positive: object = None) -> object:
    """The class that a score such as `f1` judges, or None if it takes the mean over many.

    `labels` are all the classes, in order. Unless the caller names one, the later of two is judged.
    But a model that finds no "fraud" would score well on "ok", so a common class is never assumed.
    """
    is_conventional = set(labels) <= CONVENTIONAL_LABELS
    if positive is not None:
        # Rows of a single class may be those of either one.
        if len(labels) > 1 and positive not in labels:
            raise ValueError(f"positive={positive!r} is not among the classes, {labels}")
        return positive
    if len(labels) > 2:
        return None
    if len(labels) == 1:
        if not is_conventional:
            raise ValueError(f"only {labels[0]!r} occurs, so name the class to judge in positive=")
        return 1
    earlier, later = labels
    counts = Counter(truth.tolist())
    if not is_conventional and counts[later] > MUCH_COMMONER * counts[earlier]:
        raise ValueError(
            f"{later!r} sorts last, but is much commoner than {earlier!r}, so say which class this "
            f"score should judge, as in positive={earlier!r} (scikit-learn calls it pos_label)"
        )
    return later


def classes_and_confusion(truth: ValuesLike, predicted: ValuesLike) -> tuple[Array, Array]:
    """The sorted labels that occur on either side, and the confusion matrix over them."""
    classes, codes = encode_labels(np.concatenate(_comparable(truth, predicted)))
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
def f1(
    truth: ValuesLike,
    predicted: ValuesLike,
    *,
    positive: object = None,
    classes: ValuesLike | None = None,
) -> float:
    """The harmonic mean of precision and recall.

    Args:
        truth: The true labels.
        predicted: The predicted labels.
        positive: The class to judge. Of two, it is by default True, 1, or the one that sorts last.
        classes: All the labels that there are, if these rows may lack some.

    Returns:
        The positive class's F1; with more than two classes and no `positive`, the mean over those
        that occur.

    Raises:
        ValueError: If `positive` is needed: the class that sorts last is not True or 1, and has
            over twice the rows of the other.

    Examples:
        >>> f1([0, 1, 1, 1], [1, 1, 1, 0]) == 2 / 3
        True
        >>> f1(["fraud", "ok", "ok", "ok"], ["ok"] * 4, positive="fraud")
        0.0
    """
    declared = [] if classes is None else as_labels(classes).tolist()
    true_labels, predictions = _comparable(spelt_as(as_labels(truth), declared), predicted)
    occurring, counts = classes_and_confusion(true_labels, predictions)
    # Precision is right / times predicted, and recall is right / class size. This form of their
    # harmonic mean is defined even where one of them is 0 / 0.
    times_predicted = counts.sum(axis=0)
    class_sizes = counts.sum(axis=1)
    scores = 2 * counts.diagonal() / (times_predicted + class_sizes)
    score_of_label = dict(zip(occurring.tolist(), scores.tolist(), strict=True))

    # Labels that have no order of their own get the one that they have in a model's classes.
    ordered, _ = encode_labels(object_array([*score_of_label, *declared]))
    judged = positive_class(true_labels, ordered.tolist(), positive)
    if judged is None:
        return float(scores.mean())
    # A positive class that is neither present nor predicted scores 0, as in scikit-learn.
    return float(score_of_label.get(judged, 0.0))


@curried2
def mean_squared_error(truth: ValuesLike, predicted: ValuesLike) -> float:
    """The mean of the squared errors. Less is better, so negate it for a search.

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
