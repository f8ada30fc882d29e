"""Random samples of the rows, by class.

A *stratum* is a set of rows that should be spread evenly, which is usually a class. If the rows are
shuffled and then sorted by stratum, those at even steps through that order are a random sample in
which every stratum has its share.
"""

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.points.labels import LabelsLike, as_labels, encode_labels


def sampling_order(codes: Array, seed: int | np.random.Generator, first_of_each: int) -> Array:
    """The rows in a random order, in which a sample of any size is the first so many.

    `codes` has a number for each row's class. The classes take turns until each has given
    `first_of_each` rows, or has no more. So 0 gives a plain shuffle, a few keep a rare class from
    being missed, and `len(codes)` makes the classes equally common while their rows last.

    >>> codes = np.array([0] * 99 + [1])
    >>> sorted(codes[sampling_order(codes, seed=0, first_of_each=1)[:2]].tolist())
    [0, 1]
    """
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    turns = np.minimum(place_in_class(codes[shuffled]), first_of_each)
    return shuffled[np.argsort(turns, kind="stable")]


def place_in_class(codes: Array) -> Array:
    """For each row, the number of earlier rows of its class."""
    by_class = np.argsort(codes, kind="stable")
    sorted_codes = codes[by_class]
    places = np.empty(len(codes), int)
    places[by_class] = np.arange(len(codes)) - np.searchsorted(sorted_codes, sorted_codes)
    return places


def subsample(labels: LabelsLike | int, size: int, *, seed: int = 0) -> Array:
    """The sorted row numbers of a sample in which each class keeps its share, to within a point.

    Args:
        labels: Each row's label, or just the number of rows, not to stratify.
        size: The number of rows to take.
        seed: Fixes the random choices.

    Returns:
        An array of row numbers.

    Raises:
        ValueError: If the size is not from 1 to the number of rows.

    Examples:
        >>> len(subsample(list("aaaabb"), 3))
        3
    """
    rows = shuffled_within_strata(strata_of(labels), seed)
    size = checks.whole("size", size)
    if size > len(rows):
        raise ValueError(f"cannot take {size} of {len(rows)} points")
    # The order is cut into `size` equal runs. The middle of run i is at (i + ½)·n / size.
    middles = (2 * np.arange(size) + 1) * len(rows) // (2 * size)
    return np.sort(rows[middles])


def strata_of(labels: LabelsLike | int) -> Array:
    """Each row's stratum. A number in place of the labels means that many rows, all alike.

    The classes are numbered from 1. A label that occurs once, as most do in regression, cannot be
    spread over the folds, so all such rows form the stratum 0.
    """
    if isinstance(labels, int):
        codes = np.zeros(labels, int)
    else:
        _, codes = encode_labels(as_labels(labels))
    is_repeated = np.bincount(codes)[codes] > 1
    return np.where(is_repeated, codes + 1, 0)


def shuffled_within_strata(strata: Array, seed: int) -> Array:
    """The row numbers, sorted by stratum, and in a random order within each."""
    rows = np.random.default_rng(seed).permutation(len(strata))
    return rows[np.argsort(strata[rows], kind="stable")]
