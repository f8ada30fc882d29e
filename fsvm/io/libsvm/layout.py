"""A model's coefficients and biases, arranged as LIBSVM and scikit-learn arrange them.

Both they and fsvm train one machine for each pair of classes. The conventions differ in three ways.

- Pairs run (0, 1), (0, 2)... by code for us, and by rank for them.
- Our decision is positive for the class with the larger code. Theirs is positive for the class with
  the smaller rank. So each of their decisions is one of ours, times a sign.
- With k classes, they group the support vectors by rank, and give each k − 1 coefficients: one for
  its machine against each of the other classes, in order of rank.
"""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.svm.machine import Machine
from fsvm.svm.many_classes.one_vs_one import OneVsOne
from fsvm.svm.many_classes.parts import Fused, class_pairs


class LibsvmArrays(NamedTuple):
    """A model's numbers in LIBSVM's arrangement.

    Attributes:
        positions: For each of their support vectors, its position among the model's own.
        counts: The number of support vectors of each rank.
        coefficients: A row of coefficients β for each of their support vectors.
        biases: The bias of each of their pairs.
    """

    positions: Array
    counts: Array
    coefficients: Array
    biases: Array


def class_order(model: Machine | OneVsOne) -> Array:
    """The order of classes under which LIBSVM settles ties as the model does."""
    if isinstance(model, Machine):
        # LIBSVM gives a decision of exactly zero to the class that is listed second.
        # Ours gives the larger label to any decision above its threshold.
        zero_means_larger_label = model.threshold < 0
        return np.array([0, 1] if zero_means_larger_label else [1, 0])
    if model.order is None:
        return np.arange(len(model.classes))
    return model.order


def our_parts(order: Array) -> tuple[Array, Array]:
    """For each of LIBSVM's pairs, the number of our part, and the sign between the two decisions.

    >>> parts, signs = our_parts(np.array([2, 0, 1]))
    >>> parts.tolist(), signs.tolist()
    ([1, 2, 0], [1.0, 1.0, -1.0])
    """
    part_of_codes = {codes: part for part, codes in enumerate(class_pairs(len(order)))}
    code_of_rank = order.tolist()
    parts = []
    signs = []
    for first_rank, second_rank in class_pairs(len(order)):
        their_positive = code_of_rank[first_rank]
        their_negative = code_of_rank[second_rank]
        our_negative, our_positive = sorted((their_positive, their_negative))
        parts.append(part_of_codes[our_negative, our_positive])
        signs.append(1.0 if their_positive == our_positive else -1.0)
    return np.array(parts), np.array(signs)


def coefficient_columns(ranks: Array, first_rank: int, second_rank: int) -> Array:
    """The column that holds each support vector's coefficient for one pair's machine.

    `ranks` gives the support vectors' classes, each of which is `first_rank` or `second_rank`.

    The column is the rank of the other class in the pair. A support vector has no column for its
    own class, so the columns of the later classes are one place to the left.
    """
    return np.where(ranks == first_rank, second_rank - 1, first_rank)


def libsvm_arrays(model: Machine | OneVsOne, order: Array) -> LibsvmArrays:
    """The model's coefficients and biases, for classes listed in this order."""
    if isinstance(model, OneVsOne):
        fused = model.parts
        assert isinstance(fused, Fused)
        # A `Fused` keeps each support vector once, class after class, and `sizes` counts them.
        codes = np.repeat(np.arange(len(order)), fused.sizes)
        return _by_rank(order, codes, terms=list(fused.terms()), biases=fused.biases)

    positions = np.arange(len(model.coefficients))
    biases = np.array([model.bias])
    if model.classes is None:
        # Regression and one-class models have no classes to order, so nothing moves.
        return LibsvmArrays(
            positions=positions,
            counts=np.array([len(positions)]),
            coefficients=model.coefficients[:, None],
            biases=biases,
        )
    # A coefficient is β = y·α with α > 0, so its sign tells the support vector's class.
    codes = np.where(model.coefficients > 0, 1, 0)
    return _by_rank(order, codes, terms=[(positions, model.coefficients)], biases=biases)


def _by_rank(
    order: Array, codes: Array, terms: list[tuple[Array, Array]], biases: Array
) -> LibsvmArrays:
    """A classifier's numbers, moved from our arrangement to LIBSVM's.

    Args:
        order: The code of each rank.
        codes: The class of each support vector.
        terms: For each of our parts, the positions of its support vectors, and their coefficients.
        biases: The bias of each of our parts.
    """
    class_count = len(order)
    rank_of_code = np.argsort(order)
    ranks = rank_of_code[codes]
    parts, signs = our_parts(order)

    table = np.zeros((len(codes), class_count - 1))
    for (first_rank, second_rank), part, sign in zip(
        class_pairs(class_count), parts, signs, strict=True
    ):
        rows, coefficients = terms[part]
        columns = coefficient_columns(ranks[rows], first_rank, second_rank)
        table[rows, columns] = sign * coefficients

    positions = np.argsort(ranks, kind="stable")
    return LibsvmArrays(
        positions=positions,
        counts=np.bincount(ranks, minlength=class_count),
        coefficients=table[positions],
        biases=signs * biases[parts],
    )
