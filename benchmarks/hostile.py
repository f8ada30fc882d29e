"""Seeded hostile problems: does a solver hang, give NaN, or claim a convergence that is false?

    python benchmarks/hostile.py [count]

The check shares no code with either solver. It recomputes the KKT gap in extended precision, from
the model's coefficients β. fsvm/solver/optimality.py explains that gap.
"""

import signal
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from time import process_time
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn import svm
from threadpoolctl import threadpool_limits

import fsvm
from fsvm._base.errors import KernelError, NoSolution
from fsvm.io.libsvm.names import libsvm_kernel

# These are the defaults of both libraries: the KKT tolerance, and the half-width of SVR's tube.
TOLERANCE = 1e-3
TUBE = 0.1
# A run that uses this many seconds of CPU time, on one core, counts as hung.
HANG = 10
# fsvm may refuse settings that have no solution, and a kernel that overflows.
REFUSALS = NoSolution, KernelError
# The check forgives this relative error in a constraint, which long sums can cause.
LEEWAY = 1e-7
# A coefficient within this share of its bound counts as being at it.
AT_BOUND = 1e-11
# Each task has fsvm's learner, and scikit-learn's estimator around LIBSVM.
TASKS = {
    "svc": (fsvm.svc, svm.SVC),
    "nu_svc": (fsvm.nu_svc, svm.NuSVC),
    "svr": (fsvm.svr, svm.SVR),
    "nu_svr": (fsvm.nu_svr, svm.NuSVR),
    "one_class": (fsvm.one_class, svm.OneClassSVM),
}
REGRESSIONS = "svr", "nu_svr"


class KernelSettings(NamedTuple):
    """A kernel, in scikit-learn's terms."""

    kernel: str
    gamma: float
    degree: int
    coef0: float


class Hostile(NamedTuple):
    """One problem. `options` holds C or ν, or both, as the task needs."""

    task: str
    xs: np.ndarray
    targets: np.ndarray
    kernel: KernelSettings
    options: dict[str, float]


class Answer(NamedTuple):
    """A solver's model, and whether it claims to have converged."""

    support: np.ndarray
    coefficients: np.ndarray
    bias: float
    converged: bool


Solver: TypeAlias = Callable[[Hostile], Answer]


def task_of(seed: int) -> str:
    """The tasks take turns."""
    return list(TASKS)[seed % len(TASKS)]


def generate(seed: int) -> Hostile:
    """The problem for this seed. Tests name seeds, so the order of the random draws must stay."""
    rng = np.random.default_rng(seed)
    task = task_of(seed)
    # One in ten is large enough for working sets.
    is_large = rng.random() < 0.1
    count = int(rng.integers(1300, 1700) if is_large else 4 * _power_of_ten(rng, 0, 2))
    width = int(_power_of_ten(rng, 0, 1.4))
    scale = _power_of_ten(rng, -8, 8, chance=0.5)

    labels = np.where(rng.random(count) < rng.choice([0.5, 0.5, 0.1, 0.01]), 1, -1)
    labels[:2] = 1, -1
    xs = rng.normal(size=(count, width)) + labels[:, None] * rng.choice([0, 0.5, 3])
    amounts = np.sin(xs[:, 0]) + 0.1 * rng.normal(size=count)
    amounts *= _power_of_ten(rng, -3, 4, chance=0.3)
    xs = scale * _spoiled(rng, xs)

    kernel = _random_kernel(rng, width, scale)
    options = _random_options(rng, task, labels)
    return Hostile(task, xs, amounts if task in REGRESSIONS else labels, kernel, options)


def _power_of_ten(rng: np.random.Generator, low: float, high: float, chance: float = 1) -> float:
    """With this chance, ten to a random power between `low` and `high`. Otherwise 1."""
    return float(10 ** rng.uniform(low, high)) if rng.random() < chance else 1.0


def _spoiled(rng: np.random.Generator, xs: np.ndarray) -> np.ndarray:
    """The points, perhaps with duplicates, a huge column, a huge row or a large offset."""
    count = len(xs)
    # Duplicates may disagree about their labels.
    rows = rng.integers(0, max(count // 3, 2), count) if rng.random() < 0.3 else np.arange(count)
    spoiled = xs[rows]
    spoiled[:, 0] *= _power_of_ten(rng, 0, 6, chance=0.15)
    spoiled[-1] *= _power_of_ten(rng, 0, 9, chance=0.15)
    offset = _power_of_ten(rng, 0, 8, chance=0.25) - 1
    return spoiled + offset


def _random_kernel(rng: np.random.Generator, width: int, scale: float) -> KernelSettings:
    gamma = _power_of_ten(rng, -4, 4, chance=0.5) / width
    suits_the_scale = rng.random() < 0.7
    return KernelSettings(
        kernel=str(rng.choice(["rbf", "rbf", "linear", "poly", "sigmoid"])),
        gamma=gamma / scale**2 if suits_the_scale else gamma,
        degree=int(rng.choice([2, 3, 5, 9, 20])),
        coef0=float(rng.choice([0, 1, -1])),
    )


def _random_options(rng: np.random.Generator, task: str, labels: np.ndarray) -> dict[str, float]:
    options = {}
    if task in ("svc", "svr", "nu_svr"):
        options["C"] = _power_of_ten(rng, -6, 10, chance=0.6)
    if task in ("nu_svc", "nu_svr", "one_class"):
        # ν-SVC is feasible only up to twice the smaller class's share of the points.
        smaller_share = min(np.mean(labels > 0), np.mean(labels < 0))
        largest = 2 * smaller_share if task == "nu_svc" else 1
        options["nu"] = float(largest * rng.uniform(0.02, 0.98))
    return options


def outputs(problem: Hostile, beta: np.ndarray) -> np.ndarray:
    """K·β, by direct formulas in long doubles."""
    xs = problem.xs.astype(np.longdouble)
    if problem.kernel.kernel == "linear" and problem.task != "one_class":
        # Since Σβ = 0, centring moves only the bias.
        xs = xs - np.median(xs, axis=0)
    support = np.flatnonzero(beta)
    return _kernel_columns(problem.kernel, xs, support) @ beta[support]


def _kernel_columns(settings: KernelSettings, xs: np.ndarray, support: np.ndarray) -> np.ndarray:
    """K[:, support]."""
    if settings.kernel == "rbf":
        squared_distances = sum((column[:, None] - column[support]) ** 2 for column in xs.T)
        return np.exp(-settings.gamma * squared_distances)
    dots = xs @ xs[support].T
    if settings.kernel == "linear":
        return dots
    inner = settings.gamma * dots + settings.coef0
    return inner**settings.degree if settings.kernel == "poly" else np.tanh(inner)


def is_feasible(problem: Hostile, beta: np.ndarray, bound: float) -> bool:
    """Whether the coefficients keep their bounds, their signs and their sums."""
    alpha = np.abs(beta)
    nu_count = problem.options.get("nu", 0) * len(beta)
    leeway = LEEWAY * alpha.sum()
    if problem.task == "nu_svr":
        # Each coefficient is a difference of two α, and has their rounding. They sum to ν·n·C.
        leeway += 1e-14 * nu_count * bound
        if alpha.sum() > nu_count * bound + leeway:
            return False
    total = nu_count if problem.task == "one_class" else 0
    keeps_sum = abs(beta.sum() - total) <= leeway
    keeps_bounds = alpha.max() < bound * (1 + LEEWAY)
    return bool(keeps_sum and keeps_bounds and _keeps_signs(problem, beta))


def _keeps_signs(problem: Hostile, beta: np.ndarray) -> bool:
    if problem.task in REGRESSIONS:
        return True
    signs = 1 if problem.task == "one_class" else problem.targets
    return bool((signs * beta >= 0).all())


def _largest_lead(errors: np.ndarray, rises: np.ndarray, falls: np.ndarray) -> float:
    """The highest error of a point that can fall, minus the lowest of one that can rise."""
    return float(errors[falls].max(initial=-np.inf) - errors[rises].min(initial=np.inf))


def kkt_gap(problem: Hostile, beta: np.ndarray) -> float:
    """The KKT gap in the units of the model's decisions. Infinite if the constraints are broken."""
    task = problem.task
    nu = problem.options.get("nu", 0)
    total_alpha = np.abs(beta).sum()
    # ν-SVC's model is divided by its margin, so its bound is recovered from Σα = ν·n·bound.
    bound = total_alpha / (nu * len(beta)) if task == "nu_svc" else problem.options.get("C", 1.0)
    if not is_feasible(problem, beta, bound):
        return np.inf
    below_top = beta < bound * (1 - AT_BOUND)
    above_bottom = beta > -bound * (1 - AT_BOUND)
    if task == "one_class":
        return _largest_lead(outputs(problem, beta), rises=below_top, falls=beta > 0)

    errors = outputs(problem, beta) - problem.targets
    if task == "svr":
        # Each point has two variables: the positive part of its β, and the negative part.
        return _largest_lead(
            np.append(errors + TUBE, errors - TUBE),
            rises=np.append(below_top, beta < 0),
            falls=np.append(beta > 0, above_bottom),
        )
    if task == "nu_svr":
        positive_parts = _largest_lead(errors, rises=below_top, falls=beta > 0)
        negative_parts = _largest_lead(errors, rises=beta < 0, falls=above_bottom)
        # If Σ|β| is short of ν·n·C, some point has both of its α in use, so the tube has no width.
        has_no_width = total_alpha < nu * bound * len(beta) * (1 - LEEWAY)
        across = _largest_lead(errors, below_top, above_bottom) / 2 if has_no_width else 0
        return max(positive_parts, negative_parts, across)

    is_positive = problem.targets > 0
    rises = np.where(is_positive, below_top, beta < 0)
    falls = np.where(is_positive, beta > 0, above_bottom)
    overall = _largest_lead(errors, rises, falls)
    if task == "svc":
        return overall
    positives = _largest_lead(errors, rises & is_positive, falls & is_positive)
    negatives = _largest_lead(errors, rises & ~is_positive, falls & ~is_positive)
    # The last of these is within the tolerance if the margin has been scaled to 1.
    return max(positives, negatives, overall / 2)


def with_fsvm(problem: Hostile) -> Answer:
    settings = problem.kernel
    name = "polynomial" if settings.kernel == "poly" else settings.kernel
    kernel = libsvm_kernel(name, settings.degree, settings.gamma, settings.coef0)
    learner, _ = TASKS[problem.task]
    model = learner(kernel, **problem.options)(problem.xs, problem.targets)
    return Answer(model.support, model.coefficients, model.bias, model.report.converged)


def with_libsvm(problem: Hostile) -> Answer:
    _, estimator = TASKS[problem.task]
    model = estimator(**problem.kernel._asdict(), **problem.options)
    model.fit(problem.xs, problem.targets)
    converged = model.fit_status_ == 0
    return Answer(model.support_, model.dual_coef_.ravel(), model.intercept_[0], converged)


def attempt(solver: Solver, seed: int) -> tuple[Answer | None, float]:
    """The solver's answer, or None if it refused; and the seconds that it took."""
    refusals = REFUSALS if solver is with_fsvm else ValueError
    start = process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            answer = solver(generate(seed))
    except refusals:
        answer = None
    return answer, process_time() - start


def verdict(seed: int, answer: Answer | None) -> str:
    """The row of the table in which this answer is counted."""
    if answer is None:
        return "refused with an error"
    if not np.isfinite([*answer.coefficients, answer.bias]).all():
        return "NaN"
    if not answer.converged:
        return "stopped short, and said so"
    problem = generate(seed)
    beta = np.zeros(len(problem.xs))
    beta[answer.support] = answer.coefficients
    with np.errstate(all="ignore"):
        gap = kkt_gap(problem, beta)
    # The check has a little rounding of its own.
    if gap <= TOLERANCE * 1.001:
        return "converged, confirmed"
    how_far = "up to" if gap <= 10 * TOLERANCE else "above"
    return f"converged, refuted: gap {how_far} 10× the tolerance"


def _attempt_or_die(solver: Solver, seed: int) -> tuple[Answer | None, float]:
    """`attempt`, in a process that the system ends if it uses too much CPU time."""
    signal.setitimer(signal.ITIMER_PROF, HANG)
    try:
        with threadpool_limits(1):
            return attempt(solver, seed)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def survey(solver: Solver, count: int) -> tuple[Counter[str], float]:
    """How each problem ended, and the longest time of those that did."""
    verdicts = Counter[str]()
    longest = 0.0
    pool = ProcessPoolExecutor(1)
    for seed in range(count):
        try:
            answer, seconds = pool.submit(_attempt_or_die, solver, seed).result()
        except BrokenExecutor:
            verdicts[f"no answer in {HANG} s"] += 1
            pool = ProcessPoolExecutor(1)
        else:
            verdicts[verdict(seed, answer)] += 1
            longest = max(longest, seconds)
    pool.shutdown()
    return verdicts, longest


def main(count: int) -> None:
    ours, longest = survey(with_fsvm, count)
    theirs, _ = survey(with_libsvm, count)
    print(f"| of {count} problems | fsvm | LIBSVM |\n|---|---|---|")
    for outcome in sorted({"NaN", *ours, *theirs}, key=str.lower):
        print(f"| {outcome} | {ours[outcome]} | {theirs[outcome]} |")
    print(f"\nfsvm's longest run took {longest:.1f} s.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
