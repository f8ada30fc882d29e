"""`automatic` beside a grid search over scikit-learn's SVC, on tables of 50 to 800 rows.

    python benchmarks/short_tables.py [chosen-on | table ...]

Each table is shuffled three times. Its first rows train, and up to 1,000 others are scored by
accuracy. `chosen-on` runs the tables on which `automatic`'s defaults were chosen. Without it, the
tables are others, which chose nothing.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from measuring import chosen, heading, row
from problems import DATA
from sklearn import datasets, svm
from sklearn.model_selection import GridSearchCV, train_test_split
from tables import Split, one_hot, read_table

import fsvm

SHUFFLES = 3
TEST_ROWS = 1000

Labelled = tuple[object, np.ndarray]


def bundled(name: str) -> Labelled:
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def csv(name: str) -> Labelled:
    return read_table(DATA / f"{name}.csv.gz")[:2]


def libsvm(name: str) -> Labelled:
    xs, labels = datasets.load_svmlight_file(DATA / "libsvm" / name)
    return xs.toarray(), labels


def series(name: str) -> Labelled:
    parts = np.load(DATA / "series" / f"{name}.npz")
    xs = np.concatenate([parts["X_train"], parts["X_test"]])
    return xs.reshape(len(xs), -1), np.concatenate([parts["y_train"], parts["y_test"]])


def letters() -> Labelled:
    """The first eight of the 26."""
    rows = np.loadtxt(DATA / "libsvm" / "letter.scale.dense.txt")
    rows = rows[rows[:, 0] <= 8]
    return rows[:, 1:], rows[:, 0]


def weak_columns(width: int, shift: float) -> Labelled:
    """Every column tells a little."""
    labels = np.arange(1500) % 2
    return np.random.default_rng(0).normal(size=(1500, width)) + shift * labels[:, None], labels


def clusters(width: int, informative: int, classes: int) -> Labelled:
    """Two clusters for each class, in some of the columns."""
    return datasets.make_classification(
        1500, width, n_informative=informative, n_classes=classes, random_state=0
    )


def waveforms() -> Labelled:
    """Breiman's three classes, each a noisy mixture of two out of three triangular waves."""
    random = np.random.default_rng(0)
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [10], [14]])), 0)
    labels = np.arange(1500) % 3
    share = random.random((1500, 1))
    mixed = share * waves[labels] + (1 - share) * waves[(labels + 1) % 3]
    return mixed + random.normal(size=mixed.shape), labels


def moons() -> Labelled:
    return datasets.make_moons(1500, noise=0.25, random_state=0)


def shells() -> Labelled:
    return datasets.make_gaussian_quantiles(n_samples=1500, n_features=8, random_state=0)


# Each table comes with the number of its rows that train.
Tables = dict[str, tuple[Callable[[], Labelled], int]]

CHOSEN_ON: Tables = {
    "wine": (partial(bundled, "wine"), 60),
    "digits": (partial(bundled, "digits"), 150),
    "heart": (partial(libsvm, "heart_scale"), 130),
    "ECG200": (partial(series, "ECG200"), 100),
    "credit_g": (partial(csv, "tables/credit_g"), 200),
    "spambase": (partial(csv, "tables/spambase"), 100),
    "phoneme": (partial(csv, "tables/phoneme"), 200),
    "titanic": (partial(csv, "tables/titanic"), 80),
    "cells": (partial(csv, "business/cells"), 400),
    "100 weak columns": (partial(weak_columns, 100, 0.3), 80),
    "30 weak columns": (partial(weak_columns, 30, 0.4), 300),
    "clusters in 12 of 16 columns": (partial(clusters, 16, 12, 3), 250),
    "clusters in 4 of 30 columns": (partial(clusters, 30, 4, 2), 150),
}
OTHERS: Tables = {
    "iris": (partial(bundled, "iris"), 75),
    "breast_cancer": (partial(bundled, "breast_cancer"), 200),
    "svmguide1": (partial(libsvm, "svmguide1"), 100),
    "letters": (letters, 500),
    "CBF": (partial(series, "CBF"), 60),
    "FaceFour": (partial(series, "FaceFour"), 50),
    "penguins": (partial(csv, "tables/penguins"), 60),
    "adult": (partial(csv, "tables/adult"), 300),
    "magic": (partial(csv, "tables/magic"), 800),
    "credit_data": (partial(csv, "business/credit_data"), 150),
    "attrition": (partial(csv, "business/attrition"), 400),
    "waveforms": (waveforms, 150),
    "moons": (moons, 100),
    "shells": (shells, 300),
    "60 weak columns": (partial(weak_columns, 60, 0.35), 140),
    "clusters in 20 of 40 columns": (partial(clusters, 40, 20, 2), 500),
}


def splits_of(load: Callable[[], Labelled], size: int) -> list[Split]:
    points, labels = load()
    frame = pd.DataFrame(points).rename(columns=str)
    splits = []
    for seed in range(SHUFFLES):
        train, test, targets, truth = train_test_split(
            frame, labels, train_size=size, stratify=labels, random_state=seed
        )
        splits.append(Split(train, targets, test[:TEST_ROWS], truth[:TEST_ROWS], regresses=False))
    return splits


def automatic(split: Split) -> np.ndarray:
    return fsvm.automatic(fsvm.svc)(split.train, split.targets).predict(split.test)


def grid(split: Split) -> np.ndarray:
    """The best of 25 Gaussian kernels and values of C, over five folds of the training rows."""
    encoder = one_hot(split.train)
    train = encoder.fit_transform(split.train)
    gammas = np.array([0.01, 0.1, 0.3, 1, 3]) / train.shape[1]
    search = GridSearchCV(svm.SVC(), {"C": [0.1, 1, 10, 100, 1000], "gamma": gammas})
    return search.fit(train, split.targets).predict(encoder.transform(split.test))


def mean_accuracy(learn: Callable[[Split], np.ndarray], splits: list[Split]) -> float:
    return float(np.mean([np.mean(learn(split) == split.truth) for split in splits]))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    tables = CHOSEN_ON.items() if sys.argv[1:] == ["chosen-on"] else chosen(OTHERS)
    scores = []
    heading("table", "rows", "automatic", "grid")
    for name, (load, size) in tables:
        splits = splits_of(load, size)
        scores.append([mean_accuracy(learn, splits) for learn in (automatic, grid)])
        row(name, size, *(f"{score:.3f}" for score in scores[-1]))
    row("mean", "", *(f"{score:.3f}" for score in np.mean(scores, axis=0)))
