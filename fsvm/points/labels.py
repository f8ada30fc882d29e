"""Labels of any type."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.missing import missing_cells, unmasked

LabelsLike: TypeAlias = Iterable[object]


def as_labels(labels: Any) -> Array:
    """A flat array that keeps the labels' types, which numpy would merge if they were mixed."""
    if isinstance(labels, str | bytes) or not hasattr(labels, "__iter__"):
        raise TypeError(f"expected a label for each point, not a {type(labels).__name__}")
    if hasattr(labels, "__array__"):
        array = unmasked(labels)
    else:
        items = list(labels)
        kinds = set(map(type, items))
        families = (int | float | np.number, bool | np.bool_, list | np.ndarray)
        plain = any(all(issubclass(kind, family) for kind in kinds) for family in families)
        array = np.array(items) if plain or kinds <= {str, np.str_} else object_array(items)
        if array.dtype.kind == "f" and (np.abs(array) >= 2**53).any():
            array = _exact(items, array)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"expected one label for each point, not an array of shape {array.shape}")
    flat = array.ravel()
    if missing_cells(flat).any():
        raise ValueError("the labels contain NaN, None or another missing value")
    return flat


def _exact(items: list[Any], rounded: Array) -> Array:
    """The labels as Python's own numbers, if floats would round an integer among them."""
    cells = np.array(items, dtype=object)
    exact = object_array(x.item() if isinstance(x, np.generic) else x for x in cells.flat)
    return rounded if exact.tolist() == rounded.ravel().tolist() else exact.reshape(cells.shape)


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted distinct labels, and each label's position among them."""
    if labels.dtype != object:
        classes, codes = np.unique(labels, return_inverse=True)
        return classes, codes
    try:
        ordered = sorted(set(labels))
    except TypeError:  # labels with no order of their own, such as enums
        ordered = sorted(set(labels), key=lambda label: (type(label).__name__, repr(label)))
    position = {label: place for place, label in enumerate(ordered)}
    return object_array(ordered), np.array([position[label] for label in labels], dtype=int)


def group_codes(groups: Any) -> Array:
    """A number for each row's group."""
    try:
        return encode_labels(as_labels(groups))[1]
    except ValueError as error:
        raise ValueError(f"groups must be like labels, one for each row: {error}") from None
