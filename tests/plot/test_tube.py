"""The tube is drawn in the targets' own units."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import fsvm as f
from fsvm import plot

XS = np.linspace(0, 3, 20)
TARGETS = 100 * np.exp(XS)
SVR = f.svr(f.radial_bias(1.0), epsilon=0.2)


def edges_of_tube(learn):
    """The tube's lower and upper edge at its left end."""
    _, ax = plt.subplots()
    plot.tube(learn(XS, TARGETS), XS, TARGETS, ax=ax)
    corners = ax.collections[0].get_paths()[0].vertices
    plt.close(ax.figure)
    heights = corners[corners[:, 0] == corners[:, 0].min(), 1]
    return heights.min(), heights.max()


def test_under_standardized_targets_epsilon_is_in_deviations():
    low, high = edges_of_tube(f.standardized(SVR, targets=True))
    assert high - low == pytest.approx(0.4 * TARGETS.std())


def test_under_log_targets_epsilon_is_a_ratio():
    low, high = edges_of_tube(f.log_targets(SVR))
    assert (1 + high) / (1 + low) == pytest.approx(np.exp(0.4))
