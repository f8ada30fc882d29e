"""Sigmoids that are fitted at once, and points that are coupled at once, do not sway each other."""

import numpy as np
import pytest
from scipy import optimize, special

from fsvm.layers.platt import LEAST_SLOPE, Sample, couple, fit_sigmoids, soft_targets


def sample(size, separation, unit=1.0):
    random = np.random.default_rng(size)
    positive = np.arange(size) % 3 == 0
    scores = unit * (random.normal(size=size) + separation * positive)
    return Sample(scores, positive, random.uniform(1, 3, size))


def likeliest(scores, positive, weights):
    targets = soft_targets(positive, weights)

    def loss(theta):
        logits = theta[0] * scores + theta[1]
        return weights @ (np.logaddexp(0, logits) - targets * logits)

    return optimize.minimize(loss, [0, 0], tol=1e-9).x


def test_each_sigmoid_is_the_likeliest_for_its_own_sample():
    samples = [sample(40, 1), sample(7, 3), sample(300, 12), sample(90, 2, unit=0.01)]
    found = np.column_stack(fit_sigmoids(samples))
    assert found == pytest.approx(np.array([likeliest(*each) for each in samples]), rel=1e-3)


def test_scores_that_say_nothing_get_a_flat_sigmoid_and_spoil_no_other():
    useless = [sample(30, -4), sample(31, 2, unit=0.0)]
    slopes, offsets = fit_sigmoids([*useless, sample(50, 2)])
    shares = [np.average(each.positive, weights=each.weights) for each in useless]
    assert (slopes[:2] > 0).all() and (slopes[:2] <= LEAST_SLOPE).all()
    assert special.expit(offsets[:2]) == pytest.approx(shares, abs=0.02)
    assert [slopes[2], offsets[2]] == pytest.approx(likeliest(*sample(50, 2)), rel=1e-3)


def test_a_point_is_coupled_as_it_would_be_alone():
    later_wins = np.random.default_rng(0).beta(0.4, 0.4, size=(30, 10))
    alone = np.vstack([couple(row[None], 5, None) for row in later_wins])
    assert couple(later_wins, 5, None) == pytest.approx(alone, abs=1e-12)
