"""Random samples of the rows, which miss no class."""

import numpy as np

from fsvm._base.arrays import Array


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
