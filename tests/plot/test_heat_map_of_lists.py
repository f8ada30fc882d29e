"""A heat map of candidates that do not all have the same parameters."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import fsvm as f
from fsvm import plot

XS = np.arange(10.0)[:, None]
LABELS = list("aaaaabbbbb")
GRID = [{"C": 1}, {"C": 2, "sigma": 3}, {"sigma": 4}]


def learner(C=1, sigma=1):
    return f.svc(f.gaussian(sigma), C=C)


@pytest.mark.parametrize("grid", [GRID, GRID[::-1], GRID[1:], [{}, {"C": 2}]])
def test_every_candidate_has_a_cell(grid):
    ax = plot.heat_map(f.grid_search(learner, grid, XS, LABELS), ax=Figure().subplots())
    assert np.ma.count(ax.images[0].get_array()) == len(grid)
    assert "(not set)" in [tick.get_text() for tick in ax.get_xticklabels() + ax.get_yticklabels()]
