"""`with_ramps` makes a linear model of broken lines."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import SplineTransformer

import fsvm as f

KNOTS = {"x": [0.0, 1.0, 3.0, 4.0], "z": [0.0, 4.0]}
FRAME = pd.DataFrame(np.random.default_rng(0).uniform(-1, 5, (60, 2)), columns=["x", "z"])
ADDITIVE = f.dot.on(f.scaled({"ramps(x)": 2.0, "ramps(z)": 0.5})).on(f.with_ramps(KNOTS))


def linear_spline_ramps(name):
    """A ramp is the sum of the hat functions to the right of its first knot."""
    knots = np.array(KNOTS[name])[:, None]
    hats = SplineTransformer(degree=1, knots=knots).fit_transform(FRAME[[name]].clip(0, 4))
    return hats[:, ::-1].cumsum(axis=1)[:, ::-1][:, 1:]


def test_a_columns_ramps_share_one_factor():
    features = np.hstack([2 * linear_spline_ramps("x"), 0.5 * linear_spline_ramps("z")])
    expected = features @ features.T
    assert f.gram(ADDITIVE, FRAME) == pytest.approx(expected)
    first, second = FRAME[:2].to_dict("records")
    assert ADDITIVE(first, second) == pytest.approx(expected[0, 1])
    assert list(ADDITIVE.parameters) == ["factor_ramps(x)", "factor_ramps(z)"]


def test_a_broken_line_is_learnt_and_saved(tmp_path):
    targets = np.interp(FRAME.x, KNOTS["x"], [0, 2, -1, 1]) + FRAME.z.clip(0, 4)
    model = f.svr(ADDITIVE, C=1e3, epsilon=0, tolerance=1e-8)(FRAME[:30], targets[:30])
    f.save(model, tmp_path / "model")
    assert f.load(tmp_path / "model").predict(FRAME[30:]) == pytest.approx(targets[30:], abs=1e-5)
    assert eval(repr(ADDITIVE), vars(f)) == ADDITIVE
    assert f.explain(model, FRAME.iloc[0]).decision == pytest.approx(model.decision(FRAME[:1])[0])


def test_ramps_are_zero_at_zero_and_take_positions():
    assert f.with_ramps({0: [-2, -1, 1, 2]})([0.0])["ramps(0)"] == [0, 0, 0]
    assert f.dot.on(f.with_ramps({0: [-1, 1]}))([1.0], [3.0]) == 3 + 0.5 * 0.5


@pytest.mark.parametrize("knots", [[1], [2, 1], [1, 1], [0, np.nan]])
def test_knots_must_rise(knots):
    with pytest.raises(ValueError, match="knot"):
        f.with_ramps({"x": knots})


@pytest.mark.parametrize(("value", "fault"), [(np.inf, "infinity"), (np.nan, "NaN")])
def test_clipping_hides_no_bad_value(value, fault):
    with pytest.raises(ValueError, match=rf"'ramps\(z\)' contains {fault}"):
        f.gram(ADDITIVE, FRAME.assign(z=value))
