"""A stored model holds nothing of the data that its predictions do not need."""

import pickle
import struct
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import blobs

import fsvm as f
from fsvm import sklearn

XS, CODES = blobs(48, classes=3, features=2, spread=0.4)
AMOUNTS = np.exp(XS[:, 0] / 3)
WEIGHTS = np.arange(48) >= 4
SALARIES = np.random.default_rng(1).uniform(1e4, 1e5, 48)
COLOURS = np.where(WEIGHTS, np.array(["red", "green", "blue"])[CODES], "SECRET of weight zero")
FRAME = pd.DataFrame(
    {
        "a": XS[:, 0],
        "b": XS[:, 1],
        "colour": pd.Categorical(COLOURS, ["SECRET level", *dict.fromkeys(COLOURS)]),
        "passport": [f"SECRET{row}@example.org" for row in range(48)],
        "ward": pd.Categorical([f"SECRET ward {row % 4}" for row in range(48)]),
        "salary": SALARIES,
    },
    index=[f"SECRET index {row}" for row in range(48)],
)
GROUPS = [f"SECRET group {row // 2}" for row in range(48)]
Row = namedtuple("Row", FRAME.columns)
PLANE = f.radial_bias(2.0).on(f.columns(0, 1))
KERNEL = PLANE + f.overlap.on(f.columns(2))


def nothing(xs):
    return None


def with_sum(state, frame):
    return frame.assign(a=frame.a + frame.b)


def first_two(state, xs):
    is_rows = isinstance(xs, np.ndarray) and xs.dtype == object and xs.ndim == 1
    return [[row.a, row.b] for row in xs] if is_rows else xs[:, :2]


def with_codes(state, frame):
    return frame.assign(a=frame.a + frame.colour.cat.codes)


FUNCTIONS = {each.__name__: f.preprocessor(nothing, each) for each in (with_sum, first_two)}
FUNCTIONS["with_codes"] = f.preprocessor(nothing, with_codes)


def holds(stored, number):
    spellings = struct.pack("<d", number), struct.pack(">d", number), repr(float(number)).encode()
    return any(spelling in stored for spelling in spellings)


def assert_discreet(stored, support):
    assert b"SECRET" not in stored and "SECRET".encode("utf-32-le") not in stored
    assert not any(holds(stored, salary) for salary in SALARIES)
    others = np.setdiff1d(np.arange(48), support)
    assert len(others) > 4 and not any(holds(stored, a) and holds(stored, b) for a, b in XS[others])


def stored_forms(model, folder):
    f.save(model, folder / "model")
    return (folder / "model").read_bytes(), pickle.dumps(model)


def test_the_search_finds_what_is_there(tmp_path):
    model = f.svc(PLANE + f.overlap.on(f.columns("ward")))(FRAME, CODES)
    for stored in stored_forms(model, tmp_path):
        assert b"SECRET ward" in stored and all(holds(stored, x) for x in XS[model.support].flat)


LEARNERS = {
    "svc": (f.svc(KERNEL), CODES),
    "one_class": (f.one_class(KERNEL, nu=0.2), None),
    "scaled": (f.imputed(f.standardized(f.svc(KERNEL)), flags=True), CODES),
    "calibrated": (f.calibrated(f.svc(KERNEL), folds=2), CODES),
    "conformal": (f.conformal(f.log_targets(f.svr(KERNEL)), folds=2), AMOUNTS),
    "low_rank": (f.low_rank(f.svc(KERNEL), rank=8), CODES),
    "tuned": (f.tuned(f.svc(KERNEL), rounds=1, folds=2), CODES),
    "preprocessor": (FUNCTIONS["with_sum"](f.svc(KERNEL)), CODES),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_no_learner_keeps_a_secret(name, tmp_path):
    learn, targets = LEARNERS[name]
    model = learn(FRAME, targets, WEIGHTS, groups=GROUPS)
    model.predict(FRAME)  # It fills the caches.
    for stored in stored_forms(model, tmp_path):
        assert_discreet(stored, model.support)


FORMS = {
    "dicts": FRAME.to_dict("records"),
    "named tuples": [Row(*row) for row in FRAME.itertuples(index=False)],
    "tuples": list(FRAME.itertuples(index=False, name=None)),
    "objects": FRAME.to_numpy(object),
    "array": np.column_stack([XS, SALARIES]),
    "view": np.column_stack([XS, SALARIES])[:, :2],
    "sparse": sparse.csr_array(np.column_stack([XS, SALARIES])),
}


@pytest.mark.parametrize("form", FORMS)
def test_no_form_of_points_keeps_a_secret(form, tmp_path):
    model = f.svc(PLANE)(FORMS[form], CODES, WEIGHTS)
    for stored in stored_forms(model, tmp_path):
        assert_discreet(stored, model.support)


@pytest.mark.parametrize("form", ["named tuples", "objects", "array", "sparse"])
def test_a_preprocessor_keeps_no_row_of_any_form(form):
    model = FUNCTIONS["first_two"](f.svc(PLANE))(FORMS[form], CODES)
    assert_discreet(pickle.dumps(model), model.support)
    expected = f.svc(PLANE)(XS, CODES).decision(XS)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).decision(FORMS[form]), expected)


def test_a_preprocessor_keeps_only_the_levels_that_it_needs(tmp_path):
    model = FUNCTIONS["with_codes"](f.svc(PLANE))(FRAME, CODES)
    for stored in stored_forms(model, tmp_path):
        assert b"SECRET level" in stored and b"SECRET ward" not in stored
    loaded = f.load(tmp_path / "model", functions=FUNCTIONS)
    rows = FRAME.to_dict("records")
    np.testing.assert_allclose(loaded.decision(rows[-1:]), model.decision(FRAME)[-1:])


def test_levels_reach_a_preprocessor_through_one_that_does_not_need_them():
    model = FUNCTIONS["with_sum"](FUNCTIONS["with_codes"](f.svc(PLANE)))(FRAME, CODES)
    by_hand = with_codes(None, with_sum(None, FRAME))
    expected = f.svc(PLANE)(by_hand, CODES).decision(by_hand)
    np.testing.assert_allclose(model.decision(FRAME.to_dict("records")[::-1]), expected[::-1])


@pytest.mark.filterwarnings("ignore")
def test_automatic_keeps_no_ids(tmp_path):
    model = f.automatic(f.svc)(FRAME.drop(columns=["ward", "salary"]), CODES, WEIGHTS)
    assert not any(b"SECRET" in stored for stored in stored_forms(model, tmp_path))


@pytest.mark.parametrize(
    "estimator",
    [sklearn.SVC(kernel=KERNEL, probability=True), sklearn.estimator(LEARNERS["scaled"][0])],
)
def test_no_estimator_keeps_a_secret(estimator):
    fitted = estimator.fit(FRAME, CODES, sample_weight=WEIGHTS)
    assert_discreet(pickle.dumps(fitted), fitted.model_.support)
