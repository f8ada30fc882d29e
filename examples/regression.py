"""Fit a noisy curve with a tuned kernel, and give it and some prices their 90% ranges."""

import sys

import numpy as np

from fsvm import conformal, interval, log_targets, predict, r_squared, radial_bias, svr, tune

try:
    import matplotlib.pyplot as plt

    from fsvm import plot
except ImportError:
    sys.exit("This example draws pictures, so it needs matplotlib; run: pip install matplotlib")

TRAINING_ROWS = 500

random = np.random.default_rng(0)
xs = random.uniform(0, 10, (1500, 1))
values = np.sin(xs[:, 0]) + 0.2 * xs[:, 0] + random.normal(0, 0.2, len(xs))
# The noise in these prices is a share of the price, so it grows with it.
prices = 20 * np.exp(values)
seen = slice(TRAINING_ROWS)
unseen = slice(TRAINING_ROWS, None)

# Errors within epsilon cost nothing, so only the points outside that tube are support vectors.
tuning = tune(svr(radial_bias(1.0), epsilon=0.25), xs[seen], values[seen], fixed=["epsilon"])
print(f"{tuning}\n{len(tuning.model.support)} of {TRAINING_ROWS} points are support vectors")
print(f"held-out R²: {r_squared(values[unseen], predict(tuning.model, xs[unseen])):.3f}")


def draw_ranges(ax, learner, targets, name):
    """Train on the first rows, and draw the ranges over the others."""
    model = learner(xs[seen], targets[seen])
    points = xs[unseen]
    truth = targets[unseen]
    low, high = interval(model, points, coverage=0.9)
    inside = (low <= truth) & (truth <= high)
    print(f"the 90% ranges hold {inside.mean():.0%} of the held-out {name}s")

    line = np.linspace(0, 10, 200)[:, None]
    ax.fill_between(line[:, 0], *interval(model, line), alpha=0.25, label="90% range")
    ax.plot(line, predict(model, line), label="prediction")
    ax.scatter(points[inside], truth[inside], s=6, color="grey", label="held out, inside")
    ax.scatter(points[~inside], truth[~inside], s=14, marker="x", color="C3", label="outside")
    ax.set(xlabel="x", ylabel=name)
    ax.legend(loc="upper left")


figure, (left, middle, right) = plt.subplots(1, 3, figsize=(14, 4.5), layout="constrained")
left.set(xlabel="x", ylabel="value")
plot.tube(tuning.model, xs[seen], values[seen], ax=left)
left.set_title("The tube, and the training rows")
draw_ranges(middle, conformal(tuning.learner), values, "value")
middle.set_title("conformal: ranges of one width")
draw_ranges(right, conformal(log_targets(tuning.learner)), prices, "price")
right.set_title("With log_targets: ranges that widen")
figure.savefig("regression.png")
print("wrote regression.png")
