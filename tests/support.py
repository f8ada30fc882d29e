"""Seeded problems, and references that share no code with fsvm."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_svmlight_file

ROOT = Path(__file__).parent.parent


def blobs(count=120, classes=2, features=3, seed=0, spread=1.0):
    """Overlapping clusters. Two classes are labelled −1 and 1, and more from 0 up."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(count) % classes
    xs = 1.5 * rng.normal(size=(classes, features))[codes] + spread * rng.normal(
        size=(count, features)
    )
    return xs, 2 * codes - 1 if classes == 2 else codes


def wave(count=120, seed=0):
    rng = np.random.default_rng(seed)
    xs = rng.uniform(-3, 3, (count, 2))
    return xs, np.sin(xs[:, 0]) + 0.3 * xs[:, 1] + 0.2 * rng.normal(size=count)


def dense_file(path):
    xs, labels = load_svmlight_file(str(path))
    return xs.toarray(), labels


def rbf_matrix(xs, ys, gamma):
    return np.exp(-gamma * cdist(xs, ys, "sqeuclidean"))


def all_coefficients(model, count):
    beta = np.zeros(count)
    beta[model.support] = model.coefficients
    return beta


def svc_gap(outputs, labels, beta, C):
    """The KKT gap, from the decisions without their bias."""
    errors, alpha = outputs - labels, beta * labels
    rises, falls = (
        np.where(labels > 0, alpha < C, alpha > 0),
        np.where(labels > 0, alpha > 0, alpha < C),
    )
    return errors[falls].max() - errors[rises].min()


def customers(count, seed):
    """Six near-equal rows for each customer, their noisy labels, and the customer of each."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(count, 8))
    labels = centres[:, 0] + random.normal(size=count) > 0
    groups = np.repeat(np.arange(count), 6)
    return centres[groups] + 0.02 * random.normal(size=(6 * count, 8)), labels[groups], groups


def python(*arguments, cwd=None, **environment):
    """What a Python process prints. It must succeed."""
    command = [sys.executable, *map(str, arguments)]
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"} | environment
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", cwd=cwd, env=env, timeout=170
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def allow_batched_pivots(monkeypatch, count):
    """Make every batch hand on its stragglers after this many pivots."""
    prices = {"BATCHED_CALLS": 0, "BATCHED_PIVOT": 1, "SOLVE_ALONE": 0}
    for name, price in {**prices, "SOLVE_ALONE_PER_POINT": count}.items():
        monkeypatch.setattr(f"fsvm._base.costs.{name}", price)
