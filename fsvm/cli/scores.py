"""The scores of a regression, worded as LIBSVM words them."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.selection.metrics import mean_squared_error


def regression_scores(truth: Array, predicted: Array) -> dict[str, float]:
    """The mean squared error and the squared correlation, each under LIBSVM's name for it."""
    correlation = _squared_correlation(truth, predicted)
    return {
        "Mean squared error": mean_squared_error(truth, predicted),
        "Squared correlation coefficient": correlation,
    }


def _squared_correlation(truth: Array, predicted: Array) -> float:
    """Pearson's r², which is (t·p)² / (t·t)(p·p) once both are centred. NaN if one is constant."""
    with np.errstate(all="ignore"):
        t = truth - np.mean(truth.astype(float))
        p = predicted - predicted.mean()
        return float((t @ p) ** 2 / (t @ t) / (p @ p))
