"""`conformal`, `interval` and `log_targets`."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.base import is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.svm import SVR

import fsvm as f
from fsvm.sklearn import estimator

LINE = f.svr(f.dot)


def prices(count, seed=0):
    random = np.random.default_rng(seed)
    xs = random.uniform(0, 4, (count, 1))
    return xs, np.exp(2 + xs[:, 0] + random.normal(0, 0.3, count))


XS, YS = prices(100)
NEW_XS, NEW_YS = prices(2000, seed=1)


def covered(model, xs=NEW_XS, ys=NEW_YS, **options):
    low, high = f.interval(model, xs, **options)
    return np.mean((low <= ys) & (ys <= high))


class Zero:
    def decision(self, xs):
        return np.zeros(len(xs))


def zero(xs, targets, weights=None):
    """Its residuals are the targets themselves."""
    return Zero()


def radius(count, coverage, folds=5, **options):
    model = f.conformal(zero, folds=folds)(XS[:count], np.arange(1.0, count + 1), **options)
    return f.interval(model, [[0]], coverage=coverage)[1].item()


@pytest.mark.parametrize(
    ("count", "coverage", "rank"),
    [(9, 0.9, 9), (19, 0.9, 18), (20, 0.9, 19), (99, 0.99, 99), (99, 0.07, 7), (4, 0.8, 4)],
)
def test_the_radius_is_the_finite_sample_quantile(count, coverage, rank):
    assert radius(count, coverage) == rank


def test_rows_count_by_their_weights_whatever_the_unit():
    weights = np.repeat([9.0, 1.0, 0.0], 10)
    assert radius(30, 0.8, weights=weights) == radius(30, 0.8, weights=weights / 1000) == 10


def test_too_few_rows_or_groups_are_told_how_many_are_needed():
    with pytest.raises(ValueError, match="at least 9 held-out rows, but this model had 8"):
        radius(8, 0.9)
    with pytest.raises(ValueError, match="at least 19 held-out groups, but this model had 10"):
        radius(100, 0.95, groups=np.arange(100) // 10)
    with pytest.raises(ValueError, match="had 5"):
        radius(20, 0.9, folds=[(range(15), range(15, 20))] * 2)


def test_the_ranges_are_those_of_scikit_learns_held_out_residuals():
    theirs = TransformedTargetRegressor(
        SVR(kernel="linear", tol=1e-8), func=np.log1p, inverse_func=np.expm1
    )
    residuals = abs(np.log1p(YS) - np.log1p(cross_val_predict(theirs, XS, YS, cv=KFold(4))))
    logs = np.log1p(theirs.fit(XS, YS).predict(NEW_XS))
    step = np.sort(residuals)[90]
    conformal = f.conformal(folds=KFold(4))
    svr = f.svr(f.dot, tolerance=1e-8)
    for learn in (conformal(f.log_targets(svr)), f.log_targets(conformal(svr))):
        ours = f.interval(learn(XS, YS), NEW_XS)
        np.testing.assert_allclose(ours, np.expm1([logs - step, logs + step]), rtol=1e-4)


def test_ranges_cover_what_they_promise_over_seeded_trials():
    learn = f.conformal(f.svr(f.radial_bias(1.0), C=100))
    models = [learn(*prices(60, seed)) for seed in range(2, 32)]
    assert 0.88 <= np.mean([covered(model) for model in models]) <= 0.94
    assert 0.47 <= np.mean([covered(model, coverage=0.5) for model in models]) <= 0.56


def test_groups_keep_twins_from_narrowing_the_ranges():
    groups = np.repeat(np.arange(40), 4)
    learn = f.conformal(f.svr(f.radial_bias(0.02), C=1000))
    assert covered(learn(XS[groups], YS[groups])) < 0.3
    assert covered(learn(XS[groups], YS[groups], groups=groups)) > 0.8


scaled = f.standardized(targets=True)
tuned = f.tuned(rounds=2)
NESTINGS = {
    "outside": f.conformal(f.log_targets(LINE)),
    "inside": f.log_targets(f.conformal(LINE)),
    "layers between": f.conformal(f.imputed(f.standardized(f.log_targets(scaled(LINE))))),
    "layers around": f.imputed(f.log_targets(scaled(f.conformal(LINE)))),
    "tuned around": tuned(f.conformal(f.log_targets(LINE))),
    "tuned between": f.conformal(tuned(f.log_targets(LINE))),
    "low rank": f.low_rank(f.conformal(f.log_targets(LINE)), rank=5),
    "time": f.conformal(f.log_targets(LINE), folds=TimeSeriesSplit(3)),
    "automatic outside": f.automatic(lambda k: f.conformal(f.log_targets(f.svr(k)), folds=2)),
    "automatic inside": f.automatic(lambda k: f.log_targets(f.conformal(f.svr(k), folds=2))),
}


@pytest.mark.parametrize("name", NESTINGS)
def test_every_nesting_has_ranges_that_widen_and_survive_saving(name, tmp_path):
    model = NESTINGS[name](XS, YS)
    xs = [[0.5], [3.5], [-50.0]]
    low, high = f.interval(model, xs)
    assert (low >= 0).all() and (low <= f.predict(model, xs)).all()
    assert high[1] - low[1] > 10 * (high[0] - low[0])
    assert 0.8 < covered(model) < 0.98
    f.save(model, tmp_path / "model")
    for copy in (f.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(f.interval(copy, xs), (low, high))
    assert f.gram(f.kernel_of(model), XS[:2]).shape == (2, 2)
    resumed = NESTINGS[name](XS, YS, start=model)
    np.testing.assert_allclose(f.interval(resumed, xs[:2]), (low[:2], high[:2]), rtol=0.2)
    if "tuned" in name or "automatic" in name:
        refitted = model.learner(XS, YS)
        np.testing.assert_allclose(f.predict(refitted, XS), f.predict(model, XS), rtol=0.01)
        assert 0.8 < covered(refitted) < 0.98


def test_standardized_targets_give_ranges_in_the_targets_units():
    learn = scaled(f.conformal(LINE))
    small = np.array(f.interval(learn(XS, YS), XS))
    np.testing.assert_allclose(f.interval(learn(XS, 1000 * YS + 5), XS), 1000 * small + 5, atol=500)
    assert 0.8 < covered(learn(XS, YS)) < 0.98


def test_tuning_sees_the_logarithms():
    through = f.tune(f.conformal(f.log_targets(LINE)), XS, YS, rounds=2)
    assert through.parameters == f.tune(LINE, XS, np.log1p(YS), rounds=2).parameters


def test_own_folds_are_pickled_but_not_saved(tmp_path):
    model = f.conformal(tuned(LINE), folds=TimeSeriesSplit(3))(XS, YS)
    assert pickle.loads(pickle.dumps(model)).learner(XS, YS).count == 75
    f.save(model, tmp_path / "model")
    with pytest.raises(AttributeError, match="your own folds"):
        _ = f.load(tmp_path / "model").learner


def test_a_file_whose_residuals_are_out_of_order_is_refused(tmp_path):
    model = f.conformal(LINE)(XS, YS)
    damaged = replace(model.learnt, residuals=model.residuals[::-1])
    with pytest.raises(ValueError, match="do not fit together"):
        f.save(replace(model, learnt=damaged), tmp_path / "model")


def test_negative_targets_are_refused_by_the_callers_row():
    ys = np.where(np.arange(100) == 37, -2, YS)
    learn = f.conformal(f.log_targets(LINE))
    for train in (learn, tuned(learn), partial(f.cross_validate, learn)):
        with pytest.raises(ValueError, match=r"row 37 has -2$"):
            train(XS, ys)
    assert learn(XS, ys, weights=ys > 0).count == 99
    with pytest.raises(ValueError, match="belongs inside log_targets"):
        scaled(f.log_targets(LINE))(XS, YS)


def test_sums_are_not_offered_under_log_targets():
    model = f.standardized(f.log_targets(LINE))(XS, YS)
    for ask in (f.weights, partial(f.explain, x=[1.0])):
        with pytest.raises(ValueError, match="under log_targets the terms add up"):
            ask(model)
    ranged = f.conformal(LINE)(XS, YS)
    assert f.explain(ranged, [1.0]).decision == pytest.approx(f.predict(ranged, [[1.0]])[0])
    assert f.weights(ranged) == pytest.approx(f.weights(LINE(XS, YS)))


@pytest.mark.parametrize("combinator", [f.conformal, f.log_targets])
def test_only_regressions_are_taken(combinator):
    for other in (f.svc(f.dot), f.one_class(f.dot), f.automatic(f.svc), f.one_vs_all(LINE)):
        with pytest.raises(TypeError, match="is for a regression"):
            combinator(other)
    for task in (f.svc(f.dot), f.one_class(f.dot)):
        with pytest.raises(TypeError, match="is for a regression"):
            combinator(lambda xs, ys, task=task: task(xs, ys > 4))(XS, np.arange(100))
    assert is_regressor(estimator(combinator(zero)))
    assert estimator(combinator(LINE)).fit(XS, YS).predict(XS).shape == (100,)


def test_mistakes_name_their_remedy():
    with pytest.raises(TypeError, match=r"conformal\(learner\)"):
        f.interval(LINE(XS, YS), XS)
    with pytest.raises(TypeError, match="calibrated"):
        f.interval(f.svc(f.dot)(XS, YS > 50), XS)
    model = f.standardized(f.conformal(LINE))(XS, YS)
    with pytest.raises(TypeError, match="conformal"):
        f.probability(model, XS)
    for coverage in (0, 1, 90, -0.5, np.nan):
        with pytest.raises(ValueError, match="coverage"):
            f.interval(model, XS, coverage=coverage)
    assert [end.shape for end in f.interval(model)(XS[:0])] == [(0,), (0,)]


def test_an_interrupted_model_answers_in_the_targets_units(press_ctrl_c):
    def stops_in_a_fold(xs, targets):
        if len(xs) < len(XS):
            press_ctrl_c()
        return LINE(xs, targets)

    with pytest.raises(f.Interrupted) as caught:
        f.log_targets(f.conformal(stops_in_a_fold))(XS, YS)
    assert f.r_squared(YS, f.predict(caught.value.model, XS)) > 0.7
