"""No threshold is absolute where the problem has a scale of its own."""

import numpy as np
import pytest
from support import blobs, wave

import fsvm as f

LINE = np.arange(50.0)
FACTORS = [1e-12, 1 / 50, 1e15]


@pytest.mark.parametrize(
    ("nu", "weight"), [(1e-5, 1), (1e-12, 1), *((0.01, factor) for factor in FACTORS)]
)
@pytest.mark.parametrize("kernel", [f.radial_bias(1.0), 1e-9 * f.radial_bias(0.01)], ids=str)
def test_one_class_finds_the_far_point(nu, weight, kernel):
    model = f.one_class(kernel, nu=nu)(LINE, weights=np.full(50, weight))
    assert f.predict(model, [1e6]) == -1 and (f.predict(model, LINE) == 1).mean() >= 1 - nu


@pytest.mark.parametrize("factor", FACTORS)
def test_the_scale_of_weights_changes_no_nu_model(factor):
    xs, labels = blobs()
    for learn, scale in (
        (f.one_class(f.radial_bias(2.0)), factor),
        (f.nu_svc(f.radial_bias(2.0)), 1),
    ):
        model = learn(xs, labels, np.full(120, factor))
        expected = f.decision(learn(xs, labels), xs)
        np.testing.assert_allclose(f.decision(model, xs) / scale, expected, atol=0.02)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize(
    "make", [lambda k, c: f.svr(k, C=c, epsilon=c / 10), lambda k, c: f.nu_svr(k, C=c)]
)
def test_regression_is_the_same_in_any_units(make, factor):
    (xs, values), kernel = wave(), f.radial_bias(2.0)
    found = f.predict(make(kernel, factor)(xs, factor * values), xs) / factor
    np.testing.assert_allclose(found, f.predict(make(kernel, 1)(xs, values), xs), atol=0.02)


def test_weights_that_sum_to_one_do_not_flatten_probabilities():
    xs, labels = blobs()
    shares = f.calibrated(f.svc(f.dot, C=120))(xs, labels, np.full(120, 1 / 120))
    expected = f.probability(f.calibrated(f.svc(f.dot))(xs, labels), xs)
    np.testing.assert_allclose(f.probability(shares, xs), expected, atol=0.01)
