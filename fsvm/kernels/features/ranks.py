"""The feature that adds the ranks of skewed columns to a record."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.features.selection import Columns, columns, few
from fsvm.points.forms import Point, Points
from fsvm.points.matching import as_grid, fields, has_names, like, with_names, without_names
from fsvm.points.table import Table
from fsvm.points.vectors import as_numbers

END = 3**0.5  # an even spread between −END and END has a deviation of 1


def rank_name(key: Hashable) -> str:
    return f"rank({key})"


@schema.saved_as(
    "with_ranks",
    keys=schema.tuple_of(int | str),
    quantiles=schema.tuple_of(schema.tuple_of(schema.number)),
)
@dataclass(frozen=True, repr=False)
class WithRanks(Feature):
    keys: tuple[int | str, ...]
    quantiles: tuple[tuple[float, ...], ...]

    reads = None

    def __post_init__(self) -> None:
        for key, values in zip(self.keys, self.quantiles, strict=True):
            if len(values) < 2 or any(low >= high for low, high in pairwise(values)):
                raise ValueError(f"column {key!r} needs two or more quantiles, in rising order")

    def __hash__(self) -> int:
        return hash(few(self.keys))

    def __repr__(self) -> str:
        return f"with_ranks({dict(zip(self.keys, map(list, self.quantiles), strict=True))})"

    def sources(self, points: Points) -> dict[Hashable, Hashable]:
        return dict(zip(map(rank_name, self.keys), Columns(self.keys).keys_in(points), strict=True))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        sources, layout = self.sources(reference[:1]), reference[np.arange(0)]

        def extended(points: Points) -> Table:
            if isinstance(layout, Table):
                table = fields(with_names(layout, points), layout.columns)
            elif has_names(reference):
                raise ValueError("with_ranks needs records that all have the same fields")
            else:
                table = Table(dict(enumerate(as_grid(like(layout, without_names(points))).T)))
            if taken := sources.keys() & table.columns.keys():
                raise ValueError(f"the points already have a column {taken.pop()!r}")
            ranks = {}
            for (name, key), quantiles in zip(sources.items(), self.quantiles, strict=True):
                values = as_numbers(table.columns[key], f"column {key!r} is")
                ranks[name] = np.interp(values, quantiles, np.linspace(-END, END, len(quantiles)))
            return table.with_columns(ranks)

        return extended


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
    lists = (tuple(checks.number("a quantile", q) for q in each) for each in quantiles.values())
    return WithRanks(columns(list(quantiles)).keys, tuple(lists))  # type: ignore[attr-defined]
