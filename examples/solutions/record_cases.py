"""Write examples/assignment/cases.npz: the checker's inputs, and the numbers that they should give.

It has the numbers that each usual slip gives too. Working those out takes the formulas that
students are to write, so it is done here, and the folder that is handed out has only the results.
"""

from pathlib import Path

import numpy as np

from fsvm import lab

FILE = Path(__file__).parent.parent / "assignment" / "cases.npz"
LINEAR, CUBIC = {"kernel": "linear"}, {"kernel": "polynomial", "d": 3}
RBF, WIDE = {"kernel": "rbf", "sigma": 1.5}, {"kernel": "rbf", "sigma": 200}


def inputs():
    random = np.random.default_rng(0)
    y = np.where(np.arange(31) % 3, -1, 1)
    return {
        "y": y,
        "X": random.normal(size=(2, 31)) + 0.7 * y + 1,
        "new points": random.normal(1, 2, (2, 200)),
        "pixels": np.array([[200, 3], [100, 250]], np.uint8),
        "training images": random.integers(256, size=(4, 6, 9), dtype=np.uint8),
        "test images": random.integers(256, size=(4, 6, 9), dtype=np.uint8),
    }


def kernels(X, pixels):
    a, b = X[:, :3], X[:, 3:8]
    squares = ((a[:, :, None] - b[:, None]) ** 2).sum(axis=0)
    return {
        **{f"K {each['kernel']}": lab.get_kernel(a, b, each) for each in (LINEAR, CUBIC, RBF)},
        "K transposed": b.T @ a,
        "K without the 1": (a.T @ b) ** 3,
        "K without the 2": np.exp(-squares / 1.5**2),
        "K with plain sigma": np.exp(-squares / 3),
        "K with plain distance": np.exp(-np.sqrt(squares) / 4.5),
        "pixels linear": lab.get_kernel(pixels, pixels, LINEAR),
        "pixels rbf": lab.get_kernel(pixels, pixels, WIDE),
    }


def models(X, y, points):
    soft, hard = lab.svm(X, y, 0.5, RBF), lab.svm(X + 3 * y, y, np.inf, LINEAR)
    K = lab.get_kernel(soft["sv"], points, RBF)
    sums = (soft["alpha"] * soft["y"]) @ K
    return {
        **{f"soft {key}": soft[key] for key in ("sv", "y", "alpha", "b")},
        **{f"hard {key}": hard[key] for key in ("sv", "y", "alpha", "b")},
        "labels": lab.classif_svm(points, soft),
        "decisions": sums + soft["b"],
        "labels without bias": np.sign(sums),
        "labels less bias": np.sign(sums - soft["b"]),
        "labels without y": np.sign(soft["alpha"] @ K + soft["b"]),
    }


def errors(X, y):
    tests = np.split(np.arange(31), [5, 15])
    trains = [np.setdiff1d(np.arange(31), test) for test in tests]
    folds = {
        "error": (trains, tests),
        "error on itrn": (trains, trains),
        "error swapped": (tests, trains),
        "error trained on all": ([np.arange(31)] * 3, tests),
    }
    return {name: lab.svm_crossvalidation(*both, X, y, 10, RBF) for name, both in folds.items()}


def measurements(train, test, labels):
    features, _, known = lab.compute_measurements_2d({"images": train, "labels": labels})
    of_test, _, _ = lab.compute_measurements_2d({"images": test, "labels": labels}, known)
    return {"training features": features, "test features": of_test, **known}


def results(given):
    X, y = given["X"], given["y"]
    return {
        **kernels(X, given["pixels"]),
        **models(X, y, given["new points"]),
        **errors(X, y),
        **measurements(given["training images"], given["test images"], y[:9]),
    }


if __name__ == "__main__":
    given = inputs()
    np.savez_compressed(FILE, **given, **results(given))
