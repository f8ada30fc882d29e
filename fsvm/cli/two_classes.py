"""Cross-validation of two classes, in which one fit for each fold gives accuracy and AUC alike."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution
from fsvm.layers.splitting import splits_of
from fsvm.selection.held_out import held_out
from fsvm.selection.scoring import Outputs
from fsvm.selection.signatures import ScoreInput
from fsvm.selection.validation import warn_of_short_fits
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model


def held_out_with_decisions(
    learner: Learner[Model], data: Data, folds: int, *, progress: bool
) -> tuple[Array, Array]:
    """Each point's prediction and decision, by a model that did not see it."""
    classes = np.unique(data.targets)
    splits = splits_of(folds, data, learner, seed=0)
    results = list(held_out([learner], data, splits, None, progress, ScoreInput.DECISIONS))
    decisions = np.zeros(len(data))
    for result in results:
        if isinstance(result.outputs, NoSolution):
            raise result.outputs
        assert isinstance(result.outputs, Outputs)
        _, test_rows = splits[result.fold]
        seen = result.outputs.classes
        # A fold that saw one class gives negative decisions for it, even if it is the larger.
        saw_only_the_larger = seen is not None and seen[0] == classes[1]
        decisions[test_rows] = result.outputs.values * (-1 if saw_only_the_larger else 1)
    warn_of_short_fits([result.status for result in results])
    return np.where(decisions > 0, classes[1], classes[0]), decisions
