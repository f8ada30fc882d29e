import matplotlib.pyplot as plt
import numpy as np
import pytest

from fsvm import lab

XS = np.random.default_rng(0).uniform(-1, 1, (2, 80))


@pytest.mark.parametrize(
    ("positive", "lines"),
    [(XS[0] > 0, {"boundary", "margins"}), (np.hypot(*XS) < 0.5, set())],
    ids=["halves", "a disc, which no line helps to find"],
)
def test_the_legend_names_only_the_lines_that_are_drawn(positive, lines):
    labels = np.where(positive, 1, -1)
    ax = plt.figure().gca()
    lab.plot_points(XS, labels)
    lab.plot_boundary(ax, lab.svm(XS, labels, 10, {"kernel": "linear"}))
    names = {text.get_text() for text in ax.get_legend().get_texts()}
    plt.close("all")
    assert names & {"boundary", "margins"} == lines
