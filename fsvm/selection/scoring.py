"""What a score must be given, and how.

Scoring has two steps: `output_for(score)` is applied to a model, and `scored` judges the result.
They are apart because a worker takes the first, and the score may be a lambda that cannot be sent
there.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm.layers.held_out import Output, model_and_points
from fsvm.layers.questions import has_probabilities
from fsvm.points.forms import Points
from fsvm.selection.metrics import accuracy, positive_class, r_squared
from fsvm.selection.ranking import require_known_labels
from fsvm.selection.scorers import by_scorer
from fsvm.svm.model import Model, classes_of, decision, predict, probability

Score: TypeAlias = Callable[..., float]


def ranking(model: Model, points: Points) -> Array:
    """scikit-learn's `y_score`: decisions, or for many classes, any probabilities."""
    classes = classes_of(model)
    has_many_classes = classes is not None and len(classes) > 2
    output = probability if has_many_classes and has_probabilities(model) else decision
    return output(model, points)


# The name of a metric's second parameter says what it takes. Any other name takes predictions.
OUTPUT_BY_PARAMETER: dict[str, Output] = {
    "decisions": decision,
    "pred_decision": decision,
    "y_score": ranking,
    "probabilities": probability,
    "y_proba": probability,
    "y_prob": probability,
}
# These take probabilities, but some versions of scikit-learn call their second parameter y_pred.
TAKE_PROBABILITIES = ("sklearn.log_loss", "sklearn.d2_log_loss_score")


def output_for(score: Score | None) -> Output:
    """The function of a model and points whose result this score judges."""
    if score is None:
        return predict
    if not callable(score):
        raise TypeError(
            "score= takes a function, such as roc_auc or scikit-learn's get_scorer(name), "
            f"not {score!r:.40}"
        )
    if _origin(score) in TAKE_PROBABILITIES:
        return probability
    parameters = _parameters(score)
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    required = [each for each in positional if each.default is each.empty]
    names = [each.name for each in parameters]
    if names[:1] == ["estimator"] or len(required) == 3:
        return model_and_points
    return OUTPUT_BY_PARAMETER.get(names[1], predict) if len(names) > 1 else predict


def with_positive_class(score: Score, truth: Array, classes: Array) -> Score:
    """The score, told which of two classes to judge, if it judges one and has not been told.

    All the rows decide that at once, since one fold's few rows might decide otherwise.
    """
    if len(classes) != 2:
        return score
    labels = classes.tolist()
    defaults = _defaults(score)
    if _origin(score).startswith("fsvm.") and "positive" in defaults:
        return partial(score, positive=positive_class(truth, labels, defaults["positive"]))
    if not _origin(score).startswith("sklearn.") or "pos_label" not in defaults:
        return score
    averages_classes = output_for(score) is predict and defaults.get("average") != "binary"
    if averages_classes or defaults["pos_label"] in labels:
        return score
    # Where either class gives the same score, scikit-learn's default is None. Elsewhere it is 1.
    if defaults["pos_label"] is None:
        return partial(score, pos_label=labels[1])
    named = None if defaults["pos_label"] == 1 else defaults["pos_label"]
    return partial(score, pos_label=positive_class(truth, labels, named))


def scored(score: Score | None, truth: Array, outputs: Any, classes: Array | None) -> float:
    """The score of what `output_for(score)` gave, from a model with these classes."""
    if score is None:
        return r_squared(truth, outputs) if classes is None else accuracy(truth, outputs)
    output = output_for(score)
    if output is model_and_points:
        model, points = outputs
        return by_scorer(score, model, points, truth)
    if _origin(score).startswith("fsvm.") and "classes" in _defaults(score):
        # A fold may lack a class, so our scores are told which class each column stands for.
        return float(score(truth, outputs, classes=classes))
    if _origin(score).startswith("sklearn.") and classes is not None and output is not predict:
        return _by_sklearn_metric(score, truth, outputs, classes)
    return float(score(truth, outputs))


def _by_sklearn_metric(metric: Score, truth: Array, outputs: Array, classes: Array) -> float:
    """One of scikit-learn's metrics of decisions or probabilities, given the form that it takes."""
    defaults = _defaults(metric)
    labels = classes.tolist()
    occurring = set(truth.tolist())
    require_known_labels(occurring, labels)
    if len(occurring) < len(labels) and defaults.get("labels", labels) is None:
        # These rows lack a class, so the metric cannot tell which class each column stands for.
        metric = partial(metric, labels=classes)
    if len(labels) == 2:
        # It takes one column, which speaks for `pos_label`. A decision speaks for the later class.
        columns = outputs if outputs.ndim == 2 else np.column_stack([-outputs, outputs])
        outputs = columns[:, 0 if defaults.get("pos_label") == labels[0] else 1]
    elif _origin(metric) == "sklearn.roc_auc_score" and defaults["multi_class"] != "ovo":
        # Given a column of 0 and 1 for each class, it ranks each against the rest, by any outputs.
        truth = np.asarray(truth[:, None] == classes, dtype=int)
    return float(metric(truth, outputs))


def _parameters(score: Score) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(score).parameters.values())
    except (TypeError, ValueError):
        # Some built-in functions have no signature.
        return []


def _defaults(score: Score) -> dict[str, object]:
    """Each of the score's parameters, with its default, or the value that a partial gives it."""
    return {parameter.name: parameter.default for parameter in _parameters(score)}


def _origin(score: Score) -> str:
    """The package and the name of the function behind any partials, as in "sklearn.log_loss"."""
    while isinstance(score, partial | toolz.curry):
        score = score.func
    package, _, _ = str(getattr(score, "__module__", "")).partition(".")
    return f"{package}.{getattr(score, '__name__', '')}"
