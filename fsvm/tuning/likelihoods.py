"""The negative log-likelihood of held-out outputs. Unlike accuracy, it has a slope.

Each likelihood has parameters of its own, which are fitted to the same outputs. The loss is at its
minimum in those, so their change adds nothing to its slope (the envelope theorem).

This is the loss that tuning minimises. An *output* is a regression's prediction or a classifier's
decision value.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.platt import Sample, fit_sigmoids, log_sigmoid, soft_targets

# A perfect fit would have an infinite loss, so this share of the targets' variance is always added.
LEAST_RELATIVE_VARIANCE = 1e-12
# This is added too, in case the targets are all equal.
LEAST_VARIANCE = 1e-300


class RowLosses(NamedTuple):
    """Each row's loss, and the slope of that in the row's output."""

    losses: Array
    slopes: Array


def gaussian_losses(outputs: Array, targets: Array, row_weights: Array) -> RowLosses:
    """The losses of a regression, under Gaussian noise of the variance that fits best."""
    residuals = outputs - targets
    mean_square = float(np.average(residuals**2, weights=row_weights))
    variance = mean_square + LEAST_RELATIVE_VARIANCE * targets.var() + LEAST_VARIANCE
    losses = (np.log(2 * np.pi * variance) + residuals**2 / variance) / 2
    return RowLosses(losses, slopes=residuals / variance)


def platt_losses(outputs: Array, signs: Array, row_weights: Array) -> RowLosses:
    """The cross-entropies of two classes, under the Platt sigmoid that fits best."""
    is_positive = signs > 0
    (steepness,), (offset,) = fit_sigmoids([Sample(outputs, is_positive, row_weights)])
    # Platt's targets t fall a little short of 0 and 1, so that no fit can be certain.
    targets = soft_targets(is_positive, row_weights)
    logits = steepness * outputs + offset
    log_probabilities = log_sigmoid(logits)
    # This is −t·log p − (1 − t)·log(1 − p), since log(1 − p) = log p − logit.
    losses = (1 - targets) * logits - log_probabilities
    return RowLosses(losses, slopes=steepness * (np.exp(log_probabilities) - targets))
