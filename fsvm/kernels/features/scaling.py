"""The feature that gives each column a factor of its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.levels import level_coder
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.kernels.features.selection import Columns, as_key, is_key, namer_from, quick_hash
from fsvm.kernels.parameters import Parameter
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.naming import Namer, key_namer, namer_within, position_namer
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_vectors

# The indicators of all the rows may have this many cells together, which take 2 GB.
MOST_INDICATORS = 2**28


@schema.saved_as("scaled", factors=schema.tuple_of(schema.number))
@dataclass(frozen=True, repr=False)
class Scaled(Feature):
    """A vector times one factor, or times a factor for each coordinate."""

    factors: tuple[float, ...]
    reads = Reads.NUMBERS

    def __hash__(self) -> int:
        return quick_hash(self.factors)

    def __repr__(self) -> str:
        return f"scaled({self.factors[0] if len(self.factors) == 1 else list(self.factors)})"

    def all_parameters(self) -> Iterator[Parameter]:
        return (Parameter("factor", factor, is_continuous=True) for factor in self.factors)

    def with_values(self, numbers: Iterator[float]) -> "Scaled":
        return Scaled(_checked_factors(next(numbers) for _ in self.factors))

    @property
    def has_factors(self) -> bool:
        return len(self.factors) > 1

    def factor_places(self, reference: Points) -> Array:
        """Each coordinate has its own factor, which lets tuning find all their slopes at once."""
        return np.arange(len(self.factors))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        return layout_of(reference).multiplier(np.array(self.factors), asker=self)

    def image_namer(self, points: Points, images: Points, namer: Namer) -> Namer:
        return position_namer(points, namer)


def _are_keys(keys: object) -> bool:
    return type(keys) is tuple and all(map(is_key, keys))


@schema.saved_as(
    "scaled_columns",
    amounts=_are_keys,
    categories=_are_keys,
    factors=schema.tuple_of(schema.number),
)
@dataclass(frozen=True, repr=False)
class ScaledColumns(Feature):
    """Amounts times their factors, then for each category its factor times an indicator vector."""

    amounts: tuple[Key, ...]
    categories: tuple[Key, ...]
    factors: tuple[float, ...]
    reads = Reads.NUMBERS

    def __post_init__(self) -> None:
        if len(set(self._keys)) != len(self.factors) or not self.factors:
            raise ValueError("scaled needs one factor for each column, which it names once")

    @property
    def _keys(self) -> tuple[Key, ...]:
        """The column that each factor belongs to."""
        return (*self.amounts, *self.categories)

    def __hash__(self) -> int:
        return quick_hash(self.factors)

    def __repr__(self) -> str:
        factor_of = dict(zip(self._keys, self.factors, strict=True))
        amounts = {key: factor_of[key] for key in self.amounts}
        categories = {key: factor_of[key] for key in self.categories}
        return f"scaled({amounts}, categories={categories})" if categories else f"scaled({amounts})"

    def all_parameters(self) -> Iterator[Parameter]:
        for key, factor in zip(self._keys, self.factors, strict=True):
            yield Parameter(f"factor_{key}", factor, is_continuous=True)

    def with_values(self, numbers: Iterator[float]) -> "ScaledColumns":
        return replace(self, factors=_checked_factors(next(numbers) for _ in self.factors))

    def keys_in(self, points: Points) -> list[Key]:
        return Columns(self._keys).keys_in(points)

    def reads_in(self, key: Key) -> Reads:
        return Reads.LEVELS if key in self.categories else Reads.NUMBERS

    @property
    def has_factors(self) -> bool:
        return True

    def factor_places(self, reference: Points) -> Array:
        """For each coordinate of the image, which factor it has. A column's all share one."""
        amounts, categories = self._splitter(reference)(reference)
        widths = _vector_lengths(amounts)
        if self.categories:
            widths += _indicator_counts(level_coder(categories)(categories)).tolist()
        return np.repeat(np.arange(len(widths)), widths)

    def image_namer(self, points: Points, images: Points, namer: Namer) -> Namer:
        names = list(map(key_namer(points, namer), self.keys_in(points)))
        widths = np.bincount(self.factor_places(points)).tolist()
        coordinates: list[Key] = []
        for place, (name, width) in enumerate(zip(names, widths, strict=True)):
            # A vector's entries have names of their own. A category's indicators all take its name.
            is_vector = width > 1 and place < len(self.amounts)
            coordinates += map(namer_within(name), range(width)) if is_vector else [name] * width
        return namer_from(coordinates)

    def _splitter(self, reference: Points) -> Callable[[Points], tuple[Table, Table]]:
        """How to take a table of the amounts, and a table of the categories, out of new points."""
        layout = layout_of(reference)
        keys = self.keys_in(reference)
        count = len(self.amounts)

        def split(points: Points) -> tuple[Table, Table]:
            table = layout.as_table(points, keys)
            return table.select(keys[:count]), table.select(keys[count:])

        return split

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to make each point's vector, with an indicator for each level in `reference`."""
        split = self._splitter(reference)
        amount_factors = self.factors[: len(self.amounts)]
        category_factors = self.factors[len(self.amounts) :]

        def scaled_amounts(amounts: Table) -> Array:
            factors = np.repeat(amount_factors, _vector_lengths(amounts))
            return np.asarray(dense(as_vectors(amounts)) * factors)

        if not self.categories:
            return lambda points: scaled_amounts(split(points)[0])
        training_amounts, training_categories = split(reference)
        codes_of = level_coder(training_categories)
        widths = _indicator_counts(codes_of(training_categories))
        if len(training_categories) * widths.sum() > MOST_INDICATORS:
            widest = self.categories[widths.argmax()]
            raise ValueError(f"column {widest!r} has too many levels to scale; give it to overlap")
        count = sum(_vector_lengths(training_amounts))
        # Each category's first indicator is for an unseen level, whose code is −1.
        column_of_code_zero = count + np.cumsum(widths) - widths + 1

        def to_vectors(points: Points) -> Array:
            amounts, categories = split(points)
            vectors = np.zeros((len(categories), count + widths.sum()))
            if count:
                vectors[:, :count] = scaled_amounts(amounts)
            rows = np.arange(len(categories))[:, None]
            vectors[rows, column_of_code_zero + codes_of(categories)] = category_factors
            return vectors

        return to_vectors


def _vector_lengths(amounts: Table) -> list[int]:
    """How many numbers are in a cell of each column. That is 1, unless its cells are vectors."""
    return [np.size(column[0]) if len(column) else 1 for column in amounts.columns.values()]


def _indicator_counts(codes: Array) -> Array:
    """Each category's number of indicators: one for each level, and one for any unseen level."""
    level_counts = codes.max(axis=0).astype(int) + 1
    return np.asarray(level_counts + 1)


def _checked_factors(values: Iterable[object]) -> tuple[float, ...]:
    return tuple(checks.number("a factor", value) for value in values)


def scaled(
    *factors: float | Iterable[float] | Mapping[Any, float],
    categories: Mapping[Any, float] | None = None,
) -> Callable[[Point], Point]:
    """The feature that multiplies a vector by one factor, or each column by its own.

    The factors are parameters, so `tune` can find how much each column matters.

    Args:
        *factors: One number; or a list with one for each column; or a dict from the names (or
            positions) of the columns to keep, to their factors. A column of vectors has one factor.
        categories: Such a dict for columns of levels. Each becomes a vector with its factor at the
            place of its level and 0 elsewhere, so different levels are √2·factor apart.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        TypeError: If the factors are in none of those forms.

    Examples:
        >>> scaled([1, 10])([2, 3]).tolist()
        [2.0, 30.0]
        >>> from fsvm import dot
        >>> kernel = dot.on(scaled({"age": 0.1}, categories={"sex": 2}))
        >>> kernel({"age": 30, "sex": "f"}, {"age": 50, "sex": "f"})
        19.0
    """
    if categories is not None or any(isinstance(each, Mapping) for each in factors):
        return _scaled_by_key(factors or ({},), {} if categories is None else categories)
    flat: list[object] = []
    for each in factors:
        flat.extend(each if isinstance(each, Iterable) else [each])
    if not flat:
        raise TypeError("scaled takes one factor, or a list with one for each column")
    return Scaled(_checked_factors(flat))


def _scaled_by_key(arguments: tuple[object, ...], categories: object) -> ScaledColumns:
    """`scaled`, for factors that are given by the names or positions of their columns."""
    amounts, *extra = arguments
    if extra or not isinstance(amounts, Mapping) or not isinstance(categories, Mapping):
        raise TypeError("scaled takes one dict of amounts' factors, and one of categories'")
    return ScaledColumns(
        amounts=tuple(map(as_key, amounts)),
        categories=tuple(map(as_key, categories)),
        factors=_checked_factors([*amounts.values(), *categories.values()]),
    )
