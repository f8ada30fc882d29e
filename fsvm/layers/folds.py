"""Seeded folds that keep the classes' proportions, and the rows of each group together."""

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.points.labels import LabelsLike, as_groups, encode_labels
from fsvm.svm.sampling import shuffled_within_strata, strata_of

# Two sums that differ by less than this share are tied. Rounding differs between machines, so if
# it broke the tie, one seed would give different folds.
TIE = 1e-9


def folds(
    labels: LabelsLike | int, k: int = 5, *, seed: int = 0, groups: LabelsLike | None = None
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
    strata = strata_of(labels)
    rows = shuffled_within_strata(strata, seed)
    k = checks.whole("the number of folds", k, 2)
    if k > len(rows):
        raise ValueError(f"{len(rows)} points cannot make {k} folds")
    if groups is None:
        fold_of_row = _dealt_in_turn(strata, rows, k)
    else:
        _, group_codes = encode_labels(as_groups(groups))
        fold_of_row = _folds_of_whole_groups(strata, group_codes, k, seed)
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(k)
    ]


def _dealt_in_turn(strata: Array, rows: Array, k: int) -> Array:
    """Each row's fold, when the shuffled `rows` go to each fold in turn.

    If a fold tests one more row of a class than of its equal, it trains on one fewer. The model
    then leans towards the other class, and scores far too low. So, as in LIBSVM, classes of about
    one size give their odd rows to the same folds.
    """
    sizes = np.bincount(strata)
    own_starts = sizes.cumsum() - sizes
    whole_rounds = sizes // k
    _, first_alike, likeness = np.unique(whole_rounds, return_index=True, return_inverse=True)
    # Strata too small to reach every fold go on from each other, so that no fold is left empty.
    starts = np.where(whole_rounds > 0, own_starts[first_alike[likeness]], own_starts)
    place_in_stratum = np.argsort(rows) - own_starts[strata]
    return np.asarray((starts[strata] + place_in_stratum) % k)


def _folds_of_whole_groups(strata: Array, groups: Array, k: int, seed: int) -> Array:
    """Each row's fold, when the rows of a group must stay together.

    The method is greedy, and aims to spread each stratum evenly. Each group in turn joins the fold
    that so far holds the smallest share of the strata to which the group's rows belong. In a tie,
    it joins the fold with the fewest rows.
    """
    if len(groups) != len(strata):
        raise ValueError(f"lengths differ: {len(strata)} labels, but {len(groups)} groups")
    group_sizes = np.bincount(groups)
    if k > len(group_sizes):
        raise ValueError(f"{len(group_sizes)} groups cannot make {k} folds")
    stratum_sizes = np.bincount(strata)
    strata_by_group = np.split(strata[np.argsort(groups, kind="stable")], group_sizes.cumsum()[:-1])

    # shares[f, s] is the share of stratum s that fold f holds so far.
    shares = np.zeros((k, len(stratum_sizes)))
    fold_sizes = np.zeros(k)
    fold_of_group = np.zeros(len(group_sizes), int)
    for group in _largest_first(group_sizes, seed):
        own_strata = strata_by_group[group]
        # Each row counts as a share of its stratum, so a rare class matters as much as any other.
        own_shares = 1 / stratum_sizes[own_strata]
        overlaps = shares[:, own_strata] @ own_shares
        is_least = overlaps <= overlaps.min() * (1 + TIE)
        fold = np.argmin(np.where(is_least, fold_sizes, np.inf))
        fold_of_group[group] = fold
        np.add.at(shares[fold], own_strata, own_shares)
        fold_sizes[fold] += len(own_strata)
    return fold_of_group[groups]


def _largest_first(group_sizes: Array, seed: int) -> Array:
    """The groups by falling size, with ties shuffled. The small ones then even the folds out."""
    shuffled = np.random.default_rng(seed).permutation(len(group_sizes))
    return shuffled[np.argsort(-group_sizes[shuffled], kind="stable")]
