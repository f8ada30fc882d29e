"""Labels of any type."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.cells import EXACT_INTEGERS, missing_cells, unmasked

LabelsLike: TypeAlias = Iterable[object]

# Numeric labels with no more different values than this are always taken for classes.
MOST_CLASSES = 20
# With fewer rows than this to a class, many whole numbers may be a regression's targets.
FEWEST_ROWS_PER_CLASS = 4

# Within each of these families, numpy can hold a list's items in one array without changing them.
_FAMILIES = (int | float | np.number, bool | np.bool_, list | np.ndarray)


def as_labels(labels: object) -> Array:
    """A flat array that keeps the labels' types, which numpy would merge if they were mixed."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise TypeError(f"expected a label for each point, not a {type(labels).__name__}")
    # This is numpy's own protocol, by which a pandas Series or a tensor converts itself.
    array = unmasked(labels) if hasattr(labels, "__array__") else _from_list(list(labels))
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"expected one label for each point, not an array of shape {array.shape}")
    flat = array.ravel()
    if flat.dtype.kind == "T":
        # These are numpy's strings of any length, which a file cannot hold, and may be missing.
        flat = _from_list(flat.tolist())
    if missing_cells(flat).any():
        raise ValueError("the labels contain NaN, None or another missing value")
    return flat


def _from_list(items: list[object]) -> Array:
    """A list as an array of numpy's own type if that changes no label, or else of objects."""
    types = set(map(type, items))
    is_one_family = any(all(issubclass(kind, family) for kind in types) for family in _FAMILIES)
    if not is_one_family and not types <= {str, np.str_}:
        return object_array(items)
    array = np.array(items)
    if array.dtype.kind == "f" and (np.abs(array) >= EXACT_INTEGERS).any():
        return _unrounded(items, array)
    return array


def _unrounded(items: list[object], floats: Array) -> Array:
    """The labels as Python's own numbers, if `floats` has rounded an integer among them."""
    cells = np.array(items, dtype=object)
    exact = object_array(x.item() if isinstance(x, np.generic) else x for x in cells.flat)
    return floats if exact.tolist() == floats.ravel().tolist() else exact.reshape(cells.shape)


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """The sorted distinct labels, and each label's position among them."""
    if labels.dtype != object:
        classes, codes = np.unique(labels, return_inverse=True)
        return classes, codes
    try:
        ordered = sorted(set(labels))
    except TypeError:
        # These labels, such as enums, have no order of their own.
        ordered = sorted(set(labels), key=lambda label: (type(label).__name__, repr(label)))
    position = {label: place for place, label in enumerate(ordered)}
    return object_array(ordered), np.array([position[label] for label in labels], dtype=int)


def as_groups(groups: object) -> Array:
    """The label of each row's group."""
    try:
        return as_labels(groups)
    except ValueError as error:
        raise ValueError(f"groups must be like labels, one for each row: {error}") from None


class LabelKind(Enum):
    """Whether some labels look like classes, or like the targets of a regression."""

    CLASSES = auto()
    PERHAPS_AMOUNTS = auto()
    AMOUNTS = auto()


def kind_of_labels(labels: Array) -> LabelKind:
    """Many different fractions are amounts. Many whole numbers that seldom repeat may be."""
    if labels.dtype.kind not in "iuf":
        return LabelKind.CLASSES
    count = len(np.unique(labels))
    if count <= MOST_CLASSES:
        return LabelKind.CLASSES
    if (labels % 1 > 0).any():
        return LabelKind.AMOUNTS
    seldom_repeat = count * FEWEST_ROWS_PER_CLASS > len(labels)
    return LabelKind.PERHAPS_AMOUNTS if seldom_repeat else LabelKind.CLASSES
