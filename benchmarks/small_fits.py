"""Time one small fit beside LIBSVM's, on problems that take it from 2 to 60 ms.

python benchmarks/small_fits.py [part of a problem's name ...]
"""

import sys
from collections.abc import Callable
from statistics import geometric_mean
from typing import Any

from measuring import chosen, fits, heading, race, row
from problems import PROBLEMS, Problem, abalone, curved, generated, signs
from sklearn import datasets
from sklearn.preprocessing import scale

SECONDS_FOR_EACH = 1


def standardized(xs: Any, labels: Any, **parameters: Any) -> Problem:
    return Problem(scale(xs), signs(labels > 0), parameters)


def diabetes() -> Problem:
    xs, targets = datasets.load_diabetes(return_X_y=True)
    return Problem(scale(xs), scale(targets), {"C": 1, "gamma": 0.1}, "SVR")


def friedman() -> Problem:
    xs, targets = datasets.make_friedman1(600, noise=1, random_state=0)
    return Problem(xs, scale(targets), {"C": 3, "gamma": 0.5}, "SVR")


def even_digits() -> Problem:
    xs, digits = datasets.load_digits(return_X_y=True)
    return Problem(xs[:900] / 16, signs(digits[:900] % 2 == 0), {"C": 10, "gamma": 0.1})


def first_rows(problem: Problem, count: int) -> Problem:
    return problem._replace(xs=problem.xs[:count], targets=problem.targets[:count])


SMALL: dict[str, Callable[[], Problem]] = {
    **{name: PROBLEMS[name] for name in ("heart_scale", "Semeion sevens", "moons")},
    "breast cancer": lambda: standardized(
        *datasets.load_breast_cancer(return_X_y=True), C=1, gamma=1 / 30
    ),
    "diabetes, regression": diabetes,
}
# No constant of the solver was chosen on these.
UNSEEN: dict[str, Callable[[], Problem]] = {
    "even digits": even_digits,
    "circles": lambda: standardized(
        *datasets.make_circles(500, noise=0.1, random_state=0), C=1, gamma=0.5
    ),
    "curved": lambda: standardized(*curved(800, 10), C=3, gamma=0.1),
    "curved, linear": lambda: standardized(*curved(350, 10), C=1, kernel="linear"),
    "clusters": lambda: generated(1400),
    "Friedman, regression": friedman,
    "abalone, regression": lambda: first_rows(abalone(), 800),
}


def speedup(name: str, problem: Problem) -> float:
    """Print a row of the table, and give fsvm's speed as a multiple of LIBSVM's."""
    runs = fits(problem)
    results = race({solver: runs[solver] for solver in ("LIBSVM", "fsvm")}, SECONDS_FOR_EACH)
    (theirs, _), (ours, model) = results.values()
    size = "×".join(map(str, problem.xs.shape))
    row(name, size, 1000 * theirs, 1000 * ours, model.report.pivots, theirs / ours)
    return theirs / ours


def main() -> None:
    heading("problem", "size", "LIBSVM, ms", "fsvm, ms", "pivots", "× LIBSVM")
    speedups = {}
    for name, load in chosen(SMALL | UNSEEN):
        try:
            speedups[name] = speedup(name, load())
        except FileNotFoundError:
            print(f"{name}: skipped, for its data is not in FSVM_DATA", file=sys.stderr)
    print()
    for title, names in (("first", SMALL), ("unseen", UNSEEN), ("whole", speedups)):
        if ratios := [speedups[name] for name in names if name in speedups]:
            print(f"Geometric mean of the {title} set: {geometric_mean(ratios):.2f}× LIBSVM.")


if __name__ == "__main__":
    main()
