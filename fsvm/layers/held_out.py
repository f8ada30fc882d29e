"""Each row's output from a model that was trained without that row's fold.

A model is too sure of the rows that it was trained on. So a combinator that learns from a model's
outputs, as `calibrated` does, takes them from here.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import numbered_as, warn
from fsvm.layers import sampling
from fsvm.layers.splitting import Folds, Split, splits_of, splits_within
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits
from fsvm.svm.class_weights import with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.many_classes.training import class_weights_of
from fsvm.svm.model import Model
from fsvm.svm.sharing import by_row_numbers, can_share

# An output is a function such as `predict`, from a model and points to a row for each point.
Output: TypeAlias = Callable[[Model, Points], Array]

# This is what a step's `after` is given: `held_out_outputs`, which awaits only the output.
HeldOut: TypeAlias = Callable[[Output], tuple[Data, Array]]


def held_out_outputs(
    learner: Learner[Model], data: Data, folds: Folds, seed: int, has_classes: bool, output: Output
) -> tuple[Data, Array]:
    """The rows that the folds test, in order, and the output of each one's fold's model on it.

    The caller's own folds may leave a row out, or test it more than once. A row of weight zero is
    never tested. A number of folds is lowered if there are too few rows or groups. With classes,
    every model has all of them, so that the outputs' columns agree.

    Raises:
        OutOfTime: After Ctrl-C, since the outputs of hurried fits would mislead.
    """
    # Each fold has the learner's time limit anew, so the folds together have no deadline.
    limits = Limits()
    limits.require_time()
    rows = data.counted_rows
    counted = data[rows]
    if isinstance(folds, int | np.integer):
        splits = _random_splits(counted, int(folds), seed, has_classes)
    else:
        given = splits_within(splits_of(folds, data, learner, seed), rows)
        splits = _usable_splits(given, counted, has_classes)

    learner, counted = _sharing_a_matrix(learner.with_options(progress=False), counted, len(splits))
    outputs = []
    for train, test in splits:
        model = learner.train(counted[train], None)
        limits.require_time()
        tested = counted[test]
        with numbered_as(tested.rows):
            outputs.append(output(model, tested.points))
    tested_rows = rows[np.concatenate([test for _, test in splits])]
    order = np.argsort(tested_rows, kind="stable")
    return data[tested_rows[order]], np.concatenate(outputs)[order]


def without_weightless_classes(learner: Learner[Model], data: Data) -> Data:
    """The data with no weight on the rows of a class whose class weight is zero.

    The model will lack such a class. Other class weights are not applied, since what is learnt from
    held-out rows should follow how common the classes really are.
    """
    is_counted = with_class_weights(data, class_weights_of(learner)).weights > 0
    if is_counted.all():
        return data
    return replace(data, given_weights=np.where(is_counted, data.weights, 0.0))


def _random_splits(data: Data, most_folds: int, seed: int, has_classes: bool) -> list[Split]:
    """At most this many folds, which keep each group together."""
    count = possible_fold_count(data, most_folds)
    if not has_classes:
        return sampling.folds(len(data), count, seed=seed, groups=data.groups)
    classes, codes = data.classes()
    class_sizes = np.bincount(codes)
    # There are no more folds than the smallest class that can be split has points.
    count = int(class_sizes[class_sizes > 1].min(initial=count))
    splits = []
    for train, test in sampling.folds(data.targets, count, seed=seed, groups=data.groups):
        # A class that lies within one fold cannot be held out, so it is trained on there too.
        is_absent = ~np.isin(codes, codes[train])
        splits.append((np.union1d(train, np.flatnonzero(is_absent)), test))
        for code in np.unique(codes[is_absent]):
            if class_sizes[code] > 1:
                warn(
                    f"the groups keep all of class {classes.tolist()[code]!r} in one fold, so it "
                    "cannot be held out, and the model will be too sure of it"
                )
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


def _sharing_a_matrix(
    learner: Learner[Model], data: Data, fit_count: int
) -> tuple[Learner[Model], Data]:
    """A learner and data whose fits all read one kernel matrix, if this learner allows that."""
    if learner.task is None or not can_share(learner):
        return learner, data
    options, numbered = by_row_numbers(learner.task, data, fit_count)
    return learner.with_options(**options), numbered
