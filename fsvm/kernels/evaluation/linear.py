"""Linear kernels: those that are a dot product of explicit features, k(x, y) = φ(x)·φ(y).

With such a kernel a model is one vector w = Σ βᵢ·φ(xᵢ), and its decision is w·φ(x) + b. Training
and prediction use that to be quick, and `explain` uses it to split a decision by column.

The feature map φ is built from the kernel's expression, by these rules:

| kernel           | its map                     |
|------------------|-----------------------------|
| `dot`            | x                           |
| `k + l`          | φₖ(x) and φₗ(x) side by side |
| `c * k`          | √c·φₖ(x)                     |
| `k + c`          | φₖ(x), and then √c           |
| `normalized(k)`  | φₖ(x) / ‖φₖ(x)‖               |
| `k.on(feature)`  | φₖ(feature(x))               |
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import sqrt
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import (
    DenseOrSparse,
    Sparse,
    is_sparse,
    only_columns,
    scale_rows,
    side_by_side,
    squared_norms,
)
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.evaluation.prepared import naming_feature
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Kernel, Offset, On, Prefixed, Scale, Sum, require_finite
from fsvm.kernels.transforms import Normalized, inverse_length
from fsvm.kernels.vector import dot
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of
from fsvm.points.layouts.base import ToVectors
from fsvm.points.naming import Namer, named_coordinates
from fsvm.points.table import Key


class Images(NamedTuple):
    """φ(x) for some points.

    Attributes:
        matrix: A row for each point, in the coordinates that the reference points have.
        outside: Each point's squared length in any other coordinates. Those add nothing to a dot
            product with a reference point, but they count when the point is normalized.
    """

    matrix: DenseOrSparse
    outside: Array | float = 0.0


class SourceColumn(NamedTuple):
    """One of the caller's columns, and a coordinate of φ that comes from it.

    The coordinate is None if φ leaves the column out, because no reference point uses it.
    """

    name: Key
    coordinate: int | None


ToImages: TypeAlias = Callable[[Points], Images]


class LinearMap(NamedTuple):
    """The feature map φ of a linear kernel, for some reference points.

    Attributes:
        images: φ of the reference points.
        encode: φ of any other points, in the same coordinates.
        sources: Given one point, and how its columns are named, the columns in which it has a
            value. It asks for a point because sparse rows may have too many columns to list.
    """

    images: Images
    encode: ToImages
    sources: Callable[[Points, Namer], list[SourceColumn]]


def is_linear(kernel: Kernel) -> bool:
    """Whether the kernel is built from `dot` by the rules above, so that it has a `linear_map`."""
    match _written_out(kernel):
        case Sum(parts):
            return all(map(is_linear, parts))
        case Scale(_, inner) | Offset(inner) | On(inner) | Prefixed(inner) | Normalized(inner):
            return is_linear(inner)
    return kernel == dot


def linear_map(kernel: Kernel, reference: Points) -> LinearMap:
    """The feature map of a kernel that `is_linear`."""
    match _written_out(kernel):
        case Sum(parts):
            return _map_of_sum([linear_map(part, reference) for part in parts])
        case Scale(scale, inner):
            return _followed_by(linear_map(inner, reference), partial(_times, sqrt(scale)))
        case Offset(inner, offset):
            return _followed_by(linear_map(inner, reference), partial(_with_constant, sqrt(offset)))
        case Normalized(inner):
            return _followed_by(linear_map(inner, reference), partial(_of_unit_length, inner))
        case Prefixed(inner):
            return linear_map(inner, reference)
        case On(inner, feature):
            return _map_through_feature(inner, feature, reference)
    return _map_of_dot(reference)


def _written_out(kernel: Kernel) -> Kernel:
    """`spectrum` and `cosine` as the expressions that they stand for, and others as they are."""
    return kernel.written_out if isinstance(kernel, Member) else kernel


# These functions make the map of `dot`.


def _map_of_dot(reference: Points) -> LinearMap:
    """φ(x) = x."""
    matrix, to_vectors = layout_of(reference).vectors()
    if is_sparse(matrix):
        return _map_of_sparse_dot(reference, matrix, to_vectors)

    def sources(point: Points, namer: Namer) -> list[SourceColumn]:
        named = named_coordinates(reference, to_vectors(point), namer)
        return [SourceColumn(name, coordinate) for name, coordinate in named]

    return LinearMap(Images(matrix), lambda points: Images(to_vectors(points)), sources)


def _map_of_sparse_dot(reference: Points, matrix: Sparse, to_vectors: ToVectors) -> LinearMap:
    """φ(x) = x, but without the empty columns if there are more columns than stored values.

    With billions of columns, a dense vector w would not fit in memory.
    """
    width = matrix.shape[1]
    is_wide = width > matrix.nnz
    kept_columns = np.unique(matrix.indices) if is_wide else np.arange(width)

    def in_kept_columns(rows: Sparse) -> Images:
        if rows.shape[1] == width and not is_wide:
            return Images(rows)
        # The last column of this matrix holds the length of all that was left out.
        narrow = only_columns(rows, kept_columns)
        return Images(narrow[:, :-1], outside=squared_norms(narrow[:, -1:]))

    def encode(points: Points) -> Images:
        return in_kept_columns(cast(Sparse, to_vectors(points)))

    def coordinate_of(column: int) -> int | None:
        place = int(np.searchsorted(kept_columns, column))
        is_kept = place < len(kept_columns) and kept_columns[place] == column
        return place if is_kept else None

    def sources(point: Points, namer: Namer) -> list[SourceColumn]:
        named = named_coordinates(reference, to_vectors(point), namer)
        return [SourceColumn(name, coordinate_of(column)) for name, column in named]

    return LinearMap(in_kept_columns(matrix), encode, sources)


# These functions make a map from other maps.


def _map_of_sum(parts: Sequence[LinearMap]) -> LinearMap:
    """The parts' images side by side."""
    # The functions below must not refer to `parts`, or they would keep those images in memory.
    encoders = [part.encode for part in parts]
    source_finders = [part.sources for part in parts]
    widths = [part.images.matrix.shape[1] for part in parts]

    def encode(points: Points) -> Images:
        return _joined([encode_part(points) for encode_part in encoders])

    def sources(point: Points, namer: Namer) -> list[SourceColumn]:
        found = []
        start = 0
        for find_sources, width in zip(source_finders, widths, strict=True):
            for name, coordinate in find_sources(point, namer):
                found.append(SourceColumn(name, None if coordinate is None else start + coordinate))
            start += width
        return found

    return LinearMap(_joined([part.images for part in parts]), encode, sources)


def _followed_by(phi: LinearMap, step: Callable[[Images], Images]) -> LinearMap:
    """The map `step(φ(x))`, for a step that leaves each coordinate in its place."""
    encode = phi.encode
    return LinearMap(step(phi.images), lambda points: step(encode(points)), phi.sources)


def _map_through_feature(kernel: Kernel, feature: Feature, reference: Points) -> LinearMap:
    """The map of `kernel.on(feature)`."""
    apply_feature = feature.encoder(reference)
    inner_reference = apply_feature(reference)
    images, inner_encode, inner_sources = naming_feature(
        feature, partial(linear_map, kernel), inner_reference
    )

    def encode(points: Points) -> Images:
        return naming_feature(feature, inner_encode, apply_feature(points))

    def sources(point: Points, namer: Namer) -> list[SourceColumn]:
        inner_namer = feature.image_namer(reference, inner_reference, namer)
        return inner_sources(apply_feature(point), inner_namer)

    return LinearMap(images, encode, sources)


# These functions change images.


def _joined(parts: Sequence[Images]) -> Images:
    matrix = side_by_side([part.matrix for part in parts])
    return Images(matrix, outside=sum(part.outside for part in parts))


def _with_constant(value: float, images: Images) -> Images:
    """The images with one more coordinate, which has this value in every row."""
    constant = np.full((images.matrix.shape[0], 1), value)
    return _joined([images, Images(constant)])


def _times(factors: Array | float, images: Images) -> Images:
    """The images times one factor, or each times its own."""
    row_factors = np.broadcast_to(factors, images.matrix.shape[0])
    return Images(scale_rows(images.matrix, row_factors), outside=images.outside * row_factors**2)


def _of_unit_length(kernel: Kernel, images: Images) -> Images:
    """The images divided by their lengths. If those overflow, the error names the kernel."""
    with np.errstate(over="ignore"):
        squared_lengths = require_finite(kernel, squared_norms(images.matrix) + images.outside)
    return _times(inverse_length(squared_lengths), images)
