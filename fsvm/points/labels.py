"""Labels of any type. Those that are text are compared as a person would compare them."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.cells import (
    EXACT_INTEGERS,
    as_python_scalar,
    as_seen,
    missing_cells,
    text_key,
    unmasked,
)

LabelsLike: TypeAlias = Iterable[object]

# Numeric labels with no more different values than this are always taken for classes.
MOST_CLASSES = 20
# With fewer rows than this to a class, many whole numbers may be a regression's targets.
FEWEST_ROWS_PER_CLASS = 4
# Texts no longer than this are codes, such as the letter "A" or the genotype "Aa", and not words.
LONGEST_CODE = 2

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
    exact = object_array(map(as_python_scalar, cells.flat))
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


def spelt_as(values: Array, known: Iterable[object]) -> Array:
    """The values, with each text in the spelling that it has among the known ones, if any.

    The closest spelling wins, so texts that are both known stay apart.

    >>> spelt_as(np.array(["NO", "a ", "A", "maybe"]), known=["no", "a", "A"]).tolist()
    ['no', 'a', 'A', 'maybe']
    """
    texts = [value for value in known if isinstance(value, str)]
    by_look = {as_seen(text): text for text in reversed(texts)}
    by_key = {text_key(text): text for text in reversed(texts)}
    new_texts = _texts_in(values).keys() - set(texts)
    closest = {x: by_look.get(as_seen(x), by_key.get(text_key(x), x)) for x in new_texts}
    return _replaced(values, closest)


def merged_spellings(labels: Array) -> Array:
    """The labels, with each class in its commonest spelling. Case still tells codes apart.

    >>> merged_spellings(np.array(["yes", "Yes", "yes ", "no"])).tolist()
    ['yes', 'yes', 'yes', 'no']
    >>> merged_spellings(np.array(["a", "A", "b"])).tolist()
    ['a', 'A', 'b']
    """
    texts = [text for text, _ in _texts_in(labels).most_common()]
    if not texts:
        return labels
    key = as_seen if _case_has_meaning(texts) else text_key
    commonest = {key(text): text for text in reversed(texts)}
    return _replaced(labels, {text: commonest[key(text)] for text in texts})


def _case_has_meaning(texts: list[str]) -> bool:
    """Whether these are codes, such as "Aa" or "Cm7", or differ by nothing but their case."""
    looks = set(map(as_seen, texts))
    spellings_per_key = Counter(map(text_key, looks))
    rivals = [text for text in looks if spellings_per_key[text_key(text)] > 1]
    are_short = all(len(text) <= LONGEST_CODE for text in looks)
    return are_short or not all(map(_is_plain_word, rivals)) or len(spellings_per_key) == 1


def _is_plain_word(text: str) -> bool:
    """Whether it is one word, in lower, UPPER or Title case. A single letter is no word."""
    is_word = text.isalpha() and len(text) > 1
    return is_word and text in (text.lower(), text.upper(), text.title())


def _texts_in(values: Array) -> Counter[str]:
    """How often each text occurs."""
    if values.dtype.kind not in "UO":
        return Counter()
    return Counter(value for value in values.tolist() if isinstance(value, str))


def _replaced(values: Array, spellings: dict[str, str]) -> Array:
    """The values with these texts respelt. If that changes none, they are not copied."""
    if all(old == new for old, new in spellings.items()):
        return values
    respelt = [spellings.get(x, x) if isinstance(x, str) else x for x in values.tolist()]
    return object_array(respelt) if values.dtype == object else np.array(respelt)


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
