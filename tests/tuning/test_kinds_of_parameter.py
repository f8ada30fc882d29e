"""Widths, degrees and periods are each tuned in their own way, however they are written."""

import numpy as np
import pytest

import fsvm as f

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

XS = np.random.default_rng(3).uniform(0.1, 3, (80, 2))
VALUES = np.cos(3 * XS[:, 1])


@f.kernel_family
def mixture(pair, reach, degree, terms, norm):
    distances = pair.manhattan if norm == 1 else pair.squared_distance
    decays = sum(np.exp(-distances * term / reach) for term in range(1, terms + 1))
    return decays + (1 + pair.dot / 50) ** degree


def tuned_parameters(kernel, **options):
    return f.tune(f.svr(kernel), XS, VALUES, rounds=3, **options).parameters


def test_a_width_is_tuned_however_it_is_typed_but_degrees_and_counts_are_not():
    found = tuned_parameters(mixture(40, 2, 3, 1))
    assert found == tuned_parameters(mixture(40.0, 2, 3, 1)) and found["reach"] != 40
    assert repr([found[name] for name in ("degree", "terms", "norm")]) == "[2, 3, 1]"
    assert repr(tuned_parameters(mixture(40, 2, 3, 1), fixed="reach")["reach"]) == "40"


def test_a_tube_of_no_width_stays_so():
    assert f.tune(f.svr(f.radial_bias(1.0), epsilon=0), XS, VALUES).parameters["epsilon"] == 0


@f.kernel_family
def tide(pair, period):
    return np.cos(2 * np.pi * pair.manhattan / period)


def period_and_forecast(seasonal, true_period, count):
    """The period that is tuned on some days, and the R² on as many days after them."""
    days = np.arange(2.0 * count)
    noise = np.random.default_rng(5).normal(0, 0.3, len(days))
    values = np.cos(2 * np.pi * days / true_period) + days / count + noise
    model = f.tuned(f.svr(seasonal + f.dot / count**2))(days[:count], values[:count])
    [period] = [value for name, value in model.parameters.items() if name.startswith("period")]
    return period, f.r_squared(values[count:], model.predict(days[count:]))


@pytest.mark.parametrize(("period", "count"), [(365.25 / 12, 50), (2 * np.pi, 150)])
@pytest.mark.parametrize("seasonal", [tide, lambda period: f.periodic(1.0, periodicity=period)])
def test_a_period_that_is_right_is_kept_to_the_last_digit(seasonal, period, count):
    found, score = period_and_forecast(seasonal(period), period, count)
    assert found == period and score > 0.6


def test_a_period_that_is_nearly_right_is_mended():
    found, score = period_and_forecast(f.periodic(1.0, periodicity=12.4), 12, 140)
    assert found == pytest.approx(12, abs=0.05) and score > 0.7
