"""Measures that sum a term over the coordinates, and so cannot be a matrix product."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON_32, Array, spans
from fsvm._base.matrices import dense, entry_rows, is_sparse, only_columns
from fsvm.kernels.evaluation.measure import QUANTITIES, Measure, Pair
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.pairs import two_vectors


@dataclass(frozen=True)
class _Coordinatewise(Measure):
    """Σ term(xᵢ, yᵢ), where term(0, 0) is 0."""

    term: Callable[[Array, Array], Array]
    histograms: bool  # whether values must not be negative

    def _checked(self, vectors: Any) -> Any:
        if self.histograms and ((vectors.data if is_sparse(vectors) else vectors) < 0).any():
            raise ValueError("this kernel compares histograms, but the points have negative values")
        return vectors

    def between(self, x: Point, y: Point) -> float:
        return float(self.term(*map(self._checked, two_vectors(x, y))).sum())

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Any]:
        _, arrange = layout_of(reference).vectors(norm=1)
        return lambda points: self._checked(arrange(points))

    def block(self, left: Any, right: Any, pair: Pair) -> Array:
        if is_sparse(left):
            used = np.union1d(left.indices, right.indices)
            left, right = only_columns(left, used), only_columns(right, used)
            shared = np.bincount(left.indices, minlength=len(used) + 1)[right.indices].sum()
            terms = left.shape[0] * right.shape[0] * len(used)
            if shared * costs.SHARED_ENTRY < terms * costs.COORDINATE_TERM:
                return self._sparse_block(left, right)
            left, right = dense(left), dense(right)
        total = np.zeros((len(left), len(right)), left.dtype)
        across, down = np.ascontiguousarray(right.T)[:, None, :], left.T[:, :, None]
        for span in spans(left.shape[1], 1 + 2**15 // max(total.size, 1)):
            terms = self.term(down[span], across[span])
            total += terms[0] if len(terms) == 1 else terms.sum(axis=0)
        return total

    def _sparse_block(self, left: Any, right: Any) -> Array:
        """Each side's terms against zero, corrected in the columns where both have an entry."""
        across, shape = right.tocsc(), (left.shape[0], right.shape[0])
        rows, counts = entry_rows(left), np.diff(across.indptr)[left.indices]
        left_alone, right_alone = (self.term(side.data, 0 * side.data) for side in (left, across))
        total = np.add.outer(
            np.bincount(rows, left_alone, shape[0]),
            np.bincount(across.indices, right_alone, shape[1]),
        ).astype(float)
        for span in spans(left.nnz, max(2**20 * left.nnz // max(counts.sum(), 1), 1)):
            i = np.repeat(np.arange(span.start, span.stop), counts[span])
            first = across.indptr[left.indices[span]] - np.cumsum(counts[span]) + counts[span]
            j = np.repeat(first, counts[span]) + np.arange(len(i))
            changes = self.term(left.data[i], across.data[j]) - left_alone[i] - right_alone[j]
            cells = rows[i] * shape[1] + across.indices[j]
            total += np.bincount(cells, changes, total.size).reshape(shape)
        return np.asarray(np.maximum(total, 0), left.dtype)

    def diagonal(self, rows: Any) -> Array:
        """In float32, against a copy that rounding has moved, so that the harm can be judged."""
        values = rows.data if is_sparse(rows) else rows
        terms = self.term(values, values * (1 + EPSILON_32) if rows.dtype == np.float32 else values)
        if is_sparse(rows):
            terms = type(rows)((terms, rows.indices, rows.indptr), shape=rows.shape)
        return np.asarray(terms.sum(axis=1)).ravel()

    def cost(self, rows: Any) -> float:
        if not is_sparse(rows):
            return costs.COORDINATE_TERM * float(rows.shape[1])
        shares = np.unique(rows.indices, return_counts=True)[1] / max(rows.shape[0], 1)
        terms = costs.SHARED_ENTRY * float(shares @ shares), costs.COORDINATE_TERM * len(shares)
        return costs.SPARSE_PRODUCT + min(terms)


def _absolute_difference(x: Array, y: Array) -> Array:
    return np.asarray(np.abs(x - y))


def _chi_squared(x: Array, y: Array) -> Array:
    total = x + y
    terms: Array = (x - y) ** 2 / np.maximum(total, np.finfo(total.dtype).tiny)
    return terms


MANHATTAN = _Coordinatewise(_absolute_difference, histograms=False)
CHI_SQUARED = _Coordinatewise(_chi_squared, histograms=True)
INTERSECTION = _Coordinatewise(np.minimum, histograms=True)
QUANTITIES.update(manhattan=MANHATTAN)
