"""Probabilities of many classes are as sure as they are right, on fresh rows."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import log_loss

import fsvm as f
from fsvm.layers.calibrated import CALIBRATED


def sureness_and_loss(learn, xs, labels, count):
    """On the rows after the first `count`: the mean top probability less the accuracy; the loss."""
    chances = f.probability(learn(xs[:count], labels[:count]), xs[count:])
    right = np.mean(chances.argmax(axis=1) == labels[count:])
    return chances.max(axis=1).mean() - right, log_loss(labels[count:], chances)


def blobs(classes, spread):
    xs, labels = make_blobs(
        classes * 40, 6, centers=classes, cluster_std=spread, shuffle=False, random_state=0
    )
    in_turn = np.argsort(np.arange(len(labels)) % 40, kind="stable")
    return xs[in_turn], labels[in_turn]


@pytest.mark.parametrize("strategy", [f.one_vs_one, f.one_vs_all])
@pytest.mark.parametrize(
    ("data", "count"),
    [
        (blobs(15, 1.0), 60),
        (blobs(12, 5.0), 96),
        ([each[:500] for each in load_digits(return_X_y=True)], 100),
    ],
    ids=["apart", "overlapping", "digits"],
)
def test_small_classes_are_about_as_sure_as_they_are_right(strategy, data, count):
    learn = strategy(f.svc(f.radial_bias(f.median_sigma(data[0])), C=10))
    excess, loss = sureness_and_loss(f.calibrated(learn), *data, count)
    _, libsvms_loss = sureness_and_loss(CALIBRATED(learn, as_libsvm=True), *data, count)
    assert abs(excess) < 0.15
    assert loss <= libsvms_loss


def test_labels_that_are_noise_are_not_made_sure():
    random = np.random.default_rng(0)
    xs, labels = random.normal(size=(400, 4)), np.arange(400) % 8
    _, loss = sureness_and_loss(f.calibrated(f.svc(f.radial_bias(3.0))), xs, labels, 80)
    assert loss < np.log(8) + 0.1
