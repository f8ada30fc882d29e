"""Refusing two mistakes in `score=`, each of which would choose a model wrongly in silence.

One is a loss. The other is a function that needs probabilities, but whose parameter's name asks for
labels. A name cannot be trusted to show either, so the score is tried on made-up answers. Those are
ordinary ones, with every class among them, so that a score has no cause to warn of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import isclose, isfinite, nan

import numpy as np

from fsvm._base.arrays import Array
from fsvm.points.forms import PointsLike
from fsvm.points.labels import encode_labels
from fsvm.selection.metrics import accuracy
from fsvm.selection.scoring import Score, output_for, scored, with_positive_class
from fsvm.svm.data import Data
from fsvm.svm.model import predict

# A made-up classifier finds its answer this many times as likely as any other class.
ODDS = 100

# A score is tried on about this many rows, which is quick, yet enough for one such as a top ten.
TRIAL_ROWS = 100

# The better made-up classifier errs in one row of this many, since a perfect one has no finite
# odds ratio, for example.
ROWS_PER_MISTAKE = 5


@dataclass(frozen=True)
class MadeUpModel:
    """A model that answers with `values[codes]`, whatever the points."""

    values: Array
    codes: Array
    classes: Array | None

    def probability(self, xs: PointsLike) -> Array:
        is_answer = self.codes[:, None] == np.arange(len(self.values))
        odds = np.where(is_answer, ODDS, 1.0)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def decision(self, xs: PointsLike) -> Array:
        if self.classes is None:
            return self.values[self.codes]
        logs = np.log(self.probability(xs))
        return logs[:, 1] - logs[:, 0] if len(self.classes) == 2 else logs


def checked_score(
    score: Score | None, data: Data, classes: Array | None, *, detects: bool, chooses: bool
) -> Score | None:
    """The score, ready to judge a model of these classes, or a regression if there are none.

    Args:
        score: What the caller gave.
        data: The rows that it will judge.
        classes: The model's.
        detects: Whether the model is of `one_class`, and so answers 1 or −1 whatever the labels.
        chooses: Whether more will be taken for better. A loss may be measured, but cannot choose.
    """
    output = output_for(score)
    has_foreign_labels = detects and not set(data.targets.tolist()) <= {-1, 1}
    if score is None:
        if has_foreign_labels:
            raise ValueError("to score one_class, label each inlier 1, and each outlier -1")
        return accuracy if detects else None
    if classes is not None:
        if output is predict:
            _refuse_labels_for_probabilities(score, data)
        score = with_positive_class(score, data.targets, classes)
    # With labels that are not a detector's own, it is not known which of its answers are right.
    if chooses and not has_foreign_labels:
        _refuse_a_loss(score, data, has_classes=classes is not None)
    return score


def _refuse_a_loss(score: Score, data: Data, has_classes: bool) -> None:
    """Raise ValueError if the score is larger for wrong answers than for right ones."""
    trial, good, poor = _made_up(data, has_classes)
    when_good = _score_of(good, score, trial)
    when_poor = _score_of(poor, score, trial)
    if when_poor > when_good and not np.isclose(when_poor, when_good, atol=0):
        raise ValueError(
            "for score=, more must be better, but this one is a loss; negate it, as in lambda "
            "truth, predicted: -loss(truth, predicted), with decisions or probabilities for "
            "predicted if it takes those, or as make_scorer does with greater_is_better=False"
        )


def _refuse_labels_for_probabilities(score: Score, data: Data) -> None:
    """Raise ValueError if this score, which would get predicted labels, is not made for them."""
    trial, good, _ = _made_up(data, has_classes=True)
    if isfinite(_score_of(good, score, trial)):
        # Labels of 0 and 1 pass for probabilities, so it takes a closer look to tell.
        is_mistaken = len(good.values) == 2 and (_ranks_fractions(score) or _takes_logs(score))
    else:
        chances = good.probability(None)
        forms = [chances, chances[:, -1]] if len(good.values) == 2 else [chances]
        is_mistaken = any(isfinite(_tried(score, trial.targets, form)) for form in forms)
    if is_mistaken:
        raise ValueError(
            "this score would get predicted labels, but needs probabilities; call its second "
            "parameter probabilities and train with calibrated(learner), or, if it only ranks the "
            "rows, call that parameter decisions"
        )


def _ranks_fractions(score: Score) -> bool:
    """Whether it tells good fractions from poor ones, and takes the true labels only as names.

    A score of labels, such as accuracy, fails the first test. A formula that does arithmetic on
    the labels, such as a squared error or a correlation, fails the second: it takes fractions for
    the truth as well, or it changes when class 0 is called −1.
    """
    truth = np.array([0, 0, 0, 1, 1, 1])
    # These two round to the same labels, but only the first ranks the rows rightly.
    good = np.array([0, 0.1, 0.2, 0.3, 0.4, 1])
    poor = np.array([0, 0.4, 0.3, 0.2, 0.1, 1])
    when_good = _tried(score, truth, good)
    when_poor = _tried(score, truth, poor)
    if not isfinite(when_poor) or isclose(when_good, when_poor):
        return False
    if isfinite(_tried(score, good, truth)):
        return False
    return isclose(when_good, _tried(score, np.where(truth == 0, -1, 1), good))


def _takes_logs(score: Score) -> bool:
    """Whether a mistake keeps growing worse as it nears certainty, as in a log loss."""
    truth = np.array([0, 0, 1, 1])
    unsure, sure, surer = (
        _tried(score, truth, np.array([0, 1 - doubt, doubt, 1])) for doubt in (1e-1, 1e-3, 1e-5)
    )
    # A logarithm takes two equal steps here, while any other formula has nearly stopped changing.
    return not isclose(surer, sure) and abs(surer - sure) > abs(sure - unsure) / 2


def _made_up(data: Data, has_classes: bool) -> tuple[Data, MadeUpModel, MadeUpModel]:
    """Some rows in which each target is equally common, and a good and a poor model of them."""
    values, codes = encode_labels(data.targets)
    _, rows = np.unique(codes, return_index=True)
    if not has_classes:
        step = max(len(values) // TRIAL_ROWS, 1)
        values, rows = values[::step], rows[::step]
    count = len(values)
    repeats = max(TRIAL_ROWS // count, ROWS_PER_MISTAKE)
    repeat, right = np.divmod(np.arange(repeats * count), count)
    # Each wrong answer is half way round the sorted values, so that it is also far from the truth.
    wrong = (right + count // 2) % count
    is_exception = (repeat % ROWS_PER_MISTAKE == 0) & has_classes
    classes = values if has_classes else None
    return (
        data[rows[right]],
        MadeUpModel(values, np.where(is_exception, wrong, right), classes),
        MadeUpModel(values, np.where(is_exception, right, wrong), classes),
    )


def _score_of(model: MadeUpModel, score: Score, trial: Data) -> float:
    def judge() -> float:
        outputs = output_for(score)(model, trial.points)
        return scored(score, trial.targets.copy(), outputs, model.classes)

    return _tried(judge)


def _tried(function: Callable[..., float], *arguments: Array) -> float:
    """The function's value, or NaN if it fails, since that says nothing of the caller's data."""
    with np.errstate(all="ignore"):
        try:
            return float(function(*(argument.copy() for argument in arguments)))
        except Exception:
            return nan
