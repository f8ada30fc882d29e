"""The share of held-out rows that fall in their 90% ranges, on real regression tables.

    python benchmarks/ranges.py [table ...]

Each table is shuffled. Its first min(2000, 60%) rows train, and up to 5000 others test. A small
table is shuffled several times, since one split of it would be mostly noise. FSVM_ROWS sets another
number of training rows, and FSVM_SEED other shuffles.
"""

import os
import warnings
from math import ceil

import numpy as np
from measuring import chosen, heading, row
from problems import DATA
from tables import read_table

from fsvm import automatic, conformal, interval, log_targets, svr

TRAINING_ROWS = int(os.environ.get("FSVM_ROWS", 2000))
SEED = int(os.environ.get("FSVM_SEED", 0))
MOST_TEST_ROWS = 5000
# A table is split again until it has given this many test rows.
FEWEST_TEST_ROWS = 450
FOLDERS = {
    "ames": "tables",
    "diamonds": "tables",
    "mpg": "tables",
    "computers": "business",
    "hotel_rates": "business",
}
LEARNERS = {
    "plain": automatic(lambda kernel: conformal(svr(kernel))),
    "log_targets": automatic(lambda kernel: log_targets(conformal(svr(kernel)))),
}


def measured(learn, frame, targets, size: int) -> tuple[str, str]:
    """The share of the test rows that are covered, and the median width of their ranges."""
    test_size = min(len(frame) - size, MOST_TEST_ROWS)
    random = np.random.default_rng(SEED)
    covered = []
    widths = []
    for _ in range(ceil(FEWEST_TEST_ROWS / test_size)):
        order = random.permutation(len(frame))
        train = order[:size]
        test = order[size : size + test_size]
        low, high = interval(learn(frame.iloc[train], targets[train]), frame.iloc[test])
        covered.append((low <= targets[test]) & (targets[test] <= high))
        widths.append(high - low)
    return f"{np.mean(covered):.1%}", f"{np.median(widths):,.1f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    heading("table", "training rows", "covered", "median width", "with `log_targets`", "its width")
    for name, folder in chosen(FOLDERS):
        frame, targets, _ = read_table(DATA / folder / f"{name}.csv.gz")
        size = min(TRAINING_ROWS, int(0.6 * len(frame)))
        results = [measured(learn, frame, targets, size) for learn in LEARNERS.values()]
        row(name, size, *results[0], *results[1])
