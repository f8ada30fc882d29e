"""The lab's two features of an image, which let letters be drawn as points in the plane.

"lr" is the sum of the left half's pixels, less the right half's. "ud" is the same for the upper
half and the lower one.
"""

from collections.abc import Mapping

import numpy as np

from fsvm._base.arrays import Array


def compute_measurements_2d(
    data: Mapping[str, object], normalization: Mapping[str, float] | None = None
) -> tuple[Array, Array, dict[str, float]]:
    """Left minus right, and top minus bottom, of each image, standardised.

    Args:
        data: A dict of "images" and "labels".
        normalization: For test images, the means and deviations that the training images gave.

    Returns:
        X, of shape (2, n); the labels; and the normalization.

    Raises:
        ValueError: If the images are not (height, width, n).

    Examples:
        >>> import numpy as np
        >>> images = np.dstack([[[1, 0], [0, 0]], [[0, 0], [0, 1]]])
        >>> compute_measurements_2d({"images": images, "labels": [1, -1]})[0].tolist()
        [[1.0, -1.0], [1.0, -1.0]]
    """
    # Pixels often come as bytes, whose differences would wrap around.
    images = np.asarray(data["images"], dtype=float)
    if images.ndim != 3:
        raise ValueError(f"images must be (height, width, n), not {images.shape}")
    column_sums = images.sum(axis=0)
    row_sums = images.sum(axis=1)
    features = {"lr": _difference_of_halves(column_sums), "ud": _difference_of_halves(row_sums)}
    if normalization is None:
        normalization = _means_and_deviations(features)
    X = [
        _standardised(values, normalization[f"{name}_mean"], normalization[f"{name}_std"])
        for name, values in features.items()
    ]
    return np.array(X), np.array(data["labels"]), dict(normalization)


def _difference_of_halves(sums: Array) -> Array:
    """For each image, which is a column of `sums`, its first half's total less its second's."""
    half = len(sums) // 2
    return np.asarray(sums[:half].sum(axis=0) - sums[half:].sum(axis=0))


def _means_and_deviations(features: Mapping[str, Array]) -> dict[str, float]:
    """The lab's normalization, which has the keys "lr_mean", "ud_mean", "lr_std" and "ud_std"."""
    means = {f"{name}_mean": float(values.mean()) for name, values in features.items()}
    deviations = {f"{name}_std": float(values.std()) for name, values in features.items()}
    return means | deviations


def _standardised(values: Array, mean: float, deviation: float) -> Array:
    """(values − mean) / deviation. A feature that never varied is only centred."""
    divisor = 1 if deviation == 0 else deviation
    return (values - mean) / divisor
