"""The feature that gives each column a factor of its own."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import toolz

from fsvm._base import checks
from fsvm._base.arrays import Array, is_sparse, object_array
from fsvm.kernels.evaluation.levels import level_coder
from fsvm.kernels.evaluation.measure import Feature, Reads
from fsvm.kernels.features.selection import Columns, columns, few, fixed_columns
from fsvm.kernels.parameters import Parameter
from fsvm.points.forms import Bags, Point, Points
from fsvm.points.matching import as_grid, fields, has_names, like, with_names, without_names
from fsvm.points.table import Table
from fsvm.points.vectors import as_vectors, is_open_ended

MOST_INDICATORS = 2**28  # cells, in all the rows' indicators together


@dataclass(frozen=True, repr=False)
class Scaled(Feature):
    factors: tuple[float, ...]
    reads = Reads.NUMBERS

    def __hash__(self) -> int:
        return hash(few(self.factors))

    def __repr__(self) -> str:
        return f"scaled({self.factors[0] if len(self.factors) == 1 else list(self.factors)})"

    def all_parameters(self) -> Iterator[Parameter]:
        return (Parameter("factor", factor, True) for factor in self.factors)

    def with_values(self, numbers: Iterator[float]) -> "Scaled":
        return Scaled(tuple(checks.number("a factor", next(numbers)) for _ in self.factors))

    @property
    def has_factors(self) -> bool:
        return len(self.factors) > 1

    def factor_places(self, reference: Points) -> Array:
        return np.arange(len(self.factors))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        factors = np.array(self.factors)
        if isinstance(reference, Bags) and len(factors) == 1:
            return lambda points: _scaled_bags(like(reference, points), self.factors[0])
        arrange = fixed_columns(self, reference)
        width = arrange(reference[:1]).shape[1]
        if len(factors) not in (1, width) and not (
            is_open_ended(reference) and len(factors) > width
        ):
            raise ValueError(f"scaled has {len(factors)} factors for {width} features")
        return lambda points: _times(arrange(points), factors)


def _scaled_bags(bags: Bags, factor: float) -> Bags:
    return object_array(toolz.valmap(lambda value: value * factor, bag) for bag in bags).view(Bags)


def _times(vectors: Any, factors: Array) -> Any:
    if not is_sparse(vectors):
        return vectors * factors
    # Open-ended rows may go on past the last factor, and are left as they are there.
    each_entry = np.append(factors, 1)[vectors.indices.clip(max=len(factors))]
    values = vectors.data * (factors if len(factors) == 1 else each_entry)
    return type(vectors)((values, vectors.indices, vectors.indptr), shape=vectors.shape)


@dataclass(frozen=True, repr=False)
class ScaledColumns(Feature):
    """Amounts times their factors, then for each category its factor times an indicator vector."""

    amounts: tuple[int | str, ...]
    categories: tuple[int | str, ...]
    factors: tuple[float, ...]
    reads = Reads.NUMBERS

    def __post_init__(self) -> None:
        if len({*self.amounts, *self.categories}) != len(self.factors) or not self.factors:
            raise ValueError("scaled needs one factor for each column, which it names once")

    def __hash__(self) -> int:
        return hash(few(self.factors))

    def __repr__(self) -> str:
        factors = iter(self.factors)
        amounts, levels = ({k: next(factors) for k in keys} for keys in self._keys)
        return f"scaled({amounts}, categories={levels})" if levels else f"scaled({amounts})"

    @property
    def _keys(self) -> tuple[tuple[int | str, ...], ...]:
        return self.amounts, self.categories

    def all_parameters(self) -> Iterator[Parameter]:
        named = zip(toolz.concat(self._keys), self.factors, strict=True)
        return (Parameter(f"factor_{key}", factor, True) for key, factor in named)

    def with_values(self, numbers: Iterator[float]) -> "ScaledColumns":
        return replace(self, factors=_factors(next(numbers) for _ in self.factors))

    def keys_in(self, points: Points) -> list[Hashable]:
        return Columns((*self.amounts, *self.categories)).keys_in(points)

    def reads_in(self, key: Hashable) -> Reads:
        return Reads.LEVELS if key in self.categories else Reads.NUMBERS

    def _tables(self, reference: Points) -> Callable[[Points], tuple[Table, Table]]:
        keys, layout = self.keys_in(reference[:1]), reference[np.arange(0)]

        def split(points: Points) -> tuple[Table, Table]:
            if isinstance(layout, Table):
                points = with_names(layout, points)
            elif not has_names(reference):
                grid = as_grid(like(layout, without_names(points)))
                points = Table(dict(enumerate(grid.T)))
            table = fields(points, keys, isinstance(reference, Bags))
            return table.select(keys[: len(self.amounts)]), table.select(keys[len(self.amounts) :])

        return split

    def _widths(self, codes: Array) -> Array:
        """Each category's number of indicators: one for each level, and one for any other."""
        return np.asarray(codes.max(axis=0).astype(int) + 2)

    @property
    def has_factors(self) -> bool:
        return True

    def factor_places(self, reference: Points) -> Array:
        widths = [1] * len(self.amounts)
        if self.categories:
            levels = self._tables(reference)(reference)[1]
            widths += self._widths(level_coder(levels)(levels)).tolist()
        return np.repeat(np.arange(len(widths)), widths)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        split, count = self._tables(reference), len(self.amounts)
        if not self.categories:
            return lambda points: as_vectors(split(points)[0]) * self.factors
        levels = split(reference)[1]
        code = level_coder(levels)
        widths = self._widths(code(levels))
        if len(levels) * widths.sum() > MOST_INDICATORS:
            widest = self.categories[widths.argmax()]
            raise ValueError(f"column {widest!r} has too many levels to scale; give it to overlap")
        firsts = count + np.cumsum(widths) - widths + 1  # so that an unseen level, −1, has a place

        def vectors(points: Points) -> Array:
            amounts, levels = split(points)
            result = np.zeros((len(levels), count + widths.sum()))
            if count:
                result[:, :count] = as_vectors(amounts) * self.factors[:count]
            result[np.arange(len(levels))[:, None], firsts + code(levels)] = self.factors[count:]
            return result

        return vectors


def _factors(values: Iterable[Any]) -> tuple[float, ...]:
    return tuple(checks.number("a factor", value) for value in values)


def scaled(
    *factors: float | Iterable[float] | Mapping[Any, float],
    categories: Mapping[Any, float] | None = None,
) -> Callable[[Point], Point]:
    """The feature that multiplies a vector by one factor, or each column by its own.

    The factors are parameters, so `tune` can find how much each column matters.

    Args:
        *factors: One number; or a list with one for each column; or a dict from the names (or
            positions) of the columns to keep, to their factors.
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
    given: Any = factors
    if categories is not None or any(isinstance(each, Mapping) for each in given):
        amounts, levels = given[0] if given else {}, {} if categories is None else categories
        if len(given) > 1 or not (isinstance(amounts, Mapping) and isinstance(levels, Mapping)):
            raise TypeError("scaled takes one dict of amounts' factors, and one of categories'")
        keys: Any = (columns(each).keys if each else () for each in (amounts, levels))  # type: ignore[attr-defined]
        return ScaledColumns(
            next(keys), next(keys), _factors([*amounts.values(), *levels.values()])
        )
    if not (flat := [each for f in given for each in (f if isinstance(f, Iterable) else [f])]):
        raise TypeError("scaled takes one factor, or a list with one for each column")
    return Scaled(_factors(flat))
