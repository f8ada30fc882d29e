"""Which rows tuning uses, and their folds. Its matrices are square, so it takes a sample."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.splitting import Folds, Split, possible_fold_count, splits_of, splits_within
from fsvm.svm.data import Data
from fsvm.svm.growing import rows_to_sample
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
    class_count = len(data.classes()[0]) if has_classes else 1
    quota = int(CLASS_FLOOR * size / class_count)
    return np.sort(rows_to_sample(data, has_classes, seed, quota)[:size])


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
