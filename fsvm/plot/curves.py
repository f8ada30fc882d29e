"""Curves that judge a classifier's outputs on held-out rows: ROC curves and reliability diagrams.

Each curve is for one class against the rest, and is compared with the diagonal of the unit square.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.plot.style import INK, axes, colour, legend, literal, marker
from fsvm.points.labels import LabelsLike
from fsvm.selection.ranking import counts_above, log_likelihood, outputs_by_class, roc_auc

# ROC curves have no marks, so they differ in these styles as well as in colour.
LINE_STYLES = ("-", "--", "-.")

# The axes reach a little past 0 and 1, so that the frame does not hide a curve along an edge.
UNIT_LIMITS = (-0.02, 1.02)


def _classes_to_draw(
    truth: LabelsLike, outputs: ArrayLike, classes: LabelsLike | None
) -> list[tuple[object, Array, Array]]:
    """For each class that gets a curve: its label, whether each row is in it, and their outputs.

    Of two classes, only the one with the larger label does, since the other's would mirror it.
    """
    labels, members, values = outputs_by_class(truth, outputs, classes)
    every_class = list(zip(labels, members.T, values.T, strict=True))
    return every_class if len(every_class) > 2 else every_class[-1:]


def _finish_unit_square(
    ax: Axes, curves: Sequence[Line2D], names: Sequence[str], diagonal_name: str
) -> None:
    """Add the diagonal that the curves are compared with, and the legend."""
    diagonal = ax.plot([0, 1], [0, 1], ":", color=INK, linewidth=1)
    ax.set(xlim=UNIT_LIMITS, ylim=UNIT_LIMITS, aspect="equal")
    legend(ax, [*curves, *diagonal], [*names, diagonal_name], frameon=False)


def roc(
    truth: LabelsLike,
    decisions: ArrayLike,
    *,
    classes: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The ROC curve; with more than two classes, one for each against the rest.

    Args:
        truth: The true labels.
        decisions: What `decision` gave for those rows.
        classes: The label of each column, if `truth` lacks some.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> ax = roc(["no", "no", "yes", "yes"], [-2.0, 0.5, 0.1, 3.0])
    """
    ax = axes(ax)
    curves: list[Line2D] = []
    names = []
    drawn_classes = _classes_to_draw(truth, decisions, classes)
    for position, (label, is_member, outputs) in enumerate(drawn_classes):
        area = roc_auc(is_member, outputs)
        true_positives, false_positives = counts_above(is_member, outputs)
        # At the lowest threshold every row is called positive, so the last counts are the totals.
        true_rates = true_positives / true_positives[-1]
        false_rates = false_positives / false_positives[-1]
        style = LINE_STYLES[position % len(LINE_STYLES)]
        curves += ax.plot(false_rates, true_rates, style, color=colour(position))
        names.append(f"{literal(label)}: AUC {area:.3f}")
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    _finish_unit_square(ax, curves, names, diagonal_name="chance")
    return ax


def calibration(
    truth: LabelsLike,
    probabilities: ArrayLike,
    *,
    bins: int = 10,
    classes: LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How often a class is right, against the probability that it was given.

    Args:
        truth: The true labels.
        probabilities: What `probability` gave for those rows.
        bins: The number of points on each curve. Each stands for equally many rows.
        classes: The label of each column, if `truth` lacks some.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> ax = calibration([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9], bins=2)
    """
    # This score is computed only because it refuses outputs that are not probabilities.
    log_likelihood(truth, probabilities, classes=classes)
    ax = axes(ax)
    drawn_classes = _classes_to_draw(truth, probabilities, classes)
    bins = checks.whole("bins", bins)
    curves: list[Line2D] = []
    names = []
    for position, (label, is_member, outputs) in enumerate(drawn_classes):
        row_bins = _quantile_bins(outputs, bins)
        predicted = _mean_by_bin(outputs, row_bins)
        observed = _mean_by_bin(is_member, row_bins)
        curves += ax.plot(predicted, observed, marker=marker(position), color=colour(position))
        names.append(literal(label))
    ax.set(xlabel="predicted probability", ylabel="observed share")
    _finish_unit_square(ax, curves, names, diagonal_name="perfect")
    return ax


def _quantile_bins(values: Array, bins: int) -> Array:
    """The number of each value's bin, where the bins hold about equally many values."""
    inner_edges = np.quantile(values, np.linspace(0, 1, bins + 1)[1:-1])
    # Tied values can leave a bin empty, and it would have no mean. So the others are renumbered.
    _, numbers = np.unique(np.searchsorted(inner_edges, values), return_inverse=True)
    return numbers


def _mean_by_bin(values: Array, row_bins: Array) -> Array:
    return np.bincount(row_bins, weights=values) / np.bincount(row_bins)
