"""Each accelerator saves work that can be counted, and none changes the answer."""

import pickle
from collections import Counter

import numpy as np
import pytest
from returns.maybe import Nothing
from support import blobs, python, wave

import fsvm as f
from fsvm.kernels.evaluation import euclid
from fsvm.solver import solve as solver

KERNEL = f.radial_bias(3.0)


@pytest.fixture
def without(monkeypatch):
    def leave_out(name):
        kept = [each for each in solver.ACCELERATORS if each is not getattr(solver, name)]
        monkeypatch.setattr(solver, "ACCELERATORS", kept)

    return leave_out


@pytest.fixture
def work(monkeypatch):
    """Trains, and counts the pivots, the blocks of kernel values, and the values by precision."""
    counts = Counter()
    measure = type(euclid.DISTANCE)
    block = measure.block

    def counted(self, left, right, pair):
        values = block(self, left, right, pair)
        counts.update({"blocks": 1, "values": values.size, values.dtype.name: values.size})
        return values

    monkeypatch.setattr(measure, "block", counted)

    def train(learn, *data):
        counts.clear()
        return Counter(pivots=learn(*data).report.pivots) + counts

    return train


# Each accelerator has the work that it saves, a budget for that work, a learner and its data.
GUARDS = {
    "with_newton_moves": ("pivots", 600, f.svc(KERNEL, C=1000), blobs(300, spread=2)),
    "with_warm_start": ("pivots", 130, f.svc(KERNEL, C=0.1), blobs(600, spread=2)),
    "on_working_sets": ("blocks", 600, f.svc(KERNEL), blobs(2000, spread=2)),
    "on_a_pool": (
        "values",
        14.5e6,
        f.svc(KERNEL, C=100, cache_mb=1),
        blobs(12000, spread=0.8),
    ),
    "float32_first": ("float64", 5e5, f.svc(KERNEL), blobs(3000, spread=2)),
}


@pytest.mark.parametrize("name", GUARDS)
def test_each_keeps_the_work_within_a_budget_that_is_broken_without_it(name, work, without):
    unit, budget, learn, data = GUARDS[name]
    fast = work(learn, *data)[unit]
    without(name)
    assert fast <= budget < work(learn, *data)[unit]


def test_a_small_fit_loads_neither_the_pool_nor_the_linear_descent():
    fit = "fsvm.svc(fsvm.radial_bias(1.0))([[0], [1], [3]], [0, 0, 1])"
    loaded = python("-c", f"import sys, fsvm; {fit}; print(*sys.modules)").split()
    assert "fsvm.solver.steps" in loaded
    assert not {"fsvm.solver.linear", "fsvm.solver.accelerators.pool"} & set(loaded)


def test_duplicates_are_computed_once(work):
    xs, labels = blobs(100, spread=2)
    assert work(f.svc(KERNEL), np.tile(xs, (30, 1)), np.tile(labels, 30))["values"] <= 100**2


def test_a_search_computes_each_value_once(work):
    def search(*data):
        return f.grid_search(lambda C: f.svc(KERNEL, C=C), {"C": [1, 3, 9]}, *data).model

    # Refitting the best model computes each value once more.
    assert work(search, *blobs(300, 3))["values"] <= 2 * 300**2


@pytest.mark.parametrize("name", GUARDS)
@pytest.mark.parametrize("count", [450, 1300])
@pytest.mark.parametrize("task", [f.svc, f.nu_svr])
def test_the_optimum_is_the_same_without_each(name, count, task, without):
    data = blobs(count) if task is f.svc else wave(count // 2)
    expected = task(KERNEL)(*data).report
    without(name)
    found = task(KERNEL)(*data).report
    assert found.converged and found.objective == pytest.approx(expected.objective, rel=1e-4)


@pytest.mark.parametrize("count", [40, 1300])
def test_the_steps_are_curried_and_their_values_frozen(count):
    problem = f.dual_problem(*blobs(count), KERNEL, f.Parameters(1.0))
    first = f.initial_state(problem)
    state = f.identify_candidate(problem)(first).bind(f.pivot_pair(problem, first)).unwrap()
    copy, again = pickle.loads(pickle.dumps((problem, state)))
    assert state == again == f.pivot_pair(copy)(first)(state.candidate).unwrap() != first
    assert f.pivot_pair(problem, first, f.Candidate(0, 0)) == Nothing
    arrays = [problem.matrix[0], copy.matrix[0]]
    for each in first, state, again:
        arrays += [each.beta, each.rising, each.falling]
    for array in arrays:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize("solve", [f.smo, f.platt_smo])
def test_smo_with_its_settings_is_a_learner(solve):
    learn = solve(kernel=KERNEL, parameters=f.Parameters(1.0))
    expected = f.cross_validate(f.svc(KERNEL), *blobs())
    np.testing.assert_array_equal(f.cross_validate(learn, *blobs()), expected)
