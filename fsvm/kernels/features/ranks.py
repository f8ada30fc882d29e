"""The feature that adds the ranks of skewed columns to a record."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.features.selection import Columns, as_keys, quick_hash
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table
from fsvm.points.vectors import column_as_numbers

# Ranks are spread evenly between −HIGHEST_RANK and HIGHEST_RANK, so that their deviation is 1.
HIGHEST_RANK = 3**0.5


def rank_name(key: Key) -> str:
    return f"rank({key})"


@schema.saved_as(
    "with_ranks",
    keys=schema.tuple_of(int | str),
    quantiles=schema.tuple_of(schema.tuple_of(schema.number)),
)
@dataclass(frozen=True, repr=False)
class WithRanks(Feature):
    """A record with more fields: the rank of each of `keys` among its `quantiles`."""

    keys: tuple[int | str, ...]
    quantiles: tuple[tuple[float, ...], ...]

    # It passes the columns on, so they are read however the kernel inside reads them.
    reads = None

    def __post_init__(self) -> None:
        for key, values in zip(self.keys, self.quantiles, strict=True):
            if len(values) < 2 or any(low >= high for low, high in pairwise(values)):
                raise ValueError(f"column {key!r} needs two or more quantiles, in rising order")

    def __hash__(self) -> int:
        return quick_hash(self.keys)

    def __repr__(self) -> str:
        return f"with_ranks({dict(zip(self.keys, map(list, self.quantiles), strict=True))})"

    def sources(self, points: Points) -> dict[Key, Key]:
        """For each column that it adds, the column whose ranks it holds."""
        return dict(zip(map(rank_name, self.keys), Columns(self.keys).keys_in(points), strict=True))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to add the ranks to new points. They depend on the quantiles alone."""
        layout = layout_of(reference)
        sources = self.sources(reference)
        if not layout.has_fixed_columns:
            raise ValueError("with_ranks needs records that all have the same fields")

        def with_rank_columns(points: Points) -> Table:
            table = layout.as_table(points, layout.keys)
            if taken := sources.keys() & table.columns.keys():
                raise ValueError(f"the points already have a column {taken.pop()!r}")
            ranks = {}
            for (name, key), quantiles in zip(sources.items(), self.quantiles, strict=True):
                quantile_ranks = np.linspace(-HIGHEST_RANK, HIGHEST_RANK, len(quantiles))
                ranks[name] = np.interp(column_as_numbers(table, key), quantiles, quantile_ranks)
            return table.with_columns(ranks)

        return with_rank_columns


def with_ranks(quantiles: Mapping[Any, Iterable[float]]) -> Callable[[Point], Point]:
    """The feature that adds a field `rank(name)` to a record, for each of some columns.

    In a skewed column a few large values decide every distance. In its ranks they do not.

    Args:
        quantiles: For each column's name or position, some of its values in rising order. Their
            ranks are evenly spaced from −√3 to √3, and other values' are interpolated.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        ValueError: If a column's quantiles do not rise.

    Examples:
        >>> with_ranks({"fare": [0, 10, 500]})({"fare": 10})
        {'fare': 10, 'rank(fare)': 0.0}
    """
    checked = (tuple(checks.number("a quantile", q) for q in each) for each in quantiles.values())
    return WithRanks(as_keys([quantiles]), tuple(checked))
