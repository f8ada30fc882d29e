import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet
from support import blobs

import fsvm as f
from fsvm import plot

KERNEL = f.radial_bias(2)


@pytest.fixture
def ax():
    figure, axes = plt.subplots(figsize=(3, 3), dpi=40)
    yield axes
    figure.canvas.draw()
    plt.close(figure)


def test_the_lines_lie_where_the_decision_is_minus_one_zero_and_one(ax):
    xs, labels = blobs(features=2)
    frame = pd.DataFrame(xs * [100, 1], columns=["a", "b"])
    model = f.standardized(f.svc(KERNEL))(frame, labels)
    assert plot.boundary(model, frame, labels, ax=ax) is ax and ax.get_xlabel() == "a"
    lines = [each for each in ax.collections if isinstance(each, ContourSet) and not each.filled]
    assert [line.levels[0] for line in lines] == [-1, 0, 1]
    for line in lines:
        np.testing.assert_allclose(
            f.decision(model, line.get_paths()[0].vertices), line.levels[0], atol=0.01
        )
    np.testing.assert_allclose(
        ax.collections[-1].get_offsets(), frame.to_numpy()[model.model.support]
    )


@pytest.mark.parametrize(
    "learn",
    [f.svc(f.dot), f.calibrated(f.svc(f.dot)), f.one_vs_all(f.standardized(f.svc(f.dot)))],
    ids=repr,
)
def test_any_classifier_is_drawn_and_its_labels_stay_text(ax, learn):
    xs, codes = blobs(30, 3, features=2)
    labels = np.array(["$\\bad$", "_b", "c"])[codes]
    plot.boundary(learn(xs, labels), xs, labels, ax=ax)
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "\\$\\bad\\$",
        "_b",
        "c",
        "support vector",
    ]


def test_one_class_and_wrong_models(ax):
    xs, labels = blobs(features=2)
    plot.boundary(f.one_class(KERNEL)(xs), xs, ax=ax)
    assert {"inlier", "outlier"} < {text.get_text() for text in ax.get_legend().texts}
    with pytest.raises(ValueError, match="use tube"):
        plot.boundary(f.svr(KERNEL)(xs, labels), xs, ax=ax)
    with pytest.raises(ValueError, match="2 features, not 3"):
        plot.boundary(f.svc(KERNEL)(*blobs()), ax=ax)


def test_the_tube_is_epsilon_wide(ax):
    xs = np.linspace(0, 6, 40)
    assert plot.tube(f.svr(KERNEL, epsilon=0.3)(xs, np.sin(xs)), xs, np.sin(xs), ax=ax) is ax
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        ax.lines[0].get_ydata().max() + 0.3
    )


def test_grids_show_their_numbers(ax):
    def shown(drawn):
        assert drawn is ax
        return ax.images[-1].get_array().tolist()

    assert shown(plot.confusion(["a", "a", "b"], ["a", "b", "b"], ax=ax)) == [[1, 1], [0, 1]]
    assert shown(plot.kernel_matrix(f.dot, [2, 1], ["b", "a"], ax=ax)) == [[1, 2], [2, 4]]
    assert np.array(shown(plot.montage([[1], [2], [3]], ax=ax)))[1::3, 1::3].tolist() == [
        [1, 2],
        [3, 1],
    ]
    for grid in ({"C": [1, 2], "s": [0.1, 1, 3]}, {"s": [0.1, 1]}):
        search = f.grid_search(lambda s, C=1: f.svc(f.gaussian(s), C=C), grid, *blobs(30))
        assert np.ravel(shown(plot.heat_map(search, ax=ax))).tolist() == [
            row["score"] for row in search.table
        ]


def with_squares(state, xs):
    return np.column_stack([xs, xs**2])


WITHOUT_INVERSE = f.preprocessor(lambda xs: None, with_squares)


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().texts]


@pytest.mark.parametrize(
    "learn",
    [
        WITHOUT_INVERSE(f.svc(f.dot)),
        f.standardized(WITHOUT_INVERSE(f.svc(f.dot))),
        f.one_vs_all(WITHOUT_INVERSE(f.svc(f.dot))),
        WITHOUT_INVERSE(f.one_vs_all(f.standardized(f.svc(f.dot)))),
    ],
    ids=repr,
)
def test_a_boundary_circles_nothing_under_a_preprocessor_with_no_inverse(ax, learn):
    xs, labels = blobs(30, 3, features=2)
    plot.boundary(learn(xs, labels), xs, labels, ax=ax)
    assert legend_of(ax) == ["0", "1", "2"]


def test_a_tube_circles_nothing_under_a_preprocessor_with_no_inverse(ax):
    xs = np.linspace(0, 6, 40)[:, None]
    targets = np.sin(xs[:, 0])
    plot.tube(WITHOUT_INVERSE(f.svr(KERNEL))(xs, targets), xs, targets, ax=ax)
    assert legend_of(ax) == ["tube, ±0.1", "prediction", "data"]
