"""Keeping a tuning inside the steps that learn from held-out rows.

Rows that helped to choose the parameters would flatter the model. So `tuned(calibrated(learner))`
is trained as `calibrated(tuned(learner))`, in which each fold is tuned afresh.
"""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from fsvm.layers.layer import Layer
from fsvm.layers.questions import steps_of
from fsvm.layers.splitting import Folds, splits_of
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner
from fsvm.svm.model import Model


def holds_rows_out(learner: Learner[Model]) -> bool:
    """Whether a step such as `calibrated` learns from the whole model's held-out outputs."""
    around_whole_model = takewhile(lambda step: step.train is None, steps_of(learner))
    return any(step.after for step in around_whole_model)


def turned_inside_out(tuner: Layer, data: Data) -> tuple[Layer, Layer]:
    """The outermost layer within the tuner that must go around it, and the tuner without that.

    That layer will train the tuner several times, so each time has a share of the time limit.
    """
    layer, rest = _without_first_on_outputs(tuner.inner)
    options = dict(tuner.options)
    if options["time_limit"] is not None:
        options["time_limit"] /= fit_count(layer, data)
    return layer, replace(tuner, inner=rest, options=options)


def _without_first_on_outputs(learner: Learner[Model]) -> tuple[Layer, Learner[Model]]:
    """The first layer that acts on outputs, and the learner without it.

    Those that change only the points or the units are passed over, and stay where they are.
    """
    assert isinstance(learner, Layer), "the caller has seen such a layer"
    step = learner.step
    if step.after or ((step.targets or step.changes_decisions) and not step.affine):
        return learner, learner.inner
    layer, rest = _without_first_on_outputs(learner.inner)
    return layer, replace(learner, inner=rest)


def fit_count(layer: Layer, data: Data) -> int:
    """How many times the layer trains the learner inside: once, and once for each fold."""
    return 1 + fold_count(layer.options["folds"], data, layer) if layer.step.after else 1


def fold_count(folds: Folds, data: Data, learner: Learner[Model]) -> int:
    if isinstance(folds, int | np.integer):
        return int(folds)
    return len(splits_of(folds, data, learner, seed=0))
