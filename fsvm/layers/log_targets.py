"""The combinator that learns log(1 + y) in place of y.

Prices and counts are never negative, and their errors grow with their size. On the log scale such
errors are of one size, as a regression's tube assumes. The 1 lets a target be zero.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import BadPoint, Interrupted, numbered_as
from fsvm._base.schema import saved_as
from fsvm.layers.regressions import as_regression, require_regression
from fsvm.layers.wrapper import Wrapper
from fsvm.points.forms import PointsLike
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Combinator, Learner, LearnerLike, checked_start
from fsvm.svm.model import Fitted, Model, OutputMap


def from_logs(logs: Array) -> Array:
    """The y for each log(1 + y). A negative logarithm gives 0, since no target is below that."""
    return np.asarray(np.expm1(np.maximum(logs, 0)))


@saved_as("log_targets", model=Fitted)
@dataclass(frozen=True, eq=False, repr=False)
class LogTargets(Wrapper):
    """`model`, which predicts log(1 + y). This layer's decisions and predictions are y."""

    model: Any

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        return log_targets(inner)

    def in_target_units(self, values: Array) -> Array:
        return from_logs(values)

    def decision(self, xs: PointsLike) -> Array:
        return from_logs(super().decision(xs))

    def predict(self, xs: PointsLike) -> Array:
        return from_logs(super().predict(xs))

    def output_map(self, part: int) -> OutputMap:
        """No slope and offset undo a logarithm, so a sum inside is no sum outside."""
        raise ValueError(
            "under log_targets the terms add up to log(1 + y), and not to the prediction; use "
            "contributions, or train on np.log1p(targets) without log_targets"
        )

    def weight_vector(self) -> Array:
        raise ValueError(
            "under log_targets w·x + bias is log(1 + y), and not the prediction; for that w, train "
            "on np.log1p(targets) without log_targets"
        )

    def __repr__(self) -> str:
        return f"log_targets({self.model})"


@dataclass(frozen=True, repr=False)
class LogTargetsLearner(Combinator[LogTargets]):
    """`inner`, trained on log(1 + y)."""

    keeps_points = True
    needs_raw_targets = True

    @property
    def regresses(self) -> bool:
        return True

    def preprocess(self, data: Data) -> Data:
        # A row of weight zero is as good as absent, so its target is never read.
        rows = data.counted_rows
        logs = np.zeros(len(data))
        logs[rows] = np.log1p(_non_negative_targets(data[rows]))
        return replace(data, given_targets=logs)

    def train(self, data: Data, start: Model | None) -> LogTargets:
        earlier = checked_start(start, LogTargets)
        inner_start = None if earlier is None else earlier.model
        try:
            model = self.inner.train(self.preprocess(data), inner_start)
        except Interrupted as interrupt:
            # The best model so far must answer in the caller's units too.
            if interrupt.model is not None:
                interrupt.model = LogTargets(interrupt.model)
            raise
        require_regression(model, self.inner, "log_targets")
        return LogTargets(model)

    def __repr__(self) -> str:
        return f"log_targets({self.inner})"


def _non_negative_targets(data: Data) -> Array:
    """The targets as numbers, or an error that names the first row with a negative one."""
    targets = regression_targets(data)
    if targets.min() >= 0:
        return targets
    row = int(np.argmax(targets < 0))
    message = f"log_targets needs targets of 0 or more, but row {{row}} has {targets[row]:g}"
    are_centred = np.isclose(np.average(targets, weights=data.weights), 0)
    if are_centred:
        message += "; standardized(..., targets=True) belongs inside log_targets, not around it"
    with numbered_as(data.rows):
        raise BadPoint(message, row)


@combinator
def log_targets(learner: LearnerLike) -> Learner[LogTargets]:
    """The regression that learns log(1 + y), and predicts in y's own units, never below zero.

    It suits prices and counts. The inner learner's C and epsilon are on the log scale, so an
    epsilon of 0.1 ignores errors of about 10%. With `conformal`, ranges widen with the value.

    Args:
        learner: A regression: one of fsvm's, or a function of your own.

    Returns:
        A learner whose models predict a typical y, which is nearer the median than the mean.

    Raises:
        TypeError: If the learner is not a regression.
        ValueError: In training, if a target is negative.

    Examples:
        >>> from fsvm import dot, predict, svr
        >>> learn = log_targets(svr(dot, C=100, epsilon=0))
        >>> predict(learn([[1], [2], [3]], [9, 99, 999]), [[4], [-5]]).round(-2).tolist()
        [10000.0, 0.0]
    """
    return LogTargetsLearner(as_regression(learner, "log_targets"))
