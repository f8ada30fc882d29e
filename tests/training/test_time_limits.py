"""Time limits of `low_rank` and of tuning, on a clock that ticks once for each kernel value."""

import numpy as np
import pytest

import fsvm
from fsvm import ConvergenceWarning, low_rank, radial_bias, svc, svr, tune

XS = np.random.default_rng(0).normal(size=(1000, 2))
LABELS = (XS[:, 0] > 0).astype(int)


class Clock:
    """A kernel of the user's own, each of whose values takes a second."""

    def __init__(self):
        self.now = 0
        self.ctrl_c_at = None

        def gaussian(x, y):
            self.now += 1
            if self.now == self.ctrl_c_at:
                raise KeyboardInterrupt
            return float(np.exp(-((x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2) / 8))

        self.kernel = gaussian


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("fsvm.solver.limits.monotonic", lambda: clock.now)
    return clock


@pytest.mark.parametrize("cache_mb", [1000, 0.2])
def test_low_rank_short_of_time_gives_a_smaller_model_and_says_so(clock, cache_mb):
    learn = low_rank(svc(clock.kernel, time_limit=15_000, cache_mb=cache_mb), rank=200)
    with pytest.warns(ConvergenceWarning, match="of 200 landmarks and .* of 1000 rows"):
        model = learn(XS, LABELS)
    assert clock.now < 30_000
    assert model.report.status == "time_limit"
    assert len(model.support) == model.rank < 200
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
        learner.tuning(learner.read_data(XS[:300], LABELS[:300], None))
    assert clock.now <= 2000 + 32 * 32


def test_tuning_that_is_cut_short_says_so(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr("fsvm.solver.limits.monotonic", lambda: next(ticks))
    with pytest.warns(UserWarning, match="ended tuning early"):
        tuning = tune(svc(radial_bias(2.0)), XS[:60], LABELS[:60], rounds=500, time_limit=2000)
    assert 0 < len(tuning.history) < 500
