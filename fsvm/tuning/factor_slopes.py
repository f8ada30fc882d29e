"""The slopes of all the factors of `kernel.on(scaled(...))`, for about the cost of one.

Let zᵢ be point i after scaling. The factors reach the kernel only through a measure Mᵢⱼ between the
scaled points, and each kernel value depends only on its own Mᵢⱼ. So one finite difference, with
every entry of M nudged at once, gives the loss's slope in each of them:

    Gᵢⱼ = ∂loss/∂Mᵢⱼ = Wᵢⱼ·∂Kᵢⱼ/∂Mᵢⱼ,  where Wᵢⱼ is the loss's slope in the kernel value Kᵢⱼ.

The rest of the chain rule is known exactly. A factor multiplies column c of every point, so the
slope of Mᵢⱼ in its logarithm is 2·zᵢc·zⱼc for a dot product, 2·(zᵢc − zⱼc)² for a squared distance,
and |zᵢc − zⱼc| for a Manhattan distance. The loss's slope is the sum of those, weighted by Gᵢⱼ.

To *nudge* a measure is to increase it by the small step of a finite difference.
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import DenseOrSparse, dense
from fsvm.kernels.evaluation.coordinatewise import MANHATTAN
from fsvm.kernels.evaluation.euclid import DISTANCE, DOT
from fsvm.kernels.evaluation.measure import Measure
from fsvm.kernels.evaluation.prepared import MeasuredRows, Needs, block, needs_of
from fsvm.kernels.kernel import Kernel, On
from fsvm.matrix.tiles import Tile, map_upper_tiles
from fsvm.tuning.differences import STEP, Linearization
from fsvm.tuning.expression import Subkernel
from fsvm.tuning.store import MARK

# A relative step would not move a measure that is 0, so these shares of its typical size are added.
# Dot products pass through 0 smoothly. Near a distance of 0 a formula may be very steep.
DOT_FLOOR = 1e-3
DISTANCE_FLOOR = 1e-9
# This many rows tell a measure's typical size well enough.
TYPICAL_ROWS = 16
# The differences between this many points and all the others fit in the processor's cache.
MANHATTAN_ROWS = 44


def has_joint_slopes(subkernel: Subkernel) -> bool:
    """Whether `factor_slopes` can find the slopes of all this subkernel's factors at once.

    It must be a kernel on scaled columns that reads only the three measures above.
    """
    if not subkernel.has_factors:
        return False
    assert isinstance(subkernel.kernel, On)
    needs = needs_of(subkernel.kernel.kernel)
    return not needs.features and set(needs.measures()) <= {DOT, DISTANCE, MANHATTAN}


class _Nudge(NamedTuple):
    """A small increase in one measure, and the two kernels between which its effect is seen.

    Attributes:
        measure: The measure that is increased.
        matrix: Its true values between all the scaled points.
        least_step: The increase where the measure is 0.
        before: The kernel that reads the true values.
        after: The same kernel, with the feature `MARK` on the subkernel. The store gives the
            increased values only to a marked part, so that no other part sees them.
    """

    measure: Measure
    matrix: Array
    least_step: float
    before: Kernel
    after: Kernel

    def steps(self, values: Array) -> Array:
        """The increase in each of these values of the measure."""
        return STEP * np.abs(values) + self.least_step

    def applied(self, measure: Measure, values: Array) -> Array:
        """The values of any measure, which are increased if it is the nudged one."""
        return values + self.steps(values) if measure == self.measure else values


@dataclass(frozen=True, eq=False)
class _NudgedBlocks(MeasuredRows):
    """Points whose measure is nudged in k(x, y), but not in the k(x, x) that normalizes it."""

    nudge: _Nudge

    def block(self, measure: Measure, other: MeasuredRows) -> Array:
        """The measure between these points and the others, nudged so as to find G."""
        return self.nudge.applied(measure, super().block(measure, other))


@dataclass(frozen=True, eq=False)
class _NudgedDiagonal(MeasuredRows):
    """Points whose measure is nudged only in the k(x, x) that normalizes a kernel."""

    nudge: _Nudge

    def diagonal(self, measure: Measure) -> Array:
        """The measure of each point with itself, nudged so as to find the slope in ‖zᵢ‖²."""
        return self.nudge.applied(measure, super().diagonal(measure))


def factor_slopes(at: Linearization, subkernel: Subkernel) -> Array:
    """The loss's slope in the logarithm of each factor, for a subkernel that `has_joint_slopes`."""
    assert isinstance(subkernel.kernel, On)
    inner = subkernel.kernel.kernel
    feature = subkernel.kernel.feature
    before = subkernel.in_context(subkernel.kernel)
    after = subkernel.in_context(On(On(inner, MARK), feature))

    store = at.store.through(subkernel.features)
    scaled_store = store.on(feature)
    factor_of_column = store.unscaled(feature).factor_of_column
    vectors = cast(DenseOrSparse, scaled_store.points)
    # Sparse rows from a LIBSVM file are only as wide as the last index in it, so they may have more
    # columns than there are factors, or fewer.
    Z = dense(vectors)[:, : len(factor_of_column)]
    column_count = Z.shape[1]

    column_slopes = np.zeros(column_count)
    for measure in needs_of(inner).measures():
        matrix = scaled_store.matrix(measure)
        nudge = _Nudge(measure, matrix, _least_step(measure, matrix), before, after)
        column_slopes += _column_slopes(at, nudge, Z)
    # A category has one factor for all its indicator columns.
    return np.bincount(
        factor_of_column[:column_count], column_slopes, minlength=len(subkernel.feature_places)
    )


def _least_step(measure: Measure, matrix: Array) -> float:
    """The increase to give the measure where it is 0, as a small share of its typical size."""
    some_rows = matrix[:: len(matrix) // TYPICAL_ROWS + 1]
    typical = float(np.abs(some_rows).mean()) or 1.0
    return STEP * typical * (DOT_FLOOR if measure is DOT else DISTANCE_FLOOR)


def _column_slopes(at: Linearization, nudge: _Nudge, Z: Array) -> Array:
    """The slope in each column's factor that comes through one measure. Z holds the points zᵢ."""
    G = _measure_slopes(at, nudge)
    if nudge.measure is DOT:
        return 2 * _sums_of_products(G, Z)
    if nudge.measure is DISTANCE:
        return 2 * _sums_of_squared_differences(G, Z)
    return _sums_of_absolute_differences(G, Z)


def _sums_of_products(G: Array, Z: Array) -> Array:
    """Σ Gᵢⱼ·zᵢ·zⱼ, for each column z of Z."""
    return np.asarray((Z * (G @ Z)).sum(axis=0))


def _sums_of_squared_differences(G: Array, Z: Array) -> Array:
    """Σ Gᵢⱼ·(zᵢ − zⱼ)², for each column z of Z. G is symmetric, so zᵢ² and zⱼ² count alike."""
    # The terms of the expanded square would nearly cancel, if the columns were far from 0.
    centred = Z - Z.mean(axis=0)
    sums_of_squares = G.sum(axis=1) @ centred**2
    return np.asarray(2 * sums_of_squares - 2 * _sums_of_products(G, centred))


def _sums_of_absolute_differences(G: Array, Z: Array) -> Array:
    """Σ Gᵢⱼ·|zᵢ − zⱼ|, for each column z of Z."""
    sums = np.zeros(Z.shape[1])
    for rows in spans(len(Z), MANHATTAN_ROWS):
        sums += [np.vdot(G[rows], np.abs(z[rows, None] - z)) for z in Z.T]
    return sums


def _measure_slopes(at: Linearization, nudge: _Nudge) -> Array:
    """G, the loss's slope in each entry of the measure's matrix."""
    G = np.empty(at.W.shape)

    def fill(tile: Tile) -> None:
        change = tile.values_of(nudge.after) - at.values_of(nudge.before, tile)
        slopes = change * at.W[tile.cells] / nudge.steps(nudge.matrix[tile.cells])
        tile.write_with_mirror(G, slopes)

    points = at.store.prepared(
        needs_of(nudge.before, nudge.after),
        alter_marked=lambda rows: _NudgedBlocks(rows.matrices, rows.numbers, nudge),
    )
    map_upper_tiles(fill, points)
    if nudge.measure is not DOT:
        # Equal points stay equal whatever the factors are, however steep the formula is there.
        G[nudge.matrix == 0] = 0
    elif _reads_diagonals(needs_of(nudge.before)):
        G[np.diag_indices_from(G)] += _slopes_through_norms(at, nudge)
    return G


def _slopes_through_norms(at: Linearization, nudge: _Nudge) -> Array:
    """The loss's slope in each Mᵢᵢ = ‖zᵢ‖², through a normalized kernel's division by √k(zᵢ, zᵢ).

    That divides all of row i of the kernel matrix, and all of column i, which adds as much again.
    """
    needs = needs_of(nudge.before, nudge.after)
    nudged = at.store.prepared(
        needs, alter_marked=lambda rows: _NudgedDiagonal(rows.matrices, rows.numbers, nudge)
    )
    changes = np.empty(at.W.shape)

    def fill(tile: Tile) -> None:
        # With only the left side nudged the change is not symmetric, so both halves are evaluated.
        old = at.values_of(nudge.before, tile)
        W = at.W[tile.cells]
        above_diagonal = block(nudge.after, nudged[tile.rows], tile.column_points)
        below_diagonal = block(nudge.after, nudged[tile.columns], tile.row_points)
        changes[tile.columns, tile.rows] = (below_diagonal - old.T) * W.T
        changes[tile.rows, tile.columns] = (above_diagonal - old) * W

    map_upper_tiles(fill, at.store.prepared(needs), formulas=2)
    return np.asarray(2 * changes.sum(axis=1) / nudge.steps(nudge.matrix.diagonal()))


def _reads_diagonals(needs: Needs) -> bool:
    """Whether any part of the kernel reads k(x, x), as a normalized kernel does."""
    return bool(needs.diagonals) or any(map(_reads_diagonals, needs.features.values()))
