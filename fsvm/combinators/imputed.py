"""The combinator that fills gaps with medians."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import numbered_as, warn
from fsvm.kernels.evaluation.reading import EVERYTHING, layout_of, reading
from fsvm.models.model import Fitted
from fsvm.models.wrapper import Wrapper
from fsvm.points.columns import Entries, changed, in_columns, numeric_entries
from fsvm.points.forms import Points, is_stored_form
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, checked_start


def _are_medians(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and schema.floats(value[value == value]) and value.ndim == 1
    )


@schema.saved_as(
    "imputed", layout=is_stored_form, keys=schema.labels, medians=_are_medians, model=Fitted
)
@dataclass(frozen=True, eq=False, repr=False)
class Imputed(Wrapper):
    """`model`, which sees each gap in the columns `keys` as that column's median in training.

    A column that was all gaps has NaN for a median. The model learnt nothing of it, so it stays 0.
    """

    layout: Points
    keys: Array
    medians: Array
    model: Any

    def transform(self, points: Points) -> Points:
        if not points.shape[0]:
            return self.layout
        if not len(self.keys):
            return points
        return changed(self.layout, in_columns(points), self.keys, self._filled)

    def _filled(self, values: Array, places: Array) -> Array:
        medians = self.medians[places]
        return np.where(np.isnan(medians), 0, np.where(np.isnan(values), medians, values))

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.medians))

    def __repr__(self) -> str:
        return f"imputed({self.model})"


@dataclass(frozen=True, repr=False)
class Imputing(Combinator[Imputed]):
    def preprocess(self, data: Data) -> Data:
        return self._fitted(data)[0]

    def _fitted(self, data: Data) -> tuple[Data, Imputed]:
        data = data.without_weightless_points()
        points = in_columns(data.points)
        read = reading(self.task.kernel, points) if self.task else EVERYTHING
        entries = numeric_entries(points, read.needs_amount)
        medians = _medians(entries, data.weights)
        if empty := entries.keys[np.isnan(medians)].tolist():
            warn(f"columns {empty} hold only gaps in the training rows, so they have no effect")
        filler = Imputed(layout_of(points, read), entries.keys, medians, None)
        with numbered_as(data.rows):
            return replace(data, points=filler.transform(data.points)), filler

    def train(self, data: Data, start: Any) -> Imputed:
        filled, filler = self._fitted(data)
        model = self.inner.train(filled, checked_start(start, Imputed) and start.model)
        return replace(filler, model=model)

    def __repr__(self) -> str:
        return f"imputed({self.inner})"


def _medians(entries: Entries, weights: Array) -> Array:
    if entries.rows is None:
        return np.array([weighted_median(column, weights) for column in entries.values.T], float)
    order = np.argsort(entries.places, kind="stable")
    ends = np.cumsum(np.bincount(entries.places, minlength=len(entries.keys)))
    medians = []
    for stored in np.split(order, ends)[:-1]:
        values, sizes = entries.values[stored], weights[entries.rows[stored]]
        if len(stored) < len(weights):  # the rows with no entry hold zeros
            values, sizes = np.append(values, 0), np.append(sizes, weights.sum() - sizes.sum())
        medians.append(weighted_median(values, sizes))
    return np.array(medians, float)


def weighted_median(values: Array, weights: Array) -> float:
    """What the median would be if each value came `weight` times, gaps aside."""
    known = np.isfinite(values) & (weights > 0)
    if not known.any():
        return np.nan
    order = np.argsort(values[known])
    ordered, totals = values[known][order], np.cumsum(weights[known][order])
    lower, upper = np.searchsorted(totals, totals[-1] / 2 * (1 + np.array([-1e-12, 1e-12])))
    return float(ordered[lower] / 2 + ordered[upper] / 2)


@combinator
def imputed(learner: LearnerLike) -> Learner[Imputed]:
    """The learner, with each gap in a numeric column filled by that column's median.

    The medians come from the training rows alone, and are part of the model. A column that only
    `overlap` or `hamming` reads is left alone, since there a gap is a level.

    Args:
        learner: Any learner.

    Returns:
        A learner whose models take NaN, None and `pd.NA`, in training and in prediction.

    Raises:
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import dot, svc
        >>> imputed(svc(dot))([[1], [3], [None], [8]], [0, 0, 1, 1]).medians.tolist()
        [3.0]
    """
    return Imputing(as_learner(learner))
