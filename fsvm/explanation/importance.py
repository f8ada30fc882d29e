"""Permutation importance."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import toolz

from fsvm._base import checks
from fsvm._base.arrays import Array, entry_rows, is_sparse, object_array
from fsvm.explanation.amounts import Amounts
from fsvm.models.model import as_model
from fsvm.points.columns import in_columns
from fsvm.points.forms import Points
from fsvm.points.matching import as_grid, has_names
from fsvm.points.table import Table, fields_of
from fsvm.selection.scoring import Score, outputs_of, scored, wanted_by, warn_if_a_loss
from fsvm.training.data import as_data

Shuffle = Callable[[Any, Array], Points]  # from a column's key and an order of the rows


def _shuffler(points: Points) -> tuple[list[Hashable], Shuffle]:
    """The columns' keys, and how to reorder one column and leave the rest."""
    if isinstance(points, Table):
        cells = points.columns
        return list(cells), lambda key, order: points.with_columns({key: cells[key][order]})
    if is_sparse(points):
        return np.unique(points.indices).tolist(), toolz.partial(_shuffled_sparse, points)
    if has_names(points):
        keys = toolz.unique(toolz.mapcat(lambda point: fields_of(point).keys(), points))
        return list(keys), toolz.partial(_shuffled_bags, points)
    if points.ndim == 1 and points.dtype == object:
        raise ValueError("these points have no columns to shuffle; explain shows what moved one")
    grid = as_grid(points)

    def shuffled(key: int, order: Array) -> Points:
        changed = grid.copy()
        changed[:, key] = grid[order, key]
        return changed.reshape(points.shape)

    return list(range(grid.shape[1])), shuffled


def _shuffled_sparse(matrix: Any, key: int, order: Array) -> Any:
    rows = entry_rows(matrix)
    rows = np.where(matrix.indices == key, np.argsort(order)[rows], rows)
    return type(matrix)((matrix.data, (rows, matrix.indices)), shape=matrix.shape)


def _shuffled_bags(points: Points, key: Hashable, order: Array) -> Points:
    def mixed(own: Any, other: Any) -> Any:
        rest = toolz.dissoc(own, key)
        return {**rest, key: other[key]} if key in other else rest

    rows = list(map(fields_of, points))
    return object_array(map(mixed, rows, (rows[at] for at in order))).view(type(points))


def importance(
    model: Any,
    xs: Any,
    targets: Any,
    *,
    score: Score | None = None,
    repeats: int = 5,
    seed: int = 0,
) -> dict[Any, float]:
    """How much the model's score falls when each column in turn is shuffled.

    Columns that carry the same information stand in for each other, so each may seem unimportant.

    Args:
        model: A trained model.
        xs: Points that it was not trained on.
        targets: Their labels or values.
        score: As in `cross_validate`; by default, accuracy or R².
        repeats: The number of shuffles to average over.
        seed: Fixes the shuffles.

    Returns:
        Each column's name, or else its position, with its loss of score, largest first.

    Raises:
        ValueError: If the points have no columns, as strings do not.

    Examples:
        >>> from fsvm import dot, svc
        >>> rows = [{"noise": 0, "size": size} for size in range(8)]
        >>> model = svc(dot)(rows, list("aaaabbbb"))
        >>> list(importance(model, rows, list("aaaabbbb")))
        ['size', 'noise']
    """
    model, data, wanted = as_model(model), as_data(xs, targets), wanted_by(score)
    keys, shuffled = _shuffler(in_columns(data.points))
    warn_if_a_loss(score)
    generator = np.random.default_rng(seed)
    orders = [generator.permutation(len(data)) for _ in range(checks.whole("repeats", repeats))]

    def score_on(points: Points) -> float:
        return scored(score, data.targets, outputs_of(model, points, wanted))

    whole = score_on(data.points)
    losses = {
        key: float(np.mean([whole - score_on(shuffled(key, order)) for order in orders]))
        for key in keys
    }
    return Amounts(sorted(losses.items(), key=lambda item: -item[1]))
