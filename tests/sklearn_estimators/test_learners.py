"""`estimator`, against scikit-learn's own checks and tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import svm
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import cross_validate
from sklearn.utils import estimator_checks, get_tags
from support import blobs

import fsvm as f
from fsvm.sklearn import estimator

KERNEL = f.radial_bias(2.0)
LEARNERS = [f.svc(KERNEL), f.calibrated(f.svc(KERNEL)), f.svr(KERNEL), f.one_class(KERNEL)]
WEIGHT_CHECKS = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]


def expected_failures(wrapped):
    if "calibrated" in repr(wrapped.learner):
        reason = "a repeated row is split between folds, and a class of one row is refused"
    else:
        reason = "it wants seven digits; the next test runs it at a tight tolerance"
    flat = {"check_fit1d": "a flat X is a list of points that are single numbers"}
    return dict.fromkeys(WEIGHT_CHECKS, reason) | flat


@estimator_checks.parametrize_with_checks(
    [estimator(each) for learn in LEARNERS for each in (learn, f.imputed(f.standardized(learn)))]
    + [estimator(f.standardized(LEARNERS[0]))],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("task", [f.svc, f.svr, f.one_class])
@pytest.mark.parametrize("check", WEIGHT_CHECKS)
def test_weights_equal_repeats_at_a_tight_tolerance(task, check):
    getattr(estimator_checks, check)("wrapped", estimator(task(KERNEL, tolerance=1e-10)))


def test_a_clone_keeps_its_own_copy_of_metadata_requests():
    xs, y = blobs(60, spread=3)
    weights = np.where(y == y[0], 20.0, 0.1)
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            each.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
            for each in (estimator(f.svc(KERNEL)), svm.SVC(gamma=0.25))
        )
        clone(ours).set_fit_request(sample_weight=False)
        found, expected = (
            cross_validate(clone(each), xs, y, params={"sample_weight": weights})["test_score"]
            for each in (ours, theirs)
        )
    assert found == pytest.approx(expected)
    assert clone(ours).learner is ours.learner


def test_columns_are_recorded_and_reach_the_learner_as_they_are():
    frame = pd.DataFrame({"size": [1, None, 5, 6], "note": ["aa", "ab", "cc", "cd"]})
    frame["day"] = pd.date_range("2020-01-01", periods=4)
    fitted = estimator(f.svc(f.spectrum(1).on(f.columns("note")))).fit(frame, [0, 0, 1, 1])
    assert fitted.feature_names_in_.tolist() == ["size", "note", "day"]
    assert fitted.n_features_in_ == 3
    assert fitted.predict(frame[["day", "note"]]).tolist() == [0, 0, 1, 1]
    fitted.set_params(learner=f.svc(f.spectrum(1))).fit(iter(frame["note"]), [0, 0, 1, 1])
    assert not hasattr(fitted, "feature_names_in_") and not hasattr(fitted, "n_features_in_")
    assert (
        fitted.set_params(learner=f.svc(f.dot)).fit(iter([[0], [1]]), ["a", "b"]).n_features_in_
        == 1
    )


@pytest.mark.parametrize("learn", [f.imputed(f.svc(KERNEL)), f.svc(KERNEL.on(f.columns(1)))])
def test_ensembles_let_gaps_through_to_a_learner_that_takes_them(learn):
    xs, y = blobs(40)
    xs[0, 0] = np.nan
    BaggingClassifier(estimator(learn), n_estimators=2, random_state=0).fit(xs, y).predict(xs)
    assert get_tags(pickle.loads(pickle.dumps(estimator(learn)))).input_tags.allow_nan


@pytest.mark.parametrize(
    ("learn", "before", "after"),
    [
        (f.standardized(f.calibrated(f.svc(KERNEL))), True, True),
        (f.calibrated(f.one_vs_all(f.svc(KERNEL))), True, True),
        (f.one_vs_all(f.calibrated(f.svc(KERNEL))), False, False),
        (f.one_vs_one(f.calibrated(f.svc(KERNEL))), False, False),
        (lambda xs, y: f.standardized(f.svc(KERNEL))(xs, y), False, False),
        (lambda xs, y: f.calibrated(f.svc(KERNEL))(xs, y), False, True),
    ],
)
def test_predict_proba_is_offered_only_if_it_works(learn, before, after):
    xs, y = blobs(45, 3)
    wrapped = estimator(learn)
    assert hasattr(wrapped, "predict_proba") == before
    assert hasattr(wrapped.fit(xs, y), "predict_proba") == after
    assert not after or wrapped.predict_proba(xs).shape == (45, 3)


def test_a_detector_scores_as_scikit_learns_does():
    xs, _ = blobs(40)
    learn = f.one_class(KERNEL, tolerance=1e-8)
    theirs = svm.OneClassSVM(gamma=0.25, tol=1e-8).fit(xs)
    for each in (learn, f.low_rank(learn, rank=40)):
        found = estimator(each).fit(xs).score_samples(xs)
        assert found == pytest.approx(theirs.score_samples(xs), abs=1e-3)


def test_one_number_weighs_every_row():
    xs = np.random.default_rng(0).normal(size=(30, 2))
    weighted = estimator(f.svr(f.dot, C=0.01)).fit(xs, xs[:, 0], sample_weight=3)
    plain = estimator(f.svr(f.dot, C=0.03)).fit(xs, xs[:, 0])
    assert weighted.predict(xs) == pytest.approx(plain.predict(xs), abs=0.01)


def test_a_plain_function_may_be_a_regression():
    def learn(xs, targets):
        return f.svr(f.dot, C=100)(xs, targets)

    xs = np.random.default_rng(0).normal(size=(40, 2))
    assert cross_validate(estimator(learn), xs, xs[:, 0])["test_score"].min() > 0.9
    # Whole numbers would be taken for classes, and the folds stratified by them.
    prices = (100 * xs[:, 0]).round()
    assert cross_validate(estimator(learn, regresses=True), xs, prices)["test_score"].min() > 0.9
