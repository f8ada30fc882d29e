"""A seed gives the same grouped folds on every machine."""

import numpy as np
import pytest

from fsvm import folds


@pytest.mark.parametrize("seed", range(5))
def test_rounding_does_not_break_a_tie_between_folds(seed):
    """These folds are often tied, and a tie must go to the fold with the fewest rows.

    Every group has one label, and all are of one size. So the greedy choice is the same whatever
    that size, though the sums behind it round differently.
    """
    labels = np.random.default_rng(seed).random(100) < 0.4
    expected = [test.tolist() for _, test in folds(labels, groups=np.arange(100))]
    for size in (3, 6, 7, 13):
        groups = np.repeat(np.arange(100), size)
        found = [
            np.unique(groups[test]).tolist() for _, test in folds(labels[groups], groups=groups)
        ]
        assert found == expected
