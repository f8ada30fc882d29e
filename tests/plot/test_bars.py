"""The values beside the bars can be read."""

import pytest

pytest.importorskip("matplotlib")

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fsvm import plot


def test_a_small_negative_value_keeps_its_sign_inside_the_frame():
    figure = Figure(figsize=(4, 3), layout="constrained")
    ax = plot.importances({"sex": 0.211, "fare": -0.000734}, ax=figure.add_subplot())
    FigureCanvasAgg(figure).draw()
    assert [text.get_text() for text in ax.texts] == ["0.211", "\N{MINUS SIGN}0.000734"]
    frame = ax.get_window_extent()
    for text in ax.texts:
        box = text.get_window_extent()
        assert frame.x0 < box.x0 < box.x1 < frame.x1
