"""Giving a classifier's outputs to scikit-learn's metrics, in the forms that they take.

For two classes they take one column, which speaks for the class `pos_label`. For more they take a
column for each class, and `roc_auc_score` must be told how to combine the classes.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.selection.signatures import Score, ScoreInput, origin_of, parameters_of, wanted_by

# This is scikit-learn's default for `pos_label`, where it has one.
USUAL_POSITIVE_LABEL = 1


def by_sklearn_metric(metric: Score, truth: Array, values: Array, classes: Array) -> float:
    """One of scikit-learn's own metrics, or a partial of one, on a classifier's outputs."""
    settings = {name: parameter.default for name, parameter in parameters_of(metric).items()}
    labels = classes.tolist()
    takes_predictions = wanted_by(metric) is ScoreInput.PREDICTIONS
    options: dict[str, object] = {}

    averages_classes = takes_predictions and settings.get("average") != "binary"
    if len(labels) == 2 and "pos_label" in settings and not averages_classes:
        options["pos_label"] = _positive_label(settings["pos_label"], labels)
    if takes_predictions:
        return float(metric(truth, values, **options))

    occurring = set(truth.tolist())
    if unknown := occurring - set(labels):
        raise ValueError(f"the label {unknown.pop()!r} is not among the model's classes, {labels}")
    if len(occurring) < len(labels) and "labels" in settings and settings["labels"] is None:
        # These rows lack a class, so the metric cannot tell which class each column stands for.
        options["labels"] = classes

    _, name = origin_of(metric)
    if len(labels) == 2:
        values = _column_for(values, is_first_class=options.get("pos_label") == labels[0])
    elif name == "roc_auc_score" and settings["multi_class"] != "ovo":
        # In this form it ranks each class against the rest, and takes decisions too.
        truth = _memberships(truth, classes)
    return by_any_metric(lambda *pair: metric(*pair, **options), truth, values, classes)


def by_any_metric(metric: Score, truth: Array, values: Array, classes: Array) -> float:
    """A function of the caller's, on decisions or probabilities.

    It gets a probability for each class. But it may hand them to one of scikit-learn's metrics,
    which refuses that form, and then it is given the form that those take.
    """
    try:
        return float(metric(truth, values))
    except ValueError as error:
        if values.shape[1:] == (2,):
            return float(metric(truth, values[:, 1]))
        if "multi_class must be" in str(error):
            return float(metric(_memberships(truth, classes), values))
        if "need to be probabilities" in str(error):
            raise ValueError(
                "this score needs probabilities for more than two classes; use score=roc_auc, or "
                "train with calibrated(learner), and call a lambda's second parameter probabilities"
            ) from error
        raise


def _positive_label(setting: object, labels: list[object]) -> object:
    """The metric's own `pos_label`, or the larger label if that is a default which names none."""
    is_a_default = setting is None or setting == USUAL_POSITIVE_LABEL
    return labels[1] if is_a_default and setting not in labels else setting


def _column_for(values: Array, is_first_class: bool) -> Array:
    """The outputs for one of two classes. A decision is positive for the second."""
    if values.ndim == 2:
        return values[:, 0 if is_first_class else 1]
    return -values if is_first_class else values


def _memberships(truth: Array, classes: Array) -> Array:
    """A column for each class, with 1 in the rows of that class and 0 in the others."""
    return np.asarray(truth[:, None] == classes, dtype=int)
