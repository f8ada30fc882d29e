"""Each task checks its own options, however it is made."""

from math import inf

import pytest

import fsvm as f


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (f.svc, {"C": 0}, "C must be positive"),
        (f.svr, {"C": -1}, "C must be positive"),
        (f.svr, {"epsilon": -0.1}, "epsilon must not be negative"),
        (f.nu_svr, {"C": inf}, "C must be a finite number"),
        (f.nu_svr, {"nu": 1.5}, "at most 1"),
        (f.nu_svc, {"nu": 1.5}, "at most 1"),
        (f.one_class, {"nu": 0}, "nu must be positive"),
    ],
)
def test_an_option_out_of_range_is_refused(task, options, message):
    with pytest.raises(ValueError, match=message):
        task(f.dot, **options)
    with pytest.raises(ValueError, match=message):
        task(f.dot).with_options(**options)


@pytest.mark.parametrize("task", [f.svc, f.nu_svc, f.svr, f.nu_svr, f.one_class])
def test_every_task_keeps_and_checks_the_shared_options(task):
    learn = task(f.dot, tolerance=0.1, time_limit=2, cache_mb=3, progress=True)
    options = "tolerance=0.1, time_limit=2, cache_mb=3, progress=True"
    assert repr(learn) == f"{task.__name__}(dot, {options})"
    with pytest.raises(ValueError, match="tolerance must be positive"):
        task(f.dot, tolerance=0)
