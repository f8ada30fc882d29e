"""The combinator that gives a regression its ranges, by conformal prediction.

A row's *residual* is the distance from its target to the prediction of a model that did not see
it. If a new row is like the n training rows, its residual is as likely to fall at any rank among
theirs. So with a chance of at least c, the *coverage*, it is no larger than the ⌈c·(n + 1)⌉-th
smallest. That residual is the *radius* of the range around each prediction.

The residuals come from the folds' models, and the prediction from a model of all the rows. That
wastes no rows, but makes the coverage approximate.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.currying import curried2, options_first
from fsvm._base.schema import expect, floats, saved_as
from fsvm.layers.held_out import HeldOut
from fsvm.layers.layered import Layered, layers_of
from fsvm.layers.questions import has_output
from fsvm.layers.splitting import Folds
from fsvm.layers.step import Internal, Step
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.data import regression_targets
from fsvm.svm.learner import Learner, LearnerLike
from fsvm.svm.model import Frozen, Model, as_model, classes_of, predict

COVERAGE = 0.9
# In floating point 0.9 / (1 − 0.9) is just over 9. This allowance keeps it from rounding up to 10.
ROUNDING = 1e-9


@saved_as("residuals", residuals=floats, shares=floats, count=int, counts_groups=bool)
@dataclass(frozen=True, eq=False)
class Residuals(Frozen):
    """What `conformal` learns.

    Attributes:
        residuals: The held-out residuals, in rising order.
        shares: For each, the share of the rows' weight that it and those before it have.
        count: The n of the quantile: how many rows were held out, or how many groups.
        counts_groups: Whether it is of groups, whose rows are too alike to count one by one.
    """

    residuals: Array
    shares: Array
    count: int
    counts_groups: bool

    def check_fields(self) -> None:
        """Refuse a loaded state unless every coverage will find its residual."""
        expect(len(self.residuals) == len(self.shares) >= self.count > 0)
        expect(self.shares[-1] == 1)
        expect(bool((np.diff(self.shares) >= 0).all()))
        expect(bool((np.diff(self.residuals, prepend=0) >= 0).all()))


def _learn_residuals(model: Model, held_out: HeldOut) -> Residuals:
    tested, predictions = held_out(predict)
    targets = regression_targets(tested)
    if predictions.shape != targets.shape or not np.isfinite(predictions).all():
        raise ValueError("conformal needs one finite prediction for each held-out row")
    residuals = np.abs(_to_learnt_scale(model, targets) - _to_learnt_scale(model, predictions))
    order = np.argsort(residuals)
    running_weights = np.cumsum(tested.weights[order])
    # The caller's own folds may test a row twice, but it is still one row.
    units = tested.rows if tested.groups is None else tested.groups
    return Residuals(
        residuals=residuals[order],
        shares=running_weights / running_weights[-1],
        count=len(tested) if units is None else len(np.unique(units)),
        counts_groups=tested.groups is not None,
    )


def _radius(state: Residuals, coverage: float) -> float:
    """The ⌈coverage·(n + 1)⌉-th smallest residual, if the n rows have equal weights."""
    # That rank is at most n only if n is at least this.
    needed = ceil(coverage / (1 - coverage) * (1 - ROUNDING))
    if state.count < needed:
        units = "groups" if state.counts_groups else "rows"
        raise ValueError(
            f"a coverage of {coverage} needs at least {needed} held-out {units}, but this "
            f"model had {state.count}; train on more, or ask for less coverage"
        )
    share = min(coverage * (state.count + 1) / state.count, 1)
    return float(state.residuals[np.searchsorted(state.shares, share - ROUNDING)])


def _interval(state: Residuals, model: Model, points: Points, coverage: float) -> Array:
    """A row for each point, with the low and the high end of its range."""
    radius = _radius(state, coverage)
    middles = _to_learnt_scale(model, predict(model, points))
    return _from_learnt_scale(model, np.column_stack([middles - radius, middles + radius]))


# A step such as `log_targets` exists to give the errors one size. So residuals are measured on the
# scale that it gives the targets. An affine step would change no range, and is passed over.


def _to_learnt_scale(model: Model, values: Array) -> Array:
    for layer in layers_of(model):
        if layer.step.targets and layer.step.values and not layer.step.affine:
            values = layer.step.targets(layer.learnt, values)
    return values


def _from_learnt_scale(model: Model, values: Array) -> Array:
    for layer in reversed(layers_of(model)):
        if layer.step.targets and layer.step.values and not layer.step.affine:
            values = layer.step.values(layer.learnt, values)
    return values


CONFORMAL = Step(
    "conformal",
    after=_learn_residuals,
    outputs={"interval": _interval},
    kind="regression",
    keeps_points=True,
    internal=Internal("conformal", fits=lambda state, model: isinstance(state, Residuals)),
)


@options_first
def conformal(learner: LearnerLike, *, folds: Folds = 5, seed: int = 0) -> Learner[Layered]:
    """The regression with `interval`, from its errors on held-out folds.

    Its predictions are those of the learner itself. Every range has the same width, unless there
    is a `log_targets` inside or around it. Rows count in proportion to their weights. Half the
    width is the ⌈coverage·(n + 1)⌉-th smallest of the n held-out errors.

    Args:
        learner: A regression: one of fsvm's, or a function of your own.
        folds: As in `cross_validate`: a number, a scikit-learn splitter, or pairs of (training
            rows, test rows). A number of folds keeps together any `groups=` given in training.
        seed: Fixes the folds.

    Returns:
        A learner whose models have ranges.

    Raises:
        TypeError: If the learner is not a regression.

    Examples:
        >>> from fsvm import dot, svr
        >>> xs, values = [[x] for x in range(40)], [x + (-1) ** x for x in range(40)]
        >>> low, high = interval(conformal(svr(dot, epsilon=1))(xs, values), [[20]])
        >>> low.round().tolist(), high.round().tolist()
        ([19.0], [21.0])
    """
    return CONFORMAL(learner, folds=folds, seed=seed)


@curried2
def interval(model: Model, xs: PointsLike, *, coverage: float = COVERAGE) -> tuple[Array, Array]:
    """A range for each point's target, in the targets' own units. It needs `conformal`.

    Of new rows that are like the training rows, about the share `coverage` fall in their ranges.
    That is an average over the rows, and no promise for any one of them.

    Args:
        model: A trained model.
        xs: The points.
        coverage: A share between 0 and 1. It needs coverage / (1 − coverage) training rows, or
            that many groups: 9 for 0.9, and 99 for 0.99.

    Returns:
        Two arrays, `low` and `high`, with one value for each point.

    Raises:
        TypeError: If the model was not trained with `conformal`.
        ValueError: If the coverage is not between 0 and 1, or needs more rows than there were.

    Examples:
        >>> from fsvm import dot, log_targets, svr
        >>> xs, prices = [[x] for x in range(20)], [2**x * (3 + x % 2) for x in range(20)]
        >>> model = conformal(log_targets(svr(dot)))(xs, prices)
        >>> low, high = interval(model, [[3], [13]], coverage=0.8)
        >>> bool(high[1] - low[1] > 100 * (high[0] - low[0]))
        True
    """
    model = as_model(model)
    if classes_of(model) is not None:
        raise TypeError("a classifier has no ranges; for probabilities, use calibrated(learner)")
    if not isinstance(model, Layered) or not has_output(model, "interval"):
        raise TypeError("this model has no ranges; train a regression with conformal(learner)")
    share = checks.number("coverage", coverage)
    if not 0 < share < 1:
        raise ValueError(f"coverage must be between 0 and 1, as in 0.9, but is {coverage}")
    low, high = model.output("interval", xs, coverage=share).T
    return low, high
