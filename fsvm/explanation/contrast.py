"""Which one number to explain, for a model that may have many classes.

A *contrast* is the decision of one of its two-class parts, signed so as to favour a chosen class.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.layers.layered import innermost, layers_of
from fsvm.layers.questions import output_map
from fsvm.points.forms import Points
from fsvm.svm.expansion import in_chunks
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import class_pairs
from fsvm.svm.model import Model, classes_of, decision, part_decisions, predict


class Contrast(NamedTuple):
    """sign × the decision of one part. It favours `label` over `against`, or else over the rest."""

    part: int = 0
    sign: float = 1.0
    label: object = None
    against: object = None


def meaning_of(label: object, against: object) -> str:
    """What the sign of a contrast means, in words."""
    other = "the rest" if against is None else repr(against)
    return f"positive favours {label!r} over {other}"


def contrast_at(model: Model, point: Points, label: object, against: object) -> Contrast:
    """The contrast that the caller asked for. A class left as None is chosen for this one point."""
    classes = classes_of(model)
    if classes is None or len(classes) < 2:
        if label is not None or against is not None:
            raise ValueError("this model has no classes to choose between")
        return Contrast()
    labels = classes.tolist()
    favoured, rival = _classes_to_compare(model, point, labels, label, against)
    if rival is None:
        return Contrast(part=favoured, label=labels[favoured])
    part = class_pairs(len(labels)).index((min(favoured, rival), max(favoured, rival)))
    # A pair's own decision is positive for its later class.
    sign = 1.0 if favoured > rival else -1.0
    return Contrast(part, sign, labels[favoured], labels[rival])


def contrast_values(model: Model, contrast: Contrast, points: Points) -> Array:
    """The contrast's value at each point."""
    classes = classes_of(model)
    if classes is None or len(classes) <= 2:
        return contrast.sign * _one_decision_each(model, points)

    def of_part(chunk: Points) -> Array:
        # A view would keep the decisions of all the other parts in memory.
        return part_decisions(model, chunk)[:, contrast.part].copy()

    values = in_chunks(of_part, points, width=len(classes) ** 2)
    for layer in layers_of(model):
        if layer.step.changes_decisions:
            # The outermost sigmoid is fitted to the part's own decision, so no other counts.
            slope, offset = output_map(layer, contrast.part)
            return contrast.sign * (slope * values + offset)
    return contrast.sign * values


def _one_decision_each(model: Model, points: Points) -> Array:
    """The decisions of a model that has two classes or none."""
    decisions = decision(model, points).astype(float).reshape(points.shape[0], -1)
    if decisions.shape[1] == 1:
        return decisions[:, 0]
    if classes_of(model) is None:
        raise ValueError("the model gives several decisions for a point, but has no classes")
    # There is a column for each of the two classes, and the larger wins.
    return np.asarray(decisions[:, 1] - decisions[:, 0])


def _ranked_classes(model: Model, point: Points, classes: list[object]) -> list[object]:
    """The classes in the order in which they serve as defaults for `label` and `against`.

    With more than two, the predicted class comes first, and then the others by their decisions.
    """
    if len(classes) == 2:
        # A two-class decision is positive for the larger label, whichever is predicted.
        return classes[::-1]
    predicted = predict(model, point).tolist()[0]
    by_decision = [classes[place] for place in np.argsort(-decision(model, point)[0])]
    return [predicted, *(label for label in by_decision if label != predicted)]


def _classes_to_compare(
    model: Model, point: Points, classes: list[object], label: object, against: object
) -> tuple[int, int | None]:
    """The positions in `classes` of the class to explain and of its rival.

    The rival is None if the model sets each class against all the rest. A `label` or an `against`
    that the caller left as None is filled in from `_ranked_classes`.
    """
    for given in (label, against):
        if given is not None and given not in classes:
            raise ValueError(f"{given!r} is not among the model's classes, {classes}")
    ranked = _ranked_classes(model, point, classes)
    if label is None:
        label = next(each for each in ranked if each != against)
    if len(classes) > 2 and not isinstance(innermost(model), OneVsOne):
        if against is not None:
            raise ValueError("this model sets each class against all the rest; leave out against=")
        return classes.index(label), None
    if against is None:
        against = next(each for each in ranked if each != label)
    if label == against:
        raise ValueError("label and against must be different classes")
    return classes.index(label), classes.index(against)
