"""Rare classes, class weights of any form, and fits that are cut short keep their promises."""

from collections import Counter
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from support import allow_batched_pivots, blobs

import fsvm as f
from fsvm.solver import batched_steps
from fsvm.solver.limits import Limits
from fsvm.svm.many_classes import small_pairs

RBF = f.radial_bias(2.0)


@pytest.mark.parametrize("learn", [f.svc(RBF, C=30), f.one_vs_all(f.svr(RBF, C=30))])
def test_low_rank_has_landmarks_of_each_rare_class(learn):
    random = np.random.default_rng(3)
    centres = np.array([[0, 0, 0], [9, 0, 0], [0, -9, 0]])
    labels = np.repeat([0, 1, 2], [1500, 8, 5])
    xs = centres[labels] + random.normal(size=(len(labels), 3)) * np.where(labels, 0.5, 1)[:, None]
    model = f.low_rank(learn, rank=30)(xs, labels)
    assert np.bincount(labels[model.support], minlength=3).min() >= 3
    assert model.predict(centres).tolist() == [0, 1, 2]


def test_the_landmarks_of_even_classes_are_a_plain_sample():
    model = f.low_rank(f.svc(RBF), rank=40, seed=5)(*blobs(300))
    assert set(model.support) == set(np.random.default_rng(5).permutation(300)[:40])


@pytest.mark.parametrize("form", [pd.Series, Counter, MappingProxyType])
def test_class_weights_of_any_form_are_libsvms(form):
    (xs, labels), factors = blobs(90, 3, spread=3), {2: 6, 0: 0.5}
    peer = svm.SVC(gamma=0.25, class_weight=factors, tol=1e-6).fit(xs, labels)
    learn = f.svc(RBF, tolerance=1e-6)
    given = f.svc(RBF, tolerance=1e-6, class_weight=form(factors))
    assert given == learn.with_options(class_weight=form(factors))
    assert given(xs, labels).decision(xs) == pytest.approx(peer.decision_function(xs), abs=1e-4)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.array([1, 2]), "must be a dict"),
        (pd.Series([1, 2], index=["a", "a"]), "'a' twice"),
        (pd.Series({"a": 1, "b": np.nan}), "class weight of 'b' must be a finite"),
    ],
)
def test_class_weights_that_are_no_mapping_to_factors_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        f.nu_svc(RBF, class_weight=weights)


def stopped_by_pivots(learn, xs):
    return learn.with_options(max_pivots=2)(xs)


def resumed_with_no_time(learn, xs):
    return learn.with_options(time_limit=0)(xs, start=learn(xs[:300]))


def fitted_to_a_sample(learn, xs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fsvm.svm.task.QUICK_START", 0)
        return learn.with_options(time_limit=0)(xs)


def of_low_rank_with_no_time(learn, xs):
    return f.low_rank(learn.with_options(time_limit=0), rank=80)(xs)


@pytest.mark.parametrize("nu", [0.03, 0.3])
@pytest.mark.parametrize(
    "fit", [stopped_by_pivots, resumed_with_no_time, fitted_to_a_sample, of_low_rank_with_no_time]
)
def test_an_unfinished_one_class_model_keeps_its_rate_of_false_alarms(fit, nu):
    xs, fresh = np.random.default_rng(4).exponential(size=(2, 3000, 4))
    with pytest.warns(f.ConvergenceWarning):
        model = fit(f.one_class(RBF, nu=nu), xs)
    assert nu / 2 < np.mean(model.predict(fresh) == -1) < 2 * nu
    assert np.mean(model.predict(fresh + 12) == -1) > 0.95


XS, LABELS = blobs(160, 8, spread=2)


@pytest.mark.parametrize("kernel", [RBF, f.dot])
def test_small_classes_that_are_resumed_with_no_time_decide_as_they_did(kernel):
    first = f.svc(kernel)(XS + 50, LABELS)
    with pytest.warns(f.ConvergenceWarning, match="time limit"):
        resumed = f.svc(kernel, time_limit=0)(XS + 50, LABELS, start=first)
    assert resumed.parts(XS + 50) == pytest.approx(first.parts(XS + 50))


@pytest.mark.parametrize("most_pivots", [1000, 5])
def test_pairs_of_a_linear_kernel_are_libsvms_whichever_stage_ends_them(most_pivots, monkeypatch):
    allow_batched_pivots(monkeypatch, most_pivots)
    model = f.svc(f.dot, C=0.1, tolerance=1e-7)(XS + 5, LABELS)
    peer = svm.SVC(kernel="linear", C=0.1, tol=1e-7, decision_function_shape="ovo")
    expected = -peer.fit(XS + 5, LABELS).decision_function(XS + 5)
    assert model.report.converged and model.parts(XS + 5) == pytest.approx(expected, abs=2e-3)


def test_ctrl_c_in_a_batch_begins_no_other_block_and_can_be_resumed(monkeypatch, press_ctrl_c):
    learn = f.svc(RBF, cache_mb=0.05)
    expected = learn(XS, LABELS).report.objective
    pivot_pair, solve_batch, batches = batched_steps.pivot_pair, small_pairs.solve_batch, []

    def pressed(*arguments):
        if not Limits().is_out_of_time:
            press_ctrl_c()
        return pivot_pair(*arguments)

    def counted(*arguments):
        batches.append(arguments)
        return solve_batch(*arguments)

    with monkeypatch.context() as patch, pytest.raises(f.Interrupted) as caught:
        patch.setattr(batched_steps, "pivot_pair", pressed)
        patch.setattr(small_pairs, "solve_batch", counted)
        learn(XS, LABELS)
    model = caught.value.model
    assert len(batches) == 1 and model.report.pivots > 0
    assert {report.status for report in model.parts.reports} == {"interrupted"}
    assert learn(XS, LABELS, start=model).report.objective == pytest.approx(expected, rel=1e-4)
