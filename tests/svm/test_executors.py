import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from support import blobs

import fsvm as f
from fsvm.svm import sharing

XS, LABELS = blobs(150, 3, features=40, spread=6)
GRID = {"C": [0.1, 1, 10], "sigma": [20, 40, 60, 80]}


@pytest.fixture(autouse=True)
def two_jobs_of_two_kernels(monkeypatch):
    """So small a grid would otherwise be one job, for one worker."""
    monkeypatch.setattr(sharing, "MOST_JOINED_ROWS", 5000)


def search(executor):
    return f.grid_search(
        lambda C, sigma: f.svc(f.radial_bias(sigma), C=C), GRID, XS, LABELS, executor=executor
    )


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        from distributed import Client, LocalCluster

        cluster = LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        )
        with cluster, Client(cluster) as client:
            yield client.get_executor()
    else:
        spawn = multiprocessing.get_context("spawn")
        with (
            ThreadPoolExecutor(2)
            if request.param == "threads"
            else ProcessPoolExecutor(2, spawn) as pool
        ):
            yield pool


@pytest.mark.filterwarnings("error:the executor failed")
def test_results_match_the_serial_ones(executor):
    assert search(executor).table == search(None).table
    learn = f.svc(f.radial_bias(40))
    np.testing.assert_array_equal(
        f.cross_validate(learn, XS, LABELS, executor=executor), f.cross_validate(learn, XS, LABELS)
    )
    for scheme in (
        f.one_vs_one,
        f.one_vs_all,
        lambda _, **options: f.svc(f.radial_bias(40), **options),
    ):
        spread, serial = (scheme(learn, executor=each)(XS, LABELS) for each in (executor, None))
        np.testing.assert_array_equal(f.decision(spread, XS), f.decision(serial, XS))


@pytest.mark.filterwarnings("error:the executor failed")
def test_tuning_matches_the_serial_one(executor):
    learn = f.svc(f.radial_bias(40.0))
    spread, serial = (f.tune(learn, XS, LABELS, rounds=2, executor=e) for e in (executor, None))
    assert spread.history == serial.history


def test_the_data_travels_once_a_worker():
    sent = []

    class Counting(ThreadPoolExecutor):
        def submit(self, *call):
            sent.append(len(pickle.dumps(call)))
            return super().submit(*call)

    with Counting(2) as pool:
        search(pool)
    assert 2 * XS.nbytes < sum(sent) < 3 * XS.nbytes


def dies_in_a_worker(xs, ys):
    if multiprocessing.parent_process():
        os._exit(1)
    return xs @ ys.T


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_worker_does_not_lose_the_search():
    arguments = lambda C: f.svc(f.vectorized(dies_in_a_worker), C=C), {"C": [0.1, 1]}, XS, LABELS
    with ProcessPoolExecutor(2) as pool:
        for _ in ("breaks", "is broken already"):
            with pytest.warns(UserWarning, match="BrokenProcessPool.*finished locally"):
                assert (
                    f.grid_search(*arguments, executor=pool).table
                    == f.grid_search(*arguments).table
                )


def test_one_executor_at_two_levels_does_not_hang():
    with ThreadPoolExecutor(2) as pool:
        nested = f.cross_validate(f.svc(f.dot, executor=pool), XS, LABELS, executor=pool)
    np.testing.assert_array_equal(nested, f.cross_validate(f.svc(f.dot), XS, LABELS))


class AlwaysCancellable(ThreadPoolExecutor):
    """Like Dask's, its futures do not say that they are running."""

    def submit(self, *call):
        shown = Future()
        super().submit(*call).add_done_callback(
            lambda real: shown.cancelled() or shown.set_result(real.result())
        )
        return shown


@pytest.mark.parametrize("Pool", [ThreadPoolExecutor, AlwaysCancellable])
def test_workers_stop_after_their_current_fit_when_the_parent_is_interrupted(press_ctrl_c, Pool):
    fits, interrupted = [], threading.Event()

    def learn(xs, labels):
        fits.append(interrupted.wait(30))
        return f.svc(f.dot)(xs, labels)

    with Pool(2) as pool:
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            f.cross_validate(learn, XS, LABELS, folds=20, executor=pool)
        interrupted.set()
    assert len(fits) <= 2
