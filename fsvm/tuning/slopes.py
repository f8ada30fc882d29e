"""From the loss's slope in each kernel value, W, to its slope in each parameter's logarithm.

That is ⟨W, dK⟩, and dK comes from differences of the kernel's own formula. So a kernel that a user
wrote needs no derivative.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.coordinatewise import MANHATTAN
from fsvm.kernels.evaluation.euclid import DISTANCE, DOT
from fsvm.kernels.evaluation.measure import Feature, Formula, Measure, Pair, Values
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.kernel import Kernel, On
from fsvm.tuning.expression import Part, accepts, parts_of, refilled
from fsvm.tuning.quantities import TILE_SIDE, Quantities, Role, Tile, over_triangle

STEP = 1e-6  # relative. The formula's curvature and its rounding then do about equally little harm.


def kernel_slopes(kernel: Kernel, known: Quantities, values: Array, W: Array, free: Array) -> Array:
    """The slope in each `free` parameter. `values` is the kernel's matrix. W is symmetric."""
    numbers = np.array([each.value for each in kernel.all_parameters()], float)
    slopes, left = np.zeros(len(numbers)), free.copy()
    for part in parts_of(kernel):
        if _has_factors(part) and free[places := part.feature_places].any():
            slopes[places], left[places] = _factor_slopes(part, known, values, W), False
    needs, every = needs_of(kernel), np.arange(len(numbers))
    steps = np.full(len(numbers), STEP)
    for at in every[left]:
        if not accepts(kernel, numbers * (1 + STEP * (every == at))):
            steps[at] = -STEP  # it is at its upper bound
    moved = {at: refilled(kernel, numbers * (1 + steps * (every == at))) for at in every[left]}
    # Most need no new quantities. Those go together, and so share their unchanged parts.
    alike = [at for at in moved if needs_of(moved[at]).readers() == needs.readers()]
    for batch in [alike, *([at] for at in moved if at not in alike)]:
        slopes[batch] = _weighted_changes([moved[at] for at in batch], known, values, W)
        slopes[batch] /= steps[batch]
        known.keep_only(needs)
    return slopes * free


def _weighted_changes(moved: list[Kernel], known: Quantities, values: Array, W: Array) -> Array:
    sums = {}

    def add(tile: Tile) -> None:
        before, slopes = values[tile.rows, tile.columns].copy(), W[tile.rows, tile.columns].copy()
        totals = np.array([np.vdot(each.evaluate(tile) - before, slopes) for each in moved])
        sums[tile.rows.start, tile.columns.start] = totals * (1 + (tile.rows != tile.columns))

    over_triangle(add, known, *moved)
    return np.asarray(sum(sums[key] for key in sorted(sums)))


def _has_factors(part: Part) -> bool:
    """Whether this is a kernel on scaled columns whose factors' slopes can be found together."""
    if not isinstance(part.kernel, On) or not part.kernel.feature.has_factors:
        return False
    needs = needs_of(part.kernel.kernel)
    measures = {measure for sharers in needs.spaces.values() for measure in sharers}
    return not needs.features and measures <= {DOT, DISTANCE, MANHATTAN}


@dataclass(frozen=True)
class _MovedPair(Pair):
    """A pair in which one quantity is a little larger."""

    pair: Any
    by: "_Moved"

    @property
    def role(self) -> Role:
        return self.pair.role  # type: ignore[no-any-return]

    def __getitem__(self, measure: Measure) -> Values:
        values = self.pair[measure]
        if (measure, self.role) != (self.by.measure, self.by.role):
            return values
        return values + self.by.step(values)

    def on(self, feature: Feature) -> Pair:
        raise NotImplementedError

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        return self.pair.selves(replace(self.by, kernel=kernel))  # type: ignore[arg-type, no-any-return]


@dataclass(frozen=True, repr=False)
class _Moved(Kernel):
    """A kernel that sees one of its quantities a little larger."""

    kernel: Kernel
    measure: Measure
    role: Role
    least: Any  # the step where the quantity is 0

    def step(self, values: Values) -> Values:
        return STEP * np.abs(values) + self.least

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(_MovedPair(pair, self))

    def __repr__(self) -> str:
        return repr(self.kernel)


def _factor_slopes(part: Part, known: Quantities, values: Array, W: Array) -> Array:
    """From G, the slope in each distance or dot product, one product gives every column's."""
    node: Any = part.kernel
    inner = known.along((*part.features, node.feature))
    places = known.along(part.features).unscaled(node.feature)[1]
    images = dense(inner.points)[:, : len(places)]
    slopes = np.zeros(images.shape[1])

    def slope_in(measure: Measure, role: Role) -> Array:
        quantity, G = inner.of(measure), np.empty(W.shape)
        size = float(np.abs(quantity[:: len(quantity) // 16 + 1]).mean()) or 1.0
        moved = _Moved(node.kernel, measure, role, STEP * size * (1e-3 if measure is DOT else 1e-9))
        wholes = [part.put(On(replace(moved, role=r), node.feature)) for r in (role, "right")]

        def change(whole: Kernel, tile: Tile) -> Array:
            cells = tile.rows, tile.columns
            return (whole.evaluate(tile) - values[cells]) * W[cells]  # type: ignore[no-any-return]

        def fill(tile: Tile) -> None:
            rows, columns = tile.rows, tile.columns
            if role == "block":
                G[rows, columns] = found = change(wholes[0], tile) / moved.step(
                    quantity[rows, columns]
                )
                G[columns, rows] = found.T
            else:  # below the diagonal, the left point is the one that is on the right above it
                steps = moved.step(quantity.diagonal())
                G[columns, rows] = (change(wholes[1], tile) / steps[columns]).T
                G[rows, columns] = change(wholes[0], tile) / steps[rows, None]

        over_triangle(fill, known, wholes[0])
        return G

    for measure in (m for sharers in needs_of(node.kernel).spaces.values() for m in sharers):
        G = slope_in(measure, "block")
        if measure is DOT:
            slopes += 2 * (images * (G @ images)).sum(axis=0)
            if _uses_selves(part):
                slopes += 4 * slope_in(measure, "left").sum(axis=1) @ images**2
            continue
        G[inner.of(measure) == 0] = 0  # equal points stay equal, however steep the formula is there
        if measure is DISTANCE:
            centred = images - images.mean(axis=0)
            slopes += 4 * (G.sum(axis=1) @ centred**2 - (centred * (G @ centred)).sum(axis=0))
        else:
            slopes += [_manhattan_sum(G, column) for column in images.T]
    return np.bincount(places[: len(slopes)], slopes, len(part.feature_places))


def _uses_selves(part: Part) -> bool:
    pending = [needs_of(part.put(part.kernel))]
    for needs in pending:
        pending += needs.features.values()
    return any(needs.diagonals for needs in pending)


def _manhattan_sum(G: Array, column: Array) -> float:
    """Σ G[i, j]·|column[i] − column[j]|."""
    bands = spans(len(column), TILE_SIDE // 4)
    return float(sum(np.vdot(G[rows], np.abs(column[rows, None] - column)) for rows in bands))
