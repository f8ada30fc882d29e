"""The combinator with which `automatic` keeps a wild target from deciding a regression's scale.

One target of a million among values near 1 makes their standard deviation so large that all the
others fit inside the tube. So in training it is moved to the nearest value that is not far.
"""

from dataclasses import replace

import numpy as np

from fsvm._base.errors import warn
from fsvm.auto.wild_targets import are_wild
from fsvm.kernels.features.wild import tame_range
from fsvm.layers.layer import Layer, inside
from fsvm.layers.layered import Layered
from fsvm.layers.step import Internal, Step
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.model import Model


def _train(layer: Layer, data: Data, start: Model | None) -> Layered:
    rows = data.counted_rows
    given = regression_targets(data[rows])
    is_wild = are_wild(given, data[rows].points)
    if is_wild.any():
        warn(
            f"the targets {given[is_wild].tolist()!s:.80} are far beyond the rest, which no column "
            "explains, and are clipped; mend them if they are errors, or take logarithms if not"
        )
    targets = np.zeros(len(data))
    targets[rows] = np.where(is_wild, given.clip(*tame_range(given)), given)
    model = layer.inner.train(replace(data, given_targets=targets), inside(layer.step, start))
    return layer.model(None, model)


TAME_TARGETS = Step("tame_targets", train=_train, internal=Internal("tame_targets"))
