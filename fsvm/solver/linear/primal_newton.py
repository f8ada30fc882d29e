"""The direction of a Newton step in the hyperplane (w, b), on the primal of a proximal step.

Only the *free* rows give it curvature: those whose coefficients β are strictly within their
bounds. If R holds the features of those m rows, the Hessian is

    ⎡ I + σ·RᵀR   σ·Rᵀ1 ⎤
    ⎣ σ·1ᵀR       σ·m   ⎦

Eliminating b leaves a system in w alone. With C for the rows of R less their mean, it is

    (I + σ·CᵀC)·Δw = mean·(gradient in b) − (gradient in w)

It is solved in whichever of three ways suits the shape of R.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm._base.matrices import dense
from fsvm.matrix.features import Features, InMemory
from fsvm.solver.accelerators.newton_moves import conjugate_gradients

# At most this many rows of features are copied out at a time, which bounds the memory.
ROWS_AT_ONCE = 2**14

# With up to this many features for each free row, the system with an unknown for each feature is
# the quicker one. It may be the larger, but it is updated and not formed anew.
FEATURES_PER_FREE_ROW = 2

# Later Newton steps will correct a direction, so a rough one will do. Conjugate gradients end when
# their residual has shrunk to this share of its first length, or after this many steps.
RESIDUAL_LEFT = 0.3
CONJUGATE_STEPS = 200


class PrimalVector(NamedTuple):
    """A gradient or a direction in the primal's variables, which are the hyperplane's w and b."""

    w: Array
    b: float


class PrimalHessian:
    """The Hessian at the successive Newton steps of one proximal step.

    It caches RᵀR and the sum of R's rows, since few rows become free or clipped at each step.
    """

    def __init__(self, features: Features) -> None:
        count, width = features.shape
        self._features = features
        self._is_included = np.zeros(count, bool)
        self._products: Array | None = None
        self._row_sum = np.zeros(width)

    def newton_direction(
        self, is_free: Array, sigma: float, gradient: PrimalVector
    ) -> PrimalVector:
        """−H⁻¹·gradient, for the Hessian H that these free rows give."""
        count = int(np.count_nonzero(is_free))
        if not count:
            # The primal has no curvature in b, so b steps as if one row were free.
            return PrimalVector(w=-gradient.w, b=-gradient.b / sigma)
        is_narrow = len(gradient.w) <= min(FEATURES_PER_FREE_ROW * count, costs.MOST_UNKNOWNS)
        # The other two ways need all the free rows in memory at once.
        if is_narrow or count > self._features.most_rows:
            products, row_sum = self._products_and_sum(is_free)
            mean = row_sum / count
            centred_products = products - np.outer(row_sum, mean)
            along_w = _solve_directly(centred_products, sigma, mean * gradient.b - gradient.w)
        else:
            rows = self._features.rows(np.flatnonzero(is_free))
            mean = rows.summed(np.full(count, 1 / count))
            solve = _solve_by_woodbury if count <= rows.most_unknowns else _solve_iteratively
            along_w = solve(rows, sigma, mean * gradient.b - gradient.w)
        along_b = -gradient.b / (sigma * count) - float(mean @ along_w)
        return PrimalVector(along_w, along_b)

    def _products_and_sum(self, is_free: Array) -> tuple[Array, Array]:
        """RᵀR and the sum of R's rows, updated from the last ones unless that is more work."""
        changes = np.count_nonzero(is_free != self._is_included)
        if self._products is None or changes > np.count_nonzero(is_free):
            width = self._features.shape[1]
            self._is_included = np.zeros_like(is_free)
            self._products = np.zeros((width, width))
            self._row_sum = np.zeros(width)
        entering = np.flatnonzero(is_free & ~self._is_included)
        leaving = np.flatnonzero(self._is_included & ~is_free)
        rows_at_once = int(min(ROWS_AT_ONCE, self._features.most_rows))
        for sign, changed in ((1.0, entering), (-1.0, leaving)):
            for span in spans(len(changed), rows_at_once):
                rows = self._features.rows(changed[span])
                self._products += sign * rows.column_products()
                self._row_sum += rows.summed(np.full(rows.shape[0], sign))
        self._is_included = is_free
        return self._products, self._row_sum


def _solve_directly(centred_products: Array, sigma: float, right_side: Array) -> Array:
    """(I + σ·CᵀC)⁻¹·right_side, given CᵀC. The system has an unknown for each feature."""
    return _solve_shifted(sigma * centred_products, 1, right_side)


def _solve_by_woodbury(rows: InMemory, sigma: float, right_side: Array) -> Array:
    """(I + σ·CᵀC)⁻¹·right_side, through a smaller system with an unknown for each free row.

    Woodbury's identity says that (I + σ·CᵀC)⁻¹ = I − Cᵀ·(I/σ + C·Cᵀ)⁻¹·C.
    """
    products = dense(rows.matrix @ rows.matrix.T)
    # Centring both the rows and the columns of R·Rᵀ turns it into C·Cᵀ.
    means = products.mean(axis=0)
    products += means.mean() - means - means[:, None]
    row_factors = _solve_shifted(products, 1 / sigma, _centred(rows.times(right_side)))
    return np.asarray(right_side - rows.summed(_centred(row_factors)))


def _solve_iteratively(rows: InMemory, sigma: float, right_side: Array) -> Array:
    """Roughly (I + σ·CᵀC)⁻¹·right_side, by conjugate gradients, which form no system.

    Only a rough answer is wanted, so float32 will do, in units that it cannot overflow.
    """
    largest = np.abs(right_side).max()
    unit = largest if largest != 0 else 1.0
    scaled_rows = rows.in_float32(factor=sigma**0.5)

    def hessian_times(w: Array) -> Array:
        image = scaled_rows.summed(_centred(scaled_rows.times(w)))
        image += w
        return image

    scaled_side = (right_side / unit).astype(np.float32)
    small_enough = RESIDUAL_LEFT**2 * float(scaled_side @ scaled_side)
    solution = conjugate_gradients(hessian_times, scaled_side, small_enough, CONJUGATE_STEPS)
    return np.asarray(unit * solution.astype(float))


def _centred(values: Array) -> Array:
    """The values less their mean. C·w is _centred(R·w), and v·C is _centred(v)·R.

    So C itself is never formed, which would fill in the zeros of sparse rows.
    """
    return np.asarray(values - values.mean())


def _solve_shifted(symmetric: Array, shift: float, right_side: Array) -> Array:
    """(symmetric + shift·I)⁻¹·right_side. It overwrites the matrix's diagonal, to save a copy."""
    diagonal_stride = len(symmetric) + 1
    symmetric.flat[::diagonal_stride] += shift
    # The transpose is the same matrix, laid out in the order that LAPACK wants.
    return np.linalg.solve(symmetric.T, right_side)
