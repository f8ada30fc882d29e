"""The batched steps are the two pure steps, and many classes really train in them."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from returns.maybe import Nothing
from sklearn import svm
from support import allow_batched_pivots, blobs, rbf_matrix

import fsvm as f
from fsvm import datasets
from fsvm.solver import batched_steps, steps
from fsvm.solver.batched_solve import solve_batch
from fsvm.solver.batched_steps import Batch, states_of
from fsvm.solver.limits import Limits
from fsvm.solver.report import combined_report

XS, LABELS = blobs(40, spread=2)
MATRIX = rbf_matrix(XS, XS, gamma=0.3)
# Each problem has its own C, and leaves out every fourth row, as a fold of a search would.
PENALTIES = np.array([0.05, 1, 3, 20])
IS_TRAINED_ON = np.arange(40) % 4 != np.arange(4)[:, None]


def batch_of(targets, lower, upper):
    arrays = np.broadcast_arrays(MATRIX.diagonal(), targets, lower, upper)
    return Batch(lambda _, at: MATRIX[at], np.arange(len(upper)), *arrays, tolerance=1e-6)


BOUNDS = LABELS * PENALTIES[:, None] * IS_TRAINED_ON
BATCH = batch_of(LABELS.astype(float), BOUNDS.clip(max=0), BOUNDS.clip(min=0))
ZEROS = np.zeros(BOUNDS.shape)


def test_the_readmes_digits_make_every_pivot_in_two_steps_that_change_nothing(monkeypatch):
    identify_candidate, pivot_pair = batched_steps.identify_candidate, batched_steps.pivot_pair
    chosen, made = [], []

    def identified(batch, states):
        chosen.append(identify_candidate(batch, states))
        return chosen[-1]

    def pivoted(batch, states, candidates):
        assert chosen[-1].unwrap() is candidates
        given = [*states, *candidates, batch.lower, batch.upper]
        copies = [array.copy() for array in given]
        result = pivot_pair(batch, states, candidates)
        assert all(map(np.array_equal, given, copies))
        assert not any(array.flags.writeable for array in result.unwrap())
        made.append(np.any(result.unwrap().beta != states.beta, axis=1).sum())
        return result

    monkeypatch.setattr(batched_steps, "identify_candidate", identified)
    monkeypatch.setattr(batched_steps, "pivot_pair", pivoted)
    pixels, digits = datasets.digits()
    model = f.svc(f.radial_bias(5.0) + 0.5 * f.cosine**2, C=10)(pixels[:1000], digits[:1000])
    assert model.report.converged and sum(made) == model.report.pivots > 1000


@pytest.mark.parametrize("short_row", [0, 100])
@pytest.mark.parametrize("matrix", [MATRIX, MATRIX + XS @ XS.T / 9], ids=["even", "uneven"])
def test_each_problem_takes_the_step_that_it_would_take_alone(monkeypatch, matrix, short_row):
    monkeypatch.setattr(batched_steps, "SHORT_ROW", short_row)
    diagonal = np.broadcast_to(matrix.diagonal(), ZEROS.shape)
    batch = replace(BATCH, kernel_rows=lambda _, at: matrix[at], diagonal=diagonal, tolerance=1e-12)
    problems = [
        f.Problem(matrix, matrix.diagonal(), LABELS, lower, upper, batch.tolerance)
        for lower, upper in zip(BATCH.lower, BATCH.upper, strict=True)
    ]
    before = states_of(BATCH, ZEROS, -BATCH.targets)
    for after in batched_steps.pivots(batch, before):
        for number, problem in enumerate(problems):
            state = f.State(*(array[number] for array in before))
            expected = next(steps.pivots(problem, state), state)
            for found, wanted in zip(after, expected[:4], strict=True):
                np.testing.assert_allclose(found[number], wanted, atol=1e-9)
        before = after
    assert len(set(before.pivots)) == len(problems)
    assert batched_steps.identify_candidate(batch, before) is Nothing


def test_a_point_cannot_pivot_with_itself():
    states = states_of(BATCH, ZEROS, -BATCH.targets)
    candidates = batched_steps.identify_candidate(BATCH, states).unwrap()
    assert batched_steps.pivot_pair(BATCH, states, candidates._replace(j=candidates.i)) is Nothing


def test_folds_with_their_own_penalties_are_libsvms(monkeypatch):
    allow_batched_pivots(monkeypatch, 1000)
    found = solve_batch(BATCH, ZEROS)
    for C, rows, beta, level, report in zip(PENALTIES, IS_TRAINED_ON, *found, strict=True):
        peer = svm.SVC(C=C, gamma=0.3, tol=1e-8).fit(XS[rows], LABELS[rows])
        assert MATRIX @ beta - level == pytest.approx(peer.decision_function(XS), abs=1e-4)
        assert report.converged and 0 <= report.duality_gap < 1e-3


def test_a_batch_keeps_any_sum_so_it_solves_one_class_too(monkeypatch):
    allow_batched_pivots(monkeypatch, 1000)
    batch = batch_of(ZEROS[:2], ZEROS[:2], ZEROS[:2] + 1)
    found = solve_batch(batch, ZEROS[:2] + np.array([[0.2], [0.5]]))
    for nu, beta, level, _ in zip([0.2, 0.5], *found, strict=True):
        peer = svm.OneClassSVM(nu=nu, gamma=0.3, tol=1e-8).fit(XS)
        assert MATRIX @ beta - level == pytest.approx(peer.decision_function(XS), abs=1e-4)


def test_an_unfinished_problem_says_why(monkeypatch):
    late = solve_batch(BATCH, ZEROS, replace(Limits(), deadline=0)).reports
    assert {(report.status, report.pivots) for report in late} == {("time_limit", 0)}
    allow_batched_pivots(monkeypatch, 50)
    easiest, *_, hardest = solve_batch(BATCH, ZEROS).reports
    assert easiest.converged and (hardest.status, hardest.pivots) == ("stopped", 50)


@pytest.mark.parametrize(("tolerance", "precision"), [(1e-3, np.float32), (1e-6, np.float64)])
def test_pivots_are_in_float32_if_it_will_do_but_the_check_never_is(
    monkeypatch, tolerance, precision
):
    allow_batched_pivots(monkeypatch, 1000)
    pivot_pair, seen = batched_steps.pivot_pair, set()

    def watched(batch, states, candidates):
        seen.add((states.beta.dtype.type, states.rising.dtype.type, candidates.rows_i.dtype.type))
        return pivot_pair(batch, states, candidates)

    monkeypatch.setattr(batched_steps, "pivot_pair", watched)
    beta, _, reports = solve_batch(replace(BATCH, tolerance=tolerance), ZEROS)
    assert seen == {(np.float64, precision, precision)}
    exact = states_of(BATCH, beta, beta @ MATRIX - LABELS)
    gaps = (exact.falling.max(axis=1) - exact.rising.min(axis=1)).clip(min=0)
    assert [report.kkt_gap for report in reports] == pytest.approx(gaps, abs=1e-12)
    assert all(report.converged for report in reports) and abs(beta.sum(axis=1)).max() < 1e-12


def test_wrong_float32_rows_cannot_pass_the_check():
    wrong = replace(BATCH, tolerance=1e-3, float32_rows=lambda _, at: np.float32(MATRIX[at] ** 2))
    assert not solve_batch(wrong, ZEROS).reports[1].converged


def test_a_batchs_reports_read_and_pickle_like_a_tuple():
    reports = solve_batch(BATCH, ZEROS).reports
    assert pickle.loads(pickle.dumps(reports)) == tuple(reports[at] for at in range(len(reports)))
    assert combined_report(reports) == combined_report([None, *reports])
    assert type(reports[-1].pivots) is int and type(reports[-1].kkt_gap) is float


@pytest.mark.parametrize("scale", [1e-50, 1e36])
def test_values_beyond_float32_are_still_solved_in_the_batch(monkeypatch, scale):
    allow_batched_pivots(monkeypatch, 1000)
    arrays = BATCH.diagonal * scale, BATCH.targets, BATCH.lower / scale, BATCH.upper / scale
    scaled = Batch(lambda _, at: MATRIX[at] * scale, BATCH.numbers, *arrays, tolerance=1e-3)
    assert all(report.converged for report in solve_batch(scaled, ZEROS).reports)


def test_classes_that_need_several_blocks_get_the_model_of_one():
    random = np.random.default_rng(3)
    labels = random.integers(12, size=300)
    xs = random.normal(size=(12, 3))[labels] + random.normal(size=(300, 3))
    whole, cut = (f.svc(f.radial_bias(2.0), cache_mb=mb)(xs, labels) for mb in (100, 0.2))
    assert cut.report.converged
    assert cut.part_decisions(xs) == pytest.approx(whole.part_decisions(xs), abs=5e-3)
