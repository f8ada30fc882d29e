"""Projected gradient steps, which solve wide problems whose points are nearly orthogonal."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from support import all_coefficients, svc_gap

import fsvm as f
from fsvm._base import costs
from fsvm.matrix.features import InMemory
from fsvm.solver.linear import descent, projected


def texts(count=1500, words=4000, seed=0):
    """Rows of 20 words each, with noisy scores."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(10, words + 10)
    drawn = random.choice(words, 20 * count, p=chances / chances.sum()).astype(np.int32)
    cells = np.repeat(np.arange(count, dtype=np.int32), 20), drawn
    xs = sparse.csr_array((random.random(20 * count) / 3, cells), shape=(count, words))
    return xs, xs @ random.normal(size=words) + random.normal(0, 0.3, count)


XS, SCORES = texts()
LABELS = np.where(SCORES > 0.3, 1, -1)


@pytest.fixture
def steps(monkeypatch):
    """The number of rows in each projected step. Proximal steps are forbidden."""
    sizes = []
    change_in_errors = projected.ActiveRows.change_in_errors

    def counted(active, move):
        sizes.append(len(move))
        return change_in_errors(active, move)

    monkeypatch.setattr(projected.ActiveRows, "change_in_errors", counted)
    monkeypatch.delattr(descent, "_proximal_descent")
    return sizes


@pytest.mark.parametrize("C", [1e-6, 0.1, 10.0])
@pytest.mark.parametrize("unit", [1.0, 1e-30, 1e30])
def test_the_kkt_conditions_hold_in_any_units(steps, C, unit):
    xs, C = XS * unit, C / unit**2
    model = f.svc(f.dot, C=C, tolerance=1e-7)(xs, LABELS)
    beta = all_coefficients(model, len(LABELS))
    assert svc_gap(xs @ (xs.T @ beta), LABELS, beta, C) <= 1e-7 and abs(beta.sum()) < 1e-9 * C
    assert steps and model.report.pivots == 0


@pytest.mark.parametrize("regresses", [False, True])
def test_it_is_libsvms_model_with_weights(steps, regresses):
    weights = np.random.default_rng(0).uniform(0.1, 2, len(LABELS))
    ours, theirs, targets = (f.svr, svm.SVR, SCORES) if regresses else (f.svc, svm.SVC, LABELS)
    model = ours(f.dot, tolerance=1e-6)(XS, targets, weights)
    # On sparse points, scikit-learn 1.6 gives another model than it does on their matrix.
    K = (XS @ XS.T).toarray()
    peer = theirs(kernel="precomputed", tol=1e-6).fit(K, targets, weights)
    expected = peer.predict(K) if regresses else peer.decision_function(K)
    assert steps and model.decision(XS) == pytest.approx(expected, abs=1e-4)


def test_long_short_and_empty_texts_take_few_steps(steps):
    lengths = np.random.default_rng(0).lognormal(0, 1, len(LABELS))
    lengths[::50] = 0
    report = f.svc(f.dot)(sparse.csr_array(XS * lengths[:, None]), LABELS).report
    assert report.converged and report.pivots == 0
    assert sum(steps) < 100 * len(LABELS)


def test_ctrl_c_leaves_a_model_that_resumes(monkeypatch, press_ctrl_c):
    expected = f.svc(f.dot)(XS, LABELS)
    one_round = projected._round

    def pressed(*arguments):
        press_ctrl_c()
        return one_round(*arguments)

    with monkeypatch.context() as patch, pytest.raises(f.Interrupted) as caught:
        patch.setattr(projected, "_round", pressed)
        f.svc(f.dot)(XS, LABELS)
    stopped = caught.value.model
    assert not stopped.report.converged and stopped.report.objective > 0
    resumed = f.svc(f.dot)(XS, LABELS, start=stopped)
    assert resumed.report.objective == pytest.approx(expected.report.objective, rel=1e-5)


def test_proximal_steps_finish_what_it_leaves(monkeypatch):
    expected = f.svc(f.dot)(XS, LABELS).report.objective
    monkeypatch.setattr(projected, "PATIENCE", 0)
    report = f.svc(f.dot)(XS, LABELS).report
    assert report.converged and report.objective == pytest.approx(expected, rel=1e-5)


def test_a_table_with_one_hot_columns_is_left_to_proximal_steps(monkeypatch):
    amounts = np.random.default_rng(0).normal(size=(len(LABELS), 5))
    monkeypatch.delattr(descent, "projected_descent")
    assert f.svc(f.dot)(sparse.hstack([amounts, XS / 4]), LABELS).report.converged


def test_nearly_repeated_texts_do_not_make_it_crawl(steps):
    near_copies = XS[:10].copy()
    near_copies.data *= np.random.default_rng(0).normal(1, 0.02, near_copies.nnz)
    xs, labels = sparse.vstack([XS, near_copies]), np.append(LABELS, LABELS[:10])
    assert f.svc(f.dot, C=10, tolerance=1e-5)(xs, labels).report.converged
    assert len(steps) < 450


def test_bands_of_sparse_features_are_no_copies(monkeypatch):
    monkeypatch.setattr(costs, "WORTH_A_BAND", 1000)
    monkeypatch.setattr(costs, "BAND_COLUMN", 0)
    features = InMemory(XS)
    assert features.summed(SCORES) == pytest.approx(SCORES @ XS) and len(features._bands) > 1
    assert all(np.shares_memory(band.transposed.data, XS.data) for band in features._bands)
