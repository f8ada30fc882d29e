"""The problems that the benchmarks run: public data from the folder FSVM_DATA, or generated."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_svmlight_file, make_classification, make_moons

from fsvm import lab

DATA = Path(os.environ.get("FSVM_DATA", "data"))


class Problem(NamedTuple):
    """Points, targets, and the estimator and parameters in scikit-learn's terms."""

    xs: np.ndarray
    targets: Any
    parameters: dict[str, Any]
    estimator: str = "SVC"


def signs(positive: np.ndarray) -> np.ndarray:
    return np.where(positive, 1, -1)


def libsvm(name: str, **parameters: Any) -> Problem:
    xs, labels = load_svmlight_file(str(DATA / "libsvm" / name))
    return Problem(xs.toarray(), signs(labels > 0), parameters)


def mnist(count: int, part: str = "train") -> tuple[np.ndarray, np.ndarray]:
    """The first images, with pixels from 0 to 1, and their digits."""
    with np.load(DATA / "mnist.npz") as file:
        return file[f"x_{part}"][:count].reshape(-1, 784) / 255, file[f"y_{part}"][:count]


def semeion() -> Problem:
    rows = np.loadtxt(DATA / "semeion.data")[:600]
    return Problem(rows[:, :256].copy(), signs(rows[:, 263] > 0), {"C": 5, "gamma": 0.01})


def moons() -> Problem:
    xs, labels = make_moons(1000, noise=0.3, random_state=0)
    return Problem(xs, signs(labels), {"C": 100, "gamma": 1.0})


def noisy_linear() -> Problem:
    xs, labels = make_classification(2000, 20, flip_y=0.1, random_state=0)
    return Problem(xs, signs(labels), {"C": 10, "kernel": "linear"})


def svmguide1() -> Problem:
    xs, labels, parameters, _ = libsvm("svmguide1", C=2, gamma=2.0)
    return Problem(2 * (xs - xs.min(axis=0)) / np.ptp(xs, axis=0) - 1, labels, parameters)


def lab_letters() -> Problem:
    with np.load(DATA / "lab" / "data_svm1_images.npz") as file:
        images = {"images": file["trn_images"], "labels": file["trn_labels"]}
    X, labels, _ = lab.compute_measurements_2d(images)
    parameters = {"C": 1, "kernel": "poly", "degree": 5, "gamma": 1.0, "coef0": 1.0}
    return Problem(X.T.copy(), labels, parameters)


def letter() -> Problem:
    rows = np.loadtxt(DATA / "libsvm" / "letter.scale.dense.txt")
    return Problem(rows[:, 1:].copy(), signs(rows[:, 0] <= 13), {"C": 16, "gamma": 2.0})


def mnist_even() -> Problem:
    xs, digits = mnist(20_000)
    return Problem(xs, signs(digits % 2 == 0), {"C": 10, "gamma": 0.02})


def mnist_pair(first: int, second: int) -> Problem:
    xs, digits = mnist(60_000)
    chosen = np.isin(digits, [first, second])
    return Problem(xs[chosen], signs(digits[chosen] == first), {"C": 10, "gamma": 0.02})


def abalone() -> Problem:
    rows = np.loadtxt(DATA / "libsvm" / "abalone.dense.txt")
    return Problem(rows[:, :-1].copy(), rows[:, -1], {"C": 10, "gamma": 1.0}, "SVR")


def generated(count: int = 20_000) -> Problem:
    """Two classes of four clusters each in 20 dimensions, with 1% of the labels drawn at random."""
    xs, labels = make_classification(
        200_000, 20, n_informative=10, n_clusters_per_class=4, class_sep=1.5, random_state=0
    )
    return Problem(xs[:count].copy(), signs(labels[:count]), {"C": 1, "gamma": 0.02})


def curved(count: int, width: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Points whose label is the sign of a smooth function and some noise."""
    random = np.random.default_rng(seed)
    xs = random.normal(size=(count, width))
    signal = np.sin(xs[:, 0] + xs[:, 1]) + xs[:, 2] * xs[:, 3] / 2 + np.abs(xs[:, 4]) - 0.8
    return xs, signal + 0.3 * random.normal(size=count) > 0


def noisy(count: int = 30_000, seed: int = 0) -> Problem:
    """About half of these points are support vectors, and nearly all of those are at the bound."""
    xs, labels = curved(count, 20, seed)
    return Problem(xs, signs(labels), {"C": 1, "gamma": 1 / 49})


def noisy_images(count: int = 20_000) -> Problem:
    """With noise on every pixel, over a third of the images are free support vectors."""
    xs, digits = mnist(count)
    xs += 0.15 * np.random.default_rng(0).normal(size=xs.shape)
    return Problem(xs, signs(digits < 5), {"C": 10, "gamma": 0.02})


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "heart_scale": lambda: libsvm("heart_scale", C=1, gamma=1 / 13),
    "Semeion sevens": semeion,
    "moons": moons,
    "svmguide1, scaled": svmguide1,
    "noisy linear": noisy_linear,
    "lab letters, degree 5": lab_letters,
    "letter, A-M": letter,
    "MNIST, even": mnist_even,
    "MNIST, 4 and 9": lambda: mnist_pair(4, 9),
    "MNIST, 3 and 5": lambda: mnist_pair(3, 5),
    "a9a": lambda: libsvm("a9a", C=1, gamma=0.05),
    "w8a": lambda: libsvm("w8a", C=10, gamma=0.05),
    "abalone, regression": abalone,
    "MNIST, one-class": lambda: Problem(
        mnist(20_000)[0], None, {"nu": 0.1, "gamma": 0.02}, "OneClassSVM"
    ),
    "generated": generated,
    "noisy generated": noisy,
    "noisy images": noisy_images,
}
