"""How the cost of tuning grows with the parameters and with the rows.

python benchmarks/tuning.py [parameters | rows]
"""

from functools import partial
from time import perf_counter

import numpy as np
from measuring import compare, heading, race, row, run_cases, with_peak_memory
from problems import generated

import fsvm


def parameters() -> None:
    """Time the tuning of 5 scales and of 500. Their slopes are found together, so cost little."""
    xs = np.random.default_rng(0).normal(size=(1000, 500))
    labels = xs[:, 0] * xs[:, 1] + xs[:, 2] > 0
    runs = {}
    for name, count in (("fsvm", 5), ("500 scales", 500)):
        kernel = fsvm.radial_bias(1.0).on(fsvm.scaled(np.full(count, count**-0.5)))
        runs[name] = partial(fsvm.tune, fsvm.svc(kernel), xs[:, :count], labels)
    compare("tuning 5 scales, on 1,000 rows", race(runs, 4), lambda each: f"loss {each.loss:.3f}")


def _fit(learn: fsvm.Learner | None) -> tuple[float, fsvm.Learner]:
    """The seconds to fit `learn`, or with None to tune a learner and fit it; and the learner."""
    xs, labels, *_ = generated(50_000)
    began = perf_counter()
    if learn is None:
        kernel = fsvm.radial_bias(7.0).on(fsvm.scaled(np.ones(20)))
        learn = fsvm.tune(fsvm.svc(kernel), xs, labels).learner
    else:
        learn(xs, labels)
    return perf_counter() - began, learn


def rows() -> None:
    """Time tuning on many rows against the final fit alone. Only a sample of them is tuned on."""
    heading("50,000 rows", "seconds", "peak MB")
    (seconds, learn), peak = with_peak_memory(_fit, None)
    row("tuning, and the final fit", seconds, round(peak))
    (seconds, _), peak = with_peak_memory(_fit, learn)
    row("that fit alone", seconds, round(peak))


if __name__ == "__main__":
    run_cases(parameters, rows)
