"""Quantile regression, from its dual. The 0.9 quantile should lie above nine fresh rows in ten."""

import numpy as np

from fsvm import Dual, learner_family, radial_bias


@learner_family
def quantile(targets: np.ndarray, weights: np.ndarray, *, tau: float, C: float = 1.0) -> Dual:
    """Too low a prediction costs tau for each unit, and too high a one costs 1 − tau."""
    return Dual(targets, lower=C * weights * (tau - 1), upper=C * weights * tau)


# The noise grows with x, so the quantiles fan out.
random = np.random.default_rng(0)
xs = random.uniform(0, 6, (6000, 1))
ys = np.sin(xs[:, 0]) + random.normal(0, 0.1 + 0.1 * xs[:, 0])

for tau in 0.1, 0.5, 0.9:
    model = quantile(radial_bias(1.0), tau=tau)(xs[:1000], ys[:1000])
    print(f"The {tau} quantile covers {np.mean(ys[1000:] <= model(xs[1000:])):.3f} of fresh rows.")
