"""A user's family is as good as a built-in one."""

import math
import pickle
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from support import blobs

import fsvm as f
from fsvm.cli.expression import parse_kernel
from fsvm.matrix.binding import bind
from fsvm.sklearn import SVC

XS, LABELS = blobs(60)


@f.kernel_family
def cauchy(pair, sigma):
    """A long-tailed kernel."""
    return 1 / (1 + pair.squared_distance / sigma**2)


@f.kernel_family
def mixed(pair, near: float, power: int, *, far=0.1):
    return np.exp(-np.sqrt(pair.squared_distance) / near - far * pair.manhattan) + pair.dot**power


@f.kernel_family
def squared(pair):
    return pair.dot**2


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_it_matches_the_same_kernel_built_in(form):
    same = f.rational_quadratic(2 / 2**0.5)
    np.testing.assert_allclose(f.gram(cauchy(2.0), form(XS)), f.gram(same, XS))
    np.testing.assert_allclose(f.gram(squared, form(XS)), f.gram(f.dot**2, XS))
    assert f.check_kernel(mixed(2, 2), form(XS))


def test_it_is_curried_and_a_value():
    x, y = XS[:2]
    assert cauchy(2.0)(x)(y) == cauchy(2.0, x)(y) == cauchy(sigma=2.0)(x, y) == cauchy(2.0, x, y)
    assert mixed(2)(3) == mixed(2.0, 3, far=0.1) != mixed(2, 3, far=1.0)
    assert repr(mixed(2, 3, far=1.0) + squared) == "mixed(2.0, 3, far=1.0) + squared"
    assert dict(mixed(2, 3).replace(power=1).parameters) == {"near": 2, "power": 1, "far": 0.1}
    for value in (cauchy(2.0), squared, cauchy):
        assert {pickle.loads(pickle.dumps(value))} == {value}
    assert cauchy.__doc__ == "A long-tailed kernel."
    with pytest.raises(TypeError, match=r"write cauchy\(sigma\)"):
        f.svc(cauchy)


def test_it_is_saved_by_name(tmp_path):
    model = f.svc(cauchy(2.0) + cauchy(5.0) * squared)(XS, LABELS)
    f.save(model, path := tmp_path / "model")
    loaded = f.load(path, functions={"cauchy": cauchy, "squared": squared})
    assert loaded.kernel == model.kernel
    with pytest.raises(ValueError, match="needs your functions"):
        f.load(path)
    with pytest.raises(ValueError, match="is a function wrong"):
        f.load(path, functions={"cauchy": f.radial_bias, "squared": squared})


def test_it_descends_in_float32_with_a_bound_on_its_rounding():
    for kernel in (cauchy(2.0), mixed(50, 1, far=0.01) * 0 + cauchy(2.0)):
        matrix = bind(kernel, blobs(600, features=30)[0], 100).matrix.float32
        assert 1e-8 < matrix.noise <= matrix.worst_noise < 1e-4


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda pair, a: pair.distance, "no 'distance', only dot, manhattan, squared_distance"),
        (lambda pair, a: pair.dot.sum(), "one number for each pair"),
        (lambda pair, a: pair.dot[0], "one number for each pair"),
        (lambda pair, a: pair.dot * 1j, "one number for each pair"),
        (lambda pair, a: a, "must use pair.dot"),
        (lambda pair, a: math.exp(pair.dot), "TypeError"),
        (lambda pair, a: np.exp(pair.dot, out=pair.dot), "read-only"),
    ],
)
def test_a_faulty_formula_gets_a_clear_error(formula, message):
    with pytest.raises(ValueError, match=message):
        f.svc(f.kernel_family(formula)(1.0))(XS, LABELS)


def test_names_are_stable():
    kernel = cauchy(2.0).named("near") + (0.5 * f.radial_bias(9.0)).named("far")
    assert list(kernel.parameters) == ["near_sigma", "far_scale", "far_sigma"]
    wider = f.gaussian(1.0).on(f.scaled([1, 2, 3])) + kernel
    assert list(wider.parameters) == [
        "sigma",
        "factor_1",
        "factor_2",
        "factor_3",
        *kernel.parameters,
    ]
    assert repr(wider.replace(factor_2=7)).startswith("gaussian(1.0).on(scaled([1.0, 7.0, 3.0]))")
    search = GridSearchCV(SVC(kernel=kernel), {"kernel__far_sigma": [1.0]}).fit(XS, LABELS)
    assert search.best_estimator_.kernel == kernel.replace(far_sigma=1.0)
    assert parse_kernel(repr(far := (2 * f.dot).named("far"))) == far


class Counted:
    walks = 0

    def __reduce__(self):
        Counted.walks += 1
        return Counted, ()


def weighted(xs, ys, weights, tag):
    return (xs * weights) @ ys.T


def test_comparing_kernels_walks_their_arrays_once(monkeypatch):
    xs, labels = blobs(1500)
    one, two = (
        f.vectorized(partial(weighted, weights=np.full(3, w), tag=Counted())) for w in (1, 2)
    )
    f.svc(one + two)(xs, labels)
    assert Counted.walks <= 2
    one, two = f.precomputed(xs @ xs.T), f.precomputed(xs @ xs.T + 1)
    f.svc(one + two)(range(1500), labels)
    assert "digest" not in vars(one.measure) and one == f.precomputed(xs @ xs.T) != two


@f.as_kernel
def product(x, y):
    return x @ y


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "kernel", [f.dot, f.cosine + f.gaussian(1.0), squared, cauchy(2.0), product], ids=repr
)
def test_every_pickle_protocol_takes_a_kernel_that_took_its_functions_name(kernel, protocol):
    assert pickle.loads(pickle.dumps(kernel, protocol)) == kernel


def test_a_users_family_is_not_built_in_though_it_has_such_a_name():
    @f.kernel_family
    def gaussian(pair, sigma):
        return pair.dot * sigma

    assert f.gaussian(1.0).is_built_in and not gaussian(1.0).is_built_in
