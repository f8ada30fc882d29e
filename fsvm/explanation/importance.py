"""Permutation importance: how much worse a model does when one column tells it nothing."""

from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm._base.errors import warn
from fsvm.explanation.amounts import Amounts
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points, PointsLike
from fsvm.points.labels import LabelsLike, encode_labels
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key
from fsvm.selection.metrics import accuracy
from fsvm.selection.mistakes import warn_if_a_loss, warn_if_denied_probabilities
from fsvm.selection.scoring import outputs_of, scored
from fsvm.selection.signatures import Score, wanted_by
from fsvm.svm.data import Data, as_data
from fsvm.svm.model import Model, as_model, classes_of, predict

# If one class has this share of the rows, a model may rank them well and yet gain no accuracy.
UNEVEN_SHARE = 0.8


def importance(
    model: Model,
    xs: PointsLike,
    targets: LabelsLike,
    *,
    score: Score | None = None,
    repeats: int = 5,
    seed: int = 0,
) -> dict[Any, float]:
    """How much the model's score falls when each column in turn is shuffled.

    Columns that carry the same information stand in for each other, so each may seem unimportant.

    Args:
        model: A trained model.
        xs: Points that it was not trained on.
        targets: Their labels or values.
        score: As in `cross_validate`; by default, accuracy or R².
        repeats: The number of shuffles to average over.
        seed: Fixes the shuffles.

    Returns:
        Each column's name, or else its position, with its loss of score, largest first.

    Raises:
        ValueError: If the points have no columns, as strings do not.

    Examples:
        >>> from fsvm import dot, svc
        >>> rows = [{"noise": 0, "size": size} for size in range(8)]
        >>> model = svc(dot)(rows, list("aaaabbbb"))
        >>> list(importance(model, rows, list("aaaabbbb")))
        ['size', 'noise']
    """
    model = as_model(model)
    data = as_data(xs, targets)
    wanted = wanted_by(score)
    layout = layout_of(in_columns(data.points))
    if layout.is_opaque:
        raise ValueError("these points have no columns to shuffle; explain shows what moved one")
    every_row = np.arange(len(data))
    regresses = classes_of(model) is None
    warn_if_a_loss(score, data, every_row, regresses)
    warn_if_denied_probabilities(score, data, every_row, regresses)
    if score is None and not regresses:
        _warn_if_accuracy_cannot_move(model, data)
    generator = np.random.default_rng(seed)
    # Every column is shuffled in the same ways, so that chance does not decide their order.
    orders = [generator.permutation(len(data)) for _ in range(checks.whole("repeats", repeats))]

    def score_on(points: Points) -> float:
        return scored(score, data.targets, outputs_of(model, points, wanted))

    unshuffled_score = score_on(data.points)

    def loss_without(key: Key) -> float:
        """The mean fall in the score when the column of this name or position is shuffled."""
        scores = [score_on(layout.with_column_reordered(key, order)) for order in orders]
        return float(np.mean(unshuffled_score - np.array(scores)))

    losses = {key: loss_without(key) for key in layout.keys_in_use}
    return Amounts(sorted(losses.items(), key=lambda item: item[1], reverse=True))


def _warn_if_accuracy_cannot_move(model: Model, data: Data) -> None:
    """Warn if the model does no better than naming one class, as it may when the other is rare."""
    predictions = predict(model, data.points)
    predicted = set(predictions.tolist())
    _, codes = encode_labels(data.targets)
    commonest_share = np.bincount(codes).max() / len(data)
    is_uneven = UNEVEN_SHARE <= commonest_share < 1
    if len(predicted) == 1:
        warn(
            f"the model predicts {predicted.pop()!r} for every row, so accuracy cannot show which "
            "columns it uses; give score=roc_auc"
        )
    elif is_uneven and accuracy(data.targets, predictions) <= commonest_share:
        warn(
            "the model is no more accurate than always naming the commonest class, so accuracy "
            "cannot show which columns it uses; give score=roc_auc"
        )
