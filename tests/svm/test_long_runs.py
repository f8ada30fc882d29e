import signal

import numpy as np
import pytest
from support import blobs, wave

import fsvm as f
from fsvm.solver import descent

KERNEL = f.radial_bias(2)
LEARNERS = [f.svc, f.nu_svc, f.svr, f.nu_svr, f.one_class]
WRAPS = [
    lambda learn: learn,
    f.one_vs_all,
    f.standardized,
    f.calibrated,
    lambda learn: f.one_vs_one(f.standardized(learn)),
]


@pytest.mark.parametrize("task", LEARNERS)
def test_a_time_limit_gives_a_usable_model_that_resumes(task):
    xs, targets = wave(1500) if task in (f.svr, f.nu_svr) else blobs(1500, spread=2)
    with pytest.warns(f.ConvergenceWarning, match="time limit"):
        early = task(KERNEL, time_limit=0)(xs, targets)
    assert early.report.status == "time_limit" and np.isfinite(f.decision(early, xs)).all()
    resumed, direct = (task(KERNEL)(xs, targets, start=start) for start in (early, None))
    np.testing.assert_allclose(f.decision(resumed, xs), f.decision(direct, xs), atol=5e-3)
    assert task(KERNEL)(xs, targets, start=direct).report.pivots <= direct.report.pivots / 20


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize(("rows", "C"), [(200, 0.1), (200, 10), (150, 1), (300, 1)])
def test_start_with_another_c_or_other_rows(classes, wrap, rows, C):
    xs, labels = blobs(300, classes, spread=2)
    start, learn = (
        wrap(f.svc(KERNEL, C=C))(xs[:rows], labels[:rows]),
        wrap(f.svc(KERNEL, tolerance=1e-7)),
    )
    resumed, direct = (learn(xs[:200], labels[:200], start=s) for s in (start, None))
    np.testing.assert_allclose(f.decision(resumed, xs), f.decision(direct, xs), atol=1e-4)


def test_start_must_be_the_right_kind_of_model():
    with pytest.raises(TypeError, match="start="):
        f.svc(KERNEL)(*blobs(), start=f.svc(KERNEL)(*blobs(classes=3)))


@pytest.fixture
def ctrl_c(monkeypatch, press_ctrl_c):
    """Sends this process a real SIGINT at the given pivot."""

    def press(at):
        calls = iter(range(1, 10**9))

        def select(problem, state):
            if next(calls) == at:
                press_ctrl_c()
            return f.identify_candidate(problem, state)

        monkeypatch.setattr(descent, "identify_candidate", select)

    return press


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("wrap", WRAPS)
def test_ctrl_c_leaves_the_best_model_on_the_exception(ctrl_c, classes, wrap):
    (xs, labels), learn = blobs(1500, classes, spread=2), wrap(f.svc(KERNEL))
    ctrl_c(300)
    with pytest.raises(KeyboardInterrupt) as caught:
        learn(xs, labels)
    model = caught.value.model
    # The solver finishes the working set that it is on, as it does at a time limit.
    assert model.report.status == "interrupted" and 300 <= model.report.pivots < 400
    assert f.predict(model, xs).shape == labels.shape
    assert learn(xs, labels, start=model).report.converged


def test_ctrl_c_keeps_a_searchs_finished_cells(ctrl_c):
    xs, labels = blobs(100, spread=2)

    def make(sigma):
        if sigma == 3:
            return lambda *_: signal.raise_signal(signal.SIGINT)
        return f.svc(f.radial_bias(sigma))

    with pytest.raises(f.Interrupted) as caught:
        f.grid_search(make, {"sigma": [1, 2, 3]}, xs, labels)
    assert [row["converged"] for row in caught.value.search.table] == [True, True, False]


@pytest.mark.parametrize("progress", [False, True])
def test_nothing_is_printed_unless_a_bar_is_asked_for(capsys, progress):
    for run in (
        lambda: f.svc(KERNEL, progress=progress)(*blobs()),
        lambda: f.svc(KERNEL, progress=progress)(*blobs(classes=3)),
        lambda: f.grid_search(
            lambda C: f.svc(KERNEL, C=C), {"C": [1, 2]}, *blobs(), progress=progress
        ),
    ):
        run()
        out, err = capsys.readouterr()
        assert not out and ("100%" in err if progress else not err)


def test_time_that_easy_parts_leave_goes_to_the_hard_one(monkeypatch):
    now = [0.0]  # a clock that counts pivots

    def select(problem, state):
        now[0] += 1
        return f.identify_candidate(problem, state)

    monkeypatch.setattr(descent, "identify_candidate", select)
    monkeypatch.setattr("fsvm.solver.limits.monotonic", lambda: now[0])
    hard, signs = blobs(300, features=1, spread=3)
    xs, labels = [*hard.ravel(), *range(100, 900, 100)], [*signs, *range(2, 10)]
    needed = f.svc(f.dot)(xs, labels).report.pivots
    assert f.svc(f.dot, time_limit=4 * needed)(xs, labels).report.converged
