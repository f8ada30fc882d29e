"""The two steps, the rules that choose pairs, and a run as a stream of states."""

import numpy as np
import pytest
import toolz
from returns.maybe import Nothing, Some
from sklearn.svm import SVC
from support import blobs, rbf_matrix

import fsvm as f
from fsvm import datasets
from fsvm.solver import descent, steps
from fsvm.solver.accelerators.newton_moves import (
    by_conjugate_gradients,
    by_newton,
    move_free_weights,
)
from fsvm.solver.accelerators.warm_start import better_start
from fsvm.solver.problem import Problem

KERNEL = f.radial_bias(2)
RULES = [f.identify_candidate, f.simple_rule(seed=1), f.platt_rule(seed=1)]


def dual_objective(K, labels, beta):
    return beta @ labels - beta @ K @ beta / 2


def arrays_of(state):
    return state.beta, state.rising, state.falling


def recording(function, calls):
    """The function, which now also appends its arguments to `calls`."""

    def recorded(*arguments):
        calls.append(arguments)
        return function(*arguments)

    return recorded


@pytest.mark.parametrize("seed", range(12))
def test_every_step_keeps_the_constraints_improves_and_leaves_its_input_alone(seed):
    rng = np.random.default_rng(seed)
    xs, labels = blobs(40, seed=seed, spread=2)
    C = 10 ** rng.uniform(-1, 2)
    K = rbf_matrix(xs, xs, 1 / 4)
    problem = f.dual_problem(xs, labels, KERNEL, f.Parameters(C))
    moves = [
        lambda s: f.identify_candidate(problem, s).bind(lambda c: f.pivot_pair(problem, s, c)),
        lambda s: f.pivot_pair(problem, s, f.Candidate(*rng.integers(40, size=2))),
        lambda s: Some(move_free_weights(problem, s, by_newton)),
        lambda s: Some(move_free_weights(problem, s, by_conjugate_gradients)),
    ]
    state = f.initial_state(problem)
    best = 0.0
    for move in rng.choice(moves, 100):
        copies = [array.copy() for array in arrays_of(state)]
        after = move(state).value_or(state)
        np.testing.assert_array_equal(arrays_of(state), copies)
        state = after
        beta = state.alpha * labels
        assert abs(beta.sum()) < 1e-10 * C
        assert state.alpha.max() <= C
        assert (state.beta == beta).all()
        np.testing.assert_allclose(state.errors, K @ beta - labels, atol=1e-9)
        objective = dual_objective(K, labels, beta)
        assert objective >= best - 1e-10
        best = objective
    assert best > 0


def test_both_steps_give_nothing_when_there_is_no_step():
    arguments = [[0], [2]], [-1, 1], f.dot, f.Parameters(5)
    problem = f.dual_problem(*arguments)
    last = toolz.last(f.steps(*arguments))
    assert f.identify_candidate(problem, f.initial_state(problem)) == Some(f.Candidate(1, 0))
    assert f.identify_candidate(problem, last) is Nothing
    assert f.pivot_pair(problem, last, f.Candidate(0, 0)) is Nothing


@pytest.mark.parametrize("count", [100, 3000])
def test_smo_really_runs_the_public_steps(count, monkeypatch):
    chosen = []
    pivoted = []
    monkeypatch.setattr(descent, "identify_candidate", recording(f.identify_candidate, chosen))
    monkeypatch.setattr(steps, "pivot_pair", recording(f.pivot_pair, pivoted))
    model = f.smo(*blobs(count, spread=2), KERNEL, f.Parameters(1))
    assert len(chosen) >= len(pivoted) == model.report.pivots >= len(model.support) / 2


@pytest.mark.parametrize("select", RULES)
def test_a_run_is_a_lazy_stream_that_resumes_exactly(select):
    xs, labels = blobs(60, spread=2)
    arguments = xs, labels, KERNEL, f.Parameters(1)
    states = list(f.steps(*arguments, select=select))
    assert [state.pivots for state in states] == list(range(len(states)))
    kept = toolz.last(toolz.take(20, f.steps(*arguments, select=select)))
    resumed = toolz.last(f.steps(*arguments, select=select, start=kept))
    np.testing.assert_array_equal(resumed.alpha, states[-1].alpha)
    with pytest.raises(ValueError, match="read-only"):
        kept.beta[0] = 1
    problem = f.dual_problem(*arguments)
    with pytest.warns(f.ConvergenceWarning, match="before the optimum"):
        assert f.to_model(problem, kept).report.status == "stopped"
    reference = SVC(gamma=1 / 4, tol=1e-6).fit(xs, labels).decision_function(xs)
    np.testing.assert_allclose(f.decision(f.to_model(problem, resumed), xs), reference, atol=5e-3)


def test_a_state_resumes_under_another_kernel_but_not_a_smaller_box():
    xs, labels = blobs(40, spread=2)
    state = toolz.last(f.steps(xs, labels, KERNEL, f.Parameters(1)))
    first = next(f.steps(xs, labels, f.dot, f.Parameters(2), start=state))
    np.testing.assert_allclose(first.errors, xs @ xs.T @ state.beta - labels, atol=1e-9)
    with pytest.raises(ValueError, match="larger C"):
        f.steps(xs, labels, KERNEL, f.Parameters(0.1), start=state)


def test_a_stream_over_many_points_computes_only_the_rows_that_it_uses():
    xs, labels = blobs(50_000)
    state = toolz.last(toolz.take(6, f.steps(xs, labels, KERNEL, f.Parameters(1))))
    used = np.flatnonzero(state.alpha)
    np.testing.assert_allclose(
        state.errors, rbf_matrix(xs, xs[used], 1 / 4) @ state.beta[used] - labels, atol=1e-9
    )


@pytest.mark.parametrize("solver", [f.smo, f.simple_smo, f.platt_smo])
def test_all_three_solvers_reach_the_optimum_of_the_sevens(solver, sevens):
    model = solver(*sevens[0], f.radial_bias(10), f.Parameters(5))
    assert model.report.objective == pytest.approx(84.23385, abs=2e-4)


def test_platt_needs_a_few_dozen_passes_on_the_sevens(sevens):
    last = toolz.last(
        f.steps(*sevens[0], f.radial_bias(10), f.Parameters(5), select=f.platt_rule())
    )
    assert 10 <= last.candidate.bookmark.number <= 40


@pytest.mark.parametrize("solver", [f.simple_smo, f.platt_smo])
def test_the_classic_solvers_are_seeded_stop_at_their_depth_and_refuse_a_hard_margin(solver):
    xs, labels = blobs(80, spread=2)
    one, same, other = (
        solver(xs, labels, KERNEL, f.Parameters(1), seed=seed) for seed in (3, 3, 4)
    )
    assert one.report == same.report != other.report
    with pytest.warns(f.ConvergenceWarning, match="depth"):
        assert solver(xs, labels, KERNEL, f.Parameters(1, depth=2)).report.status == "depth"
    with pytest.raises(ValueError, match="finite C"):
        solver(xs, labels, KERNEL, f.Parameters(np.inf))


@pytest.mark.parametrize("name", ["tight", "loose", "noisy", "large", "circle"])
def test_smo_converges_on_the_originals_demo_sets(name):
    xs, labels = getattr(datasets, name)()
    kernel = f.radial_bias(30) if name == "circle" else f.dot
    model = f.smo(xs, labels, kernel, f.Parameters(0.6, depth=50))
    assert model.report.converged and f.accuracy(labels, f.predict(model, xs)) > 0.92


@pytest.mark.parametrize("seed", range(8))
def test_the_warm_start_is_feasible_and_well_ahead_of_zero_when_c_is_small(seed):
    xs, labels = blobs(100, seed=seed, spread=3)
    K = rbf_matrix(xs, xs, 1 / 9)
    uneven = np.random.default_rng(seed).uniform(0.2, 1 + seed, 100)
    row_weights = 0.05 * (uneven if seed % 2 else np.ones(100))
    lower = np.where(labels < 0, -row_weights, 0)
    upper = np.where(labels > 0, row_weights, 0)
    problem = Problem(K, K.diagonal(), labels.astype(float), lower, upper, tolerance=1e-3)
    state = better_start(problem, f.initial_state(problem))
    beta = state.beta
    assert abs(beta.sum()) < 1e-12
    assert (lower <= beta).all() and (beta <= upper).all()
    np.testing.assert_allclose(state.errors, K @ beta - labels, atol=1e-12)
    theirs = SVC(gamma=1 / 9).fit(xs, labels, sample_weight=row_weights)
    best = np.zeros(100)
    best[theirs.support_] = theirs.dual_coef_[0]
    assert dual_objective(K, labels, beta) > 0.8 * dual_objective(K, labels, best)
