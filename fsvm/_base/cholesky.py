"""Inverting a positive definite matrix through its Cholesky factor, with numpy alone."""

import numpy as np

from fsvm._base.arrays import Array

# A triangle with no more rows than this is inverted directly, since halving it would not pay.
SMALL_TRIANGLE = 48


def inverse_root(matrix: Array) -> Array:
    """L⁻ᵀ, for the Cholesky factor L. That times its own transpose is the matrix's inverse.

    Raises:
        LinAlgError: If the matrix is not positive definite.
    """
    return _triangular_inverse(np.linalg.cholesky(matrix)).T


def _triangular_inverse(triangle: Array) -> Array:
    """The inverse of a lower triangular matrix, by halves.

    numpy has no triangular solver, and its general one is much slower. In blocks, the inverse of
    [[A, 0], [B, D]] is [[A⁻¹, 0], [−D⁻¹·B·A⁻¹, D⁻¹]].
    """
    if len(triangle) <= SMALL_TRIANGLE:
        return np.linalg.inv(triangle)
    half = len(triangle) // 2
    top = _triangular_inverse(triangle[:half, :half])
    bottom = _triangular_inverse(triangle[half:, half:])
    inverse = np.zeros(triangle.shape)
    inverse[:half, :half] = top
    inverse[half:, half:] = bottom
    inverse[half:, :half] = -bottom @ (triangle[half:, :half] @ top)
    return inverse
