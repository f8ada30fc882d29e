"""Seeded folds and subsamples that keep the classes' proportions."""

from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.points.labels import as_labels, encode_labels, group_codes


def _strata(labels: Any) -> Array:
    """Each row's class, from 1. Labels that occur once, as in regression, form the class 0."""
    codes = (
        np.zeros(labels, int) if isinstance(labels, int) else encode_labels(as_labels(labels))[1]
    )
    return np.where(np.bincount(codes)[codes] > 1, codes + 1, 0)


def _shuffled_by_class(labels: Any, seed: int) -> Array:
    strata = _strata(labels)
    rows = np.random.default_rng(seed).permutation(len(strata))
    return rows[np.argsort(strata[rows], kind="stable")]


def _fold_by_group(strata: Array, groups: Array, k: int, seed: int) -> Array:
    """Each group in turn, largest first, joins the fold that has least of its classes so far."""
    if len(groups) != len(strata):
        raise ValueError(f"lengths differ: {len(strata)} labels, but {len(groups)} groups")
    sizes, totals = np.bincount(groups), np.bincount(strata)
    if k > len(sizes):
        raise ValueError(f"{len(sizes)} groups cannot make {k} folds")
    members = np.split(strata[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    shares, counts, chosen = np.zeros((k, len(totals))), np.zeros(k), np.zeros(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        own = members[group]
        fold = chosen[group] = np.lexsort((counts, shares[:, own] @ (1 / totals[own])))[0]
        np.add.at(shares[fold], own, 1 / totals[own])
        counts[fold] += len(own)
    return chosen[groups]


def folds(
    labels: Any, k: int = 5, *, seed: int = 0, groups: Any = None
) -> list[tuple[Array, Array]]:
    """Split the rows into k folds, each with about the same share of every class.

    Args:
        labels: Each row's label, or just the number of rows, not to stratify.
        k: The number of folds.
        seed: Fixes the shuffle.
        groups: A label for each row. Rows of one group go in one fold.

    Returns:
        k pairs of (training rows, test rows).

    Raises:
        ValueError: If there are fewer rows or groups than folds.

    Examples:
        >>> [len(test) for train, test in folds(list("aaabbbb"), 3)]
        [3, 2, 2]
    """
    rows, k = _shuffled_by_class(labels, seed), checks.whole("the number of folds", k, 2)
    if k > len(rows):
        raise ValueError(f"{len(rows)} points cannot make {k} folds")
    if groups is None:
        fold = np.argsort(rows) % k
    else:
        fold = _fold_by_group(_strata(labels), group_codes(groups), k, seed)
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(k)]


def subsample(labels: Any, size: int, *, seed: int = 0) -> Array:
    """The sorted row numbers of a sample in which each class keeps its share, to within a point.

    Args:
        labels: A label for each row.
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
    rows, size = _shuffled_by_class(labels, seed), checks.whole("size", size)
    if size > len(rows):
        raise ValueError(f"cannot take {size} of {len(rows)} points")
    return np.sort(rows[(2 * np.arange(size) + 1) * len(rows) // (2 * size)])
