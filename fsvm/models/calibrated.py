"""A classifier whose decisions have been turned into probabilities."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.schema import expect, floats, saved_as
from fsvm.models.expansion import in_chunks
from fsvm.models.model import Fitted, Model, OutputMap, innermost, labels_from, part_decisions
from fsvm.models.multiclass import OneVsOne
from fsvm.models.wrapper import Wrapper
from fsvm.points.forms import Points

LEAST_PROBABILITY = 1e-7  # keeps the coupling away from division by zero


def votes_by_pairs(model: Model) -> bool:
    """Whether `part_decisions` has a column for each pair of classes."""
    return isinstance(innermost(model), OneVsOne)


def log_sigmoid(logits: Array) -> Array:
    return -np.logaddexp(0, -logits)


def couple(later_wins: Array, count: int, order: Array | None) -> Array:
    """The class probabilities that best fit the pairwise ones: Wu, Lin and Weng's second method.

    With r[i, j] the chance that i beats j, it minimises Σ (r[j, i]·pᵢ − r[i, j]·pⱼ)² over Σp = 1.
    It iterates and stops as LIBSVM does, so that a model gives the same probabilities in both.
    """
    low, high = np.triu_indices(count, 1)
    beats = np.zeros((len(later_wins), count, count))
    beats[:, high, low] = later_wins.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    beats[:, low, high] = 1 - beats[:, high, low]
    system = -beats * beats.transpose(0, 2, 1)
    system[:, range(count), range(count)] = (beats**2).sum(axis=1)
    shares = np.full((len(later_wins), count), 1 / count)
    for _ in range(max(100, count)):
        pulls = np.einsum("nij,nj->ni", system, shares)
        unsettled = np.abs(pulls - np.vecdot(shares, pulls)[:, None]).max(axis=1) >= 0.005 / count
        if not unsettled.any():
            break
        for each in range(count) if order is None else order:
            excess = (pulls[:, each] - np.vecdot(shares, pulls)) * unsettled
            step = (-excess / system[:, each, each])[:, None]
            shares[:, each] += step[:, 0]
            shares, pulls = shares / (1 + step), (pulls + step * system[:, each]) / (1 + step)
    return shares.clip(1e-300)


@saved_as("calibrated", model=Fitted, slopes=floats, offsets=floats)
@dataclass(frozen=True, eq=False, repr=False)
class Calibrated(Wrapper):
    """`model`, with a sigmoid of slope·decision + offset for each of its two-class parts."""

    model: Any
    slopes: Array
    offsets: Array

    def check_fields(self) -> None:
        count = len(self.classes)
        parts = comb(count, 2) if count == 2 or votes_by_pairs(self.model) else count
        expect(len(self.slopes) == len(self.offsets) == parts)

    def decision(self, xs: Any) -> Array:
        """The log-odds for two classes; with more, each class's log-probability."""
        return in_chunks(self._logs, xs, 2 * len(self.slopes))

    def predict(self, xs: Any) -> Array:
        return labels_from(self.classes, self.decision(xs))

    def probability(self, xs: Any) -> Array:
        logs = self.decision(xs)
        return np.exp(logs if logs.ndim > 1 else log_sigmoid(np.column_stack([-logs, logs])))

    @property
    def has_probabilities(self) -> bool:
        return True

    def output_map(self, part: int) -> OutputMap:
        return OutputMap(float(self.slopes[part]), float(self.offsets[part]))

    def _logs(self, points: Points) -> Array:
        logits = part_decisions(self.model, points) * self.slopes + self.offsets
        if len(self.classes) == 2:
            return np.asarray(logits[:, -1])
        logs = log_sigmoid(logits)
        if votes_by_pairs(self.model):
            order = getattr(self.model, "order", None)
            return np.log(couple(np.exp(logs), len(self.classes), order))
        return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)

    def __repr__(self) -> str:
        return f"calibrated({self.model})"
