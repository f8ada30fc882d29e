"""What a kernel's formula is written in: pairs, measures and features.

A formula asks a `Pair` for measures, and applies arithmetic to them:

    exp(-gamma * pair.squared_distance)

The pair may stand for two points, for a block of many against many, or for each point against
itself, so one formula serves all three. `TwoPoints` is the first, and prepared.py has the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence, Set
from enum import Enum, auto
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import ROW, BadPoint
from fsvm.kernels.parameters import Expression
from fsvm.points.forms import Point, Points, as_points, each_point
from fsvm.points.naming import Namer, namer_within

T = TypeVar("T")

# These are the measures that a formula may ask for by name. Each is added where it is defined.
QUANTITIES: dict[str, "Measure"] = {}

# A formula takes and gives a numpy number for two points, and an array for many. numpy types the
# results of many ufuncs as Any, so with a narrower type a formula would need a cast to return one.
Values: TypeAlias = Any
# A measure keeps a set of points in a form of its own choice, which only it reads. Others ask only
# for its `shape[0]`, and index it by row numbers.
Rows: TypeAlias = Any


class Reads(Enum):
    """What a measure or a feature takes a point's values for.

    Attributes:
        NUMBERS: Amounts, whose sizes matter.
        LEVELS: Categories, of which it matters only whether two are equal.
        TIMES: Dates, times of day or durations.
        OBJECTS: Whole objects, such as strings or graphs.
        ANYTHING: Whatever a user's function takes them for. It gets each point as it was given.
    """

    NUMBERS = auto()
    LEVELS = auto()
    TIMES = auto()
    OBJECTS = auto()
    ANYTHING = auto()


def map_points(function: Callable[[Point], T], points: Points) -> list[T]:
    """The function of each point, or an error that names the point."""
    results = []
    for row, point in enumerate(each_point(points)):
        try:
            results.append(function(point))
        except (TypeError, ValueError) as error:
            raise BadPoint(f"in row {ROW}, {error}", row) from None
    return results


class Reader:
    """A measure or a feature."""

    def stored(self, point: Point, readers: Sequence["Reader"]) -> Point:
        """Another library's object in a plain form that can be saved, and suits all the readers."""
        return point


class Measure(Reader, ABC):
    """A quantity between two points, such as their dot product.

    It is computed for whole sets of points: `encoder` does once what can be done for each point
    alone, and `block` and `diagonal` take the resulting rows.
    """

    reads: ClassVar[Reads] = Reads.NUMBERS

    def between(self, x: Point, y: Point) -> float:
        """The quantity for two points: a block of one value, unless it has a plainer definition."""
        points = as_points([x, y])
        rows = self.encoder(points, {self})(points)
        return float(self.block(rows[:1], rows[1:], TwoPoints(x, y)).item())

    @abstractmethod
    def encoder(self, reference: Points, measures: Set["Measure"], /) -> Callable[[Points], Rows]:
        """How to prepare points that will be measured against `reference`.

        The rows must suit all of `measures`, which are those of this `space` that the kernel reads.
        """

    @abstractmethod
    def block(self, left: Rows, right: Rows, pair: "Pair") -> Array:
        """Each of `left` against each of `right`. `pair` can give other measures between them."""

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
        """The rows in float32. They will be compared only with each other."""
        return rows.astype("float32")

    @property
    def space(self) -> Hashable:
        """Measures with the same space share their prepared rows."""
        return self


class Feature(Reader, Expression, ABC):
    """A map from points to other points, their images."""

    # It is None if the feature only chooses columns or adds some, so the kernel inside decides.
    reads: ClassVar[Reads | None]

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
        """How it reads one of the columns that `keys_in` gives."""
        return self.reads

    @property
    def is_trusted(self) -> bool:
        """A user's feature may give every point one image, and so may a count of parts of texts."""
        return self.reads not in (Reads.ANYTHING, Reads.OBJECTS)

    def fitted(self, points: Points) -> "Feature":
        """The feature with any settings that it left to training decided by these points."""
        return self

    @property
    def has_factors(self) -> bool:
        """Whether it has several parameters, each of which multiplies some columns of the image."""
        return False

    def factor_places(self, reference: Points) -> Array:
        """If it `has_factors`: for each column of the image, the index of its factor."""
        raise NotImplementedError

    def image_namer(self, points: Points, images: Points, namer: Namer) -> Namer:
        """How `explain` names the columns of the images, if `namer` names those of the points."""
        return namer_within(self)

    @abstractmethod
    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        """How to map whole sets of points that will be compared with `reference`."""

    def both(self, x: Point, y: Point) -> tuple[Point, Point]:
        """The images of two points, made together so that they agree on columns and levels."""
        points = as_points([x, y])
        left, right = each_point(self.encoder(points)(points))
        return left, right


class Formula(Protocol):
    """A kernel, as far as a pair needs to know."""

    def evaluate(self, pair: "Pair") -> Values:
        """The kernel between the pair's sides."""


class Pair(ABC):
    """Two sides that a formula compares: `pair.dot`, `pair.squared_distance`, `pair.manhattan`."""

    def __getattr__(self, name: str) -> Values:
        """The measure of this name, so that `pair.dot` is `pair[DOT]`."""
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
        """k(x, x) and k(y, y), in shapes that broadcast against the measures."""


class TwoPoints(Pair):
    """The pair behind `kernel(x, y)`.

    It remembers what it has made, or each `normalized` within another would triple the work.
    """

    def __init__(self, x: Point, y: Point) -> None:
        self.x = x
        self.y = y
        self._images: dict[Feature, TwoPoints] = {}
        self._selves: dict[Formula, tuple[Values, Values]] = {}

    def __getitem__(self, measure: Measure) -> Values:
        return np.float64(measure.between(self.x, self.y))

    def on(self, feature: Feature) -> Pair:
        if feature not in self._images:
            x_image, y_image = feature.both(self.x, self.y)
            self._images[feature] = TwoPoints(x_image, x_image if self.x is self.y else y_image)
        return self._images[feature]

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        if kernel not in self._selves:
            if self.x is self.y:
                left = right = kernel.evaluate(self)
            else:
                left = kernel.evaluate(TwoPoints(self.x, self.x))
                right = kernel.evaluate(TwoPoints(self.y, self.y))
            self._selves[kernel] = left, right
        return self._selves[kernel]
