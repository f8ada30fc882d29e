"""The scores that the command prints, and the class that those of a rare class are about."""

from collections.abc import Callable, Hashable
from contextlib import suppress

import numpy as np

import fsvm
from fsvm._base.arrays import Array
from fsvm.points.labels import spelt_as
from fsvm.selection.metrics import positive_class

# `grid --score` takes these, by the library's names. More is better in each.
SCORES: dict[str, Callable[..., float]] = {
    "accuracy": fsvm.accuracy,
    "balanced_accuracy": fsvm.balanced_accuracy,
    "f1": fsvm.f1,
    "roc_auc": fsvm.roc_auc,
    "average_precision": fsvm.average_precision,
    "r_squared": fsvm.r_squared,
}


def regression_scores(truth: Array, predicted: Array) -> dict[str, float]:
    """The mean squared error and the squared correlation, each under LIBSVM's name for it."""
    correlation = _squared_correlation(truth, predicted)
    return {
        "Mean squared error": fsvm.mean_squared_error(truth, predicted),
        "Squared correlation coefficient": correlation,
    }


def _squared_correlation(truth: Array, predicted: Array) -> float:
    """Pearson's r², which is (t·p)² / (t·t)(p·p) once both are centred. NaN if one is constant."""
    with np.errstate(all="ignore"):
        t = truth - np.mean(truth.astype(float))
        p = predicted - predicted.mean()
        return float((t @ p) ** 2 / (t @ t) / (p @ p))


def class_rate_lines(truth: Array, predicted: Array) -> list[str]:
    """The share of each class that is predicted right. Accuracy alone would hide a rare class."""
    lines = []
    for label, rate in fsvm.class_rates(truth, predicted).items():
        size = np.count_nonzero(truth == label)
        lines.append(f"Rate of {label} = {rate:g} ({round(rate * size)}/{size})")
    return lines


def class_named(text: str, classes: Array, *, flag: str) -> Hashable:
    """The class that the user typed after this flag."""
    labels: list[Hashable] = classes.tolist()
    names = list(map(str, labels))
    (name,) = spelt_as(np.array([text.strip()]), names).tolist()
    if name in names:
        return labels[names.index(name)]
    # One number has many spellings, such as +1 and 1.0. A text that is no number fails here too.
    with suppress(ValueError):
        return labels[labels.index(float(name))]
    raise ValueError(f"{flag} names the class {name}, which is not among {labels!s:.200}")


def default_positive(labels: Array) -> int | None:
    """Of two sorted classes, the position of the one to detect. It is None for any other number.

    That is the library's choice: the later. But where the library will not assume it, since that
    class is much the commoner, it is the rare one.
    """
    classes: list[object] = np.unique(labels).tolist()
    if len(classes) != 2:
        return None
    try:
        return classes.index(positive_class(labels, classes))
    except ValueError:
        return 0


def evidence_for(positive: int, decisions: Array, *, are_log_odds: bool) -> Array:
    """What a threshold is compared with: that class's probability, or else its decision.

    Decisions favour the later of two classes, so they change sign for the earlier.
    """
    favouring = decisions if positive == 1 else -decisions
    return np.exp(-np.logaddexp(0, -favouring)) if are_log_odds else favouring
