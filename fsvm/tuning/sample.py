"""Which rows tuning uses, and their folds. Its matrices are square, so it takes a sample."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.splitting import Folds, Split, possible_fold_count, splits_of, splits_within
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model

# The default number of folds, which is lowered if there are fewer rows or groups.
FOLDS = 5
# This share of a sample is divided equally between the classes, so that rare ones are in it.
CLASS_FLOOR = 1 / 4


def sampled_rows(data: Data, size: int, *, has_classes: bool, seed: int) -> Array:
    """The sorted numbers of at most `size` random rows, none of which has a weight of zero.

    With classes, each class's first few rows in a random order are taken before any others, so that
    a rare class is not missed.
    """
    rows = np.random.default_rng(seed).permutation(data.counted_rows)
    if has_classes and len(rows) > size:
        classes, codes = data.classes()
        quota = int(CLASS_FLOOR * size / len(classes))
        is_in_quota = _rank_in_class(codes[rows]) < quota
        rows = np.concatenate([rows[is_in_quota], rows[~is_in_quota]])
    return np.sort(rows[:size])


def _rank_in_class(codes: Array) -> Array:
    """For each row, the number of earlier rows of its class."""
    by_class = np.argsort(codes, kind="stable")
    sorted_codes = codes[by_class]
    class_starts = np.searchsorted(sorted_codes, sorted_codes)
    ranks = np.empty(len(codes), int)
    ranks[by_class] = np.arange(len(codes)) - class_starts
    return ranks


def sample_splits(
    folds: Folds, data: Data, rows: Array, learner: Learner[Model], seed: int
) -> list[Split]:
    """The training and test rows of each fold, as positions within the sample `rows`."""
    if isinstance(folds, int | np.integer):
        sample = data[rows]
        count = possible_fold_count(sample, FOLDS) if folds == FOLDS else folds
        return splits_of(count, sample, learner, seed)
    # The caller's own folds are folds of all the data, so they are cut down to the sample.
    return splits_within(splits_of(folds, data, learner, seed), rows)
