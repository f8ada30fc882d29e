"""A row of a data frame is a Series, which is easily given where a table is wanted."""

import pytest

from fsvm import contributions, dot, svc

pd = pytest.importorskip("pandas")


def test_a_series_in_place_of_a_table_is_refused_with_advice_that_works():
    frame = pd.DataFrame({"a": [0.0, 2.0], "b": [1.0, 0.0]})
    model = svc(dot)(frame, ["no", "yes"])
    with pytest.raises(ValueError, match=r"frame\.iloc\[\[i\]\]"):
        contributions(model, frame.iloc[0], frame)
    assert set(contributions(model, frame.iloc[[0]], frame)) == {"a", "b"}
