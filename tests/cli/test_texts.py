"""A model stores a table's text only if it helps to predict."""

import numpy as np
import pandas as pd
import pytest

import fsvm as f


@pytest.mark.parametrize(
    "flags", ["--ignore price --label sold", "-s 3 --ignore sold --label price"]
)
def test_names_and_addresses_are_left_out_but_a_telling_text_is_kept(run, flags):
    random = np.random.default_rng(2)
    size, is_liked = random.normal(size=150), random.random(150) < 0.5
    words = random.choice([a + b for a in "BCDFGHKL" for b in ("anna", "orin", "ell")], (150, 5))
    price = size + 2 * is_liked + random.normal(0, 0.3, 150)
    moods = np.where(is_liked, "lovely", "damp")
    table = {
        "owner": [" ".join(row[:3]) for row in words],
        "address": [f"{random.integers(99)} {row[3]} Mill Road" for row in words],
        "remark": [
            f"a {mood} house, says {row[4]}" for mood, row in zip(moods, words, strict=True)
        ],
        "size": size,
        "price": price,
        "sold": np.where(price > 1, "yes", "no"),
    }
    pd.DataFrame(table).to_csv("houses.csv", index=False)
    assert "['owner', 'address'] hold text" in run(f"train {flags} houses.csv model").err
    assert set(f.load("model").support_vectors.names) - {None} == {"remark", "size"}
    run("predict houses.csv model out")
