"""The five demo sets of the F# original: points uniform on [0, 100], with labels of +1 and −1.

Each shows one thing about an SVM. A line separates `tight` with almost no margin, and `loose` with
a wide one. No line separates `noisy`, which needs a soft margin, or `circle`, which needs a kernel
that is not linear. `large` shows how long training takes.
"""

import numpy as np

from fsvm._base.arrays import Array

# `noisy` flips one label in this many, which is the original's 5%.
ROWS_PER_FLIP = 20
# Joined to the seed, this gives `noisy` random numbers that are independent of its points.
FLIP_STREAM = 1


def _uniform_points(count: int, features: int, seed: int) -> Array:
    return np.random.default_rng(seed).uniform(0, 100, size=(count, features))


def _signs(is_positive: Array) -> Array:
    return np.where(is_positive, 1, -1)


def tight(*, seed: int = 0) -> tuple[Array, Array]:
    """200 points in the plane, positive when x + y ≥ 100.

    Args:
        seed: Fixes the points.

    Examples:
        >>> tight()[0].shape
        (200, 2)
    """
    points = _uniform_points(count=200, features=2, seed=seed)
    return points, _signs(points.sum(axis=1) >= 100)


def loose(*, seed: int = 0) -> tuple[Array, Array]:
    """`tight` without the points whose x + y is from 90 to 110.

    Args:
        seed: Fixes the points.

    Examples:
        >>> loose()[0].shape
        (160, 2)
    """
    points, labels = tight(seed=seed)
    is_far_from_boundary = np.abs(points.sum(axis=1) - 100) > 10
    return points[is_far_from_boundary], labels[is_far_from_boundary]


def noisy(*, seed: int = 0) -> tuple[Array, Array]:
    """`tight` with 5% of its labels flipped.

    Args:
        seed: Fixes the points.

    Examples:
        >>> noisy()[0].shape
        (200, 2)
    """
    points, labels = tight(seed=seed)
    flip_count = len(labels) // ROWS_PER_FLIP
    # Taking the first rows of a shuffle flips exactly that many, as a coin for each row would not.
    place_in_shuffle = np.random.default_rng([seed, FLIP_STREAM]).permutation(len(labels))
    return points, np.where(place_in_shuffle < flip_count, -labels, labels)


def large(*, seed: int = 0) -> tuple[Array, Array]:
    """5,000 points with ten features, positive when their sum is at least 500.

    Args:
        seed: Fixes the points.

    Examples:
        >>> large()[0].shape
        (5000, 10)
    """
    points = _uniform_points(count=5000, features=10, seed=seed)
    return points, _signs(points.sum(axis=1) >= 500)


def circle(*, seed: int = 0) -> tuple[Array, Array]:
    """1,000 points in the plane, positive when at least 30 from (40, 60).

    Args:
        seed: Fixes the points.

    Examples:
        >>> circle()[0].shape
        (1000, 2)
    """
    points = _uniform_points(count=1000, features=2, seed=seed)
    x, y = points.T
    distances = np.hypot(x - 40, y - 60)
    return points, _signs(distances >= 30)
