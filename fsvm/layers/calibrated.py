"""The combinator that adds probabilities, by Platt's scaling.

A model's *parts* are its two-class machines. Each part gets a sigmoid, which turns its decision d
into the probability 1 / (1 + exp(−(slope·d + offset))) of its positive class. A machine is too sure
of the points that it was trained on, so the sigmoids are fitted to decisions on held-out folds.
With more than two classes, the parts' probabilities are then combined into one for each class.

The arithmetic is in platt.py.
"""

from dataclasses import dataclass, replace
from math import comb
from typing import Any, cast

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.currying import combinator
from fsvm._base.errors import Interrupted, warn
from fsvm._base.schema import expect, floats, optional, saved_as
from fsvm.layers.held_out import held_out_part_decisions
from fsvm.layers.platt import couple, fit_sigmoid, log_sigmoid
from fsvm.layers.splitting import Folds, reusable_folds
from fsvm.layers.wrapper import Wrapper
from fsvm.points.forms import Points, PointsLike
from fsvm.svm.class_weights import ClassWeight, with_class_weights
from fsvm.svm.data import Data
from fsvm.svm.expansion import in_chunks
from fsvm.svm.learner import Combinator, Learner, LearnerLike, as_learner, was_interrupted
from fsvm.svm.many_classes.one_vs_all import OneVsAllLearner
from fsvm.svm.many_classes.one_vs_one import OneVsOne, OneVsOneLearner
from fsvm.svm.many_classes.training import CLASSIFYING_TASKS, MulticlassLearner, class_weights_of
from fsvm.svm.model import (
    Fitted,
    Model,
    OutputMap,
    classes_of,
    innermost,
    labels_from,
    part_decisions,
)

# LIBSVM calibrates on this many folds too.
FOLDS = 5


def _has_a_part_for_each_pair(model: Model, class_count: int) -> bool:
    """Whether `part_decisions` has a column for each pair of classes, and not for each class."""
    return class_count == 2 or isinstance(innermost(model), OneVsOne)


@saved_as(
    "calibrated",
    model=Fitted,
    slopes=floats,
    offsets=floats,
    fold_count=optional(int),
    seed=optional(int),
)
@dataclass(frozen=True, eq=False, repr=False)
class Calibrated(Wrapper):
    """`model`, with a sigmoid of slope·decision + offset for each of its two-class parts.

    Attributes:
        fold_count: The number of folds that was asked for, or None if the caller gave their own.
        own_folds: Those folds. They are not saved, since a splitter is code.
        seed: What fixed the folds.
    """

    model: Any
    slopes: Array
    offsets: Array
    fold_count: int | None = FOLDS
    own_folds: Folds | None = None
    seed: int = 0

    def learner_around(self, inner: LearnerLike) -> LearnerLike:
        folds = self.own_folds if self.fold_count is None else self.fold_count
        if folds is None:
            raise AttributeError(
                "this model was calibrated on your own folds, which a file does not keep; "
                "use pickle, or a number of folds with groups="
            )
        return calibrated(inner, folds=folds, seed=self.seed)

    def decision(self, xs: PointsLike) -> Array:
        """The log-odds for two classes; with more, each class's log-probability."""
        # Coupling needs a square matrix for each point, with two values for each pair of classes.
        return in_chunks(self._calibrated_decisions, xs, width=2 * len(self.slopes))

    def predict(self, xs: PointsLike) -> Array:
        """The likeliest class, which may differ from the one that the inner model predicts."""
        return labels_from(self.classes, self.decision(xs))

    def probability(self, xs: PointsLike) -> Array:
        """The probabilities, with a row for each point and a column for each class."""
        decisions = self.decision(xs)
        has_a_column_for_each_class = decisions.ndim > 1
        if has_a_column_for_each_class:
            return np.exp(decisions)
        log_odds_of_each_class = np.column_stack([-decisions, decisions])
        return np.exp(log_sigmoid(log_odds_of_each_class))

    def _calibrated_decisions(self, points: Points) -> Array:
        """`decision` for one chunk of points.

        Parts for pairs of classes are combined by *coupling*, which finds the class probabilities
        that agree best with the pairwise ones.
        """
        log_odds = part_decisions(self.model, points) * self.slopes + self.offsets
        class_count = self._class_count
        if class_count == 2:
            # The last part is the one that is positive for the larger label.
            return np.asarray(log_odds[:, -1])
        log_chances = log_sigmoid(log_odds)
        if _has_a_part_for_each_pair(self.model, class_count):
            libsvm_order = self.model.order if isinstance(self.model, OneVsOne) else None
            return np.log(couple(np.exp(log_chances), class_count, libsvm_order))
        # Each class has its chance against the rest, and those are divided by their sum.
        return log_chances - np.logaddexp.reduce(log_chances, axis=1, keepdims=True)

    @property
    def _class_count(self) -> int:
        return len(self.model.classes)

    @property
    def has_probabilities(self) -> bool:
        return True

    def output_map(self, part: int) -> OutputMap:
        """The map from a part's decision to its log-odds, for explanations and pictures."""
        return OutputMap(float(self.slopes[part]), float(self.offsets[part]))

    def check_fields(self) -> None:
        """Refuse a loaded model unless it has one sigmoid for each part."""
        count = self._class_count
        part_count = comb(count, 2) if _has_a_part_for_each_pair(self.model, count) else count
        expect(len(self.slopes) == len(self.offsets) == part_count)

    def __repr__(self) -> str:
        return f"calibrated({self.model})"


@dataclass(frozen=True, repr=False)
class CalibratedLearner(Combinator[Calibrated]):
    """`inner`, trained on all the data for the model, and once more for each fold for its sigmoids.

    Attributes:
        folds: The most folds to use, or the caller's own.
        seed: Fixes the folds.
        takes_lone_points: Whether a class of one point earns only a warning, and not an error.
            LIBSVM takes such a point, though it cannot be held out.
    """

    folds: Folds
    seed: int
    takes_lone_points: bool = False
    keeps_points = True
    holds_rows_out = True

    def train(self, data: Data, start: Model | None) -> Calibrated:
        """Train the model on all the data, and then fit its sigmoids to held-out decisions."""
        if not _may_classify(self.inner):
            raise _not_a_classifier(self.inner)
        data = _without_weightless_classes(data, class_weights_of(self.inner))
        classes, codes = data.classes()
        self._check_class_sizes(classes, np.bincount(codes[data.counted_rows]))

        model = self.inner.train(data, start.model if isinstance(start, Calibrated) else start)
        if classes_of(model) is None:
            raise _not_a_classifier(self.inner)
        if was_interrupted(model):
            # The caller will see the report, and raise `Interrupted` with this uncalibrated model.
            return cast(Calibrated, model)
        try:
            rows, decisions = held_out_part_decisions(self.inner, data, self.folds, self.seed)
        except KeyboardInterrupt:
            raise Interrupted(model) from None
        sigmoids = part_sigmoids(model, decisions, codes[rows], data.weights[rows], len(classes))
        result = Calibrated(model, *sigmoids)
        if isinstance(self.folds, int):
            return replace(result, fold_count=self.folds, seed=self.seed)
        return replace(result, fold_count=None, own_folds=self.folds, seed=self.seed)

    def _check_class_sizes(self, classes: Array, class_sizes: Array) -> None:
        """Raise or warn if a class has only one point, since that point cannot be held out."""
        if class_sizes.min() >= 2:
            return
        found = f"{classes.tolist()[class_sizes.argmin()]!r} has one"
        if not self.takes_lone_points:
            raise ValueError(f"calibration needs two points in each class, but {found}")
        warn(f"probabilities are rough unless each class has two points, but {found}")

    def __repr__(self) -> str:
        return f"calibrated({self.inner})"


def _may_classify(learner: Learner[Model]) -> bool:
    """Whether the learner's models can have classes. Of a user's function, only training tells."""
    if learner.task is None or learner.task.name in CLASSIFYING_TASKS:
        return True
    # `one_vs_one` and `one_vs_all` make a classifier even of a regression.
    return any(isinstance(layer, MulticlassLearner) for layer in learner.layers())


def _not_a_classifier(learner: Learner[Model]) -> TypeError:
    """The error for a learner whose models have no classes to give probabilities to."""
    return TypeError(
        f"only a classifier can be calibrated, not {learner}; if the targets are classes, use svc"
    )


def _without_weightless_classes(data: Data, class_weights: ClassWeight) -> Data:
    """The data with no weight on the rows of a class whose class weight is zero.

    The model will lack such a class. Other class weights are not applied, since the probabilities
    should follow how common the classes really are.
    """
    is_counted = with_class_weights(data, class_weights).weights > 0
    if is_counted.all():
        return data
    return replace(data, given_weights=np.where(is_counted, data.weights, 0.0))


def part_sigmoids(
    model: Model, decisions: Array, codes: Array, row_weights: Array, class_count: int
) -> tuple[Array, Array]:
    """The slope and the offset of a sigmoid for each column of `decisions`, from its part's rows.

    `codes` has the position of each row's label among the sorted classes.
    """
    # Platt's targets treat the rows' weights as counts of points, and few points pull every
    # probability towards ½. So weights whose mean is below 1 are scaled up to a mean of 1.
    counts = row_weights / min(row_weights.mean(), 1)
    if _has_a_part_for_each_pair(model, class_count):
        subproblems = OneVsOneLearner.subproblems(class_count)
    else:
        subproblems = OneVsAllLearner.subproblems(class_count)
    sigmoids = []
    for column, subproblem in zip(decisions.T, subproblems, strict=True):
        rows = subproblem.rows(codes)
        is_positive = codes[rows] == subproblem.positive
        sigmoids.append(fit_sigmoid(column[rows], is_positive, counts[rows]))
    slopes, offsets = np.array(sigmoids).T
    return slopes, offsets


@combinator
def calibrated(learner: LearnerLike, *, folds: Folds = FOLDS, seed: int = 0) -> Learner[Calibrated]:
    """The classifier with `probability`, from sigmoids fitted to decisions on held-out folds.

    Its models predict their likeliest class. A small class lowers the number of folds.

    Args:
        learner: One of fsvm's learners, or a function `(xs, targets, weights=None)` that gives a
            model.
        folds: As in `cross_validate`: a number, a scikit-learn splitter, or pairs of (training
            rows, test rows). A number of folds keeps together any `groups=` given in training.
        seed: Fixes the folds.

    Returns:
        A learner whose models have probabilities.

    Raises:
        ValueError: In training, if there is only one class, or a class has only one point.
        TypeError: In training, if the learner is not a classifier.

    Examples:
        >>> from fsvm import dot, probability, svc
        >>> xs, labels = [[x] for x in range(20)], [x >= 10 for x in range(20)]
        >>> probability(calibrated(svc(dot))(xs, labels), [[19]]).round().tolist()
        [[0.0, 1.0]]
    """
    return CalibratedLearner(as_learner(learner), folds=reusable_folds(folds), seed=seed)
