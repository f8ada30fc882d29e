"""`contributions` against the shap package: agreement, speed, error and memory."""

from functools import partial
from time import perf_counter

import numpy as np
from measuring import heading, row, run_cases, with_peak_memory
from sklearn.datasets import make_classification
from sklearn.svm import SVC

import fsvm


def problem(columns: int) -> tuple[np.ndarray, fsvm.Model, SVC]:
    """Standardised rows, and the same Gaussian machine from both libraries, on the first 300."""
    xs, labels = make_classification(700, columns, n_informative=columns // 2, random_state=0)
    xs = (xs - xs.mean(axis=0)) / xs.std(axis=0)
    ours = fsvm.svc(fsvm.radial_bias(columns**0.5), tolerance=1e-8)(xs[:300], labels[:300])
    return xs, ours, SVC(gamma=1 / columns, tol=1e-8).fit(xs[:300], labels[:300])


def shares(*arguments, **options) -> np.ndarray:
    return np.column_stack(list(fsvm.contributions(*arguments, **options).values()))


def agreement() -> None:
    """With eight columns, both libraries try every coalition."""
    # It is imported here so that the processes in which memory is measured need not load it.
    import shap

    xs, ours, _ = problem(8)
    explainer = shap.KernelExplainer(ours.decision, xs[:20])
    theirs = explainer.shap_values(xs[500:510], nsamples=2**8, l1_reg=False, silent=True)
    heading("8 columns, exact", "largest difference")
    row("shap", float(np.abs(shares(ours, xs[500:510], xs[:20]) - theirs).max()))


def speed() -> None:
    """100 rows of 20 columns. The errors are those of the first 10 rows, against 15× the samples.

    By default shap keeps only ten columns of each row, which would make its error far larger.
    """
    import shap

    xs, ours, theirs = problem(20)
    rows, background = xs[500:600], xs[:10]
    truth = shares(ours, rows[:10], background, samples=300_000, seed=1)
    explainer = shap.KernelExplainer(theirs.decision_function, background)
    runs = {
        "fsvm": partial(shares, ours, rows, background),
        "shap": partial(explainer.shap_values, rows, l1_reg=False, silent=True),
    }
    # shap draws its samples from numpy's global generator.
    np.random.seed(0)
    heading("100 rows, 20 columns", "seconds", "× fsvm", "RMS error", "RMS share")
    seconds = {}
    for name, run in runs.items():
        start = perf_counter()
        found = run()
        seconds[name] = perf_counter() - start
        error = np.sqrt(np.mean((found[:10] - truth) ** 2))
        size = np.sqrt(np.mean(truth**2))
        row(name, seconds[name], seconds[name] / seconds["fsvm"], error, size)


def explain_noise(count: int, background: int, columns: int) -> None:
    xs = np.random.default_rng(0).normal(size=(max(count, background, 100), columns))
    model = fsvm.svc(fsvm.radial_bias(columns**0.5))(xs[:100], xs[:100, 0] > 0)
    fsvm.contributions(model, xs[:count], xs[:background], samples=100)


def memory() -> None:
    """The peak of a whole process, which has imported scikit-learn too."""
    heading("rows", "background rows", "columns", "peak MB")
    for sizes in [(2000, 2, 20), (1, 30_000, 20), (1, 1000, 10), (1, 1, 5000)]:
        row(*sizes, with_peak_memory(explain_noise, *sizes)[1])


if __name__ == "__main__":
    run_cases(agreement, speed, memory)
