"""Kernels from kernels: on sets, on ordered pairs, and in another kernel's feature space."""

import pickle
import tracemalloc
from collections import Counter, namedtuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm.kernels.evaluation import weighted_sums
from fsvm.points.forms import as_points
from fsvm.tuning.differences import Linearization
from fsvm.tuning.slopes import kernel_slopes
from fsvm.tuning.store import MeasureStore

RBF = f.radial_bias(1.5)
INNER = [
    f.dot,
    RBF,
    f.laplacian(2.0) + 2 * f.normalized(f.polynomial(2)).on(f.columns(0, 2)),
    f.as_kernel(lambda x, y: float(np.dot(x, y)) ** 2, name="square"),
]


def sets(seed, count=9, largest=7):
    rng = np.random.default_rng(seed)
    return [rng.normal(row % 2, size=(rng.integers(1, largest), 3)) for row in range(count)]


def pairs(seed, count=9):
    return np.random.default_rng(seed).normal(size=(count, 2, 3))


def words(seed, count=9):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list("abc"), rng.integers(2, 12))) for _ in range(count)]


def table(function, xs, ys):
    return np.array([[function(x, y) for y in ys] for x in xs])


def assert_is(kernel, brute_force, xs, ys):
    np.testing.assert_allclose(f.gram(kernel, xs, ys), table(brute_force, xs, ys), atol=1e-9)
    assert kernel(xs[0])(ys[1]) == pytest.approx(brute_force(xs[0], ys[1]))
    lengths = np.sqrt([brute_force(x, x) for x in xs])
    cosines = table(brute_force, xs, xs) / np.outer(lengths, lengths)
    np.testing.assert_allclose(f.gram(f.normalized(kernel), xs), cosines, atol=1e-9)


@pytest.fixture(params=["whole", "cut"])
def tiles(request, monkeypatch):
    if request.param == "cut":
        monkeypatch.setattr(weighted_sums, "TILE_ROWS", 3)
        monkeypatch.setattr(weighted_sums, "TILE_VALUES", 15)


@pytest.mark.parametrize("k", INNER)
def test_averaged_is_the_mean_over_all_pairs(k, tiles):
    assert_is(f.averaged(k), lambda x, y: f.gram(k, x, y).mean(), sets(0), sets(1, 4))
    assert_is(f.averaged(k), lambda x, y: f.gram(k, x, y).mean(), pairs(0, 4), sets(1, 4))


@pytest.mark.parametrize("k", INNER)
def test_differenced_has_four_terms(k, tiles):
    def four_terms(x, y):
        return k(x[0], y[0]) - k(x[0], y[1]) - k(x[1], y[0]) + k(x[1], y[1])

    assert_is(f.differenced(k), four_terms, pairs(0, 5), list(map(tuple, pairs(1, 4))))


@pytest.mark.parametrize("outer", [RBF, f.polynomial(2), 2 * f.cosine + f.matern(3.0) * RBF])
def test_a_feature_space_is_that_of_the_explicit_features(outer):
    def counts(word):
        found = Counter(word[at : at + 2] for at in range(len(word) - 1))
        return [found[a + b] for a in "abc" for b in "abc"]

    kernel = outer.on(f.spectrum(2))
    assert_is(kernel, lambda x, y: outer(counts(x), counts(y)), words(0), words(1))


def test_they_nest():
    inner = f.averaged(f.spectrum(2))

    def by_hand(x, y):
        return np.exp(-(inner(x, x) + inner(y, y) - 2 * inner(x, y)) / 1.5**2)

    xs = [set(words(seed, 1 + seed)) for seed in range(4)]
    assert_is(RBF.on(inner), by_hand, xs, xs[::-1])
    assert_is(RBF.on(f.dot).on(inner), by_hand, xs, xs[::-1])


@pytest.mark.parametrize("seed", range(8))
def test_they_are_positive_semi_definite(seed):
    rng = np.random.default_rng(seed)
    k = INNER[seed % 3].on(f.scaled(10 ** rng.uniform(-1, 1, 3)))
    outer = f.radial_bias(10 ** rng.uniform(-1, 1))
    for kernel, xs in [
        (f.averaged(k), sets(seed, 40)),
        (f.differenced(k), pairs(seed, 40)),
        (outer.on(f.averaged(k)), sets(seed, 40)),
        (outer.on(f.spectrum(2)), words(seed, 40)),
    ]:
        eigenvalues = np.linalg.eigvalsh(f.gram(kernel, xs))
        assert eigenvalues[0] > -1e-9 * eigenvalues[-1]


CASES = [
    (f.averaged(RBF.on(f.scaled([1.0, 2.0, 0.5])) + 0.1 * f.dot), sets(2, 30)),
    (f.differenced(RBF), pairs(2, 30)),
    (RBF.on(f.averaged(RBF)), sets(2, 30)),
    (RBF.on(RBF.on(f.scaled([1.0, 2.0, 0.5]))), pairs(2, 30)[:, 0]),
    ((RBF + f.polynomial(2, gamma=0.1)).on(0.5 * f.spectrum(2)), words(2, 30)),
]


@pytest.mark.parametrize(("kernel", "xs"), CASES)
def test_they_print_replace_tune_save_and_pickle(kernel, xs, tmp_path):
    assert eval(repr(kernel), {name: getattr(f, name) for name in f.__all__}) == kernel
    for name, value in kernel.parameters.items():
        changed = kernel.replace(**{name: 2 * value})
        assert not np.allclose(f.gram(changed, xs), f.gram(kernel, xs))
    model = f.tuned(f.svc(kernel), rounds=2)(xs, np.arange(30) % 2)
    f.save(model, tmp_path / "model.fsvm")
    for copy in f.load(tmp_path / "model.fsvm"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_allclose(f.decision(copy, xs), f.decision(model, xs))


@pytest.mark.parametrize(("kernel", "xs"), CASES)
def test_the_slopes_of_inner_parameters(kernel, xs):
    W = f.gram(f.dot, pairs(3, 30)[:, 0])
    K = f.gram(kernel, xs)
    store = MeasureStore(as_points(xs), lambda: None)
    is_free = np.array([each.is_continuous for each in kernel.all_parameters()])
    slopes = kernel_slopes(Linearization(kernel, store, K, W), is_free)
    for (name, value), slope, free in zip(kernel.parameters.items(), slopes, is_free, strict=True):
        if free:
            moved = f.gram(kernel.replace(**{name: value * (1 + 1e-6)}), xs)
            assert slope == pytest.approx(np.vdot(W, moved - K) / 1e-6, rel=1e-3, abs=1e-4)


def test_tuning_finds_an_inner_width_from_far_away():
    xs, labels = sets(4, 60), np.arange(60) % 2
    model = f.tuned(f.svc(f.averaged(f.radial_bias(1e-3))))(xs, labels)
    assert np.mean(f.predict(model, sets(5, 60)) == labels) > 0.8


def test_sets_at_prediction_may_have_other_sizes():
    xs = pairs(0, 20)
    model = f.svc(f.averaged(RBF))(xs, np.arange(20) % 2)
    doubled = np.concatenate([xs, xs], axis=1)
    np.testing.assert_allclose(f.decision(model, doubled), f.decision(model, xs))
    np.testing.assert_allclose(f.decision(model, [xs[0], doubled[1]]), f.decision(model, xs[:2]))


MATCHES = list(zip(words(0, 20), words(1, 20), strict=True))
Match = namedtuple("Match", ["winner", "loser"])
ON_WORDS = f.differenced(f.spectrum(2))
GRAPHS = [(nx.path_graph(3 + at % 5), nx.star_graph(2 + at % 2)) for at in range(20)]


@pytest.mark.parametrize(
    ("kernel", "xs"),
    [
        (ON_WORDS, [Match(*match) for match in MATCHES]),
        (ON_WORDS.on(f.columns("a", "b")), pd.DataFrame(MATCHES, columns=["a", "b"]).assign(c=1)),
        (f.averaged(f.spectrum(2)), list(map(set, MATCHES))),
        (f.differenced(f.dot.on(f.weisfeiler_lehman(1))), GRAPHS),
    ],
)
def test_sets_and_pairs_in_other_forms_train_and_save(kernel, xs, tmp_path):
    labels = np.arange(20) % 2
    f.save(f.svc(kernel)(xs, labels), tmp_path / "model.fsvm")
    by_matrix = f.svc(f.precomputed(f.gram(kernel, xs)))(range(20), labels)
    found = f.decision(f.load(tmp_path / "model.fsvm"), xs)
    np.testing.assert_allclose(found, f.decision(by_matrix, range(20)), atol=1e-2)


def test_a_table_of_pairs_is_read_by_name():
    frame = pd.DataFrame(MATCHES, columns=["a", "b"])
    labels = np.arange(20) % 2
    expected = f.decision(f.svc(ON_WORDS)(MATCHES, labels), MATCHES)
    for kernel in ON_WORDS, ON_WORDS.on(f.columns("a", "b")):
        found = f.decision(f.svc(kernel)(frame, labels), frame[["b", "a"]])
        np.testing.assert_allclose(found, expected)
    np.testing.assert_allclose(f.gram(ON_WORDS, frame, frame[["b", "a"]]), f.gram(ON_WORDS, frame))


def test_huge_sets_take_little_memory():
    xs = np.random.default_rng(0).normal(size=(2, 3000, 2))
    tracemalloc.start()
    K = f.gram(f.averaged(f.dot), xs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
    np.testing.assert_allclose(K, f.gram(f.dot, xs.mean(axis=1)))


@pytest.mark.parametrize(
    ("kernel", "xs", "message"),
    [
        (f.averaged(RBF), [[[1, 2]], [[3, 4], [5, 6]], []], "set in row 2 is empty"),
        (f.averaged(RBF), [[[1, 2], [3, 4], [5, 6]], [[np.nan, 1]]], "row 1"),
        (f.averaged(f.spectrum(2)), ["abc", "abd"], "row 0.*needs a set"),
        (f.averaged(RBF), [pd.DataFrame({"a": [1.0, 2.0]})] * 2, "not as a data frame"),
        (f.differenced(RBF), [(1, 2), (1, 2, 3)], "row 1 has 3 items"),
    ],
)
def test_a_bad_row_is_named(kernel, xs, message):
    with pytest.raises(ValueError, match=message):
        f.gram(kernel, xs)


@pytest.mark.parametrize("outer", [f.laplacian(1.0), RBF.on(f.columns(0)), f.overlap])
def test_a_feature_space_has_no_coordinates(outer):
    with pytest.raises(TypeError, match=r"no meaning in the feature space of spectrum\(3\)"):
        outer.on(f.spectrum(3))


def test_a_family_is_no_feature_until_it_has_its_arguments():
    with pytest.raises(TypeError, match=r"write spectrum\(k\)"):
        RBF.on(f.spectrum)
