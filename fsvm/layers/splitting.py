"""What `folds=` and `groups=` mean."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.layers.folds import folds as random_folds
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
        given = list(folds.split(as_given(data.points), data.given_targets, data.given_groups))
        return _checked(_as_splits(given, len(data)), data)
    if isinstance(folds, Iterable):
        if data.rows is None:
            return _checked(_as_splits(folds, len(data)), data)
        return _checked(splits_within(_as_splits(folds, None), data.rows), data)
    labels_or_count = len(data) if learner.regresses else data.targets
    return random_folds(labels_or_count, folds, seed=seed, groups=data.groups)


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


def splits_to_learn_from(
    folds: Folds, data: Data, learner: Learner[Model], seed: int, has_classes: bool
) -> list[Split]:
    """The splits for a step that learns from held-out rows, as positions among those that count.

    A number of folds is lowered if there are too few rows or groups. With classes, each split
    trains on all of them, so that the columns of its model's outputs agree with the others'.
    """
    rows = data.counted_rows
    if isinstance(folds, int | np.integer):
        return _random_splits(data[rows], int(folds), seed, has_classes)
    given = splits_within(splits_of(folds, data, learner, seed), rows)
    return _usable_splits(given, data[rows], has_classes)


def require_classes_to_hold_out(folds: Folds, data: Data, seed: int) -> None:
    """Refuse a class that no fold can both learn and test, since a model is too sure of it."""
    counted = data[data.counted_rows]
    classes, codes = counted.classes()
    class_sizes = np.bincount(codes)
    if class_sizes.min() < 2:
        raise ValueError(
            "holding rows out needs two points in each class, but "
            f"{classes.tolist()[class_sizes.argmin()]!r} has one; drop it, or merge it with another"
        )
    if counted.groups is None or not isinstance(folds, int):
        return
    for train, test in _random_splits(counted, folds, seed, has_classes=True):
        if len(seen := np.intersect1d(train, test)):
            label = classes.tolist()[codes[seen[0]]]
            raise ValueError(
                f"the groups keep all of class {label!r} in one fold, so it cannot be held out; "
                "gather more groups of it, or merge it with another class"
            )


def _random_splits(data: Data, most_folds: int, seed: int, has_classes: bool) -> list[Split]:
    """At most this many folds, which keep each group together."""
    count = possible_fold_count(data, most_folds)
    if not has_classes:
        return random_folds(len(data), count, seed=seed, groups=data.groups)
    _, codes = data.classes()
    class_sizes = np.bincount(codes)
    # There are no more folds than the smallest class that can be split has points.
    count = int(class_sizes[class_sizes > 1].min(initial=count))
    splits = []
    for train, test in random_folds(data.targets, count, seed=seed, groups=data.groups):
        # A class that lies within one fold cannot be held out, so it is trained on there too.
        is_absent = np.bincount(codes[train], minlength=len(class_sizes)) == 0
        is_trained_on = is_absent[codes]
        is_trained_on[train] = True
        splits.append((np.flatnonzero(is_trained_on), test))
    return splits


def possible_fold_count(data: Data, most_folds: int) -> int:
    """`most_folds`, or the number of groups or rows if that is smaller. It is at least two."""
    separable = len(data) if data.groups is None else len(np.unique(data.groups))
    return max(min(most_folds, separable), 2)


def _usable_splits(splits: list[Split], data: Data, has_classes: bool) -> list[Split]:
    """Those of the caller's splits that have rows to test, and every class to learn from."""
    usable = []
    for number, (train, test) in enumerate(splits):
        lacking = _lacking(data, train, has_classes)
        if lacking and len(test):
            warn(f"fold {number} is left out, since it has {lacking} to train on")
        elif len(test):
            usable.append((train, test))
    if not usable:
        raise ValueError("no fold has both the rows that training needs and rows to test")
    tested = np.concatenate([test for _, test in usable])
    if lacking := _lacking(data, tested, has_classes):
        raise ValueError(f"these folds hold out {lacking}; give others, or a number of folds")
    return usable


def _lacking(data: Data, rows: Array, has_classes: bool) -> str:
    """In words, what these rows lack, or nothing if they have every class."""
    if len(rows) == 0:
        return "no rows"
    if not has_classes:
        return ""
    classes, codes = data.classes()
    absent = np.setdiff1d(codes, codes[rows])
    return f"no row of class {classes.tolist()[absent[0]]!r}" if len(absent) else ""
