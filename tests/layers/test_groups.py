import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.svm import SVC
from support import customers

import fsvm as f
from fsvm.layers.held_out import held_out_outputs
from fsvm.sklearn import estimator
from fsvm.svm.data import as_data

RANDOM = np.random.default_rng(0)
XS = RANDOM.normal(size=(60, 2))
THREE = np.arange(60) % 3
XS[:, 0] += THREE
TWO = THREE > 0
GROUPS = np.arange(60) // 4
LEARN = f.svc(f.gaussian(1.0), tolerance=1e-7)


def test_with_groups_a_calibrated_model_is_about_as_sure_as_it_is_right():
    new, truth, _ = customers(500, seed=99)

    def overconfidence(seed, grouped):
        xs, labels, groups = customers(80, seed)
        learn = f.calibrated(f.svc(f.gaussian(2.0), C=10))
        model = learn(xs, labels, groups=groups if grouped else None)
        return model.probability(new).max(axis=1).mean() - (model.predict(new) == truth).mean()

    assert np.mean([abs(overconfidence(seed, True)) for seed in range(3)]) < 0.08
    assert overconfidence(0, False) > 0.15


@pytest.mark.parametrize(
    "wrap", [lambda x: x, f.one_vs_one, f.one_vs_all, f.standardized, f.imputed]
)
def test_no_fold_inside_splits_a_group(wrap):
    seen = []

    def spy(xs, targets, groups):
        seen.append((groups, targets))
        return LEARN(xs, targets)

    groups = THREE * 100 + np.arange(60) // 12
    wrap(f.calibrated(spy))(XS, THREE, groups=groups)
    assert len(seen) >= 6
    assert all(set(np.unique(each, return_counts=True)[1]) == {4} for each, _ in seen)


@pytest.mark.parametrize(
    "learn", [f.calibrated(LEARN), f.low_rank(f.calibrated(LEARN), rank=9), f.tuned(LEARN)]
)
def test_groups_reach_the_folds(learn):
    with pytest.raises(ValueError, match="1 groups cannot"):
        learn(XS, TWO, groups=np.zeros(60))
    with pytest.raises(ValueError, match="1 groups cannot"):
        estimator(learn).fit(XS, TWO, groups=np.zeros(60))


def test_learners_without_folds_ignore_groups_but_check_them():
    novel = f.one_class(f.gaussian(1.0))
    assert novel(XS, groups=GROUPS).bias == novel(XS).bias
    assert f.calibrated(lambda xs, ys: LEARN(xs, ys))(XS, TWO, groups=GROUPS).slopes > 0
    with pytest.raises(ValueError, match="60 points, but 3 groups"):
        f.low_rank(LEARN)(XS, TWO, groups=[1, 2, 3])


@pytest.mark.parametrize(
    "splitter", [TimeSeriesSplit(3), ShuffleSplit(4, test_size=0.4, random_state=0)]
)
def test_held_out_decisions_are_scikit_learns_on_the_callers_rows(splitter):
    weights = (np.arange(60) % 7 > 0) * 1.0
    expected = []
    for train, test in splitter.split(XS):
        kept, tested = train[weights[train] > 0], test[weights[test] > 0]
        peer = SVC(gamma=0.5, tol=1e-7).fit(XS[kept], TWO[kept])
        expected += zip(tested, peer.decision_function(XS[tested]), strict=True)
    expected.sort(key=lambda pair: pair[0])
    for folds in (splitter, list(splitter.split(XS))):
        data = as_data(XS, TWO, weights)
        tested, decisions = held_out_outputs(LEARN, data, folds, 0, True, f.decision)
        assert np.allclose(np.column_stack([tested.rows, decisions]), expected, atol=1e-4)
        assert f.calibrated(LEARN, folds=folds)(XS, TWO, weights).slopes > 0


def test_pairs_number_the_callers_rows_inside_a_part():
    pairs = list(KFold(3).split(XS))
    parts = f.one_vs_one(f.calibrated(LEARN, folds=iter(pairs)))(XS, THREE).models
    whole = f.calibrated(LEARN, folds=pairs)(XS, THREE)
    assert np.allclose([part.slopes[0] for part in parts], whole.slopes, atol=1e-4)


def test_a_regression_is_held_out_in_its_own_units():
    learn = f.standardized(f.svr(f.dot, epsilon=0.01), targets=True)
    data = as_data(XS, 1000 * XS[:, 0], groups=GROUPS)
    tested, values = held_out_outputs(learn, data, 5, 0, False, f.predict)
    assert f.r_squared(tested.targets, values) > 0.99


def test_folds_of_ones_own_that_cannot_serve_are_refused():
    labels = np.where(GROUPS == 14, "rare", np.where(TWO, "a", "b"))
    with pytest.warns(UserWarning, match="left out"), pytest.raises(ValueError, match="'rare'"):
        f.calibrated(LEARN, folds=GroupKFold(3))(XS, labels, groups=GROUPS)
    with pytest.raises(ValueError, match="one group on both sides"):
        f.calibrated(LEARN, folds=[(range(30), range(30, 60))])(XS, TWO, groups=GROUPS)
