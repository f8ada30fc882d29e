"""A frame's index, nulls and axes are kept as the caller meant them."""

import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm.points.forms import as_given, as_points

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_nulls_and_nans_come_back_as_they_were(make):
    columns = {
        "nulls": [0.5, None, 2.0],
        "nans": [0.5, np.nan, 2.0],
        "both": [np.nan, None, 2.0],
        "counts": [None, 4, 5],
    }
    again = pa.table(as_given(as_points(make(columns))[np.array([1, 0])]))
    assert [column.null_count for column in again.columns] == [1, 0, 1, 1]


@pytest.mark.parametrize("name", [None, "order"])
def test_an_index_that_went_through_arrow_is_no_column(name):
    frame = pd.DataFrame({"size": [3.0, 1.0, 2.0]}, index=pd.Index([9, 2, 4], name=name))
    table = pa.Table.from_pandas(frame)
    assert list(as_points(table).columns) == ["size"]
    if name is None:
        assert list(as_points(pl.from_arrow(table)).columns) == ["size"]


@pytest.mark.parametrize(
    "learn", [f.svc(f.dot), f.standardized(f.svc(f.dot)), f.svc(f.dot.on(np.ravel))]
)
def test_images_may_come_flat_but_not_with_their_axes_swapped(learn):
    images = np.random.default_rng(0).normal(size=(12, 2, 5))
    model = learn(images, np.arange(12) % 2)
    for same in images.reshape(12, 10), images[..., None]:
        np.testing.assert_allclose(model.decision(same), model.decision(images))
    with pytest.raises(ValueError, match=r"shape \(2, 5\), but got \(5, 2\)"):
        model.decision(images.transpose(0, 2, 1))


def test_what_a_float_would_spoil_is_refused():
    with pytest.raises(ValueError, match="unpackbits"):
        f.svc(f.dot)(np.array([[2**60 + 1], [3]], np.uint64), [0, 1])
    with pytest.raises(ValueError, match="strings of bits"):
        f.svc(f.dot)(["01101", "11000"], [0, 1])
    assert f.svc(f.dot)(["1000", "1100"], [0, 1]).predict(["10", "1111"]).tolist() == [0, 1]
