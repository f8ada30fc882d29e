"""`tune`, `tuned` and `automatic`, as their users meet them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import blobs, wave

import fsvm as f
from fsvm import automatic, radial_bias, svc, svr, tune
from fsvm.sklearn import estimator
from fsvm.tuning import objective

XS, VALUES = wave(400)
LABELS = np.sin(2 * XS[:, 0]) + XS[:, 1] / 3 + VALUES / 5 > 0
TRAIN, TEST = slice(120), slice(120, None)


@pytest.mark.parametrize("sigma", [0.015, 150.0])
@pytest.mark.parametrize(
    ("task", "targets", "score"), [(svc, LABELS, f.accuracy), (svr, VALUES, f.r_squared)]
)
def test_it_recovers_from_a_width_that_is_100_times_out(sigma, task, targets, score):
    def held_out(model):
        return score(targets[TEST], model.predict(XS[TEST]))

    tuning = tune(task(radial_bias(sigma)), XS[TRAIN], targets[TRAIN])
    good = task(radial_bias(1.5), C=3)(XS[TRAIN], targets[TRAIN])
    assert held_out(tuning.model) > held_out(good) - 0.03
    assert tuning.loss < tuning.history[0]["loss"]


def test_it_finds_the_columns_that_matter():
    xs = np.column_stack([XS, np.random.default_rng(1).uniform(-3, 3, (400, 4))])[:200]
    found = tune(svr(radial_bias(3.0).on(f.scaled(np.ones(6)))), xs, VALUES[:200]).parameters
    assert all(found[f"factor_{at}"] < found["factor_1"] / 3 for at in range(3, 7))


def test_fixed_and_whole_parameters_stay_and_the_result_can_be_pasted():
    kernel = radial_bias(2.0).named("near") + 0.1 * f.polynomial(2)
    tuning = tune(svc(kernel, C=2.0), XS[TRAIN], LABELS[TRAIN], fixed=["C"], rounds=4)
    assert (tuning.parameters["C"], tuning.parameters["degree"]) == (2, 2)
    assert tuning.parameters["near_sigma"] != 2 and eval(str(tuning), vars(f)) == tuning.learner
    with pytest.raises(ValueError, match="fixed= names 'sigma'"):
        tune(svc(kernel), XS, LABELS, fixed=["sigma"])


@pytest.mark.parametrize("wrap", [f.standardized, f.imputed, f.calibrated, f.one_vs_all])
def test_it_sees_through_wrappers_and_saves(wrap, tmp_path):
    xs, labels = blobs(90, 3, spread=2)
    weights = np.arange(90) % 4
    model = f.tuned(wrap(svc(radial_bias(0.9))), rounds=3)(xs, labels, weights)
    f.save(model, tmp_path / "model")
    loaded = f.load(tmp_path / "model")
    assert loaded.parameters == model.parameters != {"sigma": 0.9, "C": 1.0}
    assert np.array_equal(loaded.decision(xs), model.decision(xs))


@pytest.mark.parametrize("learner", [f.nu_svc(f.dot), f.one_class(f.dot), lambda xs, ys: None])
def test_other_learners_are_pointed_to_grid_search(learner):
    with pytest.raises(ValueError, match="grid_search"):
        tune(learner, XS, LABELS)


def test_groups_stop_copies_from_flattering_the_loss():
    xs = np.repeat(XS[:40], 3, axis=0)
    labels = np.repeat(np.arange(40) % 2, 3)
    learn = svc(radial_bias(0.1), C=10)
    apart, together = (
        tune(learn, xs, labels, groups=groups, rounds=0).loss
        for groups in (None, np.arange(120) // 3)
    )
    assert apart < 0.4 < 0.6 < together


def test_a_sample_is_stated_and_the_model_has_every_row():
    tuning = tune(svc(radial_bias(1.0)), XS, LABELS, sample=50, rounds=1)
    assert "tuned on 50 of 400 rows" in str(tuning)
    assert np.array_equal(tuning.model.support, tuning.learner(XS, LABELS).support)


def test_ctrl_c_and_a_time_limit_keep_the_best_so_far(monkeypatch, press_ctrl_c):
    with pytest.warns(UserWarning, match="time limit"):
        assert tune(svc(radial_bias(9.0)), XS, LABELS, time_limit=0).parameters["sigma"] == 9
    calls = iter(range(100))

    def pressed(*arguments, held_out_loss=objective.held_out_loss, **options):
        if next(calls) == 4:
            press_ctrl_c()
        return held_out_loss(*arguments, **options)

    monkeypatch.setattr(objective, "held_out_loss", pressed)
    with pytest.raises(f.Interrupted) as caught:
        tune(svc(radial_bias(9.0)), XS[TRAIN], LABELS[TRAIN])
    tuning = caught.value.tuning
    assert len(tuning.history) == 4 and tuning.loss < tuning.history[0]["loss"]


def people(count):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 1, count),
            "age": random.uniform(18, 80, count),
            "town": random.choice(["Ely", "Rye", "Wem", None], count),
            "owns": random.random(count) < 0.5,
            "same": 1.0,
        }
    )
    values = np.log(frame.income) + 2 * (frame.town == "Ely") + random.normal(0, 0.2, count)
    frame.loc[::7, "age"] = np.nan
    return frame, 1e4 * values.to_numpy()


@pytest.mark.parametrize("task", [svc, svr])
def test_automatic_takes_a_table_as_it_comes(task, tmp_path):
    frame, values = people(300)
    targets, score = (values, f.r_squared) if task is svr else (values > 1.05e5, f.accuracy)
    model = automatic(task)(frame[TRAIN], targets[TRAIN])
    assert score(targets[TEST], model.predict(frame[TEST])) > 0.88
    f.save(model, tmp_path / "model")
    turned = frame[frame.columns[::-1]].to_dict("records")
    assert f.load(tmp_path / "model").decision(turned) == pytest.approx(model.decision(frame))
    assert eval(repr(model.kernel), {name: getattr(f, name) for name in f.__all__}) == model.kernel
    own = {name: model.parameters[name] for name in ("C", "epsilon") if name in model.parameters}
    again = f.imputed(f.standardized(task(model.kernel, **own), targets=task is svr))
    assert again(frame[TRAIN], targets[TRAIN]).decision(frame) == pytest.approx(
        model.decision(frame), rel=1e-4, abs=1e-2
    )


SENTENCES = [f"the {at} film was {('bad', 'good')[at % 2]}" for at in range(30)]
FORMS = {
    "six rows": [[0.0], [9.0], [1.0], [8.0], [0.5], [7.0]],
    "scalars": [at % 2 + at / 100 for at in range(30)],
    "levels": ["ab"[at % 2] for at in range(30)],
    "sparse": sparse.csr_array(np.eye(2)[np.arange(30) % 2]),
    "texts": SENTENCES,
    "bags": [Counter(text.split()) for text in SENTENCES],
    "a column of text": [{"text": text, "stars": 3} for text in SENTENCES],
    "tuples": [("ab"[at % 2], at % 7) for at in range(30)],
}


@pytest.mark.parametrize("xs", FORMS.values(), ids=FORMS)
def test_automatic_takes_other_forms(xs):
    labels = np.arange(xs.shape[0] if sparse.issparse(xs) else len(xs)) % 2
    assert np.array_equal(automatic(svc)(xs, labels).predict(xs), labels)


@pytest.mark.parametrize("seed", range(3))
def test_row_numbers_do_not_spoil_later_rows(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=600), "id": range(600)})
    labels = frame.x + 0.3 * random.normal(size=600) > 0.3
    with pytest.warns(UserWarning, match=r"\['id'\] seem to number the rows"):
        model = automatic(svc)(frame[TRAIN], labels[TRAIN])
    assert f.accuracy(labels[TEST], model.predict(frame[TEST])) > 0.87  # the best is 0.91


def test_row_numbers_that_matter_earn_their_scale():
    frame = pd.DataFrame({"x": XS[:200, 0], "day": np.random.default_rng(0).permutation(200)})
    values = np.sin(frame.day / 30)
    with pytest.warns(UserWarning, match="seem to number the rows"):
        model = automatic(svr)(frame[TRAIN], values[TRAIN])
    assert f.r_squared(values[TEST], model.predict(frame[TEST])) > 0.95


def test_amounts_are_no_classes():
    with pytest.raises(ValueError, match=r"automatic\(svr\)"):
        automatic(svc)(XS, VALUES.round(1))


@f.kernel_family
def powered(pair, sigma, power):
    if power > 2:
        raise ValueError("above 2, this is no kernel")
    return np.exp(-((pair.squared_distance / sigma**2) ** (power / 2)))


def test_a_formula_can_bound_its_parameters():
    for power in (1.8, 2.0):
        tuning = tune(svr(powered(1.0, power)), XS[TRAIN], np.sin(XS[TRAIN, 0]))
        assert 1.8 <= tuning.parameters["power"] <= 2 and tuning.loss < tuning.history[0]["loss"]


def test_fixed_takes_no_values():
    with pytest.raises(TypeError, match="names alone"):
        tune(svc(radial_bias(1.0)), XS, LABELS, fixed={"C": 5.0})


def test_a_column_of_text_is_not_taken_as_tokens_in_silence():
    kernel = f.cosine.on(f.ngrams(1, 2))
    rows = [["good film"], ["good movie"]]
    for points in (rows, np.array(rows)):
        with pytest.raises(ValueError, match=r"columns\(0\)"):
            f.gram(kernel, points)
        assert f.gram(kernel.on(f.columns(0)), points)[0, 1] == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match=r"columns\(name\)"):
        f.gram(kernel, pd.DataFrame(rows, columns=["text"]))


def test_any_learner_goes_in_a_pipeline_and_a_search():
    xs, labels = blobs(90, 3)
    learn = f.calibrated(svc(radial_bias(2.0).named("near")))
    steps = make_pipeline(StandardScaler(), estimator(learn))
    scores = cross_val_score(steps, xs, labels, cv=f.folds(labels))
    assert scores == pytest.approx(f.cross_validate(f.standardized(learn), xs, labels))
    search = GridSearchCV(estimator(learn), {"kernel__near_sigma": [1e-3, 2.0], "C": [3.0]}, cv=2)
    assert search.fit(xs, labels).best_estimator_.model_.kernel.parameters == {"near_sigma": 2.0}
    assert search.predict_proba(xs).shape == (90, 3)
    assert not hasattr(estimator(svc(f.dot)), "predict_proba")
    assert estimator(automatic(svr)).fit(XS[:60], VALUES[:60]).score(XS[60:], VALUES[60:]) > 0.8
    assert set(estimator(f.one_class(radial_bias(2.0))).fit_predict(xs)) == {-1, 1}
