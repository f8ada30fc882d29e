"""Time a user's own hinge dual beside `svc`.

python benchmarks/own_dual.py
"""

from functools import partial

import numpy as np
from measuring import heading, race, row
from problems import generated
from sklearn.datasets import make_blobs

import fsvm


@fsvm.learner_family(classes=True)
def hinge(signs: np.ndarray, weights: np.ndarray, *, C: float = 1.0) -> fsvm.Dual:
    limits = signs * C * weights
    return fsvm.Dual(signs, lower=limits.clip(max=0), upper=limits.clip(min=0))


if __name__ == "__main__":
    heading("rows", "svc", "own dual", "own / svc")
    cases = {count: generated(count)[:2] for count in (300, 2000, 10_000)}
    for classes, size in (10, 150), (26, 60), (77, 15):
        blobs = make_blobs(classes * size, 20, centers=classes, center_box=(-2, 2), random_state=0)
        cases[f"{classes}×{size}"] = blobs
    for count, data in cases.items():
        learners = {"svc": fsvm.svc, "own": hinge}
        fits = {
            name: partial(task(fsvm.radial_bias(5.0)), *data) for name, task in learners.items()
        }
        times = {name: seconds for name, (seconds, _) in race(fits, 1).items()}
        row(count, times["svc"], times["own"], times["own"] / times["svc"])
