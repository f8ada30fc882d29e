"""Each of tuning's rules of thumb does what it is there for."""

import numpy as np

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
