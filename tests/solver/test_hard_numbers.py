"""Inputs that make other SVM libraries hang, crash or pretend."""

import warnings
from math import inf

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import OneClassSVM
from support import blobs

import fsvm as f
from fsvm.solver.accelerators.newton_moves import FreeSubproblem, _unbounded_move
from fsvm.solver.solve import solve

TASKS = [f.svc, f.nu_svc, f.svr, f.nu_svr, f.one_class]
# The first size is solved whole, and the second by working sets in float32.
SIZES = [60, 1500]
every_task = pytest.mark.parametrize("task", TASKS)
both_sizes = pytest.mark.parametrize("count", SIZES)


def ended(learner, xs, labels):
    """The model, which must be finite, and must warn exactly if it did not converge."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = learner(xs, labels)
    expected = [] if model.report.converged else [f.ConvergenceWarning]
    assert [w.category for w in caught] == expected
    assert all("lower C" in str(w.message) for w in caught)
    assert np.isfinite(f.decision(model, xs)).all()
    return model


def test_two_close_points_under_a_huge_polynomial():
    xs = [[1, 99999], [2, 99999]]
    model = ended(f.svc(f.polynomial(2, gamma=0.5, coef0=0)), xs, [-1, 1])
    assert f.predict(model, xs).tolist() == [-1, 1]
    np.testing.assert_allclose(abs(model.coefficients), 4e-10, rtol=0.01)


@every_task
@both_sizes
def test_an_offset_changes_nothing(task, count, tmp_path):
    xs, labels = blobs(count, spread=1.5)
    # Multiples of 1/64 lose nothing when the offset is added.
    xs = np.round(xs * 64) / 64
    learn = task(f.radial_bias(1.0))
    f.save(learn(xs + 1e8, labels), tmp_path / "model")
    far = f.decision(f.load(tmp_path / "model"), xs + 1e8)
    np.testing.assert_allclose(far, f.decision(learn(xs, labels), xs), atol=1e-6)


@pytest.mark.parametrize("task", [f.svc, f.nu_svc, f.svr, f.nu_svr])
@both_sizes
def test_an_offset_changes_nothing_for_dot(task, count):
    xs, labels = blobs(count)
    near, far = (f.decision(task(f.dot)(xs + shift, labels), xs + shift) for shift in (0, 1e8))
    np.testing.assert_allclose(far, near, atol=0.02)


@every_task
@both_sizes
def test_one_distant_row_does_no_harm(task, count):
    xs, labels = blobs(count, spread=1.5)
    near, far = (np.vstack([[value] * 3, xs[1:]]) for value in (1e3, 1e9))
    learn = task(f.radial_bias(1.0), tolerance=1e-5)
    np.testing.assert_allclose(
        f.decision(learn(far, labels), far), f.decision(learn(near, labels), near), atol=1e-3
    )


@both_sizes
def test_one_class_with_dot_is_not_centred(count):
    xs = blobs(count)[0] + 100
    theirs = OneClassSVM(kernel="linear").fit(xs).decision_function(xs)
    np.testing.assert_allclose(
        f.decision(f.one_class(f.dot)(xs), xs), theirs, atol=1e-3 * np.ptp(theirs)
    )


@pytest.mark.parametrize("task", [f.svc, f.svr])
@pytest.mark.parametrize(
    ("xs", "labels"),
    [
        ([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]),
        ([[1], [1]], [1, -1]),
        *(blobs(n, spread=3) for n in SIZES),
    ],
)
def test_no_hard_margin(task, xs, labels):
    with pytest.raises(ValueError, match=r"no hard margin exists.*finite C"):
        task(f.dot, C=inf)(xs, labels)


def test_a_true_hard_margin():
    model = f.svc(f.dot, C=inf)([[0, 0], [0, 5], [1e-3, 1], [3, 3]], [-1, -1, 1, 1])
    assert f.margin(model) == pytest.approx(1e-3, rel=2e-3)


@pytest.mark.parametrize("kernel", [f.dot, f.radial_bias(1)])
def test_equal_rows_with_opposite_labels_both_reach_c(kernel):
    assert f.svc(kernel, C=3)([[1], [1]], [1, -1]).coefficients.tolist() == [3, -3]


@every_task
@both_sizes
@pytest.mark.parametrize("kernel", [f.dot, f.radial_bias(1)])
def test_all_rows_equal(task, count, kernel):
    xs, labels = np.full((count, 2), 0.3), np.arange(count) % 2
    if task is f.nu_svc:
        with pytest.raises(ValueError, match="no margin at nu"):
            task(kernel)(xs, labels)
    else:
        assert np.ptp(f.decision(ended(task(kernel), xs, labels), xs)) < 1e-12


@both_sizes
def test_nu_svc_with_a_zero_margin(count):
    with pytest.raises(ValueError, match="no margin at nu"):
        f.nu_svc(f.dot, nu=0.05)(*blobs(count, spread=6))


def test_a_vanishing_margin_is_given_up_without_chasing_rounding(monkeypatch):
    """A smooth kernel on overlapping classes never quite reaches w = 0."""
    solutions = []

    def recorded(*arguments, **options):
        solutions.append(solve(*arguments, **options))
        return solutions[-1]

    monkeypatch.setattr("fsvm.svm.task.solve", recorded)
    xs, labels = np.random.default_rng(0).normal(size=(1400, 2)), np.arange(1400) % 2
    with pytest.raises(ValueError, match="no margin at nu"):
        f.nu_svc(f.radial_bias(2), nu=0.2)(xs, labels)
    assert solutions[0].report.pivots < 5 * len(xs)


@pytest.mark.parametrize("task", [f.svc, f.svr, f.nu_svr])
@both_sizes
def test_a_huge_c_ends(task, count):
    ended(task(f.dot, C=1e10), *blobs(count, spread=3))


@every_task
@both_sizes
def test_one_huge_feature_ends(task, count):
    xs, labels = blobs(count)
    ended(task(f.dot), xs * [1e6, 1, 1], labels)


@every_task
@both_sizes
def test_overflow_is_named(task, count):
    xs, labels = blobs(count)
    with pytest.raises(ValueError, match="overflows"):
        task(f.polynomial(40))(xs * 1e8, labels)


@every_task
@both_sizes
def test_an_impossible_tolerance_blames_rounding(task, count):
    model = ended(task(f.radial_bias(2), tolerance=1e-16), *blobs(count))
    assert model.report.status == "rounding" and model.report.kkt_gap < 1e-9


@pytest.mark.parametrize("task", [f.svc, f.svr, f.nu_svr, f.one_class])
@both_sizes
@pytest.mark.parametrize(
    "kernel",
    [f.sigmoid(1, coef0=-1), f.vectorized(lambda xs, ys: np.sin(3 * xs[:, :1] * ys[:, 0]))],
    ids=repr,
)
def test_what_is_not_a_kernel_still_ends(task, count, kernel):
    xs, labels = blobs(count)
    ended(task(kernel), xs, labels)
    assert "negative eigenvalue" in str(f.check_kernel(kernel, xs, sample=30))


def test_a_slightly_asymmetric_function_still_ends():
    ended(f.svc(lambda x, y: x @ y + np.sin(3 * x[0] - y[1])), *blobs(40))


@pytest.mark.parametrize("seed", range(20))
def test_nu_svc_refuses_exactly_when_the_reduced_hulls_meet(seed):
    rng = np.random.default_rng(seed)
    xs, labels = blobs(1300 if seed < 3 else rng.choice([30, 200]), seed=seed, spread=2.5)
    nu = rng.uniform(0.05, 0.8)
    # The hulls meet if some α in [0, 1] gives w = 0, and sums to ν·n/2 in each class.
    constraints = np.vstack([xs.T * labels, labels > 0, labels < 0])
    sums = [0, 0, 0, nu * len(xs) / 2, nu * len(xs) / 2]
    if linprog(np.zeros(len(xs)), A_eq=constraints, b_eq=sums, bounds=(0, 1)).success:
        with pytest.raises(ValueError, match="no margin"):
            f.nu_svc(f.dot, nu=nu)(xs, labels)
    else:
        assert f.nu_svc(f.dot, nu=nu)(xs, labels).report.converged


def by_differences(xs, ys):
    return np.exp(-((xs[:, None] - ys) ** 2).sum(axis=2))


@pytest.mark.parametrize(
    "kernel", [f.laplacian(1), f.vectorized(by_differences), f.radial_bias(1)], ids=repr
)
def test_points_that_float32_cannot_tell_apart(kernel):
    xs, labels = blobs(600, features=2, spread=2)
    xs = np.vstack([xs, [[1e8, 0], [1e8 + 3, 0]]])
    labels = np.append(labels, [1, -1])
    np.testing.assert_allclose(
        f.decision(f.svc(kernel, C=10)(xs, labels), xs[-2:]), [1, -1], atol=2e-3
    )


def test_huge_rows_that_cancel_leave_the_bias_alone():
    xs, labels = blobs(200, features=2, spread=2)
    flat = np.column_stack([xs, np.zeros(200)])
    labels = np.append(labels, [1, -1])
    near, far = (
        ended(f.svc(f.dot), np.vstack([flat, [[0, 0, z]] * 2]), labels).bias for z in (10, 2e7)
    )
    assert far == pytest.approx(near, abs=0.01) and abs(near) > 0.05


def test_a_tolerance_whose_square_overflows_does_not_stop_conjugate_gradients():
    free = FreeSubproblem(np.eye(2), np.array([1.0, -1.0]), np.ones((1, 2)), *np.zeros((3, 2)))
    with np.errstate(all="ignore"):
        assert _unbounded_move(free, tolerance=1e200).tolist() == [-1, 1]
