"""What `folds=` and `groups=` mean."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np

from fsvm import sampling
from fsvm._base.arrays import Array
from fsvm.training.data import Data
from fsvm.training.learner import Learner


class Splitter(Protocol):
    """An object like scikit-learn's `KFold`."""

    def split(self, xs: Any, targets: Any, groups: Any, /) -> Iterable[tuple[Any, Any]]: ...


Split: TypeAlias = tuple[Array, Array]
Folds: TypeAlias = int | Splitter | Iterable[tuple[Any, Any]]


def splits_of(folds: Any, data: Data, learner: Learner[Any], seed: int) -> list[Split]:
    """Stratified folds unless the learner is a regressor, or the caller's own folds, checked."""
    rows = np.arange(len(data))
    if hasattr(folds, "split") and not isinstance(folds, str):
        folds = list(folds.split(rows[:, None], data.given_targets, data.groups))
    if not isinstance(folds, Iterable):
        labels = len(data) if learner.regresses else data.targets
        return sampling.folds(labels, folds, seed=seed, groups=data.groups)
    try:
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in folds]
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"folds must be pairs of (training rows, test rows): {error}") from None
    if not splits:
        raise ValueError("there are no folds")
    for train, test in splits:
        if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
            raise ValueError(
                "these folds put rows of one group on both sides; with groups=, give a number of "
                "folds, or a splitter that uses groups, such as GroupKFold"
            )
    return splits
