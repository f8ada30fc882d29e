"""Curves of held-out outputs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsvm._base import checks
from fsvm.plot.style import INK, axes, colour, legend, literal, marker
from fsvm.selection.ranking import binary_problems, counts_above, log_likelihood, roc_auc


def _finished(ax: Axes, x: str, y: str, diagonal: str, lines: list[Any], names: list[str]) -> Axes:
    lines += ax.plot([0, 1], [0, 1], ":", color=INK, linewidth=1)
    ax.set(xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    legend(ax, lines, [*names, diagonal], frameon=False)
    return ax


def roc(truth: Any, decisions: Any, *, classes: Any = None, ax: Axes | None = None) -> Axes:
    """The ROC curve; with more than two classes, one for each against the rest.

    Args:
        truth: The true labels.
        decisions: What `decision` gave for those rows.
        classes: The label of each column, if `truth` lacks some.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Examples:
        >>> ax = roc(["no", "no", "yes", "yes"], [-2.0, 0.5, 0.1, 3.0])
    """
    ax, (labels, members, values) = axes(ax), binary_problems(truth, decisions, classes)
    lines, names = list[Any](), []
    for at in range(len(labels)) if len(labels) > 2 else [len(labels) - 1]:
        area = roc_auc(members[:, at], values[:, at])
        hits, misses = counts_above(members[:, at], values[:, at])
        style = ("-", "--", "-.")[len(lines) % 3]
        lines += ax.plot(misses / misses[-1], hits / hits[-1], style, color=colour(len(lines)))
        names.append(f"{literal(labels[at])}: AUC {area:.3f}")
    return _finished(ax, "false positive rate", "true positive rate", "chance", lines, names)


def calibration(
    truth: Any, probabilities: Any, *, bins: int = 10, classes: Any = None, ax: Axes | None = None
) -> Axes:
    """How often a class is right, against the probability that it was given.

    Args:
        truth: The true labels.
        probabilities: What `probability` gave for those rows.
        bins: The number of points on each curve. Each stands for equally many rows.
        classes: The label of each column, if `truth` lacks some.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Examples:
        >>> ax = calibration([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9], bins=2)
    """
    log_likelihood(truth, probabilities, classes=classes)  # which refuses other outputs
    ax, (labels, members, values) = axes(ax), binary_problems(truth, probabilities, classes)
    shares = np.linspace(0, 1, checks.whole("bins", bins) + 1)[1:-1]
    lines, names = list[Any](), []
    for at in range(len(labels)) if len(labels) > 2 else [len(labels) - 1]:
        given = values[:, at]
        places = np.unique(np.searchsorted(np.quantile(given, shares), given), return_inverse=True)[
            1
        ]
        means = (
            np.bincount(places, each) / np.bincount(places) for each in (given, members[:, at])
        )
        lines += ax.plot(*means, marker=marker(len(lines)), color=colour(len(lines)))
        names.append(literal(labels[at]))
    return _finished(ax, "predicted probability", "observed share", "perfect", lines, names)
