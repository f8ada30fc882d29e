"""The combinator that learns log(1 + y) in place of y.

Prices and counts are never negative, and their errors grow with their size. On the log scale such
errors are of one size, as a regression's tube assumes. The 1 lets a target be zero.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm._base.errors import ROW, BadPoint, numbered_as
from fsvm.layers.layered import Layered
from fsvm.layers.step import Internal, Step
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.learner import Learner, LearnerLike


def _refuse_negative_targets(data: Data) -> None:
    """The step has no state to learn, so it only looks for a row that has no logarithm."""
    counted = data[data.counted_rows]
    targets = regression_targets(counted)
    if targets.min() >= 0:
        return
    row = int(np.argmax(targets < 0))
    message = f"log_targets needs targets of 0 or more, but row {ROW} has {targets[row]:g}"
    are_centred = np.isclose(np.average(targets, weights=counted.weights), 0)
    if are_centred:
        message += "; standardized(..., targets=True) belongs inside log_targets, not around it"
    with numbered_as(counted.rows):
        raise BadPoint(message, row)


def _to_logs(state: None, targets: Array) -> Array:
    return np.asarray(np.log1p(targets))


def _from_logs(state: None, logs: Array) -> Array:
    """The y for each log(1 + y). A negative logarithm gives 0, since no target is below that."""
    return np.asarray(np.expm1(np.maximum(logs, 0)))


LOG_TARGETS = Step(
    "log_targets",
    before=_refuse_negative_targets,
    targets=_to_logs,
    values=_from_logs,
    kind="regression",
    keeps_points=True,
    internal=Internal("log_targets"),
)


@options_first
def log_targets(learner: LearnerLike) -> Learner[Layered]:
    """The regression that learns log(1 + y), and predicts in y's own units, never below zero.

    It suits prices and counts. The inner learner's C and epsilon are on the log scale, so an
    epsilon of 0.1 ignores errors of about 10%. With `conformal`, ranges widen with the value.

    Targets far below 1 are hardly changed, so give those in a smaller unit. Put any
    `standardized(..., targets=True)` inside it. `explain` and `weights` refuse its models, since
    their terms would add up to the logarithm.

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
    return LOG_TARGETS(learner)
