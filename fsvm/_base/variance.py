"""The variance of a dense or a sparse matrix, taken over all its cells."""

from typing import Any

from fsvm._base.matrices import DenseOrSparse, is_sparse


def variance_of_cells(matrix: DenseOrSparse) -> float:
    """The variance of all the cells together, counting the zeros that a sparse matrix omits."""
    if not is_sparse(matrix):
        return float(matrix.var())
    # Subtracting the mean would fill in every zero, so this is E[x²] − E[x]².
    scipy_matrix: Any = matrix
    return float(scipy_matrix.multiply(matrix).mean() - scipy_matrix.mean() ** 2)
