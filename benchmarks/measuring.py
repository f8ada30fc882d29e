"""Timing, memory, tables, and the peers."""

import multiprocessing
import re
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

from problems import Problem
from sklearn import svm

import fsvm

CACHE_MB = 1000

try:
    from sklearnex import svm as onedal
except ImportError:
    onedal = None


def race(runs: dict[str, Callable[[], Any]], seconds: float = 8) -> dict[str, tuple[float, Any]]:
    """Each run's best time and its result. They take turns, so a busy machine slows all alike.

    Each goes up to 25 times, and drops out once it has used `seconds`.
    """
    times: dict[str, list[float]] = {name: [] for name in runs}
    results = {}
    for _ in range(25):
        for name, run in runs.items():
            if sum(times[name]) < seconds:
                start = perf_counter()
                results[name] = run()
                times[name].append(perf_counter() - start)
    return {name: (min(times[name]), results[name]) for name in runs}


def kernel_for(name: str, degree: int = 3, gamma: float = 1.0, coef0: float = 0.0) -> fsvm.Kernel:
    """scikit-learn's kernel of this name. It uses public names alone, which every release has."""
    kernels = {
        "linear": fsvm.dot,
        "poly": fsvm.polynomial(degree, gamma=gamma, coef0=coef0),
        "rbf": fsvm.radial_bias(gamma**-0.5),
    }
    return kernels[name]


def learner_for(problem: Problem) -> fsvm.Learner:
    """The fsvm learner that matches the problem's scikit-learn parameters."""
    options = {"cache_mb": CACHE_MB, **problem.parameters}
    name = options.pop("kernel", "rbf")
    settings = {key: options.pop(key) for key in ("degree", "gamma", "coef0") if key in options}
    kernel = kernel_for(name, **settings)
    make = {"SVC": fsvm.svc, "SVR": fsvm.svr, "OneClassSVM": fsvm.one_class}[problem.estimator]
    return make(kernel, **options)


def fits(problem: Problem, libsvm: bool = True) -> dict[str, Callable[[], Any]]:
    """A whole fit from raw arrays for fsvm, and for each peer that has the estimator."""
    runs: dict[str, Callable[[], Any]] = {"fsvm": lambda: learner_for(problem)(*problem[:2])}
    for name, module in (("LIBSVM", libsvm and svm), ("oneDAL", onedal)):
        if kind := getattr(module, problem.estimator, None):
            runs[name] = lambda kind=kind: kind(cache_size=CACHE_MB, **problem.parameters).fit(
                *problem[:2]
            )
    return runs


def peak_megabytes() -> float:
    """The most memory that this process has used so far. Linux only."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(peak[1]) * 1024 / 1e6


def _measured(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, float]:
    result = function(*arguments)
    return result, peak_megabytes()


def with_peak_memory(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the peak megabytes of a fresh process that computed it. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, arguments).result()


def row(*cells: Any) -> None:
    """Print a line of a Markdown table."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def compare(title: str, results: dict, outcome=lambda result: "") -> None:
    """Print the results of a race, as ratios to fsvm's time."""
    heading(title, "seconds", "× fsvm", "outcome")
    for name, (seconds, result) in results.items():
        row(name, seconds, seconds / results["fsvm"][0], outcome(result))


def chosen(cases: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    """The cases whose names contain a word from the command line; all, if there is none."""
    words = sys.argv[1:]
    return [item for item in cases.items() if not words or any(word in item[0] for word in words)]


def run_cases(*cases: Callable[[], None]) -> None:
    """Run the chosen cases, passing over those whose data is not at hand."""
    for name, case in chosen({case.__name__: case for case in cases}):
        try:
            case()
        except FileNotFoundError as error:
            print(f"{name}: skipped ({error}); set FSVM_DATA", file=sys.stderr)
