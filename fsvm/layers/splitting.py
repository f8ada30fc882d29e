"""What `folds=` and `groups=` mean."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.layers import sampling
from fsvm.points.forms import as_given
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model

# A split is the numbers of the training rows, and those of the test rows.
Split: TypeAlias = tuple[Array, Array]
GivenSplits: TypeAlias = Iterable[tuple[ArrayLike, ArrayLike]]


@runtime_checkable
class Splitter(Protocol):
    """An object like scikit-learn's `KFold`."""

    def split(self, xs: Any, targets: Any, groups: Any, /) -> GivenSplits: ...


Folds: TypeAlias = int | Splitter | GivenSplits


def reusable_folds(folds: Folds) -> Folds:
    """`folds=` as a learner keeps it: checked, and safe to read each time that it is called."""
    if isinstance(folds, Splitter) and not isinstance(folds, str):
        return folds
    if not isinstance(folds, Iterable):
        return checks.whole("folds", folds, 2)
    try:
        return [(np.array(train), np.array(test)) for train, test in folds]
    except (TypeError, ValueError) as error:
        raise _not_pairs(error) from None


def _not_pairs(error: Exception) -> ValueError:
    return ValueError(f"folds must be pairs of (training rows, test rows): {error}")


def splits_within(splits: list[Split], rows: Array) -> list[Split]:
    """The splits cut down to these rows, as positions among them."""

    def positions(chosen: Array) -> Array:
        return np.flatnonzero(np.isin(rows, chosen))

    return [(positions(train), positions(test)) for train, test in splits]


def splits_of(folds: Folds, data: Data, learner: Learner[Model], seed: int) -> list[Split]:
    """The training and test rows of each fold, from any form of `folds=`.

    A number gives that many folds, which are stratified unless the learner is a regressor. A
    splitter or a list of pairs is the caller's own choice, and is only checked. Pairs hold the
    caller's row numbers, even if the data is a subset, as it is for one pair of classes.
    """
    # A string has a `split` method too, of quite another kind.
    if isinstance(folds, Splitter) and not isinstance(folds, str):
        given = list(folds.split(as_given(data.points), data.given_targets, data.groups))
        return _checked(_as_splits(given, len(data)), data)
    if isinstance(folds, Iterable):
        if data.rows is None:
            return _checked(_as_splits(folds, len(data)), data)
        return _checked(splits_within(_as_splits(folds, None), data.rows), data)
    labels_or_count = len(data) if learner.regresses else data.targets
    return sampling.folds(labels_or_count, folds, seed=seed, groups=data.groups)


def _as_splits(given: GivenSplits, row_count: int | None) -> list[Split]:
    """The caller's splits as arrays of row numbers, whether they came as numbers or as masks.

    `row_count` is None if it is unknown, since only a subset of the caller's rows is at hand.
    """

    def numbers(chosen: ArrayLike) -> Array:
        array = np.asarray(chosen)
        if row_count is not None:
            return np.asarray(np.arange(row_count)[array])
        if array.dtype == bool:
            return np.flatnonzero(array)
        if array.dtype.kind not in "iu" or (array < 0).any():
            raise ValueError("rows are numbered by integers, from 0")
        return array

    try:
        return [(numbers(train), numbers(test)) for train, test in given]
    except (IndexError, TypeError, ValueError) as error:
        raise _not_pairs(error) from None


def _checked(splits: list[Split], data: Data) -> list[Split]:
    """The splits, if there are any, and if each keeps every group on one side."""
    if not splits:
        raise ValueError("there are no folds")
    for train, test in splits:
        if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
            raise ValueError(
                "these folds put rows of one group on both sides; with groups=, give a number of "
                "folds, or a splitter that uses groups, such as GroupKFold"
            )
    return splits
