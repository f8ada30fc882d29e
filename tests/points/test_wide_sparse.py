"""Choosing a few columns of sparse rows takes memory by the non-zeros, whatever the width."""

import numpy as np
import pytest
from scipy import sparse

from fsvm import columns, dot, radial_bias, scaled, svc

XS = np.random.default_rng(0).normal(size=(30, 3))
LABELS = XS[:, 0] + XS[:, 2] > 0
POSITIONS = [5, 10**8, 10**9 - 1]
WIDE = sparse.csr_array(
    (XS.ravel(), (np.repeat(np.arange(30), 3), np.tile(POSITIONS, 30))), shape=(30, 10**9)
)


@pytest.mark.parametrize("kernel", [dot, radial_bias(2.0)])
@pytest.mark.parametrize(
    "feature",
    [
        lambda first, last: columns(first),
        lambda first, last: columns(last, first),
        lambda first, last: scaled({first: 2.0, last: 0.5}),
    ],
)
def test_columns_of_wide_rows_give_the_model_of_the_dense_ones(kernel, feature):
    wide = svc(kernel.on(feature(5, 10**9 - 1)), tolerance=1e-8)(WIDE, LABELS)
    narrow = svc(kernel.on(feature(0, 2)), tolerance=1e-8)(XS, LABELS)
    assert wide.decision(WIDE) == pytest.approx(narrow.decision(XS), abs=1e-6)
