"""A model reads amounts with units as it would read the plain numbers."""

import numpy as np
import pandas as pd
import pytest

import fsvm as f
from fsvm.tables.written import with_amounts_read

RANDOM = np.random.default_rng(5)
PLAIN = pd.DataFrame({"age": RANDOM.uniform(20, 60, 40), "rent": RANDOM.integers(300, 4000, 40)})
WRITTEN = PLAIN.assign(rent=PLAIN.rent.map("£{:,} a month".format))
LABELS = PLAIN.rent > 1800
LEARN = f.imputed(f.standardized(f.svc(f.radial_bias(1.0))))

FORMS = {
    "frame": lambda frame: frame,
    "rows": lambda frame: frame.values.tolist(),
    "records": lambda frame: frame.to_dict("records"),
}


@pytest.mark.parametrize("training", FORMS)
def test_the_model_is_that_of_the_plain_numbers(training, tmp_path):
    f.save(with_amounts_read(LEARN)(FORMS[training](WRITTEN), LABELS), tmp_path / "model")
    model = f.load(tmp_path / "model")
    expected = LEARN(PLAIN, LABELS).decision(PLAIN)
    for form in FORMS.values():
        for frame in WRITTEN, PLAIN, PLAIN.astype({"rent": str}):
            np.testing.assert_allclose(model.decision(form(frame)), expected, atol=1e-9)


def test_another_unit_is_refused_and_a_gap_is_filled():
    model = with_amounts_read(LEARN)(WRITTEN, LABELS)
    rows = [{"age": 30, "rent": "", "note": "new"}, {"age": 30, "rent": None}]
    assert len(set(model.decision(rows))) == 1
    with pytest.raises(ValueError, match=r"'rent' holds .* row 2 has '£90 a week'"):
        model.decision([*rows, {"age": 30, "rent": "£90 a week"}])


def test_a_column_that_is_read_as_levels_stays_text():
    model = with_amounts_read(f.svc(f.overlap.on(f.columns("rent"))))(WRITTEN, LABELS)
    assert model.support_vectors.columns["rent"][0].startswith("£")


def test_automatic_reads_them():
    model = f.automatic(f.svc)(WRITTEN, LABELS)
    expected = f.automatic(f.svc)(PLAIN, LABELS).decision(PLAIN)
    np.testing.assert_allclose(model.decision(WRITTEN), expected, atol=1e-9)
    shares = f.contributions(model, WRITTEN[:2], WRITTEN[:5])
    assert abs(shares["rent"]).sum() > abs(shares["age"]).sum()
