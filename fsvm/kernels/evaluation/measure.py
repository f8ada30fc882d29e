"""What a kernel's formula is written in.

A formula asks a `Pair` for quantities, as in `exp(-gamma * pair.squared_distance)`. The pair may
stand for two points, a block of many against many, or a diagonal, so one formula serves all three.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence, Set
from enum import Enum, auto
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint
from fsvm.kernels.parameters import Expression
from fsvm.points.forms import Point, Points, as_points, each_point

T = TypeVar("T")
QUANTITIES: dict[str, "Measure"] = {}  # those that a formula may ask for by name
Values: TypeAlias = Any  # a number, or an array of them
Rows: TypeAlias = Any  # what a measure keeps for each point; indexed by row numbers


class Reads(Enum):
    """What a measure or a feature takes a point's values for."""

    NUMBERS = auto()
    LEVELS = auto()  # only whether two are equal
    OBJECTS = auto()  # such as strings
    ANYTHING = auto()  # a user's function, which gets each point as it was given


def map_points(function: Callable[[Point], T], points: Points) -> list[T]:
    """The function of each point, or an error that names the point."""
    results = []
    for row, point in enumerate(each_point(points)):
        try:
            results.append(function(point))
        except (TypeError, ValueError) as error:
            raise BadPoint(f"in row {{row}}, {error}", row) from None
    return results


class Reader:
    """A measure or a feature."""

    def stored(self, point: Point, readers: Sequence["Reader"]) -> Point:
        """Another library's object in a plain form that can be saved, and suits all the readers."""
        return point


class Measure(Reader, ABC):
    """A quantity between two points, such as their dot product."""

    reads: ClassVar[Reads] = Reads.NUMBERS

    @abstractmethod
    def between(self, x: Point, y: Point) -> float:
        """The quantity for two points, by its definition."""

    @abstractmethod
    def encoder(self, reference: Points, sharers: Set["Measure"]) -> Callable[[Points], Rows]:
        """How to prepare points that will be measured against `reference`."""

    @abstractmethod
    def block(self, left: Rows, right: Rows, pair: "Pair") -> Array:
        """Each of `left` against each of `right`."""

    @abstractmethod
    def diagonal(self, rows: Rows) -> Array:
        """Each point against itself."""

    @abstractmethod
    def cost(self, rows: Rows) -> float:
        """Roughly, the nanoseconds that one float32 entry of a block takes on one core."""

    def clamped(self, values: Values) -> Values:
        """The values within their true range, which rounding may have left."""
        return values

    def narrowed(self, rows: Rows) -> Rows:
        """The rows in float32."""
        return rows.astype("float32")

    @property
    def space(self) -> Hashable:
        """Measures with the same space share their prepared rows."""
        return self


class Feature(Reader, Expression, ABC):
    """A map from points to other points."""

    reads: ClassVar[Reads | None]  # None if it only chooses columns, or adds some

    def __call__(self, x: Point) -> Point:
        """The image of one point."""
        points = as_points([x])
        return next(each_point(self.encoder(points)(points)))

    def keys_in(self, points: Points) -> list[Hashable]:
        """The names or positions of the columns that it reads; none, if it reads them all."""
        return []

    def sources(self, points: Points) -> dict[Hashable, Hashable]:
        """If it adds columns and passes on the rest: for each, the column that it is made from."""
        return {}

    def reads_in(self, key: Hashable) -> Reads | None:
        """How it reads one of those columns."""
        return self.reads

    @property
    def has_factors(self) -> bool:
        """Whether it has several parameters, each of which multiplies some columns of the image."""
        return False

    def factor_places(self, reference: Points) -> Array:
        """If so, the parameter that each column of the image has."""
        raise NotImplementedError

    @abstractmethod
    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to map whole sets of points that will be compared with `reference`."""

    def both(self, x: Point, y: Point) -> tuple[Point, Point]:
        """The images of two points that will be compared."""
        points = as_points([x, y])
        left, right = each_point(self.encoder(points)(points))
        return left, right


class Formula(Protocol):
    """A kernel, as far as a pair needs to know."""

    def evaluate(self, pair: "Pair") -> Values: ...


class Pair(ABC):
    """Two sides that a formula compares: `pair.dot`, `pair.squared_distance`, `pair.manhattan`."""

    def __getattr__(self, name: str) -> Values:
        if name not in QUANTITIES:
            raise AttributeError(f"a pair has no {name!r}, only {', '.join(sorted(QUANTITIES))}")
        return self[QUANTITIES[name]]

    @abstractmethod
    def __getitem__(self, measure: Measure) -> Values:
        """A quantity between the sides. It may be shared, so a formula must not write to it."""

    @abstractmethod
    def on(self, feature: Feature) -> "Pair":
        """The same sides, seen through a feature."""

    @abstractmethod
    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        """k(x, x) and k(y, y)."""

    def once(self, kernel: Formula, formula: Callable[["Pair"], Values]) -> Values:
        """`formula(self)`, which is the kernel's. A pair that meets it often may remember it."""
        return formula(self)


class TwoPoints(Pair):
    """The pair behind `kernel(x, y)`."""

    def __init__(self, x: Point, y: Point) -> None:
        self.x, self.y = x, y

    def __getitem__(self, measure: Measure) -> Values:
        return np.float64(measure.between(self.x, self.y))

    def on(self, feature: Feature) -> Pair:
        return TwoPoints(*feature.both(self.x, self.y))

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        left, right = (kernel.evaluate(TwoPoints(point, point)) for point in (self.x, self.y))
        return left, right
