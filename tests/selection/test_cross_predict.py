from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.svm import SVC, SVR

import fsvm as f
from fsvm.sklearn import estimator

RANDOM = np.random.default_rng(0)
XS = RANDOM.normal(size=(60, 3))
LABELS = np.array(["ant", "bee", "cricket"])[(XS + RANDOM.normal(size=(60, 3))).argmax(axis=1)]
SHUFFLED = KFold(4, shuffle=True, random_state=0)
SVM = f.svc(f.dot, tolerance=1e-8)


def test_it_agrees_with_scikit_learn():
    theirs = SVC(kernel="linear", tol=1e-8)
    expected = cross_val_predict(theirs, XS, LABELS, cv=SHUFFLED)
    assert f.cross_predict(SVM, XS, LABELS, folds=SHUFFLED).tolist() == expected.tolist()
    two = LABELS == "ant"
    expected = cross_val_predict(theirs, XS, two, cv=SHUFFLED, method="decision_function")
    with ThreadPoolExecutor(2) as pool:
        ours = f.cross_predict(SVM, XS, two, folds=SHUFFLED, using=f.decision, executor=pool)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_probabilities_have_a_column_for_each_sorted_label():
    learn = f.calibrated(SVM, folds=2)
    expected = cross_val_predict(estimator(learn), XS, LABELS, cv=SHUFFLED, method="predict_proba")
    ours = f.cross_predict(learn, XS, LABELS, folds=SHUFFLED, using=f.probability)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_groups_and_weights_reach_a_regression():
    ys = np.sin(XS).sum(axis=1)
    groups = np.arange(60) % 7
    weights = 1 + np.arange(60) % 3
    options = {"groups": groups, "cv": GroupKFold(3), "params": {"sample_weight": weights}}
    expected = cross_val_predict(SVR(kernel="linear", tol=1e-8), XS, ys, **options)
    learn = f.svr(f.dot, tolerance=1e-8)
    ours = f.cross_predict(learn, XS, ys, folds=GroupKFold(3), groups=groups, weights=weights)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_each_row_must_be_tested_once():
    with pytest.raises(ValueError, match="never test row 0"):
        f.cross_predict(SVM, XS, LABELS, folds=TimeSeriesSplit(3))
    with pytest.raises(ValueError, match="test row 0 more than once"):
        f.cross_predict(SVM, XS, LABELS, folds=f.folds(LABELS) * 2)


def test_a_fold_that_lacks_a_class_shifts_no_columns():
    labels = np.array(["aphid", *LABELS[1:]])
    assert f.cross_predict(SVM, XS, labels).shape == (60,)
    with pytest.raises(ValueError, match="no row of class 'aphid'"):
        f.cross_predict(SVM, XS, labels, using=f.decision)


def test_using_takes_one_of_three_functions():
    with pytest.raises(TypeError, match="predict, decision or probability"):
        f.cross_predict(SVM, XS, LABELS, using="predict_proba")
    with pytest.raises(TypeError, match="calibrated"):
        f.cross_predict(SVM, XS, LABELS, using=f.probability)
