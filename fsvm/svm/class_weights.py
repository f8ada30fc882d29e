"""Weights of classes, which become weights of rows.

A row's weight multiplies its price of slack, C. A class's weight is a factor on the weights of all
its rows, so nothing after `with_class_weights` needs to know of it.

A row's *code* is the position of its label among the sorted classes, or −1 if its weight is zero.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array, object_array
from fsvm.points.labels import merged_spellings
from fsvm.svm.data import Data

# The keys are Any because a Mapping[str, float] is not a Mapping[object, float] to a type checker.
FactorsByLabel: TypeAlias = Mapping[Any, float]
ClassWeight: TypeAlias = FactorsByLabel | Literal["balanced"] | None


def checked_class_weight(class_weight: object) -> ClassWeight:
    """A valid `class_weight`. Factors are copied to a dict, which the caller cannot change."""
    if class_weight is None:
        return None
    if isinstance(class_weight, str) and class_weight == "balanced":
        return "balanced"
    # A pandas Series is no Mapping, but it has the items of one.
    if not hasattr(class_weight, "items"):
        raise ValueError(f"class_weight must be a dict or 'balanced', not {class_weight!r:.80}")
    factors: dict[object, float] = {}
    for label, factor in class_weight.items():
        if label in factors:
            raise ValueError(f"class_weight names {label!r} twice; give each label one factor")
        factors[label] = checks.non_negative(f"the class weight of {label!r}", factor)
    return factors


def with_class_weights(data: Data, class_weight: ClassWeight) -> Data:
    """The data with each row's weight multiplied by its class's.

    "balanced" gives every class the same total weight, and keeps the sum over all the rows.
    """
    if class_weight is None:
        return data
    classes, codes = data.classes()
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        by_label = _spelt_as_labels(class_weight, labels)
        _refuse_unknown_labels(by_label, labels, data.targets)
        factors = np.array([by_label.get(label, 1.0) for label in labels])
    else:
        totals = total_weight_by_class(codes, data.weights)
        factors = totals.mean() / totals
    # A row with the code −1 takes the last factor, which is harmless because its weight is zero.
    return replace(data, given_weights=data.weights * factors[codes])


def with_class_shares_of(whole: Data, sample: Data) -> Data:
    """The sample, with each class given the share of the weight that it has in the whole data.

    A ν that is feasible for the whole is then feasible for the sample, which must have every class.
    """
    _, whole_codes = whole.classes()
    _, codes = sample.classes()
    wanted = total_weight_by_class(whole_codes, whole.weights)
    found = total_weight_by_class(codes, sample.weights)
    factors = (wanted / wanted.sum()) / (found / found.sum())
    return replace(sample, given_weights=sample.weights * factors[codes])


def total_weight_by_class(codes: Array, row_weights: Array) -> Array:
    """The sum of the rows' weights in each class, for the codes that `Data.classes` gives."""
    # A row with no weight has the code −1, which bincount refuses, so every code is raised by one.
    return np.bincount(codes + 1, row_weights)[1:]


def _spelt_as_labels(factors: FactorsByLabel, labels: list[object]) -> FactorsByLabel:
    """The factors, with each key in the spelling that its class has, as "yes" for "Yes"."""
    # Of spellings that are equally common the first is kept, so the labels come first.
    spellings = merged_spellings(object_array([*labels, *factors]))[len(labels) :]
    by_label: dict[object, float] = {}
    for (key, factor), spelling in zip(factors.items(), spellings, strict=True):
        label = key if key in labels else spelling
        if by_label.setdefault(label, factor) != factor:
            raise ValueError(f"class_weight names {label!r} twice; give each label one factor")
    return by_label


def _refuse_unknown_labels(factors: FactorsByLabel, labels: list[object], targets: Array) -> None:
    """Raise if `factors` names a label that no row has, which is probably a misspelling.

    It is allowed if every class here has its factor, since a fold may lack one of the classes.
    """
    named = {label for label, factor in factors.items() if factor != 0}
    unknown = named - set(targets.tolist())
    covers_every_class = factors.keys() >= set(labels)
    if unknown and not covers_every_class:
        raise ValueError(f"class_weight names {unknown.pop()!r}, but the classes are {labels}")
