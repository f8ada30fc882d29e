"""The combinator that standardises columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import EPSILON, Array, is_sparse, object_array
from fsvm._base.currying import combinator
from fsvm._base.errors import numbered_as
from fsvm.kernels.evaluation.reading import EVERYTHING, layout_of, reading
from fsvm.kernels.features.selection import Columns
from fsvm.kernels.features.selection import columns as column_keys
from fsvm.models.model import Fitted, Frozen
from fsvm.models.wrapper import Wrapper
from fsvm.points.columns import Entries, changed, in_columns, numeric_entries
from fsvm.points.forms import Bags, Points, is_stored_form
from fsvm.points.matching import has_names
from fsvm.points.table import Table, as_floats, holds_numbers
from fsvm.training.data import Data
from fsvm.training.learner import Combinator, Learner, LearnerLike, as_learner, checked_start

# A sparse column this many deviations from 0 has few zeros, and loses digits unless it is centred.
FAR_FROM_ZERO = 1e3


def _upgraded(keys: dict[str, Any]) -> dict[str, Any]:
    """In version 1, columns were known by position, and sparse ones' means went unused."""
    if "chosen" not in keys:
        return keys
    layout, chosen, means = keys["layout"], keys["chosen"], keys["means"]
    names = object_array(layout.names)[chosen] if isinstance(layout, Table) else chosen
    centres = np.zeros(len(means)) if is_sparse(layout) else means
    return {"layout": layout, "keys": names, "centres": centres, "spreads": keys["spreads"]}


@schema.saved_as(
    "scaling",
    _upgraded,
    layout=is_stored_form,
    keys=schema.labels,
    centres=schema.floats,
    spreads=schema.floats,
)
@dataclass(frozen=True, eq=False)
class Scaling(Frozen):
    """(x − centre) / spread in some columns. `layout` is the training data without its rows."""

    layout: Points
    keys: Array
    centres: Array
    spreads: Array

    def __call__(self, points: Points) -> Points:
        if not points.shape[0]:
            return self.layout
        if not len(self.keys) and not isinstance(self.layout, Table) and self.layout.ndim == 1:
            return points
        if not is_sparse(self.layout):
            return changed(self.layout, points, self.keys, self._standardised)
        matrix = changed(self.layout, points, self.keys, lambda values, _: values)
        if len(shifted := np.flatnonzero(self.centres)):  # their zeros must move too
            count, width = matrix.shape[0], len(shifted)
            cells = np.tile(self.keys[shifted], count), width * np.arange(count + 1)
            shift = type(matrix)((np.tile(self.centres[shifted], count), *cells), matrix.shape)
            matrix = type(matrix)(matrix - shift)
        return changed(self.layout, matrix, self.keys, lambda x, at: x / self.spreads[at])

    def _standardised(self, values: Array, places: Array) -> Array:
        return np.asarray((values - self.centres[places]) / self.spreads[places])

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_upgraded(state))


@schema.saved_as(
    "standardized", scaling=Scaling, model=Fitted, centre=schema.number, spread=schema.number
)
@dataclass(frozen=True, eq=False, repr=False)
class Standardized(Wrapper):
    """`model`, trained on `scaling(points)`, and on (target − centre) / spread."""

    scaling: Scaling
    model: Any
    centre: float = 0.0
    spread: float = 1.0

    def transform(self, points: Points) -> Points:
        return self.scaling(points)

    def decision(self, xs: Any) -> Array:
        return self._in_units(super().decision(xs))

    def predict(self, xs: Any) -> Array:
        return self._in_units(super().predict(xs))

    def _in_units(self, outputs: Array) -> Array:
        is_changed = (self.centre, self.spread) != (0, 1)
        return outputs * self.spread + self.centre if is_changed else outputs

    def output_map(self, part: int) -> tuple[float, float]:
        return self.spread, self.centre

    def inverse_transform(self, seen: Points) -> Points:
        own = self.scaling
        return replace(own, centres=-own.centres / own.spreads, spreads=1 / own.spreads)(seen)

    def weight_vector(self) -> Array:
        own, w = self.scaling, np.array(super().weight_vector())
        names = list(getattr(own.layout, "columns", ()))
        w[[*map(names.index, own.keys)] if names else own.keys] /= own.spreads
        return np.asarray(w * self.spread)

    def check_fields(self) -> None:
        own = self.scaling
        schema.expect(len(own.keys) == len(own.centres) == np.count_nonzero(own.spreads > 0))

    def __repr__(self) -> str:
        return f"standardized({self.model})"


@dataclass(frozen=True, repr=False)
class Standardizing(Combinator[Standardized]):
    columns: Columns | None
    targets: bool = False
    features: bool = True  # if not, only the targets change

    def preprocess(self, data: Data) -> Data:
        return self._fitted(data)[0]

    def _fitted(self, data: Data) -> tuple[Data, Standardized]:
        data = data.without_weightless_points()
        scaling = self._scaling(in_columns(data.points), data.weights)
        with numbered_as(data.rows):
            scaled = replace(data, points=scaling(data.points))
        if not self.targets:
            return scaled, Standardized(scaling, None)
        if not holds_numbers(data.targets):
            raise ValueError("targets=True is for regression, but the targets are not numbers")
        values = as_floats(data.targets)
        column = Entries(np.arange(1), values[:, None], np.arange(1))
        (centre,), (spread,) = _moments(column, data.weights)
        scaled = replace(scaled, given_targets=(values - centre) / spread)
        return scaled, Standardized(scaling, None, float(centre), float(spread))

    def train(self, data: Data, start: Any) -> Standardized:
        scaled, wrapper = self._fitted(data)
        model = self.inner.train(scaled, checked_start(start, Standardized) and start.model)
        if self.targets and getattr(model, "classes", None) is not None:
            raise ValueError(f"targets=True is for regression, but {self.inner} classifies")
        return replace(wrapper, model=model)

    def _scaling(self, points: Points, weights: Array) -> Scaling:
        task = self.task
        read = reading(task.kernel, points) if task else EVERYTHING
        if not self.features:
            return Scaling(layout_of(points, read), np.arange(0), np.zeros(0), np.zeros(0))
        if self.columns is None:
            entries = numeric_entries(points, read.needs_amount)
        else:
            asked = set(self.columns.keys_in(points))
            entries = numeric_entries(points, asked.__contains__)
            is_stored = entries.rows is None  # a sparse column may just be all zeros
            if is_stored and (others := asked - set(entries.keys.tolist())):
                raise ValueError(
                    f"column {others.pop()!r} is not numeric, so cannot be standardised"
                )
        is_whole = not has_names(points) and points.ndim == 1
        if is_whole and not len(entries.keys) and not self.targets:
            raise ValueError("these points have no numeric column to standardise")
        means, spreads = _moments(entries, weights)
        if is_sparse(points):
            means = np.where(np.abs(means) > FAR_FROM_ZERO * spreads, means, 0)
        elif isinstance(points, Bags):
            means = np.zeros(len(means))
        return Scaling(layout_of(points, read), entries.keys, means, spreads)

    def __repr__(self) -> str:
        chosen = f", columns={list(self.columns.keys)}" if self.columns else ""
        return f"standardized({self.inner}{chosen}{', targets=True' * self.targets})"


def _moments(entries: Entries, weights: Array) -> tuple[Array, Array]:
    """Each column's weighted mean and deviation, gaps aside. A constant column keeps its scale."""
    _, values, places, rows = entries
    shares, known = weights / weights.sum(), np.isfinite(values)

    def total(terms: Array) -> Array:
        terms = terms if known.all() else np.where(known, terms, 0)
        if rows is None:
            return np.asarray(shares @ terms)
        return np.bincount(places, shares[rows] * terms, len(entries.keys))

    present = total(known)
    if rows is None:
        zeros = np.zeros(len(present))
    else:  # the share of the weight that is in rows with no entry
        zeros = np.maximum(1 - np.bincount(places, shares[rows], len(present)), 0)
        zeros[np.bincount(places, minlength=len(present)) == len(weights)] = 0
    counted = np.where(present + zeros > 0, present + zeros, 1)
    means = total(values) / counted
    means += (total(values - means[places]) - zeros * means) / counted
    variances = (total((values - means[places]) ** 2) + zeros * means**2) / counted
    return means, np.sqrt(np.where(variances > (4 * EPSILON * means) ** 2, variances, 1.0))


@combinator
def standardized(
    learner: LearnerLike, *, columns: Iterable[int | str] | None = None, targets: bool = False
) -> Learner[Standardized]:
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
    keys: Any = None if columns is None else column_keys(columns)
    inner = as_learner(learner)
    if targets and inner.task and not inner.task.regresses:
        raise ValueError(f"targets=True is for regression, not for {inner.task.name}")
    return Standardizing(inner, keys, bool(targets))
