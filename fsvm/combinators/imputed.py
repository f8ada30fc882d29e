"""The combinator that fills missing values with medians."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import warn
from fsvm.combinators.preprocessing import Preprocessed, Preprocessor
from fsvm.kernels.evaluation.reading import Reading
from fsvm.models.model import Fitted, Frozen, Model
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points, is_stored_form
from fsvm.points.layouts import Layout, layout_of
from fsvm.points.statistics import medians_of
from fsvm.training.data import Data
from fsvm.training.learner import Learner, LearnerLike


@dataclass(frozen=True, eq=False)
class Medians(Frozen):
    """The training median of each of the columns `keys`. It is NaN if every value was missing.

    `layout` is the training points without their rows.
    """

    layout: Points
    keys: Array
    medians: Array

    @cached_property
    def training_layout(self) -> Layout:
        return layout_of(self.layout)

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.medians))


def find_medians(data: Data, read: Reading) -> Medians:
    """The medians of the columns whose sizes the kernel uses."""
    layout = layout_of(in_columns(data.points))
    entries = layout.numeric_entries(read.needs_amount)
    medians = medians_of(entries, data.weights)
    if empty := entries.keys[np.isnan(medians)].tolist():
        warn(f"columns {empty} hold only gaps in the training rows, so they have no effect")
    return Medians(layout.without_rows(read.includes), entries.keys, medians)


def fill(state: Medians, points: Points) -> Points:
    """The points with each missing value replaced by its column's median."""

    def filled(values: Array, places: Array) -> Array:
        medians = state.medians[places]
        values = np.where(np.isnan(values), medians, values)
        # The model learnt nothing of a column with no median, so any later value is ignored.
        return np.where(np.isnan(medians), 0, values)

    if not points.shape[0]:
        return state.layout
    if not len(state.keys):
        return points
    return state.training_layout.map_columns(in_columns(points), state.keys, filled)


def _same_points(state: Medians, points: Points) -> Points:
    return points


def _same_weights(state: Medians, w: Array) -> Array:
    return w


# Filling changes no units, so support vectors and weights need no change on the way back.
IMPUTATION = Preprocessor(
    "imputed",
    find_medians,
    fill,
    invert=_same_points,
    weights_for_caller=_same_weights,
    is_built_in=True,
)


def _are_medians(value: object) -> bool:
    """Whether this is a flat array of floats, each finite or NaN."""
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind != "f":
        return False
    return not np.isinf(value).any()


@schema.saved_as(
    "imputed", layout=is_stored_form, keys=schema.labels, medians=_are_medians, model=Fitted
)
def imputed_model(layout: Points, keys: Array, medians: Array, model: Model) -> Preprocessed:
    """The model, from the parts that a file or an earlier release's pickle holds."""
    return Preprocessed(IMPUTATION, Medians(layout, keys, medians), model)


@combinator
def imputed(learner: LearnerLike) -> Learner[Preprocessed]:
    """The learner, with each missing value in a numeric column filled by its median.

    The medians come from the training rows alone, and are part of the model. A column that only
    `overlap` or `hamming` reads is left alone, since there being missing is a level.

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
    return IMPUTATION(learner)
