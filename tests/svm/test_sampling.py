import numpy as np
import pytest

from fsvm.svm.sampling import sampling_order

CODES = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [900, 98, 2]))


@pytest.mark.parametrize(
    ("first_of_each", "size", "counts"), [(3, 8, [3, 3, 2]), (1000, 102, [50, 50, 2])]
)
def test_the_classes_take_turns_while_their_rows_last(first_of_each, size, counts):
    order = sampling_order(CODES, 0, first_of_each)
    assert sorted(order) == list(range(1000))
    assert np.bincount(CODES[order[:size]]).tolist() == counts


def test_the_other_rows_come_as_often_as_their_classes_are_common():
    assert np.mean(CODES[sampling_order(CODES, 0, 3)[8:308]] == 1) == pytest.approx(0.1, abs=0.04)
