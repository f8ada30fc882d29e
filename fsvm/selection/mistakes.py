"""Warnings for two mistakes in `score=`, each of which would choose a model wrongly in silence.

One is a loss, for which less is better. The other is a function that needs probabilities, but whose
parameter's name asks for labels. A name cannot be trusted to show either. So the score is tried on
two made-up models, one that is right on every row and one that is wrong on every row.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from math import isclose, isfinite, isnan, nan

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.points.forms import PointsLike
from fsvm.points.labels import LabelKind, encode_labels, kind_of_labels
from fsvm.selection.scoring import Outputs, Scorable, outputs_of, scored
from fsvm.selection.signatures import Score, ScoreInput, origin_of, wanted_by
from fsvm.selection.sklearn_metrics import by_any_metric
from fsvm.svm.data import Data

# A made-up classifier gives this probability to its answer. It is below 1 to keep logs finite.
CONFIDENCE = 0.9

# The name decides only for a score that cannot be tried.
ENDINGS_OF_LOSSES = ("_loss", "_error", "_deviance")

PARAMETER_FOR = {
    ScoreInput.PREDICTIONS: "predicted",
    ScoreInput.DECISIONS: "decisions",
    ScoreInput.PROBABILITIES: "probabilities",
    ScoreInput.RANKING: "y_score",
}


@dataclass(frozen=True)
class MadeUpRegression:
    """A model that gives these values, whatever the points."""

    values: Array

    def decision(self, xs: PointsLike) -> Array:
        return self.values


@dataclass(frozen=True)
class MadeUpClassifier:
    """A model that answers with the classes at the positions `codes`, whatever the points."""

    classes: Array
    codes: Array

    def probability(self, xs: PointsLike) -> Array:
        count = len(self.classes)
        is_answer = self.codes[:, None] == np.arange(count)
        return np.where(is_answer, CONFIDENCE, (1 - CONFIDENCE) / (count - 1))

    def decision(self, xs: PointsLike) -> Array:
        chances = self.probability(xs)
        return chances[:, 1] - chances[:, 0] if len(self.classes) == 2 else chances


def warn_if_a_loss(score: Score | None, data: Data, rows: Array, regresses: bool) -> None:
    """Warn if the score, tried on these rows, is larger for wrong answers than for right ones."""
    if score is None:
        return
    wanted = wanted_by(score)
    values, codes = encode_labels(data.targets)
    right_codes = codes[rows]
    # Each wrong answer is half way round the sorted values, so that it is also far from the truth.
    wrong_codes = (right_codes + len(values) // 2) % len(values)
    has_amounts = _has_amounts(data, regresses) or len(values) < 2

    def score_of(answers: Array) -> float:
        model = (
            MadeUpRegression(values[answers]) if has_amounts else MadeUpClassifier(values, answers)
        )
        if has_amounts and wanted is ScoreInput.PROBABILITIES:
            return nan
        return _tried(score, data.targets[rows], outputs_of(model, data.points[rows], wanted))

    when_right = score_of(right_codes)
    when_wrong = score_of(wrong_codes)
    _, name = origin_of(score)
    if isnan(when_right) or isnan(when_wrong):
        is_a_loss = name.endswith(ENDINGS_OF_LOSSES) and not name.startswith("neg")
    else:
        is_a_loss = when_wrong > when_right and not isclose(when_wrong, when_right)
    if is_a_loss:
        warn(f"a larger score counts as better, but this one is a loss; {_how_to_negate(score)}")


def _how_to_negate(score: Score) -> str:
    """Advice that keeps the kind of outputs, which a lambda's parameter must name."""
    wanted = wanted_by(score)
    if wanted is ScoreInput.MODEL:
        return "negate it, as make_scorer does with greater_is_better=False"
    _, name = origin_of(score)
    # A partial's options would be lost if its function were called by name.
    function = name if name.isidentifier() and not isinstance(score, partial) else "loss"
    outputs = PARAMETER_FOR[wanted]
    return f"negate it: score=lambda truth, {outputs}: -{function}(truth, {outputs})"


def warn_if_denied_probabilities(
    score: Score | None, data: Data, rows: Array, regresses: bool
) -> None:
    """Warn if the score will get predicted labels, though it is made for probabilities."""
    if score is None or wanted_by(score) is not ScoreInput.PREDICTIONS:
        return
    module, _ = origin_of(score)
    if module.startswith(("fsvm.", "sklearn.")) or _has_amounts(data, regresses):
        return
    classes, codes = encode_labels(data.targets)
    if len(classes) < 2:
        return
    truth = data.targets[rows]

    def in_any_form(labels: Array, chances: Array) -> float:
        return by_any_metric(score, labels, chances, classes)

    if isfinite(_tried(score, truth, Outputs(truth.copy(), classes))):
        # Labels of 0 and 1 pass for probabilities, so it takes a closer look to tell.
        needs_probabilities = len(classes) == 2 and _reads_fractions_as_probabilities(score)
    else:
        chances = MadeUpClassifier(classes, codes[rows]).probability(None)
        needs_probabilities = isfinite(_tried(in_any_form, truth, Outputs(chances, None)))
    if needs_probabilities:
        warn(
            "this score gets predicted labels, but seems to need probabilities; call its second "
            "parameter probabilities and train with calibrated(learner), or, if it only ranks the "
            "rows, call that parameter decisions"
        )


def _reads_fractions_as_probabilities(score: Score) -> bool:
    """Whether it tells good fractions from poor ones, and takes the true labels only as names.

    A score of labels, such as accuracy, fails the first test. One that subtracts its two
    arguments, such as a squared error, fails the second: it changes when class 0 is called −1.
    """
    zero_and_one = np.array([0, 0, 0, 1, 1])
    minus_one_and_one = np.array([-1, -1, -1, 1, 1])
    # These rank the rows rightly, yet all round to 0, which a score of labels would do with them.
    good = np.array([0.1, 0.15, 0.2, 0.3, 0.4])
    when_good = _tried(score, zero_and_one, Outputs(good, None))
    when_poor = _tried(score, zero_and_one, Outputs(good[::-1], None))
    when_renamed = _tried(score, minus_one_and_one, Outputs(good, None))
    tells_them_apart = isfinite(when_poor) and not isclose(when_good, when_poor)
    return tells_them_apart and isclose(when_good, when_renamed)


def _has_amounts(data: Data, regresses: bool) -> bool:
    """Whether this is a regression. A user's own learner does not say, but its targets may."""
    return regresses or kind_of_labels(data.targets) is LabelKind.AMOUNTS


def _tried(score: Score, truth: Array, outputs: Scorable) -> float:
    """The score of made-up outputs, or NaN if it refuses them.

    Its errors and warnings are not about the caller's data, so they are not passed on.
    """
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return scored(score, truth.copy(), outputs)
        except Exception:
            return nan
