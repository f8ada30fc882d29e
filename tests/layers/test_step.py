"""A user's own `Step` is treated as fsvm's own are."""

import pickle

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVR
from support import blobs, wave

import fsvm as f

XS, VALUES = wave(90)
PRICES = np.exp(VALUES)
EXACT = f.svr(f.radial_bias(2.0), tolerance=1e-7)
PEER = SVR(gamma=0.25, tol=1e-7)
FOLDS = list(KFold(3).split(XS))


def to_roots(state, targets):
    return np.sqrt(targets)


def from_roots(state, roots):
    return roots * np.abs(roots)


def mean_miss(model, held_out, share):
    rows, predictions = held_out(f.predict)
    return share * float(np.mean(rows.targets - predictions))


def moved(shift, values):
    return values + shift


ROOTS = f.Step("roots", targets=to_roots, values=from_roots)
DEBIASED = f.Step("debiased", after=mean_miss, values=moved, options={"share": 1.0})


def test_a_change_of_targets_equals_scikit_learns():
    peer = TransformedTargetRegressor(PEER, func=np.sqrt, inverse_func=np.square).fit(XS, PRICES)
    assert ROOTS(EXACT)(XS, PRICES).predict(XS) == pytest.approx(peer.predict(XS), abs=1e-4)


def test_after_learns_from_the_held_out_predictions_that_scikit_learn_gives():
    miss = np.mean(PRICES - cross_val_predict(PEER, XS, PRICES, cv=FOLDS))
    model = DEBIASED(EXACT, folds=FOLDS, share=0.5)(XS, PRICES)
    assert model.state == pytest.approx(miss / 2, abs=1e-5)
    assert model.predict(XS) == pytest.approx(model.model.predict(XS) + model.state)


def test_ranges_follow_a_users_change_of_targets_in_either_order():
    outside, inside = (
        f.interval(learn(XS, PRICES), XS)
        for learn in (ROOTS(f.conformal(EXACT)), f.conformal(ROOTS(EXACT)))
    )
    np.testing.assert_allclose(outside, inside, atol=1e-9)
    assert np.ptp(outside[1] - outside[0]) > 0.5


def test_a_classifiers_labels_follow_its_changed_decisions():
    xs, labels = blobs(80, spread=2)
    model = f.Step("wary", values=lambda _, decisions: decisions - 1)(f.svc(f.dot))(xs, labels)
    expected = np.where(model.model.decision(xs) > 1, 1, -1)
    assert (model.predict(xs) == expected).all() and (expected != model.model.predict(xs)).any()


def test_an_added_output_gets_the_points_that_the_layers_around_it_have_changed():
    doubt = {"doubt": lambda _, inner, points, scale: scale / (1 + inner.decision(points) ** 2)}
    xs, labels = blobs(60)
    model = f.standardized(f.Step("doubting", outputs=doubt)(f.svc(f.dot)))(100 * xs, labels)
    expected = 2 / (1 + model.decision(100 * xs) ** 2)
    assert model.output("doubt", 100 * xs, scale=2) == pytest.approx(expected)
    with pytest.raises(TypeError, match="output called 'dubt'"):
        model.output("dubt", xs)


def test_it_is_tuned_saved_pickled_and_fitted_again(tmp_path):
    model = f.tuned(ROOTS(DEBIASED(EXACT, folds=3, share=0.5)), rounds=2)(XS, PRICES)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model", functions={"roots": ROOTS, "debiased": DEBIASED})
    for each in loaded, pickle.loads(pickle.dumps(model)):
        assert np.array_equal(each.predict(XS), model.predict(XS))
        assert repr(each.learner).endswith("folds=3, share=0.5))")
    assert model.parameters["sigma"] != 2.0


def test_a_step_may_clip_some_targets_with_no_way_back():
    capped = f.Step("capped", targets=lambda _, y: y.clip(max=3))(EXACT)(XS, PRICES)
    assert np.array_equal(capped.predict(XS), EXACT(XS, PRICES.clip(max=3)).predict(XS))


def test_a_step_that_looks_at_the_points_gets_them_in_a_search():
    widths = []
    looking = f.Step("looking", before=lambda data: widths.append(data.points.shape[1:]))
    f.cross_validate(looking(EXACT), XS, VALUES, folds=2)
    assert widths == [(2,), (2,)]


def test_explain_needs_to_know_that_the_change_is_affine():
    with pytest.raises(ValueError, match="under roots"):
        f.explain(ROOTS(EXACT)(XS, PRICES), XS[0])
    doubled = f.Step("doubled", values=lambda _, y: 2 * y + 1, affine=lambda _, part: (2, 1))
    model = doubled(EXACT)(XS, PRICES)
    why = f.explain(model, XS[0])
    assert why.bias + sum(why.rows.values()) == pytest.approx(model.predict(XS[:1])[0])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: f.Step(moved), "name must be a string"),
        (lambda: f.Step("s", values=2), "values must be a function"),
        (lambda: f.Step("s", kind="svr"), "kind must be"),
        (lambda: f.Step("s", after=mean_miss, targets=to_roots), "write two steps"),
        (lambda: f.Step("s", points=moved, keeps_points=True), "changes the points"),
        (lambda: DEBIASED(EXACT, shar=1), "not 'shar'"),
        (lambda: ROOTS(f.svc(f.dot)), "roots is for a regression"),
        (lambda: DEBIASED(f.one_class(f.dot)), "not for one_class"),
        (lambda: f.Step("s", targets=lambda _, y: y[1:])(EXACT)(XS, VALUES), r"shape \(90,\), but"),
        (lambda: f.Step("s", targets=lambda _, y: y / 9)(EXACT)(XS, PRICES), "changes them back"),
        (lambda: f.Step("s", values=lambda _, y: 1 - y)(EXACT)(XS, PRICES), "the values' order"),
        (lambda: f.Step("s", values=lambda _, y: y * np.nan)(EXACT)(XS, PRICES), "gave NaN"),
        (lambda: f.Step("s", values=np.log)(EXACT)(XS, PRICES), r"from s's values\(state"),
        (
            lambda: f.Step("s", values=lambda _, y: y + 1, affine=lambda *_: (1, -1))(EXACT)(
                XS, PRICES
            ),
            "another slope or offset",
        ),
        (lambda: f.Step("s", points=lambda _, x: x[1:])(EXACT)(XS, VALUES), "90 points into 89"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mistake()


@pytest.mark.parametrize("step", [f.calibrated, f.conformal])
def test_held_out_rows_choose_no_parameter_in_either_order_of_nesting(step):
    inner, targets = (
        (f.svc(f.radial_bias(2.0)), VALUES > 0) if step is f.calibrated else (EXACT, VALUES)
    )
    step = step(folds=2)
    honest = step(f.tuned(inner, rounds=2))(XS, targets)
    others = (
        f.tuned(step(inner), rounds=2)(XS, targets),
        f.tune(step(inner), XS, targets, rounds=2).model,
    )
    for model in others:
        np.testing.assert_equal(vars(model.state), vars(honest.state))


def test_labels_that_are_ids_or_amounts_are_refused():
    with pytest.raises(ValueError, match=r"90 classes in 90 points.*svr"):
        f.svc(f.dot)(XS, VALUES)
    with pytest.raises(ValueError, match=r"2001 classes.*one_vs_all"):
        f.svc(f.dot)(np.arange(4002.0), np.arange(4002) // 2)
    assert len(f.svc(f.dot)(XS[:20], np.arange(20)).classes) == 20
