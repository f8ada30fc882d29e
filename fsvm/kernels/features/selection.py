"""The feature that keeps some of a point's columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from fsvm.kernels.evaluation.measure import Feature
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key

# A feature is hashed for every tile of a kernel matrix, so only this many of its items count.
ITEMS_HASHED = 8
# A run of more consecutive positions than this prints as a range.
LONGEST_LISTED_RUN = 4


def quick_hash(items: tuple[object, ...]) -> int:
    """A hash of a long tuple, from its length and a few evenly spaced items."""
    stride = len(items) // ITEMS_HASHED + 1
    return hash((len(items), items[::stride]))


@dataclass(frozen=True, repr=False)
class Columns(Feature):
    """The columns of these names or positions."""

    keys: tuple[int | str, ...]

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
        return f"columns({', '.join(map(repr, self.keys))})"

    def keys_in(self, points: Points) -> list[Key]:
        return layout_of(points).resolve(self.keys, asker=self)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return layout_of(reference).selector(self.keys, asker=self)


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
    return Columns(as_keys(keys))


def as_keys(given: Iterable[object]) -> tuple[int | str, ...]:
    """Names and positions in one flat tuple, from a mixture of them and of lists of them."""
    flat: list[object] = []
    for item in given:
        flat.extend(item if isinstance(item, Iterable) and not isinstance(item, str) else [item])
    keys = [key for key in flat if isinstance(key, int | np.integer | str) and key is not True]
    if not flat or len(keys) < len(flat):
        raise TypeError("columns takes positions or names, or ranges and lists of them")
    return tuple(str(key) if isinstance(key, str) else int(key) for key in keys)
