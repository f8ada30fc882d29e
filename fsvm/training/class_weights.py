"""Class weights, which become weights of rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from fsvm._base import checks
from fsvm.training.data import Data

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None


def checked(class_weight: ClassWeight) -> ClassWeight:
    """A private copy of a valid `class_weight`."""
    if isinstance(class_weight, Mapping):
        return {k: checks.non_negative("a class weight", v) for k, v in class_weight.items()}
    if class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be a dict or 'balanced', not {class_weight!r}")
    return class_weight


def with_class_weights(data: Data, class_weight: ClassWeight) -> Data:
    """The data with each row's weight multiplied by its class's."""
    if class_weight is None:
        return data
    classes, codes = data.classes()
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        wanted = {label for label, factor in class_weight.items() if factor}
        unknown = wanted - set(data.targets.tolist())
        if unknown and not class_weight.keys() >= set(labels):
            raise ValueError(f"class_weight names {unknown.pop()!r}, but the classes are {labels}")
        factors = np.array([class_weight.get(label, 1.0) for label in labels])
    else:
        totals = np.bincount(codes + 1, data.weights)[1:]
        factors = totals.mean() / totals
    return replace(data, given_weights=data.weights * factors[codes])
