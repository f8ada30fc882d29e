"""What needs a classifier says so, when it is given a regression or a one-class SVM."""

import numpy as np
import pytest

import fsvm as f

LABELS = np.repeat([0, 1, 2], 8)
XS = 5 * LABELS[:, None] + np.random.default_rng(0).random((24, 1))
KERNEL = f.gaussian(1)
WITHOUT_CLASSES = [f.svr(KERNEL), f.standardized(f.nu_svr(KERNEL)), f.one_class(KERNEL)]


@pytest.mark.parametrize("scheme", [f.one_vs_all, f.one_vs_one])
@pytest.mark.parametrize("inner", [f.one_class(KERNEL), f.standardized(f.one_class(KERNEL))])
@pytest.mark.parametrize("labels", [LABELS, LABELS > 0])
def test_one_class_cannot_tell_classes_apart(scheme, inner, labels):
    with pytest.raises(TypeError, match="one_class ignores the labels"):
        scheme(inner)(XS, labels)


@pytest.mark.parametrize("scheme", [f.one_vs_all, f.one_vs_one])
def test_a_regression_on_signs_is_a_classifier(scheme):
    for learner in scheme(f.svr(KERNEL)), f.calibrated(scheme(f.svr(KERNEL))):
        assert learner(XS, LABELS).predict(XS).tolist() == LABELS.tolist()


@pytest.mark.parametrize("learner", WITHOUT_CLASSES)
def test_calibrated_names_the_learner_and_not_the_targets(learner):
    with pytest.raises(TypeError, match="calibrated is for a classifier"):
        f.calibrated(learner)(XS, XS[:, 0])


@pytest.mark.parametrize("learner", WITHOUT_CLASSES)
def test_probability_advises_calibrating_only_a_classifier(learner):
    with pytest.raises(TypeError, match="regressions have no probabilities") as caught:
        f.probability(learner(XS, XS[:, 0]), XS)
    assert "calibrated" not in str(caught.value)
