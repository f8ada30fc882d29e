"""The descent through the features, and low rank, which trains through it."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from support import all_coefficients, blobs, svc_gap, wave

import fsvm as f
from fsvm.matrix import binding
from fsvm.solver import solve
from fsvm.solver.linear import proximal

XS, LABELS = blobs(1500, features=6, spread=3)
RBF = f.radial_bias(4.0)


def documents(count, width, seed=0):
    random = np.random.default_rng(seed)
    cells = np.repeat(np.arange(count), 12), random.zipf(1.3, 12 * count) % width
    xs = sparse.csr_array((random.random(12 * count), cells), shape=(count, width))
    return xs, np.where(xs @ random.normal(size=width) > random.normal(size=count), 1, -1)


@pytest.mark.parametrize("C", [1e-3, 1.0, 1e3])
@pytest.mark.parametrize("data", [(XS, LABELS), documents(1500, 200), documents(6500, 50_000)])
def test_the_kkt_conditions_hold_when_recomputed(data, C):
    (xs, labels), C = data, min(C, 10.0) if data[0].shape[1] > 200 else C
    model = f.svc(f.dot, C=C)(xs, labels)
    beta = all_coefficients(model, len(labels))
    assert svc_gap(xs @ (xs.T @ beta), labels, beta, C) <= 1e-3 and abs(beta.sum()) < 1e-8 * C
    assert model.decision(xs) == pytest.approx(xs @ (xs.T @ beta) + model.bias, abs=1e-6)


@pytest.mark.parametrize("regresses", [False, True])
def test_it_is_libsvms_model_with_weights(regresses):
    xs, targets = wave(600) if regresses else (XS[:600], LABELS[:600])
    weights = np.random.default_rng(0).uniform(0.1, 2, 600)
    ours, theirs = (f.svr, svm.SVR) if regresses else (f.svc, svm.SVC)
    model = ours(f.dot, tolerance=1e-6)(xs, targets, weights)
    peer = theirs(kernel="linear", tol=1e-6).fit(xs, targets, weights)
    assert f.weights(model) == pytest.approx(peer.coef_[0], abs=1e-4)
    assert model.bias == pytest.approx(peer.intercept_[0], abs=1e-3)


def test_it_saves_the_pivots_and_changes_no_answer(monkeypatch):
    kernel = 2 * f.cosine + f.dot.on(f.columns(0, 1)) + 1
    quick = f.svc(kernel)(XS, LABELS).report
    monkeypatch.setattr(solve, "ACCELERATORS", solve.ACCELERATORS[:-1])
    plain = f.svc(kernel)(XS, LABELS).report
    assert quick.pivots <= 50 < plain.pivots and quick.objective == pytest.approx(plain.objective)


def test_pivots_finish_what_it_leaves(monkeypatch):
    expected = f.svc(f.dot)(XS, LABELS).report.objective
    monkeypatch.setattr(proximal, "PROXIMAL_STEPS", 1)
    report = f.svc(f.dot)(XS, LABELS).report
    assert report.converged and report.pivots and report.objective == pytest.approx(expected)


@pytest.mark.parametrize("copies", [1, 300])
def test_the_bias_is_not_penalised(copies):
    xs = np.tile([[1000.0], [1001], [1003], [1004]], (copies, 1))
    model = f.svc(f.dot, tolerance=1e-6)(xs, [0, 0, 1, 1] * copies)
    assert (f.weights(model)[0], model.bias) == pytest.approx((1, -1002), rel=1e-5)


def test_a_time_limit_and_ctrl_c_leave_a_model_that_resumes(monkeypatch, press_ctrl_c):
    expected = f.svc(f.dot)(XS, LABELS)
    calls = iter(range(10**6))
    with pytest.warns(f.ConvergenceWarning):
        early = f.svc(f.dot, time_limit=0)(XS, LABELS)

    step_length = proximal.step_length

    def pressed(*arguments, **options):
        if next(calls) == 8:
            press_ctrl_c()
        return step_length(*arguments, **options)

    monkeypatch.setattr(proximal, "step_length", pressed)
    with pytest.raises(f.Interrupted) as caught:
        f.svc(f.dot)(XS, LABELS)
    for start in (early, caught.value.model, expected):
        resumed = f.svc(f.dot)(XS, LABELS, start=start)
        assert f.weights(resumed) == pytest.approx(f.weights(expected), abs=2e-3)


@pytest.mark.parametrize("task", [f.svc, f.nu_svc, f.svr, f.one_class])
def test_low_rank_is_exact_with_repeated_landmarks_or_more_than_the_kernels_rank(task):
    xs, labels = np.tile(XS[:30], (2, 1)), np.tile(LABELS[:30], 2)
    for kernel, rank in ((RBF, 100), (f.polynomial(1), 25)):
        learn = task(kernel, tolerance=1e-8)
        model = f.low_rank(learn, rank=rank)(xs, labels)
        assert model.decision(XS) == pytest.approx(learn(xs, labels).decision(XS), abs=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_low_rank_is_libsvm_on_nystroms_kernel(classes, tmp_path):
    xs, labels = blobs(900, classes, spread=2)
    model = f.low_rank(f.svc(RBF, tolerance=1e-6), rank=12)(xs, labels)
    across = f.gram(RBF, xs, model.support_vectors)
    matrix = across @ np.linalg.solve(across[model.support], across.T)
    peer = svm.SVC(kernel="precomputed", tol=1e-6).fit(matrix, labels)
    assert model.decision(xs) == pytest.approx(peer.decision_function(matrix), abs=1e-3)
    assert len(model.support) == 12 and "approximate" in repr(model)
    f.save(model, tmp_path / "model")
    assert np.array_equal(f.load(tmp_path / "model").decision(xs), model.decision(xs))


@pytest.mark.parametrize(("task", "classes"), [(f.svc, 2), (f.svc, 3), (f.svr, 2)])
def test_streamed_features_from_a_file_give_the_same_model(task, classes, tmp_path):
    xs, labels = blobs(6000, classes, spread=1.5)
    np.save(tmp_path / "xs.npy", xs := xs.astype("float32"))
    mapped = np.load(tmp_path / "xs.npy", mmap_mode="r")
    whole = f.low_rank(task(RBF), rank=30)(xs, labels)
    streamed = f.low_rank(task(RBF, cache_mb=0.5), rank=30)(mapped, labels)
    assert streamed.report.objective == pytest.approx(whole.report.objective, rel=1e-5)
    assert np.mean(np.abs(streamed.decision(mapped) - whole.decision(xs)) < 0.02) > 0.995


def test_streamed_features_are_never_all_in_memory():
    xs, labels = blobs(60_000, features=8, spread=3)
    tracemalloc.start()
    f.low_rank(f.svc(RBF, cache_mb=10), rank=200)(xs, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # the features are 96 MB


def test_features_are_solved_without_pivots_though_the_rows_near_the_margin_do_not_fit():
    xs = np.random.default_rng(0).normal(size=(6000, 6))
    labels = xs[:, 0] * xs[:, 1] + np.sin(2 * xs[:, 2]) > xs[:, 5] / 3
    whole = f.low_rank(f.svc(RBF), rank=30)(xs[:, :5], labels).report
    streamed = f.low_rank(f.svc(RBF, cache_mb=0.05), rank=30)(xs[:, :5], labels).report
    assert streamed.pivots < 20 and streamed.objective == pytest.approx(whole.objective, rel=1e-5)


@pytest.mark.parametrize(
    "wrap", [f.tuned(rounds=2, sample=200), f.calibrated, f.standardized, f.one_vs_all]
)
@pytest.mark.parametrize("is_inside", [True, False])
def test_low_rank_composes_either_way_round(wrap, is_inside):
    (xs, labels), approximate = blobs(500, 3), f.low_rank(rank=20)
    learn = wrap(approximate(f.svc(RBF))) if is_inside else approximate(wrap(f.svc(RBF)))
    exact = f.accuracy(labels, f.svc(RBF)(xs, labels).predict(xs))
    assert f.accuracy(labels, learn(xs, labels).predict(xs)) > exact - 0.03


def test_a_fit_of_hours_points_to_a_time_limit_and_low_rank_once(monkeypatch):
    monkeypatch.setattr(binding, "HOURS", 1e-6)
    with pytest.warns(UserWarning, match=r"time_limit.*low_rank") as caught:
        f.svc(RBF)(*blobs(300, 4))
    assert len(caught) == 1


@pytest.mark.parametrize(("classes", "size"), [(30, 10), (60, 3), (8, 60)])
def test_many_small_classes_are_libsvms(classes, size):
    xs, labels = blobs(classes * size, classes, features=5)
    model = f.svc(RBF, C=10, tolerance=1e-6)(xs, labels)
    peer = svm.SVC(C=10, gamma=1 / 16, tol=1e-6, decision_function_shape="ovo").fit(xs, labels)
    assert all(report.converged for report in model.parts.reports)
    assert -model.parts(xs) == pytest.approx(peer.decision_function(xs), abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_classes_of_any_sizes_are_padded_without_harm(seed):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(9), random.integers(1, [4, 20, 90][seed % 3], 9) + 2)
    xs = random.normal(size=(9, 4))[labels] + random.normal(size=(len(labels), 4))
    cache_mb = [1000, 0.05][seed // 3]  # a small cache takes a few classes at a time
    ours = f.svc(f.radial_bias(2.0), C=3, tolerance=1e-7, cache_mb=cache_mb)(xs, labels)
    theirs = svm.SVC(gamma=0.25, C=3, tol=1e-7, decision_function_shape="ovo").fit(xs, labels)
    found = np.column_stack([model.decision(xs) for model in ours.models])
    np.testing.assert_allclose(found, -theirs.decision_function(xs), atol=1e-4)
