"""The nearest weights that meet the constraints."""

import numpy as np
import pytest
from scipy.optimize import brentq

from fsvm.solver.feasible import nearest_feasible


@pytest.mark.parametrize("total", [-3.0, 0.0, 7.5])
def test_the_nearest_feasible_weights_are_the_point_shifted_and_clipped(total):
    random = np.random.default_rng(0)
    point = random.normal(scale=3, size=60)
    lower = -random.uniform(size=60) * (point < 1)
    upper = lower + random.uniform(0.5, 2, size=60)
    shift = brentq(lambda shift: (point + shift).clip(lower, upper).sum() - total, -20, 20)
    expected = (point + shift).clip(lower, upper)
    np.testing.assert_allclose(nearest_feasible(point, lower, upper, total), expected, atol=1e-9)
