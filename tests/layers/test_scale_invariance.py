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
    assert f.predict(model, [1e6]) == -1
    share_of_inliers = np.mean(f.predict(model, LINE) == 1)
    assert share_of_inliers >= 1 - nu


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("task", [f.one_class, f.nu_svc])
def test_the_scale_of_weights_changes_no_nu_model(task, factor):
    xs, labels = blobs()
    learn = task(f.radial_bias(2.0))
    model = learn(xs, labels, np.full(len(xs), factor))
    # Only nu_svc divides its decisions by its margin, so one_class's grow with the rows' weights.
    scale = factor if task is f.one_class else 1
    expected = f.decision(learn(xs, labels), xs)
    np.testing.assert_allclose(f.decision(model, xs) / scale, expected, atol=0.02)


def svr_in_units(unit):
    return f.svr(f.radial_bias(2.0), C=unit, epsilon=unit / 10)


def nu_svr_in_units(unit):
    return f.nu_svr(f.radial_bias(2.0), C=unit)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("in_units", [svr_in_units, nu_svr_in_units])
def test_regression_is_the_same_in_any_units(in_units, factor):
    xs, values = wave()
    scaled = f.predict(in_units(factor)(xs, factor * values), xs)
    expected = f.predict(in_units(1)(xs, values), xs)
    np.testing.assert_allclose(scaled / factor, expected, atol=0.02)


def test_weights_that_sum_to_one_do_not_flatten_probabilities():
    xs, labels = blobs()
    shares = f.calibrated(f.svc(f.dot, C=120))(xs, labels, np.full(120, 1 / 120))
    expected = f.probability(f.calibrated(f.svc(f.dot))(xs, labels), xs)
    np.testing.assert_allclose(f.probability(shares, xs), expected, atol=0.01)
