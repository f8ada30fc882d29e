import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm import plot

SIZES = pd.Categorical(["small", "large"] * 10, ["small", "large"], ordered=True)
FRAME = pd.DataFrame(
    {
        "$price$": np.arange(20.0),
        "size": SIZES,
        "when": pd.date_range("2024-01-01", periods=20),
        "note": [f"a note on order {letter}" for letter in "abcdefghijklmnopqrst"],
    }
)


class Known:
    def decision(self, rows):
        return (2 * rows["$price$"] - 5 * (rows["size"] == "large") + rows["when"].dt.day).values


@pytest.fixture
def ax():
    figure, axes = plt.subplots(figsize=(3, 3), dpi=40)
    yield axes
    figure.canvas.draw()
    plt.close(figure)


def test_one_rows_bars_name_their_cells_and_sum_the_rest(ax):
    shares = f.contributions(Known(), FRAME[:2], FRAME)
    assert plot.contributions(shares, FRAME[:2], row=1, most=2, ax=ax) is ax
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == [r"\$price\$ = 1", "when = 2024-01-02", "the other 2"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([-17, -8.5, -2.5])


def test_many_rows_are_dots_at_their_shares(ax):
    shares = f.contributions(Known(), FRAME[:4], FRAME)
    plot.contributions(shares, FRAME[:4], ax=ax)
    np.testing.assert_allclose(ax.collections[1].get_offsets()[:, 0], shares["$price$"])
    assert [text.get_text().strip() for text in ax.texts] == ["large", "small"]
    with pytest.raises(ValueError, match="xs has 20"):
        plot.contributions(shares, FRAME, ax=ax)
    with pytest.raises(ValueError, match="no row 4"):
        plot.contributions(shares, row=4, ax=ax)


def test_effects_are_in_each_columns_own_units(ax):
    assert plot.effects(Known(), FRAME, ax=ax) is ax
    price, when, size = ax.figure.axes[1:]
    assert "3 of 4 columns" in price.get_title("left")
    np.testing.assert_allclose(price.lines[0].get_ydata(), 2 * np.arange(20) + 8)
    assert when.lines[0].get_xdata()[0] == np.datetime64("2024-01-01")
    assert [label.get_text() for label in size.get_xticklabels()] == ["small", "large"]
    np.testing.assert_allclose(size.lines[0].get_ydata(), [29.5, 24.5])
    with pytest.raises(ValueError, match="'note' holds no amounts"):
        plot.effects(Known(), FRAME, columns=["note"], ax=ax)


def test_effects_have_a_curve_for_each_class(ax):
    xs = np.random.default_rng(0).normal(size=(30, 3))
    model = f.calibrated(f.svc(f.dot), folds=2)(xs, xs.argmax(axis=1))
    plot.effects(model, xs, columns=[0], using=f.probability, ax=ax)
    np.testing.assert_allclose(sum(line.get_ydata() for line in ax.lines), 1)
    assert len(ax.get_legend().get_texts()) == 3
