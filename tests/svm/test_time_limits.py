"""Time limits of slow fits, `low_rank` and tuning, on a clock that counts kernel values."""

from dataclasses import replace

import numpy as np
import pytest

import fsvm
from fsvm import ConvergenceWarning, low_rank, radial_bias, svc, svr, tune
from fsvm.solver.report import Report
from fsvm.svm.data import as_data
from fsvm.svm.many_classes.training import BinarySubproblem, train_parts
from fsvm.tuning.tune import tuning_of

XS = np.random.default_rng(0).normal(size=(1000, 2))
LABELS = (XS[:, 0] > 0).astype(int)


class Clock:
    """A kernel of the user's own, each of whose values takes a second."""

    def __init__(self, press_ctrl_c):
        self.now = 0
        self.ctrl_c_at = None

        def gaussian(x, y):
            self.now += 1
            if self.now == self.ctrl_c_at:
                press_ctrl_c()
            return float(np.exp(-((x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2) / 8))

        self.kernel = gaussian


@pytest.fixture
def clock(monkeypatch, press_ctrl_c):
    clock = Clock(press_ctrl_c)
    monkeypatch.setattr("fsvm.solver.limits.monotonic", lambda: clock.now)
    monkeypatch.setattr("fsvm.matrix.binding.perf_counter", lambda: clock.now)
    monkeypatch.setattr("fsvm.matrix.binding.MINUTES", np.inf)
    return clock


@pytest.mark.parametrize("labels", [LABELS, np.digitize(XS[:, 0], [-0.5, 0.5])])
def test_a_slow_kernel_gives_the_fit_to_a_sample_within_its_limit(clock, labels):
    weights = np.arange(1000) % 5 > 0
    with pytest.warns(ConvergenceWarning, match=r"fitted only \d+ of \d+ rows; raise"):
        model = svc(clock.kernel, time_limit=6000)(XS, labels, weights)
    assert clock.now < 7000
    assert weights[model.support].all()
    assert np.array_equal(model.support_vectors, XS[model.support])
    assert np.mean(model.predict(XS[:200]) == labels[:200]) > 0.8


@pytest.mark.parametrize("task", [svc, fsvm.nu_svc, svr, fsvm.nu_svr, fsvm.one_class])
def test_samples_with_time_enough_end_in_the_model_of_no_limit(clock, task):
    xs, labels = XS[:80], LABELS[:80]
    unlimited = task(clock.kernel)(xs, labels)
    values_alone = clock.now
    limited = task(clock.kernel, time_limit=50_000)(xs, labels)
    assert clock.now > 2 * values_alone + 100, "no sample was fitted"
    assert limited.report == unlimited.report
    assert np.array_equal(limited.coefficients, unlimited.coefficients)


def test_a_large_linear_fit_has_a_model_at_any_limit():
    xs = np.random.default_rng(0).normal(size=(4000, 300))
    labels = np.arange(4000) % 2
    xs[:, :30] += labels[:, None] * 2
    with pytest.warns(ConvergenceWarning, match="of 3800 rows"):
        model = svc(fsvm.dot, time_limit=0)(xs[200:], labels[200:])
    assert np.mean(model.predict(xs[:200]) == labels[:200]) > 0.9


def test_a_sample_on_which_nu_is_infeasible_is_not_the_model(clock):
    labels = XS[:, 0] > 0.3
    for seed in range(4):
        rows = np.random.default_rng(seed).permutation(1000)
        learn = fsvm.nu_svc(clock.kernel, nu=1.98 * labels.mean(), time_limit=0)
        with pytest.warns(ConvergenceWarning):
            model = learn(XS[rows], labels[rows])
        assert np.isfinite(model.bias)
        assert model.coefficients.sum() == pytest.approx(0, abs=1e-6)


def test_low_rank_stopped_in_its_solver_does_not_advise_start():
    with pytest.warns(ConvergenceWarning, match="still solving for the approximate kernel; raise"):
        low_rank(svc(radial_bias(2.0), time_limit=0), rank=10)(XS[:60], LABELS[:60])


@pytest.mark.parametrize(("second", "kept"), [("time_limit", 1), ("converged", 2)])
def test_a_part_that_cannot_resume_is_replaced_only_by_a_finished_one(clock, second, kept):
    machine = svc(fsvm.dot)(XS[:20], LABELS[:20])
    reports = [
        Report("time_limit", 1, 1, 1, 1, cause="it had a sample"),
        Report(second, 2, 1, 1, 1),
    ]

    def scripted(layer, data, start):
        assert start is None
        return replace(machine, report=reports.pop(0))

    learner = fsvm.Step("scripted", train=scripted)(svc(fsvm.dot, time_limit=10))
    (part,) = train_parts(learner, as_data(XS, LABELS), [BinarySubproblem(0, 1)], None)
    assert part.report.pivots == kept


@pytest.mark.parametrize("cache_mb", [1000, 0.2])
def test_low_rank_short_of_time_gives_a_smaller_model_and_says_so(clock, cache_mb):
    learn = low_rank(svc(clock.kernel, time_limit=15_000, cache_mb=cache_mb), rank=200)
    with pytest.warns(ConvergenceWarning, match="of 1000 rows, with .* of 200 landmarks; raise"):
        model = learn(XS, LABELS)
    assert clock.now < 30_000
    assert model.report.status == "time_limit"
    assert len(model.support) == model.state < 200
    assert np.array_equal(model.support_vectors, XS[model.support])
    assert np.mean(model.predict(XS[:200]) == LABELS[:200]) > 0.9


def test_a_smaller_model_has_every_class_and_can_be_saved(tmp_path):
    labels = np.where(np.arange(1000) == 777, 2, LABELS)
    with pytest.warns(ConvergenceWarning, match="landmarks"):
        model = low_rank(svc(radial_bias(2.0), time_limit=0), rank=200)(XS, labels)
    fsvm.save(model, tmp_path / "model")
    assert fsvm.load(tmp_path / "model").classes.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("task", "targets"), [(svc, LABELS), (svr, XS[:, 0])])
def test_low_rank_with_time_enough_is_the_same_as_with_no_limit(clock, task, targets):
    limited = low_rank(task(radial_bias(2.0), time_limit=1), rank=40)(XS, targets)
    unlimited = low_rank(task(radial_bias(2.0)), rank=40)(XS, targets)
    assert np.array_equal(limited.decision(XS), unlimited.decision(XS))


def test_ctrl_c_keeps_the_largest_finished_low_rank_model(clock):
    clock.ctrl_c_at = 8000
    with pytest.raises(fsvm.Interrupted) as caught:
        low_rank(svc(clock.kernel, time_limit=50_000), rank=200)(XS, LABELS)
    model = caught.value.model
    assert model.report.status == "interrupted"
    assert np.mean(model.predict(XS[:200]) == LABELS[:200]) > 0.9


@pytest.mark.parametrize(("own", "learners"), [(2000, None), (None, 2000)])
def test_tuning_stops_within_a_tile_of_its_limit(clock, own, learners):
    learner = fsvm.tuned(svc(clock.kernel, time_limit=learners), time_limit=own)
    with pytest.warns(UserWarning, match="nothing was tuned"):
        tuning_of(learner, as_data(XS[:300], LABELS[:300]))
    assert clock.now <= 2000 + 32 * 32


def test_tuning_that_is_cut_short_says_so(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr("fsvm.solver.limits.monotonic", lambda: next(ticks))
    with pytest.warns(UserWarning, match="ended tuning early"):
        tuning = tune(svc(radial_bias(2.0)), XS[:60], LABELS[:60], rounds=500, time_limit=2000)
    assert 0 < len(tuning.history) < 500
