"""What composed kernels cost, in time and in memory.

python benchmarks/kernels.py [name of a function below ...]
"""

from functools import cache, partial
from time import perf_counter

import numpy as np
from measuring import compare, heading, race, row, run_cases, with_peak_memory
from problems import mnist, mnist_even
from scipy import sparse
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

import fsvm
from fsvm import datasets

SINGLE = fsvm.radial_bias(7)
COMPOSED = fsvm.radial_bias(5) + fsvm.radial_bias(10) + fsvm.polynomial(2, gamma=0.01)
BAND_ROWS = 512


def by_hand(xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """COMPOSED as a careful user would write it: one product for all its parts, in bands of rows.

    Bands keep the temporaries small. OpenBLAS can also crash on the whole of a large `xs @ xs.T`.
    """
    values, norms = np.empty((len(xs), len(ys)), xs.dtype), np.vecdot(ys, ys)
    for start in range(0, len(xs), BAND_ROWS):
        band = slice(start, start + BAND_ROWS)
        dots = xs[band] @ ys.T
        squares = np.vecdot(xs[band], xs[band])[:, None] + norms - 2 * dots
        values[band] = np.exp(squares / -25) + np.exp(squares / -100) + (0.01 * dots + 1) ** 2
    return values


def composition() -> None:
    xs, _ = mnist(6000)
    kernels = {
        "radial_bias": SINGLE,
        "two widths and a polynomial": COMPOSED,
        "the same, vectorized": fsvm.vectorized(by_hand),
    }
    results = race(
        {name: lambda k=k: fsvm.gram(k, xs[:2000], xs[2000:]).shape for name, k in kernels.items()},
        3,
    )
    heading("2000×4000 block of MNIST", "seconds", "× one radial_bias")
    for name, (seconds, _) in results.items():
        row(name, seconds, seconds / results["radial_bias"][0])


def _train(solver: str) -> tuple[float, int]:
    xs, labels, *_ = mnist_even()
    start = perf_counter()
    if solver == "scikit-learn":
        support = SVC(kernel=by_hand, C=10).fit(xs, labels).support_
    else:
        kernel = COMPOSED if solver == "fsvm" else fsvm.vectorized(by_hand)
        support = fsvm.svc(kernel, C=10)(xs, labels).support
    return perf_counter() - start, len(support)


def training() -> None:
    heading("that kernel on 20,000 MNIST images", "seconds", "peak MB", "support vectors")
    for solver in ("scikit-learn", "fsvm", "fsvm, vectorized"):
        (seconds, support), peak = with_peak_memory(_train, solver)
        row(solver, seconds, round(peak), support)


def _train_sparse() -> tuple[float, int]:
    rng = np.random.default_rng(0)
    words = (100_000 ** rng.random(20_000 * 60)).astype(int)  # a few common words, and many rare
    cells = np.repeat(np.arange(20_000), 60), words
    xs = sparse.csr_array((np.ones(len(words)), cells), shape=(20_000, 100_000))
    scores = xs @ rng.normal(size=100_000)
    start = perf_counter()
    model = fsvm.svc(fsvm.radial_bias(12) + fsvm.cosine)(xs, scores > np.median(scores))
    return perf_counter() - start, len(model.support)


def sparse_points() -> None:
    (seconds, support), peak = with_peak_memory(_train_sparse)
    heading("sparse points", "seconds", "peak MB", "support vectors")
    row("20,000×100,000, about 50 values a row", seconds, round(peak), support)


def memoising() -> None:
    """The tutorial's two questions: what memoising and the error cache are worth."""
    pixels, digits = (part[:600] for part in datasets.digits())
    labels, kernel = np.where(digits == 7, 1, -1), fsvm.radial_bias(10)
    points, matrix = list(map(tuple, pixels.tolist())), fsvm.gram(kernel, pixels)

    def plain(x: np.ndarray, y: np.ndarray) -> float:
        return np.exp(-(x - y) @ (x - y) / 100)

    by_value = cache(lambda x, y: plain(np.array(x), np.array(y)))
    by_number = cache(lambda i, j: plain(pixels[i], pixels[j]))
    task = pixels, labels, kernel, fsvm.Parameters(5)
    *_, state = fsvm.steps(*task)
    used, zeros = np.flatnonzero(state.alpha), np.zeros(600)
    runs = {
        "600 values: calling a Python function": lambda: [plain(pixels[0], y) for y in pixels],
        "600 values: memoised by the points, all hits": lambda: [
            by_value(points[0], y) for y in points
        ],
        "600 values: memoised by row numbers, all hits": lambda: [
            by_number(0, j) for j in range(600)
        ],
        "600 values: copying a row of a matrix": lambda: matrix[0].copy(),
        "600 errors: from calls of the function": lambda: [
            sum(state.beta[j] * plain(pixels[j], x) for j in used) for x in pixels
        ],
        "600 errors: from the matrix": lambda: state.beta[used] @ matrix[used] - labels,
        "600 errors: updated from two rows": lambda: zeros + 0.5 * (matrix[0] - matrix[1]),
    }
    heading(f"600 embedded digits, {len(used)} support vectors", "microseconds")
    for name, run in runs.items():
        row(name, f"{1e6 * race({name: run}, 1)[name][0]:,.1f}")


@fsvm.kernel_family
def cauchy(pair, sigma):
    return 1 / (1 + pair.squared_distance / sigma**2)


def family() -> None:
    """A user's family, beside the built-in one with the same values."""
    xs, labels, *_ = mnist_even()
    kernels = {"fsvm": fsvm.rational_quadratic(50**0.5), "a user's cauchy": cauchy(10.0)}
    runs = {name: partial(fsvm.svc(kernel, C=10), xs, labels) for name, kernel in kernels.items()}
    compare("rational_quadratic on 20,000 MNIST images", race(runs))


def _looked_up(matrix: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    return matrix[np.ix_(i.ravel().astype(int), j.ravel().astype(int))]


def held_arrays() -> None:
    """Kernels that hold large arrays must be quick to hash and compare."""
    xs, digits = mnist(3000)
    halves = [fsvm.gram(SINGLE, xs) / 2 for _ in range(2)]
    for name, make in (
        ("precomputed", fsvm.precomputed),
        ("partial", lambda matrix: fsvm.vectorized(partial(_looked_up, matrix))),
    ):
        kernels = {"fsvm": make(2 * halves[0]), "a sum of two": make(halves[0]) + make(halves[1])}
        runs = {n: partial(fsvm.svc(k), np.arange(3000), digits % 2) for n, k in kernels.items()}
        compare(f"one {name}", race(runs, 2))


def sparse_laplacian() -> None:
    random = np.random.default_rng(0)
    xs = sparse.random_array((800, 20_000), density=0.003, random_state=random, format="csr")
    runs = {"fsvm": partial(fsvm.gram, fsvm.laplacian(0.02), xs)}
    runs["scikit-learn"] = partial(laplacian_kernel, xs, gamma=0.02)
    compare("laplacian on 800 sparse rows", race(runs, 1))


if __name__ == "__main__":
    run_cases(
        composition, training, sparse_points, memoising, family, held_arrays, sparse_laplacian
    )
