"""The combinator with which `automatic` keeps a wild target from deciding a regression's scale.

One target of a million among values near 1 makes their standard deviation so large that all the
others fit inside the tube. So in training it is moved to the nearest value that is not wild.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base import schema
from fsvm._base.errors import warn
from fsvm.kernels.features.wild import tame_range
from fsvm.layers.wrapper import Wrapper
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Combinator, as_learner
from fsvm.svm.model import Fitted, LearnerLike, Model


@schema.saved_as("tame_targets", model=Fitted)
@dataclass(frozen=True, eq=False, repr=False)
class TameTargets(Wrapper):
    """`model`, whose predictions are left as they are. This layer only records how it was made."""

    model: Any

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return TameTargetsLearner(as_learner(inner))

    def __repr__(self) -> str:
        return f"tame_targets({self.model})"


@dataclass(frozen=True, repr=False)
class TameTargetsLearner(Combinator[TameTargets]):
    """`inner`, trained on targets of which the wild ones are clipped."""

    keeps_points = True

    def preprocess(self, data: Data) -> Data:
        rows = data.counted_rows
        targets = np.zeros(len(data))
        counted = regression_targets(data[rows])
        targets[rows] = counted.clip(*tame_range(counted))
        return replace(data, given_targets=targets)

    def train(self, data: Data, start: Model | None) -> TameTargets:
        if wild := wild_targets(data):
            warn(
                f"the targets {wild!s:.80} are far beyond the rest, and are clipped; mend them if "
                "they are errors, or take logarithms if they are not"
            )
        inner_start = start.model if isinstance(start, TameTargets) else start
        return TameTargets(self.inner.train(self.preprocess(data), inner_start))

    def __repr__(self) -> str:
        return f"tame_targets({self.inner})"


def wild_targets(data: Data) -> list[float]:
    """The targets that lie so far from the rest that they would decide the scale."""
    targets = regression_targets(data[data.counted_rows])
    low, high = tame_range(targets)
    return list(targets[(targets < low) | (targets > high)].tolist())
