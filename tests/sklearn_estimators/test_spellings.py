"""Two spellings of one class never reach scikit-learn's scores, which compare labels exactly."""

import numpy as np
import pytest

import fsvm as f
from fsvm.sklearn import SVC, NuSVC, estimator

XS = np.arange(12.0)[:, None]
LABELS = ["cold"] * 6 + ["warm", "warm", "Warm"] * 2
OWN_FUNCTION = estimator(lambda xs, labels: f.svc(f.dot)(xs, labels))


@pytest.mark.parametrize("classifier", [SVC(), NuSVC(), estimator(f.svc(f.dot)), OWN_FUNCTION])
def test_two_spellings_are_refused_by_name(classifier):
    with pytest.raises(ValueError, match="'Warm' and 'warm'"):
        classifier.fit(XS, LABELS)
