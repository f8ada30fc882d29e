"""Scoring a model in two steps: taking the outputs that a score wants, and giving them to it.

The steps are apart because a worker takes the first, and the score may be a lambda that cannot be
sent there. `signatures.py` tells what a score wants.
"""

from typing import NamedTuple, TypeAlias

from fsvm._base.arrays import Array
from fsvm.points.forms import Points
from fsvm.selection.metrics import accuracy, r_squared
from fsvm.selection.scorers import by_scorer
from fsvm.selection.signatures import Score, ScoreInput, origin_of, parameters_of, wanted_by
from fsvm.selection.sklearn_metrics import by_any_metric, by_sklearn_metric
from fsvm.svm.model import Model, classes_of, decision, has_probabilities, predict, probability


class Outputs(NamedTuple):
    """What a model said of some points, with its classes if it has any."""

    values: Array
    classes: Array | None


class ModelAndPoints(NamedTuple):
    """What a scorer gets in place of outputs, since it asks the model for itself."""

    model: Model
    points: Points


Scorable: TypeAlias = Outputs | ModelAndPoints


def outputs_of(model: Model, points: Points, wanted: ScoreInput) -> Scorable:
    """The model's outputs of the wanted kind."""
    if wanted is ScoreInput.MODEL:
        return ModelAndPoints(model, points)
    classes = classes_of(model)
    if wanted is ScoreInput.RANKING:
        # For many classes, scikit-learn ranks by probabilities.
        has_many_classes = classes is not None and len(classes) > 2
        if has_many_classes and has_probabilities(model):
            wanted = ScoreInput.PROBABILITIES
    if wanted is ScoreInput.PREDICTIONS:
        return Outputs(predict(model, points), classes)
    if wanted is ScoreInput.PROBABILITIES:
        return Outputs(probability(model, points), classes)
    return Outputs(decision(model, points), classes)


def scored(score: Score | None, truth: Array, outputs: Scorable) -> float:
    """`score` of the outputs; by default, accuracy or R²."""
    if isinstance(outputs, ModelAndPoints):
        assert score is not None
        return by_scorer(score, outputs.model, outputs.points, truth)
    values, classes = outputs
    if score is None:
        return r_squared(truth, values) if classes is None else accuracy(truth, values)
    module, _ = origin_of(score)
    if module.startswith("fsvm.") and "classes" in parameters_of(score):
        # A fold may lack a class, so our scores are told which class each column stands for.
        return float(score(truth, values, classes=classes))
    if classes is not None and module.startswith("sklearn."):
        return by_sklearn_metric(score, truth, values, classes)
    if classes is not None and wanted_by(score) is not ScoreInput.PREDICTIONS:
        return by_any_metric(score, truth, values, classes)
    return float(score(truth, values))
