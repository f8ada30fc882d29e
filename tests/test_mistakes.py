"""Slips that newcomers make. Each must be named, and none may pass silently."""

import numpy as np
import pandas as pd
import pytest
from support import blobs, wave

import fsvm as f
from fsvm import plot
from fsvm.sklearn import SVC

XS, LABELS = blobs(40, features=2)


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: f.svc(f.dot)(XS, [None, *LABELS[1:]]), "None"),
        (lambda: f.accuracy(["1", "2"], [1, 2]), "text and the other numbers"),
        (lambda: f.confusion_matrix([1, 2], pd.Series(["1", "2"])), "text and the other numbers"),
        (lambda: f.svc(f.polynomial(3, 0.5, 1)), "options are keywords"),
        (lambda: f.grid_search(f.svc(f.dot), {"C": [1]}, XS, LABELS), "lambda C"),
        (lambda: f.save("model.fsvm", f.svc(f.dot)(XS, LABELS)), "model first"),
        (lambda: f.save(SVC().fit(XS, LABELS), "model.fsvm"), "model_"),
        (lambda: plot.boundary(SVC().fit(XS, LABELS)), "model_"),
        (lambda: SVC(kernel=lambda x, y: np.sum(x * y)).fit(XS, LABELS), "as_kernel"),
    ],
)
def test_the_error_says_what_to_do(slip, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        slip()


def test_quantities_given_to_a_classifier_are_refused():
    with pytest.raises(ValueError, match=r"22 classes in 22 points.*svr"):
        f.svc(f.dot)(*wave(22))


@pytest.mark.parametrize("kernel", ["rbf", "linear", f.radial_bias(1)], ids=str)
@pytest.mark.parametrize("classes", [2, 3])
def test_an_estimators_model_matches_columns_by_name(kernel, classes):
    xs, labels = blobs(40, classes)
    frame = pd.DataFrame(xs, columns=["a", "b", "c"])
    estimator, plain = SVC(kernel=kernel).fit(frame, labels), SVC(kernel=kernel).fit(xs, labels)
    expected = f.decision(plain.model_, xs)
    np.testing.assert_allclose(f.decision(estimator.model_, frame[["c", "a", "b"]]), expected)
    np.testing.assert_allclose(estimator.decision_function(frame), expected)
    np.testing.assert_array_equal(estimator.support_vectors_, xs[estimator.support_])


def test_a_keyword_that_a_curried_function_lacks_is_refused():
    with pytest.raises(TypeError, match="y_pred"):
        f.accuracy(y_true=[1], y_pred=[1])


def test_an_overflow_between_two_points_is_an_error():
    with pytest.raises(ValueError, match="overflows"):
        f.normalized(f.exponential(f.dot))([30, 0], [30, 1])


def test_a_learner_need_have_no_module():
    def learn(xs, labels):
        return f.svc(f.dot)(xs, labels)

    learn.__module__ = None
    assert len(f.cross_validate(learn, XS, LABELS)) == 5
