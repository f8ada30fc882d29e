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
    lr = _difference_of_halves(images.sum(axis=0))
    ud = _difference_of_halves(images.sum(axis=1))
    if normalization is None:
        normalization = {
            "lr_mean": float(lr.mean()),
            "ud_mean": float(ud.mean()),
            "lr_std": float(lr.std()),
            "ud_std": float(ud.std()),
        }
    # A feature that never varied is only centred.
    lr = (lr - normalization["lr_mean"]) / (normalization["lr_std"] or 1)
    ud = (ud - normalization["ud_mean"]) / (normalization["ud_std"] or 1)
    return np.array([lr, ud]), np.array(data["labels"]), dict(normalization)


def _difference_of_halves(sums: Array) -> Array:
    """For each image, which is a column of `sums`, its first half's total less its second's."""
    half = len(sums) // 2
    return np.asarray(sums[:half].sum(axis=0) - sums[half:].sum(axis=0))
