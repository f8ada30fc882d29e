"""What a score is given: labels, decisions or probabilities, by its second parameter's name."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.models.model import Fitted, decision, predict, probability
from fsvm.points.forms import Points
from fsvm.selection.metrics import accuracy, mean_squared_error, r_squared

Score: TypeAlias = Callable[[Any, Any], float]

WANTS = {
    "decisions": "decisions",
    "y_score": "y_score",
    "pred_decision": "decisions",
    "probabilities": "probabilities",
    "y_proba": "probabilities",
    "y_prob": "probabilities",
}
# Some versions of scikit-learn call the second parameter of these y_pred.
TAKE_PROBABILITIES = ("log_loss", "d2_log_loss_score")


class Outputs(NamedTuple):
    """What a model said of some points, with its classes if it has any."""

    values: Array
    classes: Any


def _parameters(score: Any) -> list[str]:
    try:
        return list(inspect.signature(score).parameters)
    except (TypeError, ValueError):  # some built-in functions have no signature
        return []


def _name(score: Any) -> str:
    return str(getattr(getattr(score, "func", score), "__name__", ""))


def wanted_by(score: Score | None) -> str:
    """What the score should be given."""
    if score is None:
        return "labels"
    if not callable(score):
        raise TypeError(f"score= takes a function, such as roc_auc, not {score!r:.40}")
    if score is mean_squared_error:
        raise ValueError("for score=, more must be better: use r_squared, or negate the error")
    if _name(score) in TAKE_PROBABILITIES:
        return "probabilities"
    return WANTS.get([*_parameters(score), "", ""][1], "labels")


def warn_if_a_loss(score: Score | None) -> None:
    """For callers that take a larger score for a better one."""
    if _name(score).endswith(("_loss", "_error")):
        warn(f"a larger score counts as better, but {_name(score)} sounds like a loss; negate it")


def outputs_of(model: Any, points: Points, wanted: str) -> Outputs:
    classes = getattr(model, "classes", None)
    if wanted == "labels":
        return Outputs(predict(model, points), classes)
    if wanted == "probabilities":
        return Outputs(probability(model, points), classes)
    # For many classes, scikit-learn's roc_auc_score accepts nothing but probabilities.
    is_calibrated = isinstance(model, Fitted) and model.has_probabilities
    if wanted == "y_score" and is_calibrated and len(classes) > 2:  # type: ignore[arg-type]
        return Outputs(probability(model, points), classes)
    return Outputs(decision(model, points), classes)


def scored(score: Score | None, truth: Array, outputs: Outputs) -> float:
    """`score` of the outputs; by default, accuracy or R²."""
    values, classes = outputs
    if score is None:
        return (r_squared if classes is None else accuracy)(truth, values)
    module = str(getattr(getattr(score, "func", score), "__module__", ""))
    if module.startswith("fsvm.") and "classes" in _parameters(score):
        return float(score(truth, values, classes=classes))  # type: ignore[call-arg]
    if module.startswith("sklearn.") and values.shape[1:] == (2,):
        values = values[:, 1]  # for two classes, its metrics take the second one's column
    return float(score(truth, values))
