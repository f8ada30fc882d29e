"""The gradient against central differences of the loss itself, with every fold solved afresh."""

import numpy as np
import pandas as pd
import pytest

import fsvm
from fsvm import columns, cosine, dot, gaussian, matern, normalized, scaled, svc, svr
from fsvm.kernels.family import BUILT_IN
from fsvm.matrix import tiles
from fsvm.svm.data import as_data
from fsvm.tuning.expression import subkernels_of
from fsvm.tuning.objective import objective_of, task_of
from fsvm.tuning.parameters import parameter_space

RANDOM = np.random.default_rng(0)
XS = RANDOM.uniform(0.1, 2, (36, 3))
# Equal points make the adjoint system singular, and have a distance of 0.
XS[30:] = XS[:6]
VALUES = np.sin(2 * XS[:, 0]) + XS[:, 1] / 2 + RANDOM.normal(0, 0.3, 36)
LABELS = np.median(VALUES) < VALUES
FACTORS = scaled([0.7, 1.1, 1.6])
STEP = 1e-5


@fsvm.kernel_family
def cauchy(pair, sigma, *, power=1.5):
    return (1 + pair.squared_distance / sigma**2) ** -power


def root(x):
    return np.sqrt(x)


LEAVES = [
    dot,
    cosine,
    cauchy(1.5),
    fsvm.chi_squared(0.7),
    gaussian(0.9),
    fsvm.hamming(2.0),
    fsvm.histogram_intersection,
    fsvm.laplacian(0.6),
    *(matern(1.3, nu=nu) for nu in (0.5, 1.5, 2.5, 1.1)),
    fsvm.periodic(2.0, periodicity=3.0),
    fsvm.polynomial(2, gamma=0.4),
    fsvm.radial_bias(1.2),
    fsvm.rational_quadratic(0.8, alpha=1.4),
    fsvm.sigmoid(0.05, coef0=-0.3),
    fsvm.tanimoto,
]


@pytest.fixture(autouse=True)
def several_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "TILE_SIDE", 20)


def check(learner, targets, xs=XS, weights=None):
    """Assert that the slope in each free parameter's logarithm matches a central difference."""
    space = parameter_space(task_of(learner))
    data = as_data(xs, targets, weights)
    objective = objective_of(learner, space, data, folds=2, size=100, seed=0)
    start = space.given_values
    found = objective.gradient(objective(start))
    for place in np.flatnonzero(space.is_free):
        moves = np.zeros(len(start))
        moves[place] = STEP
        above = objective(start * np.exp(moves)).loss.value
        below = objective(start * np.exp(-moves)).loss.value
        expected = (above - below) / (2 * STEP)
        assert found[place] == pytest.approx(expected, rel=2e-3, abs=2e-5), (learner, place)
    assert np.abs(found).max() > 1e-5


def test_every_built_in_is_checked():
    # The first two have nothing to tune, and the third takes series.
    others = {"overlap", "spectrum", "global_alignment"}
    assert {leaf.formula.__name__ for leaf in LEAVES} >= BUILT_IN.keys() - others


@pytest.mark.parametrize("leaf", LEAVES, ids=str)
def test_each_kernel_on_scaled_columns(leaf):
    check(svr(leaf.on(FACTORS), C=2.0, tolerance=1e-11), VALUES)


def composed(random, depth):
    """A random expression, with this many levels of combination above its leaves."""
    if not depth:
        return LEAVES[random.choice([0, 1, 2, 4, 7, 8, 9, 15, 17])]
    a = composed(random, depth - 1)
    b = composed(random, depth - 1)
    return [
        a + b,
        a * b,
        0.6 * a + b.named("b") + 0.3,
        normalized(a.on(FACTORS) + b.on(FACTORS)),
        normalized(a + 0.5).on(FACTORS) ** 2,
        fsvm.exponential(0.5 * normalized(a)).on(scaled(1.3)),
        a.on(FACTORS).on(root) + b.on(scaled([0.5, 2.0, 1.0])).on(columns(2, 0, 1)),
    ][random.integers(7)]


@pytest.mark.parametrize("seed", range(12))
def test_random_compositions(seed):
    check(svc(composed(np.random.default_rng(seed), 1 + seed % 2), tolerance=1e-11), LABELS)


def test_a_summand_is_left_out_of_a_difference_only_where_it_cancels():
    a, b, c = gaussian(1.0), gaussian(2.0), gaussian(3.0)

    def context_of_b(kernel):
        [subkernel] = [each for each in subkernels_of(kernel) if each.kernel == b]
        return subkernel.in_context(dot)

    assert context_of_b(2.0 * (a + b) + c) == 2.0 * dot
    assert context_of_b((a + b) * c) == dot * c
    assert context_of_b((a + b) ** 2 + c) == (a + dot) ** 2
    assert context_of_b(normalized(0.5 * (a + b))) == normalized(0.5 * (a + dot))


def test_parts_with_equal_features_have_slopes_of_their_own():
    kernel = normalized((dot + 0.5).on(FACTORS) * gaussian(2.0).on(FACTORS) + dot.on(FACTORS))
    check(svr(kernel, C=2.0, tolerance=1e-11), VALUES)


def test_classes_weights_and_categories():
    kernel = matern(1.0).on(FACTORS)
    three = np.digitize(VALUES, np.quantile(VALUES, [0.3, 0.6]))
    weights = np.arange(36) % 4 / 2
    check(svc(kernel, class_weight="balanced", tolerance=1e-11), three, weights=weights)
    check(fsvm.one_vs_all(svc(kernel, C=5.0, tolerance=1e-11)), three)
    # With so small a C, every coefficient is at a bound.
    check(svc(kernel, C=0.01, tolerance=1e-11), LABELS)
    frame = pd.DataFrame({"x": XS[:, 0], "kind": [*"abc"] * 12, "size": XS[:, 1].round()})
    kernel = gaussian(1.0).on(scaled({"x": 1.0}, categories={"kind": 0.5, "size": 0.8}))
    check(fsvm.standardized(svr(kernel, tolerance=1e-11), targets=True), VALUES, frame)
