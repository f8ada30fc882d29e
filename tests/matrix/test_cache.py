"""The cache of kernel values, against a matrix that is all in memory."""

import numpy as np
import pytest

from fsvm.matrix.cache import Allowance, RowCache

SIZE = 90
K = np.random.default_rng(0).normal(size=(SIZE, SIZE))
POINTS = np.arange(0, SIZE, 2)
EVERYWHERE = np.arange(len(POINTS))


class Counted:
    """A cache of K's even columns, and the number of times that each value has been computed."""

    def __init__(self, megabytes=1.0):
        self.cache = RowCache(SIZE, POINTS, np.float64, Allowance(megabytes))
        self.times = np.zeros((SIZE, SIZE), int)

    def afresh(self, rows, weights, columns, keep_in=None):
        self.times[np.ix_(rows, columns)] += 1
        if keep_in is not None:
            keep_in[:] = K[np.ix_(rows, columns)]
        return weights @ K[np.ix_(rows, columns)]

    def check_product(self, rows, places):
        weights = np.cos(rows)
        found = self.cache.product(rows, weights, places, self.afresh)
        np.testing.assert_allclose(found, weights @ K[np.ix_(rows, POINTS[places])], atol=1e-12)


@pytest.mark.parametrize("megabytes", [0.001, 0.02, 0.08, 1])
def test_products_are_right_whichever_columns_were_asked_for_before(megabytes):
    random = np.random.default_rng(1)
    counted = Counted(megabytes)
    for _ in range(40):
        rows = random.permutation(SIZE)[: random.integers(25)]
        counted.check_product(rows, np.flatnonzero(random.random(len(POINTS)) < random.random()))
    assert counted.cache.used <= counted.cache.allowance.for_caches
    assert (counted.times.max() == 1) == (megabytes == 1)


def test_only_the_columns_that_are_asked_for_are_computed_and_take_memory():
    counted = Counted()
    counted.check_product(np.arange(30), EVERYWHERE[:10])
    assert counted.times.sum() == 30 * 10 == counted.cache.used / 8


def test_whole_rows_make_one_rectangle():
    counted = Counted()
    for first in range(0, 80, 5):
        counted.check_product(np.arange(first, first + 10), EVERYWHERE)
    assert len(counted.cache.rectangles) == 1


def test_known_rows_are_copied_only_if_they_have_every_column():
    counted = Counted()
    counted.check_product(np.arange(10), EVERYWHERE)
    counted.check_product(np.arange(20), EVERYWHERE[:30])
    rows = np.array([15, 3, 40, 7])
    for columns, expected in (([8, 2, 58], [15, 3, 7]), ([2, 60], [3, 7]), ([2, 3], [])):
        values = np.zeros((len(rows), len(columns)))
        is_known = counted.cache.copy_known(rows, np.array(columns), into=values)
        assert rows[is_known].tolist() == expected
        np.testing.assert_array_equal(values[is_known], K[np.ix_(rows[is_known], columns)])
