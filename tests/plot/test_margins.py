"""A picture that opens its own figure leaves room for the names of the columns."""

import pytest

plt = pytest.importorskip("matplotlib.pyplot")
plot = pytest.importorskip("fsvm.plot")


@pytest.fixture(autouse=True)
def no_open_figures():
    plt.close("all")
    yield
    plt.close("all")


def test_long_names_stay_inside_a_new_figure():
    ax = plot.importances({"years in the present job": 0.3, "age": 0.1})
    ax.figure.canvas.draw()
    assert min(label.get_window_extent().x0 for label in ax.get_yticklabels()) >= 0


def test_an_open_figure_keeps_its_layout():
    figure = plt.figure()
    assert plot.importances({"age": 0.1}).figure is figure
    assert figure.get_layout_engine() is None
