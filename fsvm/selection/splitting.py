"""What `folds=` and `groups=` mean."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fsvm import sampling
from fsvm._base.arrays import Array
from fsvm.models.model import Model
from fsvm.training.data import Data
from fsvm.training.learner import Learner

# A split is the numbers of the training rows, and those of the test rows.
Split: TypeAlias = tuple[Array, Array]
GivenSplits: TypeAlias = Iterable[tuple[ArrayLike, ArrayLike]]


@runtime_checkable
class Splitter(Protocol):
    """An object like scikit-learn's `KFold`."""

    def split(self, xs: Any, targets: Any, groups: Any, /) -> GivenSplits: ...


Folds: TypeAlias = int | Splitter | GivenSplits


def splits_of(folds: Folds, data: Data, learner: Learner[Model], seed: int) -> list[Split]:
    """The training and test rows of each fold, from any form of `folds=`.

    A number gives that many folds, which are stratified unless the learner is a regressor. A
    splitter or a list of pairs is the caller's own choice, and is only checked.
    """
    # A string has a `split` method too, of quite another kind.
    if isinstance(folds, Splitter) and not isinstance(folds, str):
        # A splitter only counts the points, so their numbers stand in for them.
        numbers = np.arange(len(data))[:, None]
        return _checked(list(folds.split(numbers, data.given_targets, data.groups)), data)
    if isinstance(folds, Iterable):
        return _checked(folds, data)
    labels_or_count = len(data) if learner.regresses else data.targets
    return sampling.folds(labels_or_count, folds, seed=seed, groups=data.groups)


def _checked(given: GivenSplits, data: Data) -> list[Split]:
    """The caller's splits as arrays of row numbers, whether they came as numbers or as masks."""
    rows = np.arange(len(data))
    try:
        splits = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in given]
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
