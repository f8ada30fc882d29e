import functools
import operator
import pickle

import numpy as np
import pandas as pd
import pytest
import toolz
from support import blobs

import fsvm as f
from fsvm.kernels.evaluation import euclid

XS = np.random.default_rng(0).random((14, 4))


def linear(scale, x, y):
    return scale * float(np.dot(x, y))


def random_kernel(rng, depth):
    """A random expression, and the same thing done by hand to a function of two matrices."""
    if not depth:
        leaves = [
            f.dot,
            f.radial_bias(1.5),
            f.polynomial(2),
            f.laplacian(0.5),
            f.cosine,
            f.matern(2),
        ]
        leaf = leaves[rng.integers(len(leaves))]
        return leaf, functools.partial(f.gram, leaf)
    (a, A), (b, B) = random_kernel(rng, depth - 1), random_kernel(rng, rng.integers(depth))

    def unit(xs):
        return A(xs) / np.sqrt(np.outer(A(xs).diagonal(), A(xs).diagonal()))

    return [
        (a + b, lambda xs: A(xs) + B(xs)),
        (a * b, lambda xs: A(xs) * B(xs)),
        (0.5 * a, lambda xs: 0.5 * A(xs)),
        (a + 2, lambda xs: A(xs) + 2),
        (a**3, lambda xs: A(xs) ** 3),
        (f.normalized(a), unit),
        (f.exponential(f.normalized(a)), lambda xs: np.exp(unit(xs))),
        (a.on(f.scaled(0.5)), lambda xs: A(xs / 2)),
        (a.on(f.columns(1, 0)), lambda xs: A(xs[:, [1, 0]])),
    ][rng.integers(9)]


@pytest.mark.parametrize("seed", range(40))
def test_random_compositions_match_the_hand_made_ones_and_are_kernels(seed):
    kernel, by_hand = random_kernel(np.random.default_rng(seed), 3)
    np.testing.assert_allclose(f.gram(kernel, XS), by_hand(XS), rtol=1e-10)
    assert f.check_kernel(kernel, XS[:8])
    assert eval(repr(kernel), vars(f).copy()) == kernel == pickle.loads(pickle.dumps(kernel))
    assert kernel.replace(**kernel.parameters) == kernel


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: 2 * x @ y,
        lambda x: lambda y: 2 * x @ y,
        functools.partial(linear, 2),
        toolz.curry(linear)(2),
        f.vectorized(lambda xs, ys: 2 * xs @ ys.T),
    ],
)
def test_any_function_mixes_in_on_either_side(function):
    dots = XS @ XS.T
    for kernel in (function + f.dot, f.dot + function, sum([f.dot, function])):
        np.testing.assert_allclose(f.gram(kernel, XS), 3 * dots)
    for kernel in (function * f.dot, f.dot * function):
        np.testing.assert_allclose(f.gram(kernel, XS), 2 * dots**2)


def test_numpy_numbers_and_partial_families():
    assert np.float64(2) * f.dot + np.int64(1) == 2 * f.dot + 1
    assert f.dot / 4 == 0.25 * f.dot
    assert f.as_kernel(functools.partial(f.radial_bias, 3)) == f.radial_bias(3) != f.gaussian(3)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: -2 * f.dot, "negative scale"),
        (lambda: f.dot + -1, "negative offset"),
        (lambda: f.dot**0.5, "whole powers"),
        (lambda: f.dot**-1, "whole powers"),
        (lambda: f.dot - f.cosine, "negative eigenvalues"),
        (lambda: -f.dot, "negative eigenvalues"),
        (lambda: f.dot / f.cosine, "quotient"),
        (lambda: f.dot + f.radial_bias, "missing its parameter"),
        (lambda: f.dot + linear, "missing a parameter"),
        (lambda: f.gram(toolz.curry(linear), XS), "missing a parameter"),
        (lambda: (2 * f.dot).replace(scale=-1), "negative scale"),
        (lambda: f.dot.replace(sigma=1), "no parameter sigma"),
    ],
)
def test_what_would_not_be_a_kernel_is_refused(make, reason):
    with pytest.raises((ValueError, TypeError), match=reason):
        make()


def test_parameters_have_readable_names():
    kernel = f.radial_bias(1) + 0.1 * f.radial_bias(2) * f.polynomial(2)
    assert kernel.parameters == {
        "sigma_1": 1,
        "scale": 0.1,
        "sigma_2": 2,
        "degree": 2,
        "gamma": 1,
        "coef0": 1,
    }
    assert kernel.replace(sigma_2=5, degree=3) == f.radial_bias(1) + 0.1 * f.radial_bias(
        5
    ) * f.polynomial(3)
    with pytest.raises(AttributeError):
        f.radial_bias(1).sigma = 2


@f.as_kernel
def shared_items(a, b):
    return len(a & b)


@f.vectorized(name="squared")
def squared_dots(xs, ys):
    return (xs @ ys.T) ** 2


@pytest.mark.parametrize(
    "kernel", [shared_items + 1, squared_dots, f.as_kernel(functools.partial(linear, 2))]
)
def test_decorated_and_partial_functions_pickle(kernel):
    assert pickle.loads(pickle.dumps(kernel)) == kernel
    assert len({kernel, pickle.loads(pickle.dumps(kernel))}) == 1


def test_different_functions_of_one_name_differ():
    assert f.as_kernel(lambda x, y: 1) != f.as_kernel(lambda x, y: 2)
    assert f.as_kernel(functools.partial(linear, 2)) != f.as_kernel(functools.partial(linear, 3))


def test_a_feature_is_computed_once_a_point():
    calls = []

    def feature(x):
        calls.append(x)
        return 2 * x

    xs, labels = blobs(1500)
    f.svc(f.radial_bias(3).on(feature) + f.normalized(f.polynomial(2)).on(feature))(xs, labels)
    assert len(calls) == 1500


def test_parts_share_one_matrix_product(monkeypatch):
    products, original = [], euclid._Dot.block
    monkeypatch.setattr(euclid._Dot, "block", lambda *a: products.append(1) or original(*a))
    f.gram(f.radial_bias(1) + f.radial_bias(2) + f.polynomial(2) * f.cosine, XS)
    assert products == [1]


def test_sets_and_graphs_as_points():
    sets = [{1, 2}, {1, 3}, {7, 8}, {8, 9}]
    assert f.predict(f.svc(shared_items)(sets, list("aabb")), [{1}, {8}]).tolist() == ["a", "b"]
    path, triangle = {0: [1], 1: [0, 2], 2: [1]}, {0: [1, 2], 1: [0, 2], 2: [0, 1]}
    degrees = f.dot.on(lambda graph: np.bincount([len(v) for v in graph.values()], minlength=3))
    assert f.predict(f.svc(degrees)([path, triangle], [0, 1]), [triangle]) == [1]


FRAME = pd.DataFrame(
    {"age": [20, 25, 60, 70], "dna": ["AAC", "AAG", "TTC", "TTG"], "w": [1.0, 2, 3, 4]}
)


@pytest.mark.parametrize(
    ("points", "age", "dna"),
    [
        (FRAME, f.columns("age"), f.columns("dna")),
        (FRAME, f.columns(0), operator.itemgetter("dna")),
        (FRAME.to_dict("records"), f.columns("age"), f.columns("dna")),
        (list(FRAME.itertuples(index=False)), f.columns(0), f.columns(1)),
        (FRAME.to_numpy(), f.columns(0), f.columns(1)),
        (FRAME.to_numpy().tolist(), f.columns(0), f.columns(1)),
    ],
)
def test_records_take_a_kernel_for_each_field(points, age, dna):
    kernel = f.radial_bias(20).on(age) + f.spectrum(2).on(dna)
    expected = f.gram(f.radial_bias(20), FRAME.age) + f.gram(f.spectrum(2), FRAME.dna)
    np.testing.assert_allclose(f.gram(kernel, points), expected)
    assert f.check_kernel(kernel, points)
    assert f.predict(f.standardized(f.svc(kernel))(points, [0, 0, 1, 1]), points).tolist() == [
        0,
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    "kernel", [f.radial_bias(30), f.dot, lambda x, y: x["age"] * y["age"], squared_dots]
)
def test_a_frames_columns_are_matched_by_name(kernel):
    model = f.svc(kernel)(FRAME[["age", "w"]], [0, 0, 1, 1])
    expected = f.decision(model, FRAME[["age", "w"]])
    for same in (
        FRAME[["w", "dna", "age"]],
        FRAME.to_dict("records"),
        FRAME[["age", "w"]].to_numpy(),
    ):
        np.testing.assert_allclose(f.decision(model, same), expected)
    with pytest.raises(ValueError, match=r"lack columns|KeyError: 'age'"):
        f.decision(model, FRAME[["w"]])


def test_check_kernel_names_each_fault():
    def problems(kernel):
        return str(f.check_kernel(kernel, XS))

    assert "asymmetric" in problems(lambda x, y: x @ y + x[0])
    assert "negative eigenvalue" in problems(f.dist)
    assert "non-finite" in problems(lambda x, y: np.nan)
    assert "disagrees" in problems(f.vectorized(lambda xs, ys: xs @ ys.T / len(xs)))


def test_a_faulty_function_is_named_and_its_exception_kept():
    def broken(x, y):
        raise KeyError("mine")

    xs, labels = blobs(20)
    for kernel in (broken, f.vectorized(broken)):
        with pytest.raises(ValueError, match="kernel broken raised KeyError") as caught:
            f.svc(kernel)(xs, labels)
        assert isinstance(caught.value.__cause__, KeyError)
    sometimes = f.as_kernel(lambda x, y: 1.0 if x is y else np.nan, name="sometimes")
    with pytest.raises(ValueError, match=r"sometimes.*NaN"):
        f.svc(sometimes)(xs, labels)
    with pytest.raises(ValueError, match="shape"):
        f.gram(f.vectorized(lambda xs, ys: xs), XS)


def test_a_users_function_cannot_change_the_points():
    with pytest.raises(ValueError, match="read-only"):
        f.gram(f.dot.on(lambda x: np.negative(x, out=x)), XS)


def test_a_slow_pointwise_function_is_warned_of_once(monkeypatch):
    monkeypatch.setattr("fsvm.matrix.binding.MINUTES", 0)
    with pytest.warns(UserWarning, match="vectorized") as caught:
        f.svc(lambda x, y: x @ y)(*blobs(120, 3, spread=0.2))
    assert len(caught) == 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "kernel", [f.dot, squared_dots, f.radial_bias(2), f.laplacian(1)], ids=repr
)
def test_dicts_are_matched_by_key_and_not_by_order(kernel, classes):
    xs, labels = blobs(40, classes, features=2)
    mixed = [{"a": a, "b": b} if row % 2 else {"b": b, "a": a} for row, (a, b) in enumerate(xs)]
    learn = f.svc(kernel, tolerance=1e-7)
    model, expected = learn(mixed, labels), f.decision(learn(xs, labels), xs)
    for points in (
        mixed,
        pd.DataFrame(xs, columns=["a", "b"]),
        pd.DataFrame(xs[:, ::-1], columns=["b", "a"]),
    ):
        np.testing.assert_allclose(f.decision(model, points), expected, atol=1e-4)
    with pytest.raises(ValueError, match="lacks the column"):
        f.decision(model, [{"x": 1, "y": 2}])


@pytest.mark.parametrize("form", [tuple, list])
@pytest.mark.parametrize("kernel", [f.dot, f.as_kernel(np.multiply)], ids=repr)
def test_rows_of_differing_lengths_keep_only_what_is_read(kernel, form, tmp_path):
    rows = [form(["secret"] * (1 + row % 3) + [float(row)]) for row in range(8)]
    labels = [0] * 4 + [1] * 4
    model = f.svc(kernel.on(f.columns(-1)), C=10)(rows, labels)
    assert b"secret" not in pickle.dumps(model)
    f.save(model, tmp_path / "model")
    opened = f.load(tmp_path / "model", functions={"multiply": np.multiply})
    assert model.predict(rows).tolist() == opened.predict(rows).tolist() == labels
