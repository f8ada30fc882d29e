"""A linear kernel's feature map gives that kernel, and knows where its coordinates come from."""

import numpy as np
import pytest
from scipy import sparse

import fsvm as f
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.linear import is_linear, linear_map
from fsvm.points.naming import own_name

XS = np.random.default_rng(0).normal(size=(6, 4))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_sums_coordinates_are_traced_to_the_callers_columns(form):
    kernel = (f.dot + 2).on(f.columns(3, 1)) + 4 * f.dot.on(f.columns(0, 2)).named("rest")
    assert is_linear(kernel) and not is_linear(kernel**2)
    phi = linear_map(kernel, form(XS))
    images = dense(phi.images.matrix)
    np.testing.assert_allclose(images @ images.T, f.gram(kernel, XS))
    # Coordinate 2 is the constant, which comes from no column.
    assert dict(phi.sources(form(XS[:1]), own_name)) == {3: 0, 1: 1, 0: 3, 2: 4}
