"""Built-in features for `kernel.on(...)`, which map a whole set of points at once."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, dense, is_sparse
from fsvm.kernels.evaluation.euclid import vectors_like
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.points.forms import Bags, Point, Points, as_images, as_points
from fsvm.points.matching import fields, has_names, like, widened, with_names, without_names
from fsvm.points.table import Table
from fsvm.points.vectors import is_open_ended


def few(items: tuple[Any, ...]) -> tuple[Any, ...]:
    """Enough to hash, which happens for every tile."""
    return len(items), *items[:: len(items) // 8 + 1]


@dataclass(frozen=True, repr=False)
class Columns(Feature):
    keys: tuple[int | str, ...]
    reads = None

    def __hash__(self) -> int:
        return hash(few(self.keys))

    def __repr__(self) -> str:
        first, last = self.keys[0], self.keys[-1]
        run = isinstance(first, int) and isinstance(last, int) and len(self.keys) > 4
        if run and self.keys == tuple(range(int(first), int(last) + 1)):
            return f"columns(range({first}, {int(last) + 1}))"
        return f"columns({', '.join(map(repr, self.keys))})"

    def keys_in(self, points: Points) -> list[Hashable]:
        if isinstance(points, Table):
            names = points.names
            if missing := [key for key in self.keys if isinstance(key, str) and key not in names]:
                raise ValueError(
                    f"the points lack columns {missing}; they have {[*points.columns]}"
                )
            return [k if k in names else names[self._position(k, len(names))] for k in self.keys]
        if has_names(points):
            return list(self.keys)
        is_list = points.dtype == object and points.ndim == 1 and hasattr(points[0], "__len__")
        width = len(points[0]) if is_list else (*points.shape, 1)[1]
        return [
            self._position(key, np.inf if is_open_ended(points) else width) for key in self.keys
        ]

    def _position(self, key: int | str, width: Any) -> int:
        if isinstance(key, str):
            raise ValueError(f"{self} needs named columns, but the points have only positions")
        if not -width <= key < width or (key < 0 and width == np.inf):
            raise ValueError(f"{self} asks for column {key}, but the points have {width}")
        return key if key >= 0 else int(key + width)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        keys, layout = self.keys_in(reference[:1]), reference[:0]
        if isinstance(reference, Table):
            return lambda points: _chosen(fields(with_names(layout, points), keys))
        if has_names(reference):
            are_bags = isinstance(reference, Bags) and not _are_alike(reference)
            return lambda points: _chosen(fields(like(reference[:1], points), keys, are_bags))
        return lambda points: self._by_position(layout, without_names(points), keys)

    def _by_position(self, layout: Points, points: Points, keys: Any) -> Points:
        if layout.dtype == object or points.dtype == object:
            rows = [[x[self._position(key, len(x))] for key in self.keys] for x in dense(points)]
            return as_images([row[0] for row in rows]) if len(keys) == 1 else as_points(rows)
        points = like(layout, points)
        matrix = points[:, None] if points.ndim == 1 else points
        chosen = (widened(matrix, max(keys) + 1) if is_sparse(matrix) else matrix)[:, keys]
        return dense(chosen)[:, 0] if len(keys) == 1 else as_points(chosen)


def _are_alike(bags: Bags) -> bool:
    """Whether these are plain dicts with the same keys, as a feature that gives records makes."""
    return all(type(bag) is dict and bag.keys() == bags[0].keys() for bag in bags)


def _chosen(table: Table) -> Points:
    if len(table.columns) > 1:
        return table
    (column,) = table.columns.values()
    return as_images(column.tolist()) if column.dtype == object else as_points(column)


def columns(*keys: int | str | Iterable[int | str]) -> Callable[[Point], Point]:
    """The feature that keeps some columns of a point, by position or by name.

    One key gives that field itself, which may be a string or any other object.

    Args:
        *keys: Positions or names, or ranges and lists of them.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        TypeError: If a key is neither a position nor a name.

    Examples:
        >>> columns(0, 2)([5, 6, 7]).tolist(), columns("name")({"name": "ada", "age": 36})
        ([5.0, 7.0], 'ada')
    """
    groups = (
        key if isinstance(key, Iterable) and not isinstance(key, str) else [key] for key in keys
    )
    flat = [key for group in groups for key in group]
    if not flat or not all(isinstance(k, int | np.integer | str) and k is not True for k in flat):
        raise TypeError("columns takes positions or names, or ranges and lists of them")
    return Columns(tuple(str(key) if isinstance(key, str) else int(key) for key in flat))


def fixed_columns(feature: Feature, reference: Points) -> Callable[[Points], Any]:
    """How to get vectors whose every column has a fixed meaning, which those of bags do not."""
    if not isinstance(reference, Bags):
        return vectors_like(reference)[1]
    if not _are_alike(reference) or len({tuple(bag) for bag in reference}) > 1:
        raise ValueError(f"{feature} needs fixed columns, but the keys of these points vary")
    return vectors_like(fields(reference, reference[0]))[1]


@dataclass(frozen=True)
class Circle(Feature):
    """Each coordinate wound onto a unit circle, once for every `period`."""

    period: float
    reads = Reads.NUMBERS

    def __repr__(self) -> str:
        return "periodic"

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        arrange = fixed_columns(self, reference)

        def wound(points: Points) -> Array:
            angles = np.mod(dense(arrange(points)), self.period) * (2 * np.pi / self.period)
            return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)

        return wound
