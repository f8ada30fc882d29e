"""Whole jobs: many classes, searches, single predictions, growth, memory and reading.

python benchmarks/workloads.py [name of a function below ...]
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from measuring import (
    CACHE_MB,
    compare,
    fits,
    heading,
    learner_for,
    onedal,
    race,
    row,
    run_cases,
    with_peak_memory,
)
from problems import PROBLEMS, Problem, generated, mnist, noisy, semeion
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import fsvm

MNIST = {"C": 10, "gamma": 0.02}


def ten_classes() -> None:
    xs, truth = mnist(10_000, "test")
    trained = race(fits(Problem(*mnist(60_000), MNIST), libsvm=False), 20)
    compare("training on 60,000 MNIST images", trained)
    predictions = {
        name: lambda model=model: model.predict(xs) for name, (_, model) in trained.items()
    }
    compare(
        "predicting 10,000", race(predictions), lambda labels: f"{np.mean(labels == truth):.2%}"
    )


def _bonus(solver: str) -> tuple[float, np.ndarray]:
    (xs, digits), (tests, _) = mnist(30_000), mnist(10_000, "test")

    def run() -> np.ndarray:
        if solver == "fsvm":
            return fsvm.predict(
                fsvm.one_vs_all(learner_for(Problem(xs, digits, MNIST)))(xs, digits), tests
            )
        models = (onedal.SVC(cache_size=CACHE_MB, **MNIST).fit(xs, digits == d) for d in range(10))
        return np.argmax([model.decision_function(tests) for model in models], axis=0)

    return race({solver: run}, 1)[solver]


def bonus() -> None:
    truth = mnist(10_000, "test")[1]
    runs = {name: with_peak_memory(_bonus, name) for name in ["fsvm", *["oneDAL"] * bool(onedal)]}
    results = {name: (seconds, (labels, peak)) for name, ((seconds, labels), peak) in runs.items()}
    compare(
        "one against all on 30,000, and predicting",
        results,
        lambda r: f"{np.mean(r[0] == truth):.2%}, {r[1]:.0f} MB",
    )


def search() -> None:
    (xs, digits), grid = mnist(3000), {"C": [0.1, 1, 10, 100, 1000], "sigma": [3, 5, 7, 10, 20]}
    theirs = {"C": grid["C"], "gamma": [sigma**-2 for sigma in grid["sigma"]]}

    def ours(executor: ProcessPoolExecutor | None = None) -> list[float]:
        found = fsvm.grid_search(
            lambda C, sigma: fsvm.svc(fsvm.radial_bias(sigma), C=C),
            grid,
            xs,
            digits,
            executor=executor,
        )
        return [cell["score"] for cell in found.table]

    def peer() -> np.ndarray:
        return (
            GridSearchCV(SVC(), theirs, cv=fsvm.folds(digits), n_jobs=2)
            .fit(xs, digits)
            .cv_results_["mean_test_score"]
        )

    def pooled() -> list[float]:
        with ProcessPoolExecutor(2, initializer=threadpool_limits, initargs=(1,)) as pool:
            return ours(pool)

    results = race({"fsvm": ours, "fsvm, in a pool of 2": pooled, "GridSearchCV, n_jobs=2": peer})

    def outcome(scores: list[float]) -> str:
        difference = np.abs(np.subtract(scores, results["fsvm"][1])).max()
        return f"best {max(scores):.4f}; every score within {difference:.4f} of fsvm's"

    compare("5×5 grid, 5 folds, 3,000 MNIST images", results, outcome)


def one_point() -> None:
    xs, _, _, _ = problem = semeion()
    ours, theirs = (fits(problem)[name]() for name in ("fsvm", "LIBSVM"))
    classify = fsvm.classifier(ours.kernel, ours)
    runs = {
        "fsvm": lambda: [classify(x) for x in xs],
        "scikit-learn": lambda: [theirs.decision_function(x[None]) for x in xs],
    }
    compare("600 Semeion digits, one at a time", race(runs, 2))


def growth() -> None:
    heading("generated points", "seconds", "support vectors", "ns for each point × support vector")
    for count in (20_000, 200_000):
        seconds, model = race({"fsvm": fits(generated(count))["fsvm"]})["fsvm"]
        row(count, seconds, len(model.support), 1e9 * seconds / count / len(model.support))


def time_limit() -> None:
    """A fit that is stopped, beside the exact fit to as many rows as take the same time."""
    seconds_allowed = 3
    problem = noisy(200_000)
    tests = noisy(20_000, seed=1)
    learn = learner_for(problem)

    def measure(title: str, learner: fsvm.Learner, count: int) -> float:
        fit = partial(learner, problem.xs[:count], problem.targets[:count])
        with warnings.catch_warnings(action="ignore"):
            seconds, model = race({"fsvm": fit}, 1)["fsvm"]
        row(title, count, seconds, f"{np.mean(model.predict(tests.xs) == tests.targets):.2%}")
        return seconds

    heading("noisy points", "rows", "seconds", "held-out accuracy")
    measure("stopped", learn.with_options(time_limit=seconds_allowed), len(problem.xs))
    trial_rows = 30_000
    trial_seconds = measure("exact", learn, trial_rows)
    # The time of an exact fit grows with about the square of its rows.
    measure("exact", learn, int(trial_rows * (seconds_allowed / trial_seconds) ** 0.5))


def _fit(name: str) -> float:
    problem = Problem(*mnist(60_000), MNIST) if name == "MNIST, ten classes" else PROBLEMS[name]()
    learner_for(problem)(*problem[:2])
    return problem.xs.nbytes / 1e6


def memory() -> None:
    heading("peak of the whole process", "MB", "3 × data + cache + 200")
    for name in ("letter, A-M", "MNIST, even", "a9a", "w8a", "MNIST, ten classes"):
        size, peak = with_peak_memory(_fit, name)
        row(name, round(peak), round(3 * size + CACHE_MB + 200))


if __name__ == "__main__":
    run_cases(ten_classes, bonus, search, one_point, growth, time_limit, memory)
