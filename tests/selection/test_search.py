import numpy as np
import pytest
from sklearn import metrics, svm
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import blobs, wave

import fsvm as f


@pytest.mark.parametrize("seed", range(5))
def test_folds_and_subsamples_are_seeded_and_stratified(seed):
    labels = np.random.default_rng(seed).choice(list("abc"), 103, p=[0.7, 0.2, 0.1])
    splits, sizes = f.folds(labels, 4, seed=seed), np.unique(labels, return_counts=True)[1]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(103))
    for rows, share in [
        *((test, 1 / 4) for _, test in splits),
        (f.subsample(labels, 40, seed=seed), 40 / 103),
    ]:
        assert np.abs(np.unique(labels[rows], return_counts=True)[1] - share * sizes).max() <= 1
    assert all(sorted([*train, *test]) == list(range(103)) for train, test in splits)
    assert (
        list(splits[0][1])
        == list(f.folds(labels, 4, seed=seed)[0][1])
        != list(f.folds(labels, 4, seed=9)[0][1])
    )


def test_metrics_are_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(0, 4, (2, 60))
    assert f.accuracy(truth, predicted) == metrics.accuracy_score(truth, predicted)
    assert f.balanced_accuracy(truth, predicted) == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    assert list(f.class_rates(truth, predicted).values()) == list(
        metrics.recall_score(truth, predicted, average=None)
    )
    np.testing.assert_array_equal(
        f.confusion_matrix(truth, predicted), metrics.confusion_matrix(truth, predicted)
    )
    assert f.mean_squared_error(truth, predicted) == metrics.mean_squared_error(truth, predicted)
    assert f.r_squared(truth, predicted) == pytest.approx(metrics.r2_score(truth, predicted))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("cache_mb", [1000, 0.05])
def test_a_search_gives_the_scores_of_separate_fits(classes, cache_mb):
    (xs, labels), Cs, gammas = blobs(200, classes, spread=2), [10, 0.3, 1], [0.05, 1]
    search = f.grid_search(
        lambda C, gamma: f.svc(f.radial_bias(gamma**-0.5), C=C, tolerance=1e-6, cache_mb=cache_mb),
        {"C": Cs, "gamma": gammas},
        xs,
        labels,
    )
    peer = GridSearchCV(svm.SVC(tol=1e-6), {"C": Cs, "gamma": gammas}, cv=f.folds(labels)).fit(
        xs, labels
    )
    np.testing.assert_allclose(
        [row["score"] for row in search.table], peer.cv_results_["mean_test_score"]
    )
    assert search.best_parameters == peer.best_params_ and search.best_score == pytest.approx(
        peer.best_score_
    )
    np.testing.assert_array_equal(f.predict(search.model, xs), peer.predict(xs))
    assert str(search.table).split()[:5] == ["C", "gamma", "score", "std", "converged"]


def test_a_search_computes_each_kernel_value_about_once():
    computed, (xs, labels) = [], blobs(150, 3)
    kernel = f.vectorized(lambda a, b: computed.append(len(a) * len(b)) or a @ b.T)
    f.grid_search(lambda C: f.svc(kernel, C=C), {"C": [0.1, 1, 10]}, xs, labels)
    assert sum(computed) < 3 * 150**2  # the search, then the refit


def test_standardizing_does_not_leak_into_the_test_fold():
    xs, targets = wave()
    xs[:5] *= 30
    ours = f.cross_validate(f.standardized(f.svr(f.radial_bias(1), tolerance=1e-7)), xs, targets)
    peer = make_pipeline(StandardScaler(), svm.SVR(gamma=1, tol=1e-7))
    np.testing.assert_allclose(
        ours, cross_val_score(peer, xs, targets, cv=f.folds(len(xs))), atol=1e-4
    )


def test_own_folds_weights_and_score():
    (xs, labels), weights = blobs(spread=2), np.arange(120) % 3 + 1.0
    train, test = np.arange(80), np.arange(80, 120)
    scores = f.cross_validate(
        f.svc(f.dot),
        xs,
        labels,
        folds=[(train, test)],
        weights=weights,
        score=lambda t, p: np.sum(p),
    )
    assert scores == [
        f.predict(f.svc(f.dot)(xs[train], labels[train], weights[train]), xs[test]).sum()
    ]


def test_a_cell_with_no_solution_does_not_lose_the_search():
    xs, labels = blobs(90, 3)
    with pytest.warns(UserWarning, match="1 of 2 cells have no solution"):
        search = f.grid_search(
            lambda nu: f.nu_svc(f.radial_bias(2), nu=nu), {"nu": [0.9, 0.3]}, xs, labels > 0
        )
    assert search.best_parameters == {"nu": 0.3} and np.isnan(search.table[0]["score"])


def test_a_cell_whose_kernel_finds_nothing_does_not_lose_the_search():
    words, labels = ["abab", "aabb", "cdcd", "ccdd"] * 3, [0, 0, 1, 1] * 3
    with pytest.warns(UserWarning, match="1 of 2 cells have no solution"):
        search = f.grid_search(lambda k: f.svc(f.spectrum(k)), {"k": [9, 1]}, words, labels)
    assert search.best_parameters == {"k": 1}


def test_a_parameter_that_never_acts_is_refused_but_one_that_sometimes_does_is_not():
    def make(is_linear, sigma):
        return f.calibrated(f.svc(f.dot if is_linear else f.radial_bias(sigma)), folds=2)

    with pytest.raises(ValueError, match="sigma has no effect"):
        f.grid_search(make, {"is_linear": [True], "sigma": [1.0, 2.0]}, *blobs())
    grid = {"is_linear": [True, False], "sigma": [1.0, 2.0]}
    assert len(f.grid_search(make, grid, *blobs(), folds=2).table) == 4


def test_short_fits_give_one_warning():
    with pytest.warns(f.ConvergenceWarning, match="5 of 5 fits") as caught:
        f.cross_validate(f.svc(f.dot, time_limit=0), *blobs(spread=3))
    assert len(caught) == 1


def test_users_text_stays_text_in_a_notebook():
    search = f.grid_search(lambda name: f.svc(f.dot), {"name": ["<b>"]}, *blobs())
    assert "<b>" not in search._repr_html_() and "&lt;b&gt;" in search._repr_html_()
