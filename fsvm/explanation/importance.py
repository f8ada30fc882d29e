"""Permutation importance: how much worse a model does when one column tells it nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm._base.currying import curried3
from fsvm.explanation.amounts import Amounts
from fsvm.layers.layer import kind_of_model
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points, PointsLike, is_opaque
from fsvm.points.labels import LabelsLike, encode_labels, spelt_as
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key
from fsvm.selection.metrics import accuracy
from fsvm.selection.mistakes import checked_score
from fsvm.selection.ranking import roc_auc
from fsvm.selection.scoring import Score, output_for, scored
from fsvm.svm.data import Data, as_data
from fsvm.svm.model import Model, as_model, classes_of, predict


@curried3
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
        score: As in `cross_validate`, and more must be better. By default it is R² or accuracy; or
            `roc_auc`, if always naming the commonest class would be as accurate as the model.
        repeats: The number of shuffles to average over.
        seed: Fixes the shuffles.

    Returns:
        Each column's name, or else its position, with its loss of score, largest first.

    Raises:
        ValueError: If the points have no columns, as strings do not, or the score is a loss.

    Examples:
        >>> from fsvm import dot, svc
        >>> rows = [{"noise": 0, "size": size} for size in range(8)]
        >>> model = svc(dot)(rows, list("aaaabbbb"))
        >>> list(importance(model, rows, list("aaaabbbb")))
        ['size', 'noise']
    """
    model = as_model(model)
    data = as_data(xs, targets)
    layout = layout_of(in_columns(data.points))
    if is_opaque(layout.points):
        raise ValueError("these points have no columns to shuffle; explain shows what moved one")
    classes = classes_of(model)
    if classes is not None:
        data = replace(data, given_targets=spelt_as(data.targets, classes.tolist()))
    detects = kind_of_model(model) == "one_class"
    score = checked_score(score, data, classes, detects=detects, chooses=True)
    if score is None and classes is not None and not _can_lose_accuracy(model, data):
        score = roc_auc
    generator = np.random.default_rng(seed)
    # Every column is shuffled in the same ways, so that chance does not decide their order.
    orders = [generator.permutation(len(data)) for _ in range(checks.whole("repeats", repeats))]

    def score_on(points: Points) -> float:
        return scored(score, data.targets, output_for(score)(model, points), classes)

    unshuffled_score = score_on(data.points)

    def loss_without(key: Key) -> float:
        """The mean fall in the score when the column of this name or position is shuffled."""
        in_every_row = np.ones((len(data), 1), bool)
        reordered = (layout.points[order] for order in orders)
        scores = [score_on(layout.with_cells_from(xs, [key], in_every_row)) for xs in reordered]
        return float(np.mean(unshuffled_score - np.array(scores)))

    losses = {key: loss_without(key) for key in layout.keys_in_use}
    return Amounts(sorted(losses.items(), key=lambda item: item[1], reverse=True))


def _can_lose_accuracy(model: Model, data: Data) -> bool:
    """Whether it beats always naming one class. If the other is rare, a good ranking may not."""
    _, codes = encode_labels(data.targets)
    commonest_share = float(np.bincount(codes).max() / len(data))
    # Rows of a single class cannot be ranked against any others.
    if commonest_share == 1:
        return True
    return accuracy(data.targets, predict(model, data.points)) > commonest_share
