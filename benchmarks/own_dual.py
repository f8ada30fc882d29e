"""Time a user's own hinge dual beside `svc`.

python benchmarks/own_dual.py
"""

from functools import partial

import numpy as np
from measuring import heading, race, row
from problems import generated

import fsvm


@fsvm.learner_family(classes=True)
def hinge(signs: np.ndarray, weights: np.ndarray, *, C: float = 1.0) -> fsvm.Dual:
    limits = signs * C * weights
    return fsvm.Dual(signs, lower=limits.clip(max=0), upper=limits.clip(min=0))


if __name__ == "__main__":
    heading("rows", "svc", "own dual", "own / svc")
    for count in 300, 2000, 10_000:
        problem = generated(count)
        learners = {"svc": fsvm.svc, "own": hinge}
        fits = {
            name: partial(task(fsvm.radial_bias(5.0)), problem.xs, problem.targets)
            for name, task in learners.items()
        }
        times = {name: seconds for name, (seconds, _) in race(fits, 3).items()}
        row(count, times["svc"], times["own"], times["own"] / times["svc"])
