"""Six or more small classes are solved together, and must still give scikit-learn's machines."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.svm import SVC

import fsvm

SIZES = [9, 14, 11, 20, 8, 16, 12]
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.permutation(np.repeat(np.arange(len(SIZES)), SIZES))
POINTS = RANDOM.normal(size=(len(SIZES), 3))[LABELS] + RANDOM.normal(size=(len(LABELS), 3))
ROW_WEIGHTS = RANDOM.uniform(0.2, 4, len(LABELS))
CLASS_WEIGHTS = {0: 5.0, 3: 0.3, 6: 2.0}
PROBE = RANDOM.normal(size=3)


@pytest.mark.parametrize("is_wrapped", [False, True], ids=["svc", "one_vs_one"])
@pytest.mark.parametrize(
    ("row_weights", "class_weight"),
    [
        pytest.param(None, None, id="none"),
        pytest.param(ROW_WEIGHTS, None, id="rows"),
        pytest.param(None, CLASS_WEIGHTS, id="classes"),
        pytest.param(None, "balanced", id="balanced"),
        pytest.param(ROW_WEIGHTS, CLASS_WEIGHTS, id="both"),
    ],
)
def test_each_weighted_pair_decides_as_in_scikit_learn(row_weights, class_weight, is_wrapped):
    reference = SVC(C=2, gamma=0.5, class_weight=class_weight, tol=1e-8)
    reference.set_params(decision_function_shape="ovo")
    reference.fit(POINTS, LABELS, sample_weight=row_weights)
    learn = fsvm.svc(fsvm.gaussian(1.0), C=2, class_weight=class_weight, tolerance=1e-8)
    if is_wrapped:
        learn = fsvm.one_vs_one(learn)
    model = learn(POINTS, LABELS, row_weights)

    pairs = combinations(range(len(SIZES)), 2)
    found = [fsvm.explain(model, PROBE, label=a, against=b).decision for a, b in pairs]
    assert found == pytest.approx(reference.decision_function([PROBE])[0], abs=1e-4)
    assert sorted(model.support) == sorted(reference.support_)
