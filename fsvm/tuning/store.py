"""Dot products, distances and the like over a sample, kept so that a formula is cheap to rerun."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, Literal, TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, frozen, spans
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.measure import Feature, Formula, Measure, Pair, Values
from fsvm.kernels.evaluation.prepared import prepare
from fsvm.kernels.kernel import Custom, Kernel, require_finite
from fsvm.matrix import threads, tiles
from fsvm.points.forms import Points

T = TypeVar("T")
Role = Literal["block", "left", "right"]

TILE_SIDE = 176  # a formula's float64 temporaries then fit the processor's cache


class Quantities:
    """Each measure between all the points, and the same under each feature, computed when asked."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self._known: dict[Hashable, Any] = {}
        self._unscaled: dict[Feature, tuple[Points, Array]] = {}

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def _kept(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]  # type: ignore[no-any-return]

    def of(self, measure: Measure) -> Array:
        def compute() -> Array:
            bare = Custom(measure)  # type: ignore[arg-type]
            side, _ = prepare(bare, self.points)
            return frozen(tiles.filled_square(bare, side, costs.FLOAT64 * side.cost))

        return self._kept(measure, compute)

    def on(self, feature: Feature) -> "Quantities":
        return self._kept(feature, lambda: Quantities(self._images(feature)))

    def _images(self, feature: Feature) -> Points:
        if feature.has_factors and not is_sparse(self.points):
            images, places = self.unscaled(feature)
            return images * np.array([each.value for each in feature.all_parameters()])[places]
        return feature.encoder(self.points)(self.points)

    def unscaled(self, feature: Feature) -> tuple[Points, Array]:
        """The images if every factor were 1, and the factor that each of their columns has."""
        if (plain := feature.with_values(repeat(1.0))) not in self._unscaled:
            images = plain.encoder(self.points)(self.points)
            self._unscaled[plain] = images, plain.factor_places(self.points)
        return self._unscaled[plain]

    def along(self, features: Iterable[Feature]) -> "Quantities":
        """`on` each feature in turn."""
        inner = self
        for feature in features:
            inner = inner.on(feature)
        return inner

    def keep_only(self, needs: Any) -> None:
        """Forget what a kernel with these `Needs` does not use."""
        wanted = {measure for sharers in needs.spaces.values() for measure in sharers}
        self._known = {k: v for k, v in self._known.items() if k in wanted or k in needs.features}
        for feature, inner in needs.features.items():
            if feature in self._known:
                self._known[feature].keep_only(inner)


@dataclass(frozen=True)
class Tile(Pair):
    """Some rows against some columns; or, for `selves`, one of those sides against itself."""

    known: Quantities
    rows: slice
    columns: slice
    role: Role = "block"
    found: dict[Any, Values] = field(default_factory=dict)

    def once(self, kernel: Formula, formula: Callable[[Pair], Values]) -> Values:
        if (key := (kernel, self.known, self.role)) not in self.found:
            self.found[key] = formula(self)
        return self.found[key]

    def __getitem__(self, measure: Measure) -> Values:
        values = self.known.of(measure)
        if self.role == "block":
            return values[self.rows, self.columns]
        diagonal = values.diagonal()
        return diagonal[self.rows, None] if self.role == "left" else diagonal[self.columns]

    def on(self, feature: Feature) -> Pair:
        return replace(self, known=self.known.on(feature))

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        roles: tuple[Role, Role] = ("left", "right") if self.role == "block" else (self.role,) * 2
        left, right = (replace(self, role=role) for role in roles)
        return kernel.evaluate(left), kernel.evaluate(right)


def over_triangle(task: Callable[[Tile], None], known: Quantities, *kernels: Kernel) -> None:
    """Run `task` on the tiles on and above the diagonal, in threads."""
    with np.errstate(all="ignore"):
        for kernel in kernels:  # so that no two threads compute the same quantity
            kernel.evaluate(Tile(known, slice(1), slice(1)))
    bands = spans(len(known), TILE_SIDE)
    every = [(rows, columns) for at, rows in enumerate(bands) for columns in bands[at:]]
    work = len(known) ** 2 * len(kernels) * costs.FORMULA
    threads.run(lambda cells: task(Tile(known, *cells)), every, work)


def matrix_of(kernel: Kernel, known: Quantities) -> Array:
    """The kernel between all the points."""
    values = np.empty((len(known), len(known)))

    def fill(tile: Tile) -> None:
        values[tile.rows, tile.columns] = part = require_finite(kernel, kernel.evaluate(tile))
        values[tile.columns, tile.rows] = part.T

    over_triangle(fill, known, kernel)
    return values
