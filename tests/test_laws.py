"""The laws of Maybe and of kernels. docs/laws.md says what each is good for.

A law is a claim about all values, so each test tries it on many. Those that are random come from
a few fixed seeds, so that a failure can be repeated. Run them with `pytest tests/test_laws.py`.
"""

from functools import partial
from itertools import product

import numpy as np
import pytest
from returns.maybe import Maybe, Nothing, Some

import fsvm
from fsvm.solver.steps import best_move, next_state, within_bounds


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


# ---- Maybe. Each law is tried on numbers, and again on the states and steps of a real solver.


def numbers(random):
    """Values, steps that give a Maybe of such a value, and plain functions of one."""
    values = [0, *random.integers(-20, 20, size=10).tolist()]
    steps = [
        lambda n: Some(n + 1),
        lambda n: Some(n // 2) if n % 2 == 0 else Nothing,
        lambda n: Some(-n) if n > 0 else Nothing,
    ]
    return values, steps, [abs, lambda n: 3 * n - 1]


def small_run(random):
    """A random problem, and its states from the first to the optimum, where no step is left."""
    task = random.normal(size=(8, 2)), [-1, 1] * 4, fsvm.radial_bias(1.0), fsvm.Parameters(C=1)
    return fsvm.dual_problem(*task), list(fsvm.steps(*task))


def solver(random):
    """The same three lists. The values are states, and the steps are SMO's, under each rule."""
    problem, states = small_run(random)

    def step(rule, state):
        return rule(problem, state).bind(fsvm.pivot_pair(problem, state))

    def pivot_on(candidate, state):
        return fsvm.pivot_pair(problem, state, candidate).value_or(state)

    rules = [fsvm.identify_candidate, fsvm.simple_rule(), fsvm.platt_rule()]
    steps = [partial(step, rule) for rule in rules]
    functions = [partial(pivot_on, fsvm.Candidate(0, j)) for j in (1, 3)]
    return states[:2] + states[-2:], steps, functions


@pytest.fixture(params=[numbers, solver])
def samples(request, random):
    return request.param(random)


def maybes(values):
    return [Nothing, *map(Some, values)]


def test_the_samples_give_both_some_and_nothing(samples):
    values, steps, _ = samples
    assert {f(x) == Nothing for x, f in product(values, steps)} == {True, False}


def test_left_identity(samples):
    values, steps, _ = samples
    for x, f in product(values, steps):
        assert Some(x).bind(f) == f(x)


def test_right_identity(samples):
    values, _, _ = samples
    for m in maybes(values):
        assert m.bind(Some) == m


def test_bind_associates(samples):
    values, steps, _ = samples

    def then(f, g):
        return lambda x: f(x).bind(g)

    for m, f, g in product(maybes(values), steps, steps):
        assert m.bind(f).bind(g) == m.bind(then(f, g))


def test_map_of_the_identity_changes_nothing(samples):
    values, _, _ = samples
    for m in maybes(values):
        assert m.map(lambda x: x) == m


def test_two_maps_are_one(samples):
    values, _, functions = samples

    def then(f, g):
        return lambda x: g(f(x))

    for m, f, g in product(maybes(values), functions, functions):
        assert m.map(f).map(g) == m.map(then(f, g))


def test_map_is_bind_with_some(samples):
    values, _, functions = samples

    def wrapped(f):
        return lambda x: Some(f(x))

    for m, f in product(maybes(values), functions):
        assert m.map(f) == m.bind(wrapped(f))


def test_nothing_ends_a_chain():
    def never_called(_):
        raise AssertionError("Nothing has no value to pass on")

    assert Nothing.bind(never_called) == Nothing
    assert Nothing.map(never_called) == Nothing


def test_the_solvers_chain_can_be_written_as_maybe_do(random):
    """The laws at work: pivot_pair's chain equals a Maybe.do of the same three parts."""
    problem, states = small_run(random)

    def in_a_row(state, candidate):
        return Maybe.do(
            next_state(problem, state, candidate, clipped)
            for move in best_move(problem, state, candidate)
            for clipped in within_bounds(problem, state, move)
        )

    for state in states:
        chosen = fsvm.identify_candidate(problem, state)
        two_steps = chosen.bind(fsvm.pivot_pair(problem, state))
        assert two_steps == chosen.bind(partial(in_a_row, state))


# ---- Kernels. Two are the same here if they give the same matrix on some random points.

POINTS = np.random.default_rng(0).normal(size=(12, 3))


def same(one, other):
    return np.allclose(fsvm.gram(one, POINTS), fsvm.gram(other, POINTS), rtol=1e-9, atol=1e-9)


@pytest.fixture
def kernels(random):
    """Three different kernels, with random widths."""
    sigma, gamma = random.uniform(0.5, 2, size=2)
    choices = [fsvm.dot, fsvm.cosine, fsvm.radial_bias(sigma), fsvm.laplacian(gamma)]
    return [choices[at] for at in random.permutation(len(choices))[:3]]


# Two features. Their order matters: shift(square(x)) is not square(shift(x)).
def shift(x):
    return x + 1


def square(x):
    return x**2


def test_sums_and_products_commute(kernels):
    a, b, _ = kernels
    assert same(a + b, b + a)
    assert same(a * b, b * a)


def test_sums_and_products_associate(kernels):
    a, b, c = kernels
    assert same((a + b) + c, a + (b + c))
    assert same((a * b) * c, a * (b * c))


def test_brackets_leave_no_trace_in_a_sum_or_a_product(kernels):
    a, b, c = kernels
    assert (a + b) + c == a + (b + c)
    assert (a * b) * c == a * (b * c)


def test_a_product_distributes_over_a_sum(kernels):
    a, b, c = kernels
    assert same(a * (b + c), a * b + a * c)


def test_zero_and_one_change_nothing(kernels):
    a, b, _ = kernels
    assert same(a + 0, a) and same(a + 0 * b, a)
    assert same(1 * a, a) and same(a * b**0, a)


def test_scaling(kernels, random):
    a, b, _ = kernels
    s, t = random.uniform(0, 3, size=2)
    assert same(s * (a + b), s * a + s * b)
    assert same((s + t) * a, s * a + t * a)
    assert same(s * (t * a), (s * t) * a)
    assert same(s * (a * b), (s * a) * b)


def test_a_power_is_a_repeated_product(kernels, random):
    a, b, _ = kernels
    m, n = random.integers(1, 4, size=2)
    assert same(a**3, a * a * a)
    assert same(a ** (m + n), a**m * a**n)
    assert same((a * b) ** n, a**n * b**n)


def test_on_the_identity_changes_nothing(kernels):
    for k in kernels:
        assert same(k.on(lambda x: x), k)


def test_on_composes_backwards(kernels):
    """The feature that is written last is applied first. The word for that is contravariant."""
    for k in kernels:
        assert same(k.on(shift).on(square), k.on(lambda x: shift(square(x))))
        assert not same(k.on(shift).on(square), k.on(lambda x: square(shift(x))))


def test_on_distributes_over_sums_and_products(kernels):
    a, b, _ = kernels
    assert same((a + b).on(square), a.on(square) + b.on(square))
    assert same((a * b).on(square), a.on(square) * b.on(square))


def test_linear_kernels_add_by_joining_their_features(random):
    s = random.uniform(0, 3)

    def joined(x):
        return np.concatenate([shift(x), np.sqrt(s) * square(x)])

    assert same(fsvm.dot.on(shift) + s * fsvm.dot.on(square), fsvm.dot.on(joined))


def test_currying_and_blocks_change_no_value(kernels):
    a, b, c = kernels
    k, (x, y) = a * b + c, POINTS[:2]
    assert k(x)(y) == k(x, y)
    assert fsvm.radial_bias(2.0)(x)(y) == fsvm.radial_bias(2.0, x, y)
    assert fsvm.gram(k, [x], [y])[0, 0] == pytest.approx(k(x, y))


def combinations(a, b, c):
    """Each way to make a kernel from others, and then several at once."""
    return [a + b, a * b, 0.5 * a, a + 2, a**3, a.on(square), (a + b * c).on(shift) ** 2 + 1]


def test_combinations_are_symmetric(kernels):
    for k, (x, y) in product(combinations(*kernels), POINTS.reshape(6, 2, 3)):
        assert k(x, y) == pytest.approx(k(y, x))


def test_combinations_have_no_negative_eigenvalue(kernels):
    for k in combinations(*kernels):
        eigenvalues = np.linalg.eigvalsh(fsvm.gram(k, POINTS))
        assert eigenvalues.min() >= -1e-9 * eigenvalues.max()


def test_a_difference_need_not_be_a_kernel_and_is_refused():
    a, b = fsvm.radial_bias(1.0), fsvm.radial_bias(2.0)
    assert np.linalg.eigvalsh(fsvm.gram(a, POINTS) - fsvm.gram(b, POINTS)).min() < -0.1
    with pytest.raises(TypeError, match="not a kernel"):
        a - b
