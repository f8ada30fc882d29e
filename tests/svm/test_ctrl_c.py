"""The first Ctrl-C is a time limit that has just passed, and the second stops at once."""

import ast
import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import ROOT, blobs

import fsvm as f

XS, LABELS = blobs(200, spread=2)
LEARN = f.svc(f.radial_bias(2.0))


def test_a_users_learner_finishes_its_model_and_the_next_fit_is_not_hurried(press_ctrl_c):
    def learn(xs, labels):
        press_ctrl_c()
        return LEARN(xs, labels)

    with pytest.raises(f.Interrupted) as caught:
        f.standardized(learn)(1000 * XS, LABELS)
    assert repr(caught.value.model).startswith("standardized(<svc")
    assert caught.value.model.report.status == "interrupted"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert LEARN(XS, LABELS).report.converged


def test_a_second_press_stops_at_once_and_gives_back_the_start(press_ctrl_c):
    reached = []

    def learn(xs, labels, start):
        for press in 1, 2:
            press_ctrl_c()
            reached.append(press)

    start = f.standardized(LEARN)(XS, LABELS)
    with pytest.raises(f.Interrupted) as caught:
        f.standardized(learn)(XS, LABELS, start=start)
    assert reached == [1] and caught.value.model is start


def test_a_fit_in_another_thread_goes_on(press_ctrl_c):
    others = []

    def learn(xs, labels):
        press_ctrl_c()
        with ThreadPoolExecutor(1) as pool:
            others.append(pool.submit(LEARN, xs, labels).result())
        return LEARN(xs, labels)

    with pytest.raises(f.Interrupted):
        f.standardized(learn)(XS, LABELS)
    assert others[0].report.converged


def test_a_handler_of_the_callers_own_is_left_alone(press_ctrl_c):
    presses = []
    signal.signal(signal.SIGINT, lambda *_: presses.append(None))
    model = f.standardized(lambda *data: press_ctrl_c() or LEARN(*data))(XS, LABELS)
    assert model.report.converged and len(presses) == 1


@pytest.mark.filterwarnings("ignore:This process")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_worker_that_is_forked_during_a_fit_has_the_usual_handler(press_ctrl_c):
    def learn(xs, labels):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            assert (
                pool.submit(signal.getsignal, signal.SIGINT).result() is signal.default_int_handler
            )
        return LEARN(xs, labels)

    assert f.standardized(learn)(XS, LABELS).report.converged


def test_few_files_know_of_ctrl_c():
    """The command sets its exit status, and BLAS must get its threads back."""
    knowing = {
        path.name
        for path in (ROOT / "fsvm").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Name) and node.id == "KeyboardInterrupt"
    }
    assert knowing == {"errors.py", "ctrl_c.py", "__init__.py", "threads.py"}
