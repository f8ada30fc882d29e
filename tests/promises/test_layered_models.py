"""The saved and pickled models of a release answer every question as they did."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from layered_models import ESTIMATED, LAYERED, answers
from saved_models import FUNCTIONS
from sklearn.base import clone

import fsvm as f

FOLDER = Path(__file__).parent / "release_1_2_0" / "layered"
OUTPUTS = json.loads((FOLDER / "outputs.json").read_text())


def opened(name, suffix):
    path = FOLDER / f"{name}.{suffix}".replace(" ", "_")
    if suffix == "pickle":
        return pickle.loads(path.read_bytes())
    return f.load(path, functions=FUNCTIONS)


def assert_same(found, expected):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
    else:
        assert found == expected


@pytest.mark.parametrize("suffix", ["fsvm", "pickle"])
@pytest.mark.parametrize("name", [name for name in LAYERED if name in OUTPUTS])
def test_a_stored_model_answers_as_it_did_and_can_be_stored_again(name, suffix, tmp_path):
    model = opened(name, suffix)
    f.save(model, tmp_path / "again")
    saved_again = f.load(tmp_path / "again", functions=FUNCTIONS)
    for each in model, pickle.loads(pickle.dumps(model)), saved_again:
        found = answers(each, LAYERED[name][1])
        for question, expected in OUTPUTS[name].items():
            assert_same(found[question], expected)


@pytest.mark.parametrize("suffix", ["fsvm", "pickle"])
@pytest.mark.parametrize("name", ["scaled pairs", "separate"])
def test_the_separate_parts_of_a_stored_model_know_their_rows(name, suffix):
    model, xs = opened(name, suffix), np.asarray(LAYERED[name][1])
    for part, rows in zip(model.models, model.parts.support_rows, strict=True):
        np.testing.assert_allclose(np.asarray(part.support_vectors.tolist()), xs[rows])


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
@pytest.mark.parametrize("name", ESTIMATED)
def test_a_pickled_estimator_predicts_as_it_did_and_can_be_fitted_again(name):
    learn, xs, targets = ESTIMATED[name]
    fitted = opened(f"estimator {name}", "pickle")
    assert_same(fitted.predict(xs).tolist(), OUTPUTS[f"estimator {name}"])
    expected = f.predict(learn(xs, targets), xs).tolist()
    assert_same(clone(fitted).fit(xs, targets).predict(xs).tolist(), expected)
