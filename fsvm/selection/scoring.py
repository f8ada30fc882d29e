"""What a score is given: predictions, decisions or probabilities.

The name of the score's second parameter tells which, as in `roc_auc(truth, decisions)`. So
scikit-learn's metrics work as they are, and so does a lambda.
"""

import inspect
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.models.model import Fitted, Model, classes_of, decision, predict, probability
from fsvm.points.forms import Points
from fsvm.selection.metrics import accuracy, mean_squared_error, r_squared

Score: TypeAlias = Callable[[Any, Any], float]


class ScoreInput(Enum):
    """The output of a model that a score compares with the truth."""

    PREDICTIONS = auto()
    DECISIONS = auto()
    PROBABILITIES = auto()
    # This is scikit-learn's `y_score`, which may be either of the last two.
    RANKING = auto()


INPUT_BY_PARAMETER = {
    "decisions": ScoreInput.DECISIONS,
    "pred_decision": ScoreInput.DECISIONS,
    "y_score": ScoreInput.RANKING,
    "probabilities": ScoreInput.PROBABILITIES,
    "y_proba": ScoreInput.PROBABILITIES,
    "y_prob": ScoreInput.PROBABILITIES,
}
# These take probabilities, but some versions of scikit-learn call their second parameter y_pred.
TAKE_PROBABILITIES = ("log_loss", "d2_log_loss_score")


class Outputs(NamedTuple):
    """What a model said of some points, with its classes if it has any."""

    values: Array
    classes: Array | None


def _parameter_names(score: Score) -> list[str]:
    try:
        return list(inspect.signature(score).parameters)
    except (TypeError, ValueError):
        # Some built-in functions have no signature.
        return []


def _origin(score: Score) -> tuple[str, str]:
    """The module and the name of the function behind a score, looking through a partial.

    A score's conventions, such as which outputs it takes, are recognised by these.
    """
    function = score.func if isinstance(score, partial | toolz.curry) else score
    return str(getattr(function, "__module__", "")), str(getattr(function, "__name__", ""))


def wanted_by(score: Score | None) -> ScoreInput:
    """What the score should be given. None stands for the default score."""
    if score is None:
        return ScoreInput.PREDICTIONS
    if not callable(score):
        raise TypeError(f"score= takes a function, such as roc_auc, not {score!r:.40}")
    if score is mean_squared_error:
        raise ValueError("for score=, more must be better: use r_squared, or negate the error")
    _, name = _origin(score)
    if name in TAKE_PROBABILITIES:
        return ScoreInput.PROBABILITIES
    parameters = _parameter_names(score)
    second = parameters[1] if len(parameters) > 1 else ""
    return INPUT_BY_PARAMETER.get(second, ScoreInput.PREDICTIONS)


def warn_if_a_loss(score: Score | None) -> None:
    """Warn a caller who takes a larger score for a better one, if the name suggests otherwise."""
    if score is None:
        return
    _, name = _origin(score)
    if name.endswith(("_loss", "_error")):
        warn(f"a larger score counts as better, but {name} sounds like a loss; negate it")


def outputs_of(model: Model, points: Points, wanted: ScoreInput) -> Outputs:
    """The model's outputs of the wanted kind."""
    classes = classes_of(model)
    if wanted is ScoreInput.RANKING:
        # For many classes, scikit-learn's roc_auc_score accepts nothing but probabilities.
        has_many_classes = classes is not None and len(classes) > 2
        is_calibrated = isinstance(model, Fitted) and model.has_probabilities
        if has_many_classes and is_calibrated:
            wanted = ScoreInput.PROBABILITIES
    if wanted is ScoreInput.PREDICTIONS:
        return Outputs(predict(model, points), classes)
    if wanted is ScoreInput.PROBABILITIES:
        return Outputs(probability(model, points), classes)
    return Outputs(decision(model, points), classes)


def scored(score: Score | None, truth: Array, outputs: Outputs) -> float:
    """`score` of the outputs; by default, accuracy or R²."""
    values, classes = outputs
    if score is None:
        return r_squared(truth, values) if classes is None else accuracy(truth, values)
    module, _ = _origin(score)
    if module.startswith("fsvm.") and "classes" in _parameter_names(score):
        # A fold may lack a class, so our scores are told which class each column stands for.
        return float(score(truth, values, classes=classes))  # type: ignore[call-arg]
    if module.startswith("sklearn.") and values.shape[1:] == (2,):
        # For two classes, scikit-learn's metrics take only the second class's probability.
        values = values[:, 1]
    return float(score(truth, values))
