"""A model's numbers as LIBSVM and scikit-learn lay them out.

Their classes come in an `order`, each pair's decision is positive for the earlier one, and a
support vector has one coefficient for each of the other classes.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.combinators.one_vs_one import OneVsOne
from fsvm.models.machine import Machine
from fsvm.models.parts import Fused, pairs


class Layout(NamedTuple):
    positions: Array  # among the model's support vectors, class by class
    counts: Array
    coefficients: Array
    biases: Array


def class_order(model: Machine | OneVsOne) -> Array:
    """The order of classes under which LIBSVM settles ties as the model does."""
    if isinstance(model, Machine):
        return np.array([0, 1] if model.threshold < 0 else [1, 0])
    return np.arange(len(model.classes)) if model.order is None else model.order


def our_parts(order: Array) -> tuple[Array, Array]:
    """For each of their pairs, our part, and the sign between its decision and theirs."""
    place = {pair: at for at, pair in enumerate(pairs(len(order)))}
    theirs = [(int(order[p]), int(order[q])) for p, q in pairs(len(order))]
    parts = [place[min(pair), max(pair)] for pair in theirs]
    return np.array(parts), np.array([1.0 if first > second else -1.0 for first, second in theirs])


def layout(model: Machine | OneVsOne, order: Array) -> Layout:
    """The model's coefficients and biases, for classes listed in this order."""
    if isinstance(model, Machine):
        everyone, biases = np.arange(len(model.coefficients)), np.array([model.bias])
        if model.classes is None:
            return Layout(everyone, np.array([len(everyone)]), model.coefficients[:, None], biases)
        terms, groups = [(everyone, model.coefficients)], (model.coefficients > 0).astype(int)
    else:
        assert isinstance(model.parts, Fused)
        terms, biases = list(model.parts.terms()), model.parts.biases
        groups = np.repeat(np.arange(len(order)), model.parts.sizes)
    ranks, (parts, signs) = np.argsort(order)[groups], our_parts(order)
    coefficients = np.zeros((len(groups), len(order) - 1))
    for (p, q), part, sign in zip(pairs(len(order)), parts, signs, strict=True):
        at, values = terms[part]
        coefficients[at, np.where(ranks[at] == p, q - 1, p)] = sign * values
    positions, counts = np.argsort(ranks, kind="stable"), np.bincount(ranks, minlength=len(order))
    return Layout(positions, counts, coefficients[positions], signs * biases[parts])
