"""The feature that keeps some of a point's columns, and what the others that name columns share."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.measure import Feature
from fsvm.points.cells import as_python_scalar
from fsvm.points.forms import Point, Points, has_columns, has_fixed_columns, is_opaque
from fsvm.points.layouts import layout_of
from fsvm.points.naming import Namer, key_namer, namer_within
from fsvm.points.table import Key, Table

# A feature is hashed for every tile of a kernel matrix, so only this many of its items count.
ITEMS_HASHED = 8
# A run of more consecutive positions than this prints as a range.
LONGEST_LISTED_RUN = 4


def quick_hash(items: tuple[object, ...]) -> int:
    """A hash of a long tuple, from its length and a few evenly spaced items."""
    stride = len(items) // ITEMS_HASHED + 1
    return hash((len(items), items[::stride]))


def is_key(key: object) -> TypeGuard[Key]:
    """Whether a column could have this for its name or its position."""
    return key is not None and isinstance(key, Hashable) and not callable(key)


@schema.saved_as("columns", keys=schema.tuple_of(is_key))
@dataclass(frozen=True, repr=False)
class Columns(Feature):
    """The columns of these names or positions."""

    keys: tuple[Key, ...]

    # It only chooses columns, so they are read however the kernel inside reads them.
    reads = None

    def __hash__(self) -> int:
        return quick_hash(self.keys)

    def __repr__(self) -> str:
        first = self.keys[0]
        if isinstance(first, int) and len(self.keys) > LONGEST_LISTED_RUN:
            run = range(first, first + len(self.keys))
            if self.keys == tuple(run):
                return f"columns({run})"
        listed = ", ".join(map(repr, self.keys))
        # A tuple by itself would be taken for several keys.
        has_tuples = any(isinstance(key, tuple) for key in self.keys)
        return f"columns([{listed}])" if has_tuples else f"columns({listed})"

    def keys_in(self, points: Points) -> list[Key]:
        return layout_of(points).resolve(self.keys, asker=self)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return layout_of(reference).selector(self.keys, asker=self)

    def image_namer(self, points: Points, images: Points, namer: Namer) -> Namer:
        names = list(map(key_namer(points, namer), self.keys_in(points)))
        # One chosen field becomes the whole point, so it may be a vector with columns of its own.
        layout = layout_of(images)
        if len(names) == 1 and (has_columns(layout.points) or is_opaque(layout.points)):
            return namer_within(names[0])
        return namer_from(names)


def column_adder(
    name: str, reference: Points, added: list[Key], columns_of: Callable[[Table], Iterable[Array]]
) -> Callable[[Points], Table]:
    """The encoder of a feature that passes records on, with the `added` columns beside the rest."""
    layout = layout_of(reference)
    if not has_fixed_columns(reference):
        raise ValueError(f"{name} needs records that all have the same fields")

    def with_more_columns(points: Points) -> Table:
        table = layout.whole_table(points)
        if taken := [key for key in added if key in table.columns]:
            raise ValueError(f"the points already have a column {taken[0]!r}")
        return table.with_columns(dict(zip(added, columns_of(table), strict=True)))

    return with_more_columns


def namer_from(names: Iterable[Key]) -> Namer:
    """The namer that gives each position the name at that place."""
    name_at: dict[Key, Key] = dict(enumerate(names))
    return name_at.__getitem__


def columns(*keys: Key | Iterable[Key]) -> Callable[[Point], Point]:
    """The feature that keeps some columns of a point, by position or by name.

    One key gives that field itself, which may be a string or any other object. A model stores only
    the columns that its kernel reads. In an array the others keep their places, as missing values,
    so new points must have the same width.

    Args:
        *keys: Positions or names, or ranges and lists of them. A name that is a tuple, as in a
            frame with two levels of columns, must be inside a list.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        TypeError: If a key is neither a position nor a name.

    Examples:
        >>> columns(0, 2)([5, 6, 7]).tolist(), columns("name")({"name": "ada", "age": 36})
        ([5.0, 7.0], 'ada')
    """
    return Columns(as_keys(keys))


def as_keys(given: Iterable[object]) -> tuple[Key, ...]:
    """Names and positions in one flat tuple, from a mixture of them and of lists of them."""
    flat: list[object] = []
    for item in given:
        flat.extend(item if isinstance(item, Iterable) and not isinstance(item, str) else [item])
    # Booleans are most likely a mask, given by mistake.
    if not flat or any(key is True or key is np.True_ for key in flat):
        raise TypeError("columns takes positions or names, or ranges and lists of them")
    return tuple(map(as_key, flat))


def as_key(key: object) -> Key:
    """One name or position, in Python's own types."""
    key = as_python_scalar(key)
    if not is_key(key):
        raise TypeError(
            f"columns takes positions or names, or ranges and lists of them, not {key!r}"
        )
    return key
