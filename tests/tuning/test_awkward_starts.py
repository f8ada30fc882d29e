import pickle
from concurrent.futures import Executor, Future

import numpy as np
import pytest

import fsvm as f

RANDOM = np.random.default_rng(0)
XS = RANDOM.normal(size=(300, 2))
VALUES = np.sin(2 * XS[:, 0]) + XS[:, 1]
LABELS = VALUES > 0.5
RBF = f.radial_bias(1.0)


def test_columns_in_very_different_units_both_count():
    xs = XS * [4000, 0.002]
    model = f.tuned(f.svr(RBF.on(f.scaled(np.ones(2)))), rounds=5)(xs[:150], VALUES[:150])
    assert f.r_squared(VALUES[150:], model.predict(xs[150:])) > 0.9


def test_three_rows_make_three_folds_unless_more_are_asked_for():
    xs = [[0.0], [1.0], [5.0]]
    assert f.tuned(f.svc(RBF))(xs, list("aab")).predict([[0.5]]) == ["a"]
    assert np.isfinite(f.tune(f.svr(RBF), xs, [0, 1, 2]).loss)
    with pytest.raises(ValueError, match="cannot make 4 folds"):
        f.tune(f.svr(RBF), xs, [0, 1, 2], folds=4)


def test_weights_that_sum_to_one_are_as_good_as_none():
    learn = f.tuned(f.svc(RBF), rounds=8)
    plain = learn(XS, LABELS)
    weighted = learn(XS, LABELS, np.full(300, 1 / 300))
    assert weighted.parameters["C"] / 300 == pytest.approx(plain.parameters["C"], rel=0.2)
    assert np.mean(weighted.predict(XS) == plain.predict(XS)) > 0.99


def test_a_start_gives_its_parameters_but_not_those_that_are_fixed():
    yesterday = f.standardized(f.tuned(f.svr(RBF), rounds=6))(XS[:80], VALUES[:80])
    stay = f.standardized(f.tuned(f.svr(RBF, C=7.0), rounds=0, fixed="C"))
    today = stay(XS[:100], VALUES[:100], start=yesterday)
    assert today.parameters == {**yesterday.parameters, "C": 7.0}
    other = f.standardized(f.tuned(f.svr(2.0 * RBF), rounds=0))
    with pytest.warns(UserWarning, match="begins afresh"):
        other(XS[:100], VALUES[:100], start=yesterday)


def test_candidates_in_a_search_are_tuned_apart():
    def make(C):
        return f.tuned(f.svr(RBF, C=C), rounds=1, folds=2)

    search = f.grid_search(make, {"C": [0.1, 10.0]}, XS[:60], VALUES[:60], folds=2)
    alone = f.cross_validate(make(10.0), XS[:60], VALUES[:60], folds=2)
    assert search.table[1]["score"] == pytest.approx(alone.mean())


class Pickling(Executor):
    """Sends each job through pickle, as a pool of processes does, and keeps what it sent."""

    _max_workers = 1

    def __init__(self):
        self.sent = []

    def submit(self, function, *arguments):
        self.sent.append(pickle.dumps((function, arguments)))
        function, arguments = pickle.loads(self.sent[-1])
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_an_executor_gives_the_same_result_even_for_a_kernel_that_does_not_pickle():
    pool = Pickling()
    learn = f.svr(RBF.on(lambda x: x))
    spread = f.tune(learn, XS[:60], VALUES[:60], rounds=3, executor=pool)
    assert pool.sent and spread.history == f.tune(learn, XS[:60], VALUES[:60], rounds=3).history
