import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from support import blobs, python, rbf_matrix
from threadpoolctl import threadpool_info, threadpool_limits

import fsvm as f
from fsvm._base import costs
from fsvm.matrix import threads
from fsvm.matrix.binding import bind
from fsvm.matrix.features import InMemory
from fsvm.matrix.matrix import Factored, Stored


@pytest.mark.parametrize("cache_mb", [0.001, 1, 100])
@pytest.mark.parametrize("features", [5, 300])
def test_products_are_right_whatever_the_cache_holds(cache_mb, features):
    rng = np.random.default_rng(0)
    xs = rng.normal(size=(700, features))
    expected, exact = (
        rbf_matrix(xs, xs, 1 / features),
        bind(f.radial_bias(features**0.5), xs, cache_mb=cache_mb).matrix,
    )
    for matrix, slack in ((exact, 1e-11), (exact.float32, 1e-4)):
        for size in (50, 600, 50, 300, 600):
            rows, weights = rng.permutation(700)[:size], rng.normal(size=size)
            np.testing.assert_allclose(
                matrix.product(rows, weights), weights @ expected[rows], atol=slack
            )
    assert sum(cache.used for cache in exact.allowance.caches) <= cache_mb * 1e6


@pytest.mark.parametrize("store", [0, 5000])
@pytest.mark.parametrize("size", [100, 2000])
def test_subsets_with_repeated_points(store, size):
    rng = np.random.default_rng(0)
    xs, index = rng.integers(0, 12, (2100, 3)).astype(float), rng.integers(0, 2100, size)
    matrix = bind(f.radial_bias(4), xs, cache_mb=100, store=store).matrix.subset(index)
    expected, rows, weights = (
        rbf_matrix(xs[index], xs[index], 1 / 16),
        np.arange(60),
        rng.normal(size=60),
    )
    np.testing.assert_allclose(matrix.square(rows), expected[:60, :60], atol=1e-12)
    np.testing.assert_allclose(matrix.product(rows, weights), weights @ expected[:60], atol=1e-11)
    np.testing.assert_allclose(
        matrix.float32.product(rows, weights), weights @ expected[:60], atol=1e-4
    )


@pytest.mark.parametrize(
    ("store", "kind"), [(costs.ALWAYS_FLOAT64, Factored), (costs.SMALL, Factored), (1250, Stored)]
)
def test_the_whole_matrix_of_wide_sparse_features_is_only_computed_to_be_shared(store, kind):
    random = np.random.default_rng(0)
    xs = sparse.random_array((1300, 5000), density=4e-3, random_state=random, format="csr")
    matrix = bind(f.dot, xs, cache_mb=100, store=store).matrix
    assert isinstance(matrix, kind)
    np.testing.assert_allclose(matrix.square(np.arange(50)), (xs[:50] @ xs[:50].T).toarray())


@pytest.mark.parametrize("density", [0.01, 0.5])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_dense_and_sparse_features_give_the_same_products_even_after_pickling(form, density):
    random = np.random.default_rng(0)
    array = np.where(random.random((300, 40)) < density, random.normal(size=(300, 40)), 0)
    w = random.normal(size=40)
    beta = random.normal(size=300)
    features = pickle.loads(pickle.dumps(InMemory(form(array))))
    np.testing.assert_allclose(features.times(w), array @ w, atol=1e-12)
    np.testing.assert_allclose(features.summed(beta), beta @ array, atol=1e-12)
    np.testing.assert_allclose(features.row_products(), array @ array.T, atol=1e-12)
    np.testing.assert_allclose(features.column_products(), array.T @ array, atol=1e-12)


def peak_megabytes(run):
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_as_n_squared():
    xs, labels = blobs(20_000, features=40, spread=3)
    learn = f.svc(f.radial_bias(25), cache_mb=10)
    assert peak_megabytes(lambda: f.predict(learn(xs, labels), xs)) < 80  # the matrix is 3,200


def test_sparse_points_stay_sparse():
    random = np.random.default_rng(0)
    xs = sparse.random_array((1500, 200_000), density=1e-4, random_state=random, format="csr")
    learn = f.svc(f.radial_bias(3) + f.cosine, cache_mb=10)
    assert (
        peak_megabytes(lambda: f.predict(learn(xs, np.arange(1500) % 2), xs)) < 80
    )  # dense is 2,400


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def fit(_=None):
    return f.svc(f.radial_bias(6), C=5)(*blobs(2500, features=20, spread=4)).coefficients


def test_fits_in_threads_agree_exactly_and_leave_blas_as_it_was():
    before, alone = blas_threads(), fit()
    with ThreadPoolExecutor(3) as pool:
        for coefficients in pool.map(fit, range(6)):
            np.testing.assert_array_equal(coefficients, alone)
        assert blas_threads() == before

        def limited():
            with threadpool_limits(1):
                return set(blas_threads())

        assert pool.submit(limited).result() == limited() == {1}  # anyone can still set a limit


def test_a_callers_limit_is_respected_and_changes_no_result():
    seen = set()

    def spy(xs, ys):
        seen.add(threading.get_ident())
        return xs @ ys.T

    unlimited = fit()
    with threadpool_limits(1):
        f.gram(f.vectorized(spy), np.ones((2000, 50)))
        np.testing.assert_array_equal(fit(), unlimited)
        assert set(blas_threads()) == {1}
    assert seen == {threading.get_ident()}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_after_a_fork():
    expected = fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fit).get(60), expected)


@pytest.mark.parametrize("call", range(4))
def test_blas_is_restored_wherever_ctrl_c_comes(call, monkeypatch):
    before, calls, set_threads = blas_threads(), iter(range(99)), threads._set_threads

    def interrupted(libraries, counts):
        if next(calls) == call:
            set_threads(libraries[:1], counts)
            raise KeyboardInterrupt
        set_threads(libraries, counts)

    monkeypatch.setattr(threads, "_set_threads", interrupted)
    with pytest.raises(KeyboardInterrupt), threads.one_blas_thread():
        pass
    assert blas_threads() == before and not threads._shared.holders


def test_a_blas_that_cannot_be_limited_gets_no_threads_of_ours(monkeypatch):
    monkeypatch.setattr(threads, "_blas_libraries", lambda per_thread: [])
    with threads.one_blas_thread() as allowed:
        assert allowed == 1


def test_a_fit_in_a_thread_that_outlives_the_main_one():
    script = """
import threading, numpy as np, fsvm as f
def fit():
    threading.main_thread().join()
    xs = np.random.default_rng(0).normal(size=(5000, 20))
    print(f.svc(f.radial_bias(6))(xs, xs[:, 0] > 0).report.status)
threading.Thread(target=fit).start()
"""
    assert python("-c", script) == "converged\n"


@pytest.mark.parametrize(
    "kernel", [f.radial_bias(2.0), f.polynomial(2), f.radial_bias(2.0) + f.dot]
)
@pytest.mark.parametrize("used", [0, 3])
def test_float32_leaves_out_empty_columns_and_keeps_every_value(kernel, used):
    xs = np.zeros((500, 400))
    xs[:, 100 : 100 + used] = np.random.default_rng(0).normal(size=(500, used))
    # A column with a single entry is not empty.
    xs[-1, -1] = used
    quick = bind(kernel, xs, cache_mb=100).matrix.float32
    rows = np.arange(500)
    np.testing.assert_allclose(quick.square(rows), f.gram(kernel, xs), rtol=1e-4, atol=1e-4)
    if used:
        assert quick.dtype == np.float32
        assert quick.cost < costs.FORMULA + 10 * costs.PRODUCT_TERM
