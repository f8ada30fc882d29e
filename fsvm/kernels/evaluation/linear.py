"""Kernels that are a dot product of features, k(x, y) = φ(x)·φ(y), and those features."""

import sys
from collections.abc import Callable
from functools import partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import is_sparse, only_columns, squared_norms
from fsvm.kernels.evaluation.prepared import naming_feature
from fsvm.kernels.family import is_member_of
from fsvm.kernels.kernel import Kernel, Offset, On, Prefixed, Scale, Sum, require_finite
from fsvm.kernels.strings import Substrings, spectrum
from fsvm.kernels.transforms import Normalized, inverse_length
from fsvm.kernels.vector import cosine, dot
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of


class Images(NamedTuple):
    """φ(x) for some points, in the columns that the reference points have."""

    matrix: Any  # dense or CSR
    outside: Array | float = 0.0  # each one's squared length in any other columns


Encoder = Callable[[Points], Images]


def _spelled_out(kernel: Kernel) -> Kernel:
    if is_member_of(kernel, spectrum):
        return On(dot, Substrings(kernel.k))  # type: ignore[attr-defined]
    return Normalized(dot) if kernel == cosine else kernel


def is_linear(kernel: Kernel) -> bool:
    """Whether `feature_map` can take the kernel."""
    match _spelled_out(kernel):
        case Sum(parts):
            return all(map(is_linear, parts))
        case Scale(_, inner) | Offset(inner) | On(inner) | Prefixed(inner) | Normalized(inner):
            return is_linear(inner)
    return kernel == dot


def feature_map(kernel: Kernel, reference: Points) -> tuple[Images, Encoder]:
    """The images of the reference points, and a function that maps others to meet them."""
    match _spelled_out(kernel):
        case Sum(parts):
            found, encoders = zip(*(feature_map(part, reference) for part in parts), strict=True)
            return _joined(*found), lambda xs: _joined(*(encode(xs) for encode in encoders))
        case Scale(scale, inner):
            return _then(partial(_times, sqrt(scale)), *feature_map(inner, reference))
        case Offset(inner, offset):
            return _then(partial(_with_constant, sqrt(offset)), *feature_map(inner, reference))
        case Normalized(inner):
            return _then(partial(_of_unit_length, inner), *feature_map(inner, reference))
        case Prefixed(inner):
            return feature_map(inner, reference)
        case On(inner, feature):
            image = feature.encoder(reference)
            images = image(reference)
            own, encode = naming_feature(feature, partial(feature_map, inner), images)
            return own, lambda xs: naming_feature(feature, encode, image(xs))
    return _vectors(reference)


def _then(
    step: Callable[[Images], Images], images: Images, encode: Encoder
) -> tuple[Images, Encoder]:
    return step(images), lambda xs: step(encode(xs))


def _vectors(reference: Points) -> tuple[Images, Encoder]:
    matrix, arrange = layout_of(reference).vectors()
    if not is_sparse(matrix):
        return Images(matrix), lambda xs: Images(arrange(xs))
    # With billions of columns, a weight for each would not fit in memory.
    width, is_wide = matrix.shape[1], matrix.shape[1] > matrix.nnz
    used = np.unique(matrix.indices) if is_wide else np.arange(width)

    def narrowed(rows: Any) -> Images:
        if rows.shape[1] == width and not is_wide:
            return Images(rows)
        kept = only_columns(rows, used)
        return Images(kept[:, :-1], squared_norms(kept[:, -1:]))

    return narrowed(matrix), lambda xs: narrowed(arrange(xs))


def _joined(*parts: Images) -> Images:
    matrices, outside = [part.matrix for part in parts], sum(part.outside for part in parts)
    if not any(map(is_sparse, matrices)):
        return Images(np.hstack(matrices), outside)
    sparse = sys.modules["scipy.sparse"]
    return Images(sparse.hstack(list(map(sparse.csr_array, matrices)), format="csr"), outside)


def _with_constant(value: float, images: Images) -> Images:
    return _joined(images, Images(np.full((images.matrix.shape[0], 1), value)))


def _times(factors: Array | float, images: Images) -> Images:
    matrix, outside = images
    factors = np.broadcast_to(factors, matrix.shape[0])
    if not is_sparse(matrix):
        return Images(matrix * factors[:, None], outside * factors**2)
    cells = matrix.data * np.repeat(factors, np.diff(matrix.indptr)), matrix.indices, matrix.indptr
    return Images(type(matrix)(cells, shape=matrix.shape), outside * factors**2)


def _of_unit_length(kernel: Kernel, images: Images) -> Images:
    with np.errstate(over="ignore"):
        squares = require_finite(kernel, squared_norms(images.matrix) + images.outside)
    return _times(inverse_length(squares), images)
