"""A combinator made of two functions does all that fsvm's own do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from support import blobs, wave

import fsvm as f
from fsvm import plot

RAW, LABELS = blobs(90, features=2)
XS = np.exp(RAW)
FRAME = pd.DataFrame(XS, columns=["a", "b"])
RBF = f.radial_bias(1.5)


def medians(xs):
    return {"middle": np.median(xs, axis=0)}


def log_ratios(state, xs):
    return np.log(xs / state["middle"])


def from_log_ratios(state, xs):
    return np.exp(xs) * state["middle"]


def nothing(xs):
    return None


def with_ratio(state, frame):
    return frame.assign(ratio=np.log(frame.a / frame.b))


logged = f.preprocessor(medians, log_ratios, name="logged")
BY_HAND = log_ratios(medians(XS), XS)


@pytest.mark.parametrize("task", [f.svc, f.nu_svc, f.svr, f.one_class])
def test_it_equals_the_composition_done_by_hand(task):
    model = logged(task(RBF))(XS, LABELS)
    plain = task(RBF)(BY_HAND, LABELS)
    np.testing.assert_array_equal(model.decision(XS), plain.decision(BY_HAND))
    np.testing.assert_array_equal(model.state["middle"], np.median(XS, axis=0))
    assert repr(model) == f"logged({plain})"


def test_it_learns_inside_each_fold_as_a_pipeline_does():
    def ranges(xs):
        return xs.min(axis=0), np.ptp(xs, axis=0)

    unit = f.preprocessor(ranges, lambda state, xs: (xs - state[0]) / state[1])
    folds = f.folds(LABELS, 4)
    learn = unit(f.svc(f.radial_bias(0.1), tolerance=1e-7))
    ours = f.cross_validate(learn, XS, LABELS, folds=folds, score=f.roc_auc)
    pipeline = make_pipeline(MinMaxScaler(), SVC(gamma=100, tol=1e-7))
    theirs = cross_val_score(pipeline, XS, LABELS, cv=folds, scoring="roc_auc")
    np.testing.assert_allclose(ours, theirs)


def test_it_tunes_approximates_and_explains():
    tuning = f.tune(logged(f.svc(RBF)), XS, LABELS, rounds=3)
    assert tuning.parameters == f.tune(f.svc(RBF), BY_HAND, LABELS, rounds=3).parameters
    rough = f.low_rank(logged(f.svc(RBF)), rank=9)(XS, LABELS)
    plain_rough = f.low_rank(f.svc(RBF), rank=9)(BY_HAND, LABELS)
    np.testing.assert_allclose(rough.decision(XS), plain_rough.decision(BY_HAND))
    model = logged(f.svc(f.dot))(XS, LABELS)
    plain = f.svc(f.dot)(BY_HAND, LABELS)
    assert f.explain(model, XS[0]).terms == pytest.approx(f.explain(plain, BY_HAND[0]).terms)
    assert f.margin(model) == f.margin(plain)
    np.testing.assert_array_equal(f.slacks(model, XS, LABELS), f.slacks(plain, BY_HAND, LABELS))


NESTINGS = {
    "plain": lambda: logged(f.svc(RBF)),
    "calibrated": lambda: f.calibrated(logged(f.svc(RBF))),
    "inside": lambda: f.imputed(logged(f.standardized(f.svc(RBF)))),
    "parts": lambda: f.one_vs_all(logged(f.svc(RBF))),
    "tuned": lambda: f.tuned(logged(f.svc(RBF)), rounds=1),
}


@pytest.mark.parametrize("points", [XS, FRAME], ids=["array", "frame"])
@pytest.mark.parametrize("nesting", NESTINGS)
def test_it_saves_and_pickles(nesting, points, tmp_path):
    learn = NESTINGS[nesting]()
    model = learn(points, np.arange(90) % 3)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"logged": logged})
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.decision(points), model.decision(points))
    assert pickle.loads(pickle.dumps(learn)) == learn


def test_loading_needs_the_same_functions(tmp_path):
    f.save(logged(f.svc(RBF))(XS, LABELS), tmp_path / "model")
    with pytest.raises(ValueError, match=r"\['logged'\]"):
        f.load(tmp_path / "model")
    with pytest.raises(ValueError, match="what preprocessor returned"):
        f.load(tmp_path / "model", functions={"logged": log_ratios})
    wrong = f.preprocessor(medians, lambda state, xs: xs / state["middle"], name="logged")
    with pytest.raises(ValueError, match="is a function wrong"):
        f.load(tmp_path / "model", functions={"logged": wrong})


def test_new_rows_reach_it_in_the_form_that_it_met_in_training(tmp_path):
    ratio = f.preprocessor(nothing, with_ratio)
    learn = f.imputed(ratio(f.svc(RBF.on(f.columns("ratio")))))
    model = learn(FRAME, LABELS)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"with_ratio": ratio})
    for rows in FRAME[["b", "a"]], FRAME.to_dict("records"), XS:
        np.testing.assert_array_equal(loaded.decision(rows), model.decision(FRAME))
    # The kernel reads only the ratio, but the columns behind it must be filled too.
    assert model.keys.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="expected points with 2 features, but got 1"):
        logged(f.svc(RBF))(XS, LABELS).predict([[1.0]])


def test_support_vectors_need_the_way_back():
    model = logged(f.svc(f.dot))(XS, LABELS)
    with pytest.raises(AttributeError, match="logged has no invert="):
        _ = model.support_vectors
    with pytest.raises(ValueError, match=r"weights\(model.model\)"):
        f.weights(model)
    both_ways = f.preprocessor(medians, log_ratios, invert=from_log_ratios)
    model = both_ways(f.svc(f.dot))(XS, LABELS)
    np.testing.assert_allclose(model.support_vectors, XS[model.support])


def test_a_boundary_is_drawn_without_the_way_back():
    squared = f.preprocessor(nothing, lambda state, xs: xs**2)
    assert plot.boundary(squared(f.svc(f.dot))(RAW, LABELS), RAW, LABELS).collections


def test_rows_of_no_weight_are_not_learnt_from():
    weights = np.arange(90) < 50
    model = logged(f.svc(RBF))(XS, LABELS, weights)
    np.testing.assert_array_equal(model.state["middle"], np.median(XS[:50], axis=0))


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_the_callers_data_and_the_model_stay_apart(form):
    def doubled_in_place(state, xs):
        xs *= 2
        return xs

    points = form(RAW.copy())
    try:
        f.preprocessor(nothing, doubled_in_place)(f.svc(RBF))(points, LABELS)
    except ValueError as error:
        assert "read-only" in str(error)
    assert (points != form(RAW)).sum().sum() == 0


def test_a_state_that_is_a_view_is_copied():
    xs, targets = wave(20)
    model = f.preprocessor(lambda xs: xs[0], lambda first, xs: xs - first)(f.svr(RBF))(xs, targets)
    first = xs[0].copy()
    xs[0] = 0
    np.testing.assert_array_equal(model.state, first)


@pytest.mark.parametrize(
    ("apply", "message"),
    [
        (lambda state, xs: xs[1:], "turned 90 points into 89"),
        (lambda state, xs: None, "must give points, not a NoneType"),
        (lambda state, xs: state["middle"], "the preprocessor mine raised TypeError"),
    ],
)
def test_a_faulty_function_is_named(apply, message):
    with pytest.raises((TypeError, ValueError), match=message):
        f.preprocessor(nothing, apply, name="mine")(f.svc(RBF))(XS, LABELS)


def test_a_start_must_come_from_the_same_combinator():
    earlier = f.standardized(f.svc(RBF))(XS, LABELS)
    with pytest.raises(TypeError, match="start= needs a model that this kind of learner made"):
        logged(f.svc(RBF))(XS, LABELS, start=earlier)


def test_a_search_may_choose_between_preprocessors():
    grid = {"wrap": [logged, f.standardized, f.imputed]}
    search = f.grid_search(lambda wrap: wrap(f.svc(RBF)), grid, XS, LABELS)
    scores = [f.cross_validate(wrap(f.svc(RBF)), XS, LABELS).mean() for wrap in grid["wrap"]]
    assert [row["score"] for row in search.table] == pytest.approx(scores)


@pytest.mark.parametrize("is_ordered", [True, False])
def test_categories_keep_their_levels_whatever_rows_come(is_ordered, tmp_path):
    sizes = pd.Categorical(["small", "large"] * 2, ["tiny", "small", "large"], ordered=is_ordered)
    frame = pd.DataFrame({"size": sizes})
    coded = f.preprocessor(nothing, lambda state, xs: xs["size"].cat.codes, name="coded")
    f.save(coded(f.svr(f.dot, C=100, epsilon=0))(frame, [1, 2, 1, 2]), tmp_path / "model")
    model = f.load(tmp_path / "model", functions={"coded": coded})
    assert model.predict(frame[1:2]) == pytest.approx([2])
    unknown = -1 if is_ordered else 3
    assert model.predict([{"size": "tiny"}, {"size": "new"}]) == pytest.approx([0, unknown])


def test_a_state_may_be_a_pandas_series(tmp_path):
    centred = f.preprocessor(pd.DataFrame.median, lambda middle, xs: xs - middle, name="centred")
    model = centred(f.svc(RBF))(FRAME, LABELS)
    f.save(model, tmp_path / "model")
    assert f.load(tmp_path / "model", functions={"centred": centred}).state.equals(FRAME.median())


def test_no_rows_give_no_answers():
    assert logged(f.svc(RBF))(XS, LABELS).predict([]).tolist() == []


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_point_that_it_spoils_is_blamed_on_it():
    with pytest.raises(ValueError, match=r"with the preprocessor logged, .* NaN .* row 1"):
        logged(f.svc(RBF))(XS, LABELS).predict([[1, 1], [-1, 1]])


def test_a_state_that_cannot_be_saved_is_named_as_a_cause(tmp_path):
    framed = f.preprocessor(pd.DataFrame, lambda state, xs: xs, name="framed")
    with pytest.raises(TypeError, match=r"DataFrame.*step's state"):
        f.save(framed(f.svc(RBF))(XS, LABELS), tmp_path / "model")
