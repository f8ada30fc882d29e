"""Cross-validation of two classes, in which one fit for each fold gives accuracy and AUC alike."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.splitting import splits_of
from fsvm.selection.held_out import held_out
from fsvm.selection.validation import all_solved
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model, decision


def held_out_with_decisions(
    learner: Learner[Model], data: Data, folds: int, *, progress: bool
) -> tuple[Array, Array]:
    """Each point's prediction and decision, by a model that did not see it."""
    classes = np.unique(data.targets)
    splits = splits_of(folds, data, learner, seed=0)
    results = all_solved(held_out(decision, [learner], data, splits, progress=progress))
    decisions = np.zeros(len(data))
    for result in results:
        _, test_rows = splits[result.fold]
        seen = result.classes
        # A fold that saw one class gives negative decisions for it, even if it is the larger.
        saw_only_the_larger = seen is not None and seen[0] == classes[1]
        decisions[test_rows] = result.outputs * (-1 if saw_only_the_larger else 1)
    return np.where(decisions > 0, classes[1], classes[0]), decisions
