"""The combinator that standardises columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm.kernels.evaluation.reading import Reading
from fsvm.kernels.features.selection import Columns, as_keys
from fsvm.layers.layer import Layer, ReadingOf
from fsvm.layers.layered import Layered
from fsvm.layers.step import Internal, OutputMap, Step
from fsvm.points.cells import holds_numbers
from fsvm.points.conversions import in_columns
from fsvm.points.copying import without_rows
from fsvm.points.forms import Points, has_columns, is_stored_form
from fsvm.points.layouts import Entries, Layout, layout_of
from fsvm.points.statistics import centres_for, moments_of, rescale
from fsvm.points.table import Key
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, LearnerLike, as_learner
from fsvm.svm.model import Frozen

Keys = tuple[Key, ...]


@schema.saved_as(
    "scaling",
    layout=is_stored_form,
    keys=schema.labels,
    centres=schema.floats,
    spreads=schema.floats,
)
@dataclass(frozen=True, eq=False)
class Scaling(Frozen):
    """(x − centre) / spread in the columns `keys`. `layout` is the training points without rows."""

    layout: Points
    keys: Array
    centres: Array
    spreads: Array

    def __call__(self, points: Points) -> Points:
        if not points.shape[0]:
            return self.layout
        if not len(self.keys) and not has_columns(self.layout):
            return points
        return rescale(layout_of(self.layout), points, self.keys, self.centres, self.spreads)

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.centres) == np.count_nonzero(self.spreads > 0))


@schema.saved_as("standardization", scaling=Scaling, centre=schema.number, spread=schema.number)
@dataclass(frozen=True, eq=False)
class Standardization(Frozen):
    """How the points are scaled, and the `centre` and `spread` of a regression's targets."""

    scaling: Scaling
    centre: float = 0.0
    spread: float = 1.0


def _find_scales(data: Data, read: Reading, columns: Keys | None, targets: bool) -> Standardization:
    """The means and deviations of these columns, or else of those whose sizes the kernel uses."""
    layout = layout_of(in_columns(data.points))
    form = without_rows(layout.points, read.includes)
    if columns == ():
        scaling = Scaling(form, keys=np.arange(0), centres=np.zeros(0), spreads=np.zeros(0))
    else:
        entries = _asked_for(layout, columns) if columns else _read_as_amounts(layout, read)
        if not has_columns(layout.points) and not len(entries.keys) and not targets:
            raise ValueError("these points have no numeric column to standardise, or are ragged")
        means, spreads = moments_of(entries, data.weights)
        scaling = Scaling(form, entries.keys, centres_for(layout.points, means, spreads), spreads)
    return Standardization(scaling, *_target_moments(data)) if targets else Standardization(scaling)


def _read_as_amounts(layout: Layout, read: Reading) -> Entries:
    """The entries of the columns whose sizes the kernel uses, but for any that is all missing."""
    entries = layout.numeric_entries(read.needs_amount, read.needs_number)
    if entries.rows is not None:
        return entries
    has_values = ~np.isnan(entries.values).all(axis=0)
    if has_values.all():
        return entries
    keys = entries.keys[has_values]
    return Entries(keys, entries.values[:, has_values], np.arange(len(keys)))


def _asked_for(layout: Layout, columns: Keys) -> Entries:
    """The entries of the columns that the caller named, which must hold numbers."""
    wanted = set(Columns(columns).keys_in(layout.points))
    entries = layout.numeric_entries(wanted.__contains__, reads_text=wanted.__contains__)
    # Where only some values are stored, a column with no entries may just be all zeros.
    stores_every_value = entries.rows is None
    if stores_every_value and (others := wanted - set(entries.keys.tolist())):
        raise ValueError(f"column {others.pop()!r} is not numeric, so cannot be standardised")
    return entries


def _target_moments(data: Data) -> tuple[float, float]:
    """The weighted mean and standard deviation of a regression's targets."""
    if not holds_numbers(data.targets):
        raise ValueError("targets=True is for regression, but the targets are not numbers")
    entries = layout_of(data.targets).numeric_entries(
        lambda key: True, reads_text=lambda key: False
    )
    means, spreads = moments_of(entries, data.weights)
    return means.item(), spreads.item()


def _standardize(state: Standardization, points: Points) -> Points:
    return state.scaling(points)


def _unstandardize(state: Standardization, points: Points) -> Points:
    """z·spread + centre, which is itself a scaling."""
    scaling = state.scaling
    inverse = replace(
        scaling, centres=-scaling.centres / scaling.spreads, spreads=1 / scaling.spreads
    )
    return inverse(points)


def weights_in_own_units(state: Standardization, w: Array) -> Array:
    """w for the caller's units: w·(x − centre)/spread has the slope w/spread in x."""
    scaling = state.scaling
    weights = w.copy()
    coordinates = list(map(layout_of(scaling.layout).keys.index, scaling.keys.tolist()))
    weights[coordinates] /= scaling.spreads
    return weights


def _in_deviations(state: Standardization, targets: Array) -> Array:
    return (targets - state.centre) / state.spread


def _in_own_units(state: Standardization, values: Array) -> Array:
    return values * state.spread + state.centre


def reads_as_inner(inner_reading: ReadingOf, points: Points) -> Reading:
    """The reading through a step that keeps each column under its own key."""
    return inner_reading(in_columns(points))


STANDARDIZED = Step(
    "standardized",
    before=_find_scales,
    points=_standardize,
    options={"columns": None, "targets": False},
    invert=_unstandardize,
    internal=Internal(
        "standardized",
        fits=lambda state, model: isinstance(state, Standardization),
        reading=reads_as_inner,
    ),
)
STANDARDIZED_WITH_TARGETS = replace(
    STANDARDIZED,
    targets=_in_deviations,
    values=_in_own_units,
    kind="regression",
    affine=lambda state, part: OutputMap(slope=state.spread, offset=state.centre),
    internal=STANDARDIZED.internal._replace(saved_as="standardized_with_targets"),
)


def standardized_learner(inner: LearnerLike, columns: Keys | None, targets: bool) -> Layer:
    """`columns=None` means the default columns, and `()` means none, so only the targets change."""
    step = STANDARDIZED_WITH_TARGETS if targets else STANDARDIZED
    return step(inner, columns=columns, targets=targets)


@options_first
def standardized(
    learner: LearnerLike, *, columns: Iterable[Key] | None = None, targets: bool = False
) -> Learner[Layered]:
    """The learner, on columns brought to mean 0 and deviation 1.

    The means and deviations come from the training rows alone, and are part of the model. Sparse
    points are scaled but not centred.

    Args:
        learner: Any learner.
        columns: The names or positions to standardise. By default, every numeric column whose
            size the kernel uses. Other columns pass unchanged.
        targets: Whether to standardise a regression's target too, so that C and epsilon are in
            deviations. Predictions come back in the target's own units.

    Returns:
        A learner whose models take points in the caller's units.

    Raises:
        ValueError: If a chosen column is not numeric, or `targets` is set for a classifier.

    Examples:
        >>> from fsvm import dot, predict, svr
        >>> learn = standardized(svr(dot, C=100, epsilon=0), targets=True)
        >>> predict(learn([[1], [2], [3]], [1e6, 2e6, 3e6]), [[4]]).round(-3).tolist()
        [4000000.0]
    """
    keys = None if columns is None else as_keys([columns])
    inner = as_learner(learner)
    if targets and inner.task and not inner.regresses:
        raise ValueError(f"targets=True is for regression, not for {inner.task.name}")
    return standardized_learner(inner, keys, targets)
