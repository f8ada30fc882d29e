"""The small fits of one job pivot together, and give the answers that they would alone."""

import numpy as np
import pytest
from sklearn import datasets, model_selection, svm
from support import allow_batched_pivots

import fsvm as f
from fsvm.solver import batched_moves
from fsvm.svm import sharing, task, together

XS, LABELS = datasets.make_blobs(120, 4, centers=3, cluster_std=4, random_state=1)
RBF = f.radial_bias(8.0)
FOLDS = model_selection.KFold(4)
SPLITS = list(FOLDS.split(XS))


@f.learner_family(classes=True)
def hinge(targets, weights, *, C=1.0, total=0.0):
    bounds = C * weights * targets
    return f.Dual(targets, bounds.clip(max=0), bounds.clip(min=0), total)


def calls_of(monkeypatch, module, name):
    function, calls = getattr(module, name), []

    def counted(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, counted)
    return calls


@pytest.mark.parametrize(
    ("job", "count"),
    [
        (lambda: f.cross_validate(f.svc(RBF), XS, LABELS == 0), 5),
        (lambda: f.cross_validate(f.svc(RBF), XS, LABELS), 15),
        (lambda: f.cross_validate(f.one_vs_all(f.svc(RBF)), XS, LABELS), 15),
        (lambda: f.cross_validate(f.log_targets(f.svr(RBF)), XS, np.exp(XS[:, 0] / 9)), 5),
        (lambda: f.calibrated(f.svc(RBF))(XS, LABELS), 18),
    ],
)
def test_all_the_fits_of_a_job_are_one_batch(job, count, monkeypatch):
    batches = calls_of(monkeypatch, together, "solve_batch")
    lone_solves = calls_of(monkeypatch, task, "solve")
    job()
    assert [len(batch.numbers) for batch, *_ in batches] == [count] and not lone_solves


def test_the_cells_of_a_grid_with_one_kernel_are_one_batch(monkeypatch):
    batches = calls_of(monkeypatch, together, "solve_batch")
    grid = {"C": [0.1, 1, 10]}
    search = f.grid_search(lambda C: f.svc(RBF, C=C), grid, XS, LABELS == 0, folds=SPLITS)
    peer = model_selection.GridSearchCV(svm.SVC(gamma=1 / 64), grid, cv=FOLDS).fit(XS, LABELS == 0)
    assert [len(batch.numbers) for batch, *_ in batches] == [12]
    scores = [row["score"] for row in search.table]
    assert scores == pytest.approx(peer.cv_results_["mean_test_score"])


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize(("most_rows", "kernels"), [(10_000, [3]), (2000, [2, 1])])
def test_the_kernels_of_a_small_grid_share_a_batch(count, most_rows, kernels, monkeypatch):
    # A pair of five classes picks its values out, and a pair of two reads whole rows.
    xs, labels = datasets.make_blobs(120, 4, centers=count, cluster_std=6, random_state=3)
    monkeypatch.setattr(sharing, "MOST_JOINED_ROWS", most_rows)
    batches = calls_of(monkeypatch, together, "solve_batch")
    lone_solves = calls_of(monkeypatch, task, "solve")
    grid = {"C": [0.5, 5], "gamma": [0.001, 0.01, 0.1]}

    def make(C, gamma):
        return f.svc(f.radial_bias(gamma**-0.5), C=C, tolerance=1e-6)

    search = f.grid_search(make, grid, xs, labels, folds=SPLITS)
    peer = model_selection.GridSearchCV(svm.SVC(tol=1e-6), grid, cv=FOLDS).fit(xs, labels)
    per_kernel = 8 * count * (count - 1) // 2
    sizes = [len(batch.numbers) for batch, *_ in batches]
    assert sizes[: len(kernels)] == [per_kernel * each for each in kernels]
    # Only the refit of two classes is solved alone.
    assert len(lone_solves) == (count == 2)
    scores = [row["score"] for row in search.table]
    assert scores == pytest.approx(peer.cv_results_["mean_test_score"])


@pytest.mark.parametrize("most_pivots", [5, 10_000])
def test_held_out_values_are_libsvms_whoever_ends_the_fits(most_pivots, monkeypatch):
    allow_batched_pivots(monkeypatch, most_pivots)
    found = f.cross_predict(f.svr(RBF, C=3, tolerance=1e-6), XS, XS[:, 0] + 40, folds=SPLITS)
    peer = svm.SVR(gamma=1 / 64, C=3, tol=1e-6)
    expected = model_selection.cross_val_predict(peer, XS, XS[:, 0] + 40, cv=FOLDS)
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_large_c_is_ended_by_newton_moves_in_the_batch(monkeypatch):
    moves = calls_of(monkeypatch, batched_moves, "move_free_weights")
    learn = f.svc(RBF, C=100, tolerance=1e-6)
    found = f.cross_predict(learn, XS, LABELS == 0, folds=SPLITS, using=f.decision)
    peer = svm.SVC(gamma=1 / 64, C=100, tol=1e-6)
    expected = model_selection.cross_val_predict(
        peer, XS, LABELS == 0, cv=FOLDS, method="decision_function"
    )
    assert moves and found == pytest.approx(expected, abs=1e-3)


def test_pivots_that_take_weights_straight_to_their_bounds_earn_no_move(monkeypatch):
    xs, labels = datasets.make_circles(600, noise=0.4, random_state=0)
    moves = calls_of(monkeypatch, batched_moves, "move_free_weights")
    f.cross_validate(f.svc(f.radial_bias(1.0), C=0.01), xs, labels)
    assert len(moves) <= 5


@pytest.mark.parametrize("labels", [LABELS, LABELS == 0])
@pytest.mark.parametrize("kernel", [RBF, f.dot])
def test_a_calibrations_own_fit_is_of_the_real_points(kernel, labels):
    # A linear kernel's features are centred when they are this far from the origin.
    learn, xs = f.svc(kernel, C=0.1, tolerance=1e-7), XS + 500
    inner = f.calibrated(learn)(xs, labels).inner
    assert inner.kernel == kernel
    assert inner.decision(xs) == pytest.approx(learn(xs, labels).decision(xs), abs=1e-3)


@pytest.mark.parametrize(("total", "lone_count"), [(0.0, 0), (0.5, 28)])
def test_a_users_dual_of_many_small_classes_is_batched_if_it_suits(total, lone_count, monkeypatch):
    xs, labels = datasets.make_blobs(83, 4, centers=8, cluster_std=3, random_state=2)
    weights = np.linspace(0.5, 2, len(xs))
    learn = hinge(RBF, total=total, tolerance=1e-6)
    one_by_one = f.one_vs_one(lambda *data, **options: learn(*data, **options))(xs, labels, weights)
    lone_solves = calls_of(monkeypatch, task, "solve")
    model = learn(xs, labels, weights)
    assert len(lone_solves) == lone_count and model.report.converged
    assert model.parts(xs) == pytest.approx(one_by_one.parts(xs), abs=1e-4)
