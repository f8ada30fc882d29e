"""A sample of the problems in benchmarks/hostile.py, and tests of the check that it makes."""

import pytest

import fsvm as f
from benchmarks import hostile


def answer_to(seed):
    answer, _ = hostile.attempt(hostile.with_fsvm, seed)
    return answer


def first_converged(task):
    """The first seed of this task whose run converges, and its answer."""
    for seed in range(100):
        if hostile.task_of(seed) == task:
            answer = answer_to(seed)
            if answer is not None and answer.converged:
                return seed, answer
    raise AssertionError(f"no run of {task} converged")


@pytest.mark.parametrize("seed", range(50))
def test_no_nan_and_no_false_convergence(seed):
    assert hostile.verdict(seed, answer_to(seed)) in (
        "converged, confirmed",
        "stopped short, and said so",
        "refused with an error",
    )


@pytest.mark.parametrize("task", hostile.TASKS)
@pytest.mark.parametrize("factor", [0.5, 0, -1])
def test_the_check_can_refute(task, factor):
    seed, answer = first_converged(task)
    wrong = answer._replace(coefficients=factor * answer.coefficients)
    assert "refuted" in hostile.verdict(seed, wrong)


def test_the_check_allows_nu_svr_the_rounding_of_its_weights_and_no_more():
    """This problem's coefficients are 1e-10 of C."""
    seed = 1678
    answer = answer_to(seed)
    assert hostile.verdict(seed, answer) == "converged, confirmed"
    wrong = answer._replace(coefficients=answer.coefficients + 1e-9)
    assert "refuted" in hostile.verdict(seed, wrong)


@pytest.mark.parametrize("seed", [4, 649, 974, 1119, 1179, 1359, 1378, 1844])
def test_a_lone_free_point_does_not_spoil_the_certificate(seed):
    assert hostile.verdict(seed, answer_to(seed)) == "converged, confirmed"


def test_the_message_names_the_true_cause():
    with pytest.raises(ValueError, match="row 254 is an outlier"):
        hostile.with_fsvm(hostile.generate(221))
    for seed, cause in (667, "row 1569 is an outlier"), (1489, "kernel values reach"):
        with pytest.warns(f.ConvergenceWarning, match=cause):
            hostile.with_fsvm(hostile.generate(seed))
