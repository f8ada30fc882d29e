"""The ranks of `with_ranks`, against closed forms."""

import numpy as np
import pytest

import fsvm

END = np.sqrt(3)
FARES = fsvm.with_ranks({"fare": [0, 10, 30, 100, 500]})


def rank_of(fare):
    return FARES({"fare": fare})["rank(fare)"]


def test_the_quantiles_have_evenly_spaced_ranks():
    ranks = [rank_of(fare) for fare in (0, 10, 30, 100, 500)]
    assert ranks == pytest.approx([-END, -END / 2, 0, END / 2, END])


def test_ranks_between_quantiles_are_interpolated():
    assert rank_of(5) == pytest.approx(-0.75 * END)
    assert rank_of(200) == pytest.approx(0.625 * END)


def test_values_beyond_the_quantiles_have_the_end_ranks():
    assert rank_of(-7) == pytest.approx(-END)
    assert rank_of(1e9) == pytest.approx(END)


def test_each_column_has_its_own_quantiles_and_keeps_its_value():
    feature = fsvm.with_ranks({"fare": [0, 10, 500], "age": [20, 60]})
    record = {"age": 50, "decks": 2, "fare": 5}
    assert feature(record) == pytest.approx(record | {"rank(fare)": -END / 2, "rank(age)": END / 2})


def test_a_kernel_sees_the_ranks_of_a_column_given_by_position():
    kernel = fsvm.dot.on(fsvm.with_ranks({1: [0, 1, 9]}))
    # The ranks are √3/2 and −√3/2, whose product is −3/4.
    assert kernel([2, 5], [3, 0.5]) == pytest.approx(2 * 3 + 5 * 0.5 - 0.75)
