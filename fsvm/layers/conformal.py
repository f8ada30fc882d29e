"""The combinator that gives a regression its ranges, by conformal prediction.

A row's *residual* is the distance from its target to the prediction of a model that did not see
it. If a new row is like the n training rows, its residual is as likely to fall at any rank among
theirs. So with a chance of at least c, the *coverage*, it is no larger than the ⌈c·(n + 1)⌉-th
smallest. That residual is the *radius* of the range around each prediction.

The residuals come from the folds' models, and the prediction from a model of all the rows. That
wastes no rows, but makes the coverage approximate.
"""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, cast

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.currying import combinator, curried2
from fsvm._base.errors import Interrupted
from fsvm._base.schema import expect, floats, optional, saved_as
from fsvm.layers.held_out import HeldOut, held_out_outputs
from fsvm.layers.log_targets import LogTargets, from_logs
from fsvm.layers.regressions import as_regression, require_regression
from fsvm.layers.splitting import Folds, reusable_folds
from fsvm.layers.wrapper import Wrapper
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Combinator, Learner, LearnerLike, was_interrupted
from fsvm.svm.model import Fitted, Model, as_model, classes_of, layers_of, predict

FOLDS = 5
COVERAGE = 0.9
# In floating point 0.9 / (1 − 0.9) is just over 9. This allowance keeps it from rounding up to 10.
ROUNDING = 1e-9


def _learns_logs(model: Model) -> bool:
    """Whether there is a `log_targets` inside, so that residuals belong on the log scale."""
    return any(isinstance(layer, LogTargets) for layer in layers_of(model))


@saved_as(
    "conformal",
    model=Fitted,
    residuals=floats,
    shares=floats,
    count=int,
    counts_groups=bool,
    fold_count=optional(int),
    seed=int,
)
@dataclass(frozen=True, eq=False, repr=False)
class Conformal(Wrapper):
    """`model`, whose predictions are left as they are, with its held-out residuals.

    Attributes:
        residuals: The residuals, in rising order.
        shares: For each, the share of the rows' weight that it and those before it have.
        count: The n of the quantile: how many rows were held out, or how many groups.
        counts_groups: Whether it is of groups, whose rows are too alike to count one by one.
        fold_count: The number of folds that was asked for, or None if the caller gave their own.
        own_folds: Those folds. They are not saved, since a splitter is code.
        seed: What fixed the folds.
    """

    model: Any
    residuals: Array
    shares: Array
    count: int
    counts_groups: bool
    fold_count: int | None = FOLDS
    own_folds: Folds | None = None
    seed: int = 0

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        folds = self.own_folds if self.fold_count is None else self.fold_count
        if folds is None:
            raise AttributeError(
                "this model's ranges came from your own folds, which a file does not keep; "
                "use pickle, or a number of folds with groups="
            )
        return conformal(inner, folds=folds, seed=self.seed)

    def radius(self, coverage: float) -> float:
        """The ⌈coverage·(n + 1)⌉-th smallest residual, if the n rows have equal weights."""
        # That rank is at most n only if n is at least this.
        needed = ceil(coverage / (1 - coverage) * (1 - ROUNDING))
        if self.count < needed:
            units = "groups" if self.counts_groups else "rows"
            raise ValueError(
                f"a coverage of {coverage} needs at least {needed} held-out {units}, but this "
                f"model had {self.count}; train on more, or ask for less coverage"
            )
        share = min(coverage * (self.count + 1) / self.count, 1)
        return float(self.residuals[np.searchsorted(self.shares, share - ROUNDING)])

    def bounds(self, points: Points, coverage: float) -> Array:
        """A row for each point, with the low and the high end of its range."""
        steps = self.radius(coverage) * np.array([-1, 1])
        predictions = self.predict(points)[:, None]
        if _learns_logs(self.model):
            return from_logs(np.log1p(predictions) + steps)
        return np.asarray(predictions + steps)

    def check_fields(self) -> None:
        """Refuse a loaded model unless every coverage will find its residual."""
        expect(len(self.residuals) == len(self.shares) >= self.count > 0)
        expect(self.shares[-1] == 1)
        expect(bool((np.diff(self.shares) >= 0).all()))
        expect(bool((np.diff(self.residuals, prepend=0) >= 0).all()))

    def __repr__(self) -> str:
        return f"conformal({self.model})"


@dataclass(frozen=True, repr=False)
class ConformalLearner(Combinator[Conformal]):
    """`inner`, trained on all the data for the model, and once for each fold for its residuals."""

    folds: Folds
    seed: int
    keeps_points = True
    holds_rows_out = True

    @property
    def regresses(self) -> bool:
        return True

    def train(self, data: Data, start: Model | None) -> Conformal:
        model = self.inner.train(data, start.model if isinstance(start, Conformal) else start)
        require_regression(model, self.inner, "conformal")
        if was_interrupted(model):
            # The caller will see the report, and raise `Interrupted` with this model of no ranges.
            return cast(Conformal, model)
        try:
            held_out = held_out_outputs(
                predict, self.inner, data, self.folds, self.seed, has_classes=False
            )
        except KeyboardInterrupt:
            raise Interrupted(model) from None
        result = _with_residuals(model, data, held_out)
        if isinstance(self.folds, int):
            return replace(result, fold_count=self.folds, seed=self.seed)
        return replace(result, fold_count=None, own_folds=self.folds, seed=self.seed)

    def __repr__(self) -> str:
        return f"conformal({self.inner})"


def _with_residuals(model: Model, data: Data, held_out: HeldOut) -> Conformal:
    """The model, with the residuals of these held-out predictions."""
    rows, predictions = held_out
    tested = data[rows]
    targets = regression_targets(tested)
    if predictions.shape != targets.shape or not np.isfinite(predictions).all():
        raise ValueError("conformal needs one finite prediction for each held-out row")
    if _learns_logs(model):
        residuals = np.abs(np.log1p(targets) - np.log1p(predictions))
    else:
        residuals = np.abs(targets - predictions)
    order = np.argsort(residuals)
    running_weights = np.cumsum(tested.weights[order])
    # The caller's own folds may test a row twice, but it is still one row.
    units = rows if tested.groups is None else tested.groups
    return Conformal(
        model,
        residuals=residuals[order],
        shares=running_weights / running_weights[-1],
        count=len(np.unique(units)),
        counts_groups=tested.groups is not None,
    )


@combinator
def conformal(learner: LearnerLike, *, folds: Folds = FOLDS, seed: int = 0) -> Learner[Conformal]:
    """The regression with `interval`, from its errors on held-out folds.

    Its predictions are those of the learner itself. Every range has the same width, unless there
    is a `log_targets` inside or around it. Rows count in proportion to their weights.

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
    inner = as_regression(learner, "conformal")
    return ConformalLearner(inner, reusable_folds(folds), checks.whole("seed", seed, 0))


def has_ranges(model: Model) -> bool:
    """Whether `interval` will work."""
    return any(isinstance(layer, Conformal) for layer in layers_of(model))


def _bounds(model: Wrapper, points: Points, coverage: float) -> Array:
    """The ranges of the `Conformal` inside, carried out through the wrappers around it."""
    if isinstance(model, Conformal):
        return model.bounds(points, coverage)
    return model.in_target_units(_bounds(model.model, model.transform(points), coverage))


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
    if not has_ranges(model):
        raise TypeError("this model has no ranges; train a regression with conformal(learner)")
    share = checks.number("coverage", coverage)
    if not 0 < share < 1:
        raise ValueError(f"coverage must be between 0 and 1, as in 0.9, but is {coverage}")
    wrapper = cast(Wrapper, model)
    low, high = in_chunks(lambda points: _bounds(wrapper, points, share), xs).T
    return low, high
