"""Metrics of decisions and of probabilities, and the curves behind them.

Such outputs rank the rows from most to least likely to be in a class. A threshold cuts that ranking
in two: the members of the class above it are the true positives, and the other rows above it are
the false positives. Lowering the threshold traces the ROC curve and the precision-recall curve, so
their areas do not depend on any one cut.

With more than two classes, each class against the rest is a binary problem of its own.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import EPSILON, Array
from fsvm._base.currying import curried2
from fsvm.points.labels import as_labels, encode_labels, merged_spellings, spelt_as
from fsvm.selection.metrics import ValuesLike, positive_class

# A row of probabilities may miss a sum of 1 by this much, since they may have been rounded.
SUM_TOLERANCE = 1e-4


class OutputsByClass(NamedTuple):
    """Some binary problems, each of one class against the rest.

    Attributes:
        labels: The positive class of each problem.
        is_member: Whether each row is in that class, with a column for each problem.
        outputs: Each row's output for that class, in the same shape.
    """

    labels: list[object]
    is_member: Array
    outputs: Array


class PositiveCounts(NamedTuple):
    """How many members and non-members of a class are above each threshold.

    The thresholds go from highest to lowest, so each count begins at 0 and ends at its total.
    """

    true_positives: Array
    false_positives: Array


def outputs_by_class(
    truth: ValuesLike, outputs: ArrayLike, classes: ValuesLike | None
) -> OutputsByClass:
    """A binary problem for each column of the outputs.

    `classes` gives the columns' labels, which by default are the sorted labels in `truth`. A
    two-class model may give just one output for each row. That speaks for the later class, so the
    earlier one's column is its negation.
    """
    declared = None if classes is None else as_labels(classes).tolist()
    given = as_labels(truth)
    true_labels = merged_spellings(given) if declared is None else spelt_as(given, declared)
    columns = _output_columns(outputs, row_count=len(true_labels))
    occurring, codes = encode_labels(true_labels)
    labels = occurring.tolist() if declared is None else declared
    if columns.shape[1] == 1:
        columns = np.hstack([-columns, columns])
    require_known_labels(occurring.tolist(), labels)
    if len(labels) != columns.shape[1]:
        raise ValueError(
            f"the outputs are for {columns.shape[1]} classes, but the labels have "
            f"{len(labels)}; give a column for each, and classes= if some are absent"
        )

    place_of_code = np.array([labels.index(label) for label in occurring.tolist()])
    is_member = place_of_code[codes][:, None] == np.arange(len(labels))
    return OutputsByClass(labels, is_member, columns)


def _output_columns(outputs: ArrayLike, row_count: int) -> Array:
    """The outputs as a matrix with this many rows. A flat array becomes a single column."""
    values = np.asarray(outputs, dtype=float)
    if values.ndim not in (1, 2) or len(values) != row_count or row_count == 0:
        raise ValueError(f"cannot score outputs of shape {values.shape} on {row_count} labels")
    if np.isnan(values).any():
        raise ValueError("the outputs to score contain NaN")
    return values.reshape(row_count, -1)


def require_known_labels(occurring: Iterable[object], labels: list[object]) -> None:
    """Raise ValueError unless the model's labels include all that occur."""
    for label in occurring:
        if label not in labels:
            raise ValueError(f"the label {label!r} is not among the model's classes, {labels}")


def counts_above(is_member: Array, outputs: Array) -> PositiveCounts:
    """The true and false positives, as the threshold falls past each distinct output."""
    highest_first = np.argsort(-outputs, kind="stable")
    ranked = outputs[highest_first]
    # No threshold can separate equal outputs, so a count is taken only at the last of each run.
    ends_a_run = np.append(ranked[1:] != ranked[:-1], True)
    run_ends = np.flatnonzero(ends_a_run)
    rows_above = run_ends + 1
    members_above = np.cumsum(is_member[highest_first])[run_ends]
    return PositiveCounts(
        true_positives=np.append(0, members_above),
        false_positives=np.append(0, rows_above - members_above),
    )


def _mean_area(
    area: Callable[[PositiveCounts], float], problems: OutputsByClass, judged: object
) -> float:
    """The area under the judged class's curve, or if that is None, the mean of every class's."""
    areas = []
    for label in problems.labels if judged is None else [judged]:
        column = problems.labels.index(label)
        is_member = problems.is_member[:, column]
        if is_member.all() or not is_member.any():
            raise ValueError(
                f"a ranking needs rows in and out of the class {label!r}; use fewer folds"
            )
        areas.append(area(counts_above(is_member, problems.outputs[:, column])))
    return float(np.mean(areas))


def _roc_area(counts: PositiveCounts) -> float:
    """The area under the true positive rate, plotted against the false positive rate."""
    positive_count = counts.true_positives[-1]
    negative_count = counts.false_positives[-1]
    # The trapezoid rule counts a tie between a positive row and a negative one as half right.
    area_in_counts = np.trapezoid(y=counts.true_positives, x=counts.false_positives)
    return float(area_in_counts / positive_count / negative_count)


def _precision_recall_area(counts: PositiveCounts) -> float:
    """The sum over the thresholds of the precision there, times the recall that is gained there."""
    # The first threshold has no row above it, and so has no precision.
    rows_above = counts.true_positives[1:] + counts.false_positives[1:]
    precisions = counts.true_positives[1:] / rows_above
    newly_found = np.diff(counts.true_positives)
    positive_count = counts.true_positives[-1]
    return float(newly_found @ precisions / positive_count)


@curried2
def roc_auc(truth: ValuesLike, decisions: ArrayLike, *, classes: ValuesLike | None = None) -> float:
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
    problems = outputs_by_class(truth, decisions, classes)
    # Two classes have the same area, so it does not matter which is called positive.
    judged = problems.labels[1] if len(problems.labels) == 2 else None
    return _mean_area(_roc_area, problems, judged)


@curried2
def average_precision(
    truth: ValuesLike,
    decisions: ArrayLike,
    *,
    positive: object = None,
    classes: ValuesLike | None = None,
) -> float:
    """The mean precision at the thresholds where each positive row is first found.

    Args:
        truth: The true labels.
        decisions: A column for each class, or one value for each row. As from `decision`, such a
            value is high for the label that sorts last, whichever class is `positive`.
        positive: The class to judge. Of two, it is by default True, 1, or the one that sorts last.
        classes: The label of each column, if `truth` lacks some.

    Returns:
        The mean; with more than two classes and no `positive`, the mean of each class's against
        the rest.

    Raises:
        ValueError: If a class has no row, or all of them; or if `positive` is needed, as in `f1`.

    Examples:
        >>> round(average_precision([0, 1, 0, 1], [1, 2, 3, 4]), 3)
        0.833
        >>> average_precision(["fraud", "ok", "ok", "ok"], [-1, 1, 2, 3], positive="fraud")
        1.0
    """
    true_labels = as_labels(truth)
    problems = outputs_by_class(true_labels, decisions, classes)
    judged = positive_class(true_labels, problems.labels, positive)
    return _mean_area(_precision_recall_area, problems, judged)


@curried2
def log_likelihood(
    truth: ValuesLike, probabilities: ArrayLike, *, classes: ValuesLike | None = None
) -> float:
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
    _, is_member, chances = outputs_by_class(truth, probabilities, classes)
    if np.size(probabilities) == len(chances):
        # Only the later class's were given, and the earlier one has the rest of the probability.
        chances = np.column_stack([1 - chances[:, 1], chances[:, 1]])
    if chances.min() < 0 or not np.allclose(chances.sum(axis=1), 1, atol=SUM_TOLERANCE):
        raise ValueError("probabilities must lie between 0 and 1, and sum to 1 in each row")
    # Without the clipping, one true class with a probability of 0 would make the mean −∞.
    chances_of_truth = chances[is_member].clip(EPSILON, 1 - EPSILON)
    return float(np.log(chances_of_truth).mean())
