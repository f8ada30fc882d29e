"""Each of tuning's rules of thumb does what it is there for."""

import numpy as np
import pytest

import fsvm


def spread_of_noise_factors(seed):
    """The deviation of the tuned factors' logarithms, over seven columns that mean nothing."""
    random = np.random.default_rng(seed)
    xs = random.normal(size=(80, 8))
    labels = xs[:, 0] + 0.7 * random.normal(size=80) > 0
    kernel = fsvm.radial_bias(1.0).on(fsvm.scaled(dict.fromkeys(range(8), 0.3)))
    parameters = fsvm.tune(fsvm.svc(kernel), xs, labels).parameters
    return np.log([parameters[f"factor_{column}"] for column in range(1, 8)]).std()


def test_the_factors_of_noise_columns_stay_together():
    # The mean is about 0.2 with the prior on the factors, and about 0.8 without it.
    assert np.mean([spread_of_noise_factors(seed) for seed in range(4)]) < 0.45


def test_rare_classes_are_in_the_sample():
    labels = np.repeat([0, 1, 2], [1964, 30, 6])
    xs = np.random.default_rng(0).normal(size=(2000, 2)) + labels[:, None]
    tuning = fsvm.tune(fsvm.svc(fsvm.radial_bias(1.0)), xs, labels, sample=120, rounds=0)
    common, rare, rarest = np.bincount(labels[tuning.rows], minlength=3)
    # A quarter of the sample is shared equally, which is ten rows for each class that has them.
    assert rare >= 10
    assert rarest == 6
    # The rest is drawn by chance, so the common class still has most of the rows.
    assert common >= 95
    assert len(set(tuning.rows)) == 120


def first_kernel(rows):
    """The kernel that `automatic` starts from, which it keeps if it has no time to tune."""
    labels = np.arange(len(rows)) % 2
    with pytest.warns(UserWarning, match="nothing was tuned"):
        return fsvm.automatic(fsvm.svc, time_limit=0)(rows, labels).kernel


def test_the_first_kernel_has_a_part_with_equal_scales():
    kernel = first_kernel(np.random.default_rng(0).uniform(size=(40, 4)))
    x, y = np.zeros(4), np.array([0.6, -0.3, 0.1, 0.0])
    # With four columns, each factor is 1/2, and the rate of the equally scaled part is 1.
    own_scales = fsvm.radial_bias(1.0)(x / 2, y / 2) + 0.3 * np.exp(-np.linalg.norm(y / 2))
    equal_scales = np.exp(-np.abs(y).sum())
    assert kernel(x, y) == pytest.approx(own_scales + equal_scales)


def test_columns_that_are_skewed_either_way_get_ranks():
    random = np.random.default_rng(0)
    rows = [
        {"even": random.uniform(), "high": random.lognormal(), "low": -random.lognormal()}
        for _ in range(60)
    ]
    ranked = {name for name in first_kernel(rows).parameters if "rank" in name}
    assert ranked == {"factor_rank(high)", "factor_rank(low)"}


def test_a_column_that_is_mostly_zero_still_gets_ranks():
    gains = [0.0] * 54 + [1.0, 2.0, 5.0, 20.0, 90.0, 400.0]
    kernel = first_kernel([{"gain": gain} for gain in gains])
    assert "factor_rank(gain)" in kernel.parameters
