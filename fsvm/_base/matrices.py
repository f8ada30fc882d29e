"""Arithmetic on dense and sparse matrices that numpy lacks, without importing scipy."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from fsvm._base.arrays import Array

if TYPE_CHECKING:
    from typing_extensions import TypeIs

# A triangle with no more rows than this is inverted directly, since halving it would not pay.
SMALL_TRIANGLE = 48


class Sparse(Protocol):
    """What fsvm uses of scipy's CSR matrices.

    Row r stores the values `data[indptr[r]:indptr[r + 1]]`, in the columns that the same slice of
    `indices` gives.
    """

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    ndim: int
    nnz: int
    size: int
    T: "Sparse"

    def __init__(self, contents: object, shape: tuple[int, ...] | None = None) -> None: ...
    def __getitem__(self, rows: object) -> "Sparse": ...
    def __matmul__(self, other: "DenseOrSparse") -> Any: ...
    def __sub__(self, other: "DenseOrSparse") -> "Sparse": ...
    def astype(self, dtype: object) -> "Sparse": ...
    def sum(self, axis: int) -> Array: ...
    def toarray(self) -> Array: ...
    def tocsc(self) -> "Sparse": ...


DenseOrSparse: TypeAlias = Array | Sparse


def is_sparse(value: object) -> "TypeIs[Sparse]":
    """Whether `value` is a scipy sparse matrix. It cannot be one if scipy was never imported."""
    # Most values are arrays, and scipy takes ten times as long to say so.
    if type(value) is np.ndarray:
        return False
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def dense(matrix: DenseOrSparse) -> Array:
    """A sparse matrix as an array, or an array as it is."""
    return matrix.toarray() if is_sparse(matrix) else matrix


def to_sparse(matrix: DenseOrSparse) -> Sparse:
    """A matrix as a CSR array. It is only called beside another, so scipy is imported already."""
    converted: Sparse = sys.modules["scipy.sparse"].csr_array(matrix)
    return converted


def stored_values(matrix: DenseOrSparse) -> Array:
    """Every value of a dense matrix, or those that a sparse one stores."""
    return matrix.data if is_sparse(matrix) else matrix


def with_stored_values(matrix: DenseOrSparse, values: Array) -> DenseOrSparse:
    """The matrix with other values in the places of its `stored_values`."""
    if is_sparse(matrix):
        return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
    return values


def entry_rows(matrix: Sparse) -> Array:
    """The row of each value that a CSR matrix stores."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_sums(matrix: DenseOrSparse) -> Array:
    """The sum of each row, as a flat array. scipy's older classes would give a column."""
    return np.asarray(matrix.sum(axis=1)).ravel()


def squared_norms(matrix: DenseOrSparse) -> Array:
    """The squared length of each row."""
    if not is_sparse(matrix):
        return np.asarray(np.vecdot(matrix, matrix))
    norms = np.zeros(matrix.shape[0])
    has_entries = np.diff(matrix.indptr) > 0
    norms[has_entries] = np.add.reduceat(matrix.data**2, matrix.indptr[:-1][has_entries])
    return norms


def variance_of_cells(matrix: DenseOrSparse) -> float:
    """The variance of all the cells together, counting the zeros that a sparse matrix omits."""
    if not is_sparse(matrix):
        return float(matrix.var())
    # Subtracting the mean would fill in every zero, so this is E[x²] − E[x]².
    scipy_matrix: Any = matrix
    return float(scipy_matrix.multiply(matrix).mean() - scipy_matrix.mean() ** 2)


def scale_rows(matrix: DenseOrSparse, factors: Array) -> DenseOrSparse:
    """The matrix with each row multiplied by its factor."""
    if is_sparse(matrix):
        return with_stored_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))
    return np.asarray(matrix * factors[:, None])


def side_by_side(matrices: Sequence[DenseOrSparse]) -> DenseOrSparse:
    """The columns of all the matrices in one, which is sparse if any of them is."""
    if not any(map(is_sparse, matrices)):
        return np.hstack([dense(matrix) for matrix in matrices])
    parts = [to_sparse(matrix) for matrix in matrices]
    joined: Sparse = sys.modules["scipy.sparse"].hstack(parts, format="csr")
    return joined


def widened(matrix: Sparse, width: int) -> Sparse:
    """A CSR matrix with empty columns added, so that it has at least this many."""
    if matrix.shape[1] >= width:
        return matrix
    contents = (matrix.data, matrix.indices, matrix.indptr)
    return type(matrix)(contents, shape=(matrix.shape[0], width))


def chosen_columns(matrix: Sparse, columns: Array) -> Sparse:
    """matrix[:, columns] for a CSR matrix. scipy's own way needs memory for the whole width."""
    distinct, places = np.unique(columns, return_inverse=True)
    return type(matrix)(only_columns(matrix, distinct)[:, places])


def only_columns(matrix: Sparse, columns: Array) -> Sparse:
    """These sorted columns of a CSR matrix, then one that holds the length of all the others.

    Against a point that uses only `columns`, no dot product or distance changes. The work depends
    on the non-zeros alone, so a width of billions costs nothing.
    """
    count = matrix.shape[0]
    rows = entry_rows(matrix)
    places = np.searchsorted(columns, matrix.indices)
    is_kept = np.append(columns, -1)[places] == matrix.indices
    other_lengths = np.sqrt(np.bincount(rows[~is_kept], matrix.data[~is_kept] ** 2, count))
    rows_with_others = np.flatnonzero(other_lengths)
    last_column = np.full(len(rows_with_others), len(columns))
    values = np.append(matrix.data[is_kept], other_lengths[rows_with_others])
    cells = (np.append(rows[is_kept], rows_with_others), np.append(places[is_kept], last_column))
    return type(matrix)((values, cells), shape=(count, len(columns) + 1))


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
