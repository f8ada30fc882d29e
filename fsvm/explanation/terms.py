"""One machine's output for one point, split by the summands of its kernel."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense, is_sparse, squared_norms
from fsvm.kernels.features.scaling import Scaled, ScaledColumns
from fsvm.kernels.features.selection import Columns
from fsvm.kernels.kernel import Kernel, Offset, On, Prefixed, Scale, Sum
from fsvm.kernels.transforms import Normalized
from fsvm.kernels.vector import cosine, dot
from fsvm.models.expansion import Expansion
from fsvm.models.machine import Machine
from fsvm.points.forms import Bags, Points
from fsvm.points.layouts import layout_of
from fsvm.points.table import Table


def summands(kernel: Kernel) -> list[Kernel | float]:
    """Kernels and constants that add up to this one. A named part stays whole."""
    match kernel:
        case Sum(parts):
            return list(toolz.mapcat(summands, parts))
        case Offset(inner, offset):
            return [*summands(inner), offset]
        case Scale(scale, inner):
            return [scale * each for each in summands(inner)]
        case On(inner):
            found = summands(inner)
            return [replace(kernel, kernel=p) if isinstance(p, Kernel) else p for p in found]
    return [kernel]


def _name(summand: Kernel) -> str:
    inner = summand
    while isinstance(inner, Scale | On):
        inner = inner.kernel
    return inner.name if isinstance(inner, Prefixed) else repr(summand)


def _is_linear(kernel: Kernel) -> bool:
    if isinstance(kernel, Scale | On):
        return _is_linear(kernel.kernel)
    return kernel in (dot, cosine, Normalized(dot))


def _by_column(
    kernel: Kernel, vectors: Points, coefficients: Array, point: Points, name: Any = toolz.identity
) -> Iterator[tuple[Any, float]]:
    """wⱼ·xⱼ for each column j of a linear kernel. `name(j)` is what the caller calls column j."""
    if isinstance(vectors, Table):
        name = list(vectors.columns).__getitem__
    if isinstance(kernel, Scale):
        return _by_column(kernel.kernel, vectors, kernel.scale * coefficients, point, name)
    if isinstance(kernel, On):
        feature, image = kernel.feature, kernel.feature.encoder(vectors)
        if isinstance(feature, Columns) and isinstance(vectors, Table):
            name = feature.keys_in(vectors).__getitem__
        elif isinstance(feature, Columns):
            name = toolz.compose(name, feature.keys_in(vectors).__getitem__)
        elif isinstance(feature, ScaledColumns):
            keys, places = feature.keys_in(vectors), feature.factor_places(vectors)
            name = toolz.compose(keys.__getitem__, places.__getitem__)
        elif not isinstance(feature, Scaled):
            name = toolz.partial("{}[{}]".format, feature)
        images = image(vectors)
        if isinstance(feature, Columns) and len(feature.keys) == 1:
            name = _within(name(0), images)
        return _by_column(kernel.kernel, images, coefficients, image(point), name)
    matrix, arrange = layout_of(vectors).vectors()
    row = arrange(point)
    if kernel != dot:
        lengths = np.sqrt(squared_norms(matrix) * squared_norms(row))
        coefficients = coefficients / np.where(lengths > 0, lengths, np.inf)
    if isinstance(vectors, Bags):
        keys = list(toolz.unique(toolz.concat(vectors)))
        name, at = keys.__getitem__, np.flatnonzero(dense(row)[0, :-1])
    elif is_sparse(row):
        at = row.indices[row.indices < matrix.shape[1]]
    else:
        at = np.arange(row.shape[1])
    values = (matrix[:, at].T @ coefficients) * dense(row[:, at])[0]
    return zip(map(name, at.tolist()), values.tolist(), strict=True)


def _within(column: Any, images: Points) -> Any:
    """The names of the entries of one column: its own, unless each cell is a vector."""
    if len(images.shape) == 1 and images.dtype != object:
        return lambda _: column
    return toolz.partial("{}[{}]".format, column)


def terms_of(machine: Machine, point: Points) -> dict[Any, float]:
    """Amounts that add up to the decision without its bias."""
    vectors, coefficients = machine.support_vectors, machine.coefficients
    found: list[tuple[Any, Any, float]] = []
    for summand in summands(machine.kernel) if len(coefficients) else []:
        if not isinstance(summand, Kernel):
            found.append(("constant", None, summand * float(coefficients.sum())))
        elif _is_linear(summand):
            columns = _by_column(summand, vectors, coefficients, point)
            found += [(name, summand, value) for name, value in columns]
        else:
            sums = Expansion.single(summand, vectors, coefficients)(point)
            found.append((_name(summand), None, float(sums.item())))
    uses = Counter(name for name, _ in {(name, source) for name, source, _ in found})
    terms: dict[Any, float] = {}
    for name, source, value in found:  # the same word in two texts is two terms
        key = name if uses[name] == 1 or source is None else f"{name} in {source}"
        terms[key] = terms.get(key, 0.0) + value
    return terms
