"""The direction and the length of a Newton step, on the primal of a proximal step."""

from collections.abc import Callable
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense
from fsvm.matrix.features import Features, InMemory

SLOPE_LEFT = 0.05  # of the first slope, at which a line search ends
LINE_STEPS = 30
ROWS_AT_ONCE = 2**14  # that are copied
RESIDUAL_LEFT = 0.3  # of the first residual, at which conjugate gradients end
CONJUGATE_STEPS = 200


class Hessian:
    """I + σ·RᵀR for the free rows R. It keeps RᵀR, since few rows come or go at each step."""

    def __init__(self, features: Features) -> None:
        self.features, self.free = features, np.zeros(features.shape[0], bool)
        self.products: Array | None = None
        self.sums = np.zeros(features.shape[1])

    def step(self, free: Array, sigma: float, in_w: Array, in_b: float) -> tuple[Array, float]:
        """The Newton step in w and in b, for this gradient. Centring the rows eliminates b."""
        count, width = int(np.count_nonzero(free)), len(in_w)
        if not count:
            return -in_w, -in_b / sigma
        if width <= min(2 * count, costs.MOST_UNKNOWNS):
            products, mean = self._products(free), self.sums / count
            system = sigma * (products - np.outer(self.sums, mean))
            system.flat[:: width + 1] += 1
            step = np.linalg.solve(system.T, mean * in_b - in_w)
        else:
            rows = self.features.rows(np.flatnonzero(free))
            mean = rows.summed(np.full(count, 1 / count))
            most = costs.MOST_SPARSE_UNKNOWNS if rows.is_sparse else costs.MOST_UNKNOWNS
            step = (_by_rows if count <= most else _iteratively)(rows, sigma, mean * in_b - in_w)
        return step, -in_b / (sigma * count) - float(mean @ step)

    def _products(self, free: Array) -> Array:
        if self.products is None or np.count_nonzero(free != self.free) > np.count_nonzero(free):
            self.products, self.free = np.zeros((len(self.sums),) * 2), np.zeros_like(free)
            self.sums = np.zeros_like(self.sums)
        for sign, changed in ((1, free & ~self.free), (-1, self.free & ~free)):
            places = np.flatnonzero(changed)
            for at in (places[span] for span in spans(len(places), ROWS_AT_ONCE)):
                rows = self.features.rows(at)
                self.products += sign * rows.column_products()
                self.sums += rows.summed(np.full(len(at), float(sign)))
        self.free = free
        return self.products


def _centred(values: Array) -> Array:
    return np.asarray(values - values.mean())


def _by_rows(rows: InMemory, sigma: float, wanted: Array) -> Array:
    """With fewer rows than columns, Woodbury's identity gives a smaller system."""
    system = dense(rows.matrix @ rows.matrix.T)
    means = system.mean(axis=0)
    system += means.mean() - means - means[:, None]
    system.flat[:: len(system) + 1] += 1 / sigma
    shares = np.linalg.solve(system.T, _centred(rows.times(wanted)))
    return np.asarray(wanted - rows.summed(_centred(shares)))


def _iteratively(rows: InMemory, sigma: float, wanted: Array) -> Array:
    """Only a rough answer is wanted, so float32 will do, in units that it cannot overflow."""
    size, quick = np.abs(wanted).max() or 1.0, rows.in_float32(sigma**0.5)

    def times(w: Array) -> Array:
        image = quick.summed(_centred(quick.times(w)))
        image += w
        return image

    step = conjugate_gradients(times, (wanted / size).astype(np.float32))
    return np.asarray(size * step.astype(float))


def conjugate_gradients(times: Callable[[Array], Array], wanted: Array) -> Array:
    """Roughly, the x for which times(x) = wanted."""
    x, residual, direction = np.zeros_like(wanted), wanted.copy(), wanted.copy()
    size = first = wanted @ wanted
    for _ in range(CONJUGATE_STEPS):
        if not size > RESIDUAL_LEFT**2 * first:
            break
        image = times(direction)
        length = size / (direction @ image)
        x += length * direction
        residual -= length * image
        size, before = residual @ residual, size
        direction *= size / before
        direction += residual
    return x


def step_length(
    unclipped: Array, rates: Array, lower: Array, upper: Array, slope: float, curvature: float
) -> float:
    """Where the slope along a step is zero. It is piecewise linear, so take guarded Newton steps.

    Along the step β = clip(unclipped + length·rates), and the slope is
    slope + length·curvature + (β − its first value)·rates.
    """
    low, high, length = 0.0, inf, 1.0
    first = unclipped.clip(lower, upper)
    for _ in range(LINE_STEPS):
        moved = unclipped + length * rates
        beta = moved.clip(lower, upper)
        value = slope + length * curvature + (beta - first) @ rates
        if not abs(value) > SLOPE_LEFT * abs(slope):
            break
        low, high = (low, length) if value > 0 else (length, high)
        length -= value / (curvature + (rates * (beta == moved)) @ rates + 1e-300)
        if not low < length < high:
            length = (low + high) / 2 if high < inf else 2 * low
    return length
