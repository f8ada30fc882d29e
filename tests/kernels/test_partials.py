"""Numbers that are bound to a user's function as keywords are the kernel's parameters."""

import pickle
from functools import partial

import numpy as np
import pytest
import toolz
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

import fsvm as f
from fsvm.sklearn import SVR, estimator

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RANDOM = np.random.default_rng(8)
XS = RANDOM.uniform(-2, 2, (60, 1))
VALUES = np.sin(2.4 * XS[:, 0]) + RANDOM.normal(0, 0.05, 60)


def ripple(x, *, rate, shift=0.0):
    return np.sin(rate * x + shift)


@toolz.curry
def ripples(x, y, *, rate):
    return np.sin(rate * x) @ np.sin(rate * y)


def ripple_matrix(xs, ys, rate):
    return np.sin(rate * xs) @ np.sin(rate * ys).T


FUNCTIONS = {"ripple": ripple, "ripples": ripples, "ripple_matrix": ripple_matrix}
WAYS = {
    "feature": lambda rate: f.dot.on(partial(ripple, rate=rate)),
    "curried feature": lambda rate: f.dot.on(toolz.curry(ripple, rate=rate)),
    "pointwise": lambda rate: f.as_kernel(ripples(rate=rate)),
    "vectorized": lambda rate: f.vectorized(partial(ripple_matrix, rate=rate)),
}
each_way = pytest.mark.parametrize("make", WAYS.values(), ids=WAYS)


def tuned_parameters(kernel, xs=XS, **options):
    return f.tune(f.svr(kernel), xs, VALUES, **{"rounds": 3, **options}).parameters


@each_way
def test_they_print_compare_and_are_replaced(make):
    kernel = make(np.float64(1.5))
    changed = kernel.replace(rate=0.7)
    assert (kernel.parameters, changed.parameters) == ({"rate": 1.5}, {"rate": 0.7})
    assert len({kernel, changed, make(0.7), pickle.loads(pickle.dumps(changed))}) == 2
    names = {"dot": f.dot, "as_kernel": f.as_kernel, "vectorized": f.vectorized, "partial": partial}
    assert eval(repr(changed), names | FUNCTIONS) == changed
    np.testing.assert_allclose(f.gram(changed, XS), ripple_matrix(XS, XS, 0.7), atol=1e-12)
    with pytest.raises(TypeError, match="rate must be a number"):
        kernel.replace(rate="quick")


def test_nothing_else_that_is_bound_is_a_parameter_but_it_tells_functions_apart():
    def kernel(basis):
        others = {"basis": basis, "flag": True, "mode": "a", "fill": np.nan}
        return f.dot.on(partial(ripple, 2.0, rate=3, **others))

    assert kernel(np.ones(2)).parameters == {"rate": 3}
    assert kernel(np.ones(2)) == kernel(np.ones(2)) != kernel(np.zeros(2))


@each_way
def test_only_they_are_tuned_and_the_file_holds_them(make, tmp_path):
    tuning = f.tune(f.svr(make(2), C=3.0), XS, VALUES, only="rate", rounds=8)
    assert tuning.parameters == {"rate": pytest.approx(2.4, abs=0.05), "C": 3.0, "epsilon": 0.1}
    f.save(tuning.model, tmp_path / "model")
    stale = {name: partial(function, rate=2) for name, function in FUNCTIONS.items()}
    for functions in FUNCTIONS, stale:
        loaded = f.load(tmp_path / "model", functions=functions)
        assert loaded.kernel == tuning.model.kernel
        np.testing.assert_array_equal(loaded.predict(XS), tuning.model.predict(XS))


def test_a_number_that_the_file_lacks_comes_from_the_function_that_is_handed_back(tmp_path):
    model = f.svr(f.dot.on(lambda x: ripple(x, rate=2.4), name="ripple"))(XS, VALUES)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"ripple": partial(ripple, rate=2.4)})
    assert loaded.kernel.parameters == {"rate": 2.4}
    with pytest.raises(ValueError, match="is a function wrong"):
        f.load(tmp_path / "model", functions={"ripple": partial(ripple, rate=1.0)})


def test_they_are_searched():
    kernel, rates = WAYS["feature"](1.0), [0.5, 2.4, 4]
    search = f.grid_search(
        lambda rate: f.svr(kernel.replace(rate=rate)), {"rate": rates}, XS, VALUES
    )
    assert search.best_parameters == {"rate": 2.4}
    plain = partial(ripple_matrix, rate=1.0)
    for each in SVR(kernel=kernel), SVR(kernel=plain), estimator(f.svr(kernel)):
        found = GridSearchCV(each, {"kernel__rate": rates}, cv=2).fit(XS, VALUES)
        assert found.best_params_ == {"kernel__rate": 2.4}


def test_a_width_that_is_far_out_is_scanned():
    kernel = f.vectorized(partial(rbf_kernel, gamma=1e-5))
    assert tuned_parameters(kernel, only=["gamma"])["gamma"] > 0.05


def test_counts_and_degrees_stay_whole():
    def harmonics(x, *, count, power: int):
        return np.sin(x * np.arange(count)) * x**power

    def powers(xs, ys, *, degree):
        return (1 + xs @ ys.T) ** degree

    kernel = f.dot.on(partial(harmonics, count=3, power=1)) + f.vectorized(
        partial(powers, degree=2)
    )
    found = tuned_parameters(kernel, xs=XS + 2)
    assert repr([found[name] for name in ("count", "power", "degree")]) == "[3, 1, 2]"


def test_a_parameter_that_starts_at_its_bound_moves_away_from_it():
    def bounded(x, *, rate, terms):
        if rate > 3 or terms != int(terms):
            raise ValueError("out of range")
        return np.sin(rate * x)

    found = tuned_parameters(f.dot.on(partial(bounded, rate=3.0, terms=2.0)))
    assert found["rate"] < 3 and found["terms"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": ["speed"]}, "only= names 'speed', but the parameters are"),
        ({"only": ["shift"]}, "cannot move it from 0"),
        ({"only": ["degree"]}, "whole or discrete"),
        ({"only": ["rate"], "fixed": ["C"]}, "not both"),
    ],
)
def test_only_refuses_what_cannot_be_tuned(options, message):
    kernel = f.polynomial(2).on(partial(ripple, rate=1.0, shift=0.0))
    with pytest.raises(ValueError, match=message):
        f.tuned(f.svr(kernel), **options)(XS, VALUES)


def test_a_frequency_goes_on_for_as_long_as_its_slope_does():
    xs = np.linspace(0, 6, 60)
    tuning = f.tune(f.svr(WAYS["feature"](1.5)), xs, np.sin(1.8 * xs), only="rate", rounds=8)
    assert tuning.parameters["rate"] == pytest.approx(1.8, abs=0.05)
