"""Which axes a picture takes, and how it writes numbers."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import fsvm as f
from fsvm import plot


@pytest.fixture(autouse=True)
def no_open_figures():
    plt.close("all")
    yield
    plt.close("all")


def names_across(ax):
    return [tick.get_text() for tick in ax.get_xticklabels()]


def test_only_empty_axes_are_taken_unasked():
    _, ours = plt.subplots()
    ours.set_title("Empty but for this")
    assert plot.importances({"age": 0.2}) is ours
    assert plot.montage([[0, 1, 1, 0]]).figure is not ours.figure
    assert len(plt.get_fignums()) == 2
    assert plot.importances({"age": 0.1}, ax=ours) is ours


def test_classes_that_are_floats_keep_their_digits():
    labels = [0.12341, 0.12342, 7.0, 1999010101.0, 1999010102.0]
    names = names_across(plot.confusion(labels, labels))
    assert names == ["0.12341", "0.12342", "7", "1999010101", "1999010102"]


@pytest.mark.parametrize(
    ("values", "names"), [([1 / 3, 2.0], ["0.3333", "2"]), ([1.00001, 1.00002],) * 2]
)
def test_parameters_are_rounded_while_they_stay_apart(values, names):
    xs, labels = np.arange(10.0)[:, None], list("aaaaabbbbb")
    search = f.grid_search(lambda C: f.svc(f.dot, C=C), {"C": values}, xs, labels)
    assert names_across(plot.heat_map(search)) == list(map(str, names))
