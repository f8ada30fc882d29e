"""The feature that adds the ranks of skewed columns and ordered categories to a record."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.levels import distinct_levels, level_of
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.kernels.features.selection import Columns, as_key, column_adder, is_key, quick_hash
from fsvm.points.forms import Point, Points
from fsvm.points.table import Key, Table
from fsvm.points.vectors import column_as_numbers

# Ranks are spread evenly between −HIGHEST_RANK and HIGHEST_RANK, so that their deviation is 1.
HIGHEST_RANK = 3**0.5

# These are some of a column's amounts, or all of its levels, in rising order.
Quantiles: TypeAlias = tuple[float, ...] | tuple[str, ...]


def rank_name(key: Key) -> str:
    return f"rank({key})"


def _are_quantiles(values: object) -> bool:
    return schema.tuple_of(schema.number)(values) or schema.tuple_of(str)(values)


def _are_levels(quantiles: Quantiles) -> bool:
    return isinstance(quantiles[0], str)


def _ranks(table: Table, key: Key, quantiles: Quantiles) -> Array:
    """The rank of each of a column's cells."""
    quantile_ranks = np.linspace(-HIGHEST_RANK, HIGHEST_RANK, len(quantiles))
    if not _are_levels(quantiles):
        return np.asarray(
            np.interp(column_as_numbers(table, key), np.array(quantiles), quantile_ranks)
        )
    rank_of = dict(zip(map(level_of, quantiles), quantile_ranks.tolist(), strict=True))
    levels, positions = distinct_levels(table.columns[key], key, known=rank_of)
    # A level that is missing or unknown has no place in the order, so it goes in the middle.
    return np.asarray(np.array([rank_of.get(level, 0.0) for level in levels])[positions])


@schema.saved_as(
    "with_ranks",
    keys=schema.tuple_of(is_key),
    quantiles=schema.tuple_of(_are_quantiles),
)
@dataclass(frozen=True, repr=False)
class WithRanks(Feature):
    """A record with more fields: the rank of each of `keys` among its `quantiles`."""

    keys: tuple[Key, ...]
    quantiles: tuple[Quantiles, ...]

    # It passes the columns on, so they are read however the kernel inside reads them.
    reads = None

    def __post_init__(self) -> None:
        for key, values in zip(self.keys, self.quantiles, strict=True):
            is_distinct = len(set(values)) == len(values) >= 2
            if not is_distinct or not (_are_levels(values) or list(values) == sorted(values)):
                raise ValueError(f"column {key!r} needs two or more quantiles, in rising order")

    def __hash__(self) -> int:
        return quick_hash(self.keys)

    def __repr__(self) -> str:
        return f"with_ranks({dict(zip(self.keys, map(list, self.quantiles), strict=True))})"

    def sources(self, points: Points) -> dict[Key, Key]:
        return dict(zip(map(rank_name, self.keys), Columns(self.keys).keys_in(points), strict=True))

    def reads_in(self, key: Key) -> Reads:
        quantiles = dict(zip(self.keys, self.quantiles, strict=True)).get(key)
        return Reads.LEVELS if quantiles and _are_levels(quantiles) else Reads.NUMBERS

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        sources = self.sources(reference)

        def rank_columns(table: Table) -> Iterable[Array]:
            for key, quantiles in zip(sources.values(), self.quantiles, strict=True):
                yield _ranks(table.select([key]), key, quantiles)

        return column_adder("with_ranks", reference, list(sources), rank_columns)


def with_ranks(
    quantiles: Mapping[Any, Iterable[float] | Iterable[str]],
) -> Callable[[Point], Point]:
    """The feature that adds a field `rank(name)` to a record, for each of some columns.

    In a skewed column a few large values decide every distance. In its ranks they do not.

    Args:
        quantiles: For each column's name or position, some of its values in rising order. Their
            ranks are evenly spaced from −√3 to √3, and other values' are interpolated. For an
            ordered category, give all its levels as strings, from lowest to highest.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        ValueError: If a column's quantiles do not rise.

    Examples:
        >>> with_ranks({"fare": [0, 10, 500]})({"fare": 10})
        {'fare': 10, 'rank(fare)': 0.0}
    """
    if not quantiles:
        raise TypeError("with_ranks takes a dict with one or more columns")
    return WithRanks(tuple(map(as_key, quantiles)), tuple(map(_checked, quantiles.values())))


def _checked(values: Iterable[object]) -> Quantiles:
    listed = list(values)
    if all(isinstance(value, str) for value in listed):
        return tuple(map(str, listed))
    return tuple(checks.number("a quantile", value) for value in listed)
