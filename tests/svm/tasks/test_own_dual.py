"""A dual of a user's own gets all that a built-in task has."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR, OneClassSVM
from support import ROOT, blobs, python, wave

import fsvm as f
from fsvm import io
from fsvm.sklearn import estimator

RBF = f.radial_bias(2.0)
XS, VALUES = wave(120)


@f.learner_family
def quantile(targets, weights, *, tau, C=1.0):
    return f.Dual(targets, lower=C * weights * (tau - 1), upper=C * weights * tau)


@f.learner_family(classes=True)
def hinge(signs, weights, C=1.0):
    limits = signs * C * weights
    return f.Dual(signs, limits.clip(max=0), limits.clip(min=0))


def family_of(**fields):
    """A family whose dual has these fields, and plain ones for the rest."""

    def mine(targets, weights):
        return f.Dual(**{"targets": targets, "lower": -1, "upper": 1} | fields)

    return f.learner_family(mine)


@pytest.mark.parametrize(("rows", "classes"), [(150, 2), (150, 3), (2500, 2)])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_hinge_dual_equals_svc(rows, classes, class_weight):
    xs, labels = blobs(rows + 1, classes, spread=2)
    own, built_in = (
        task(RBF, C=3, class_weight=class_weight)(xs, labels) for task in (hinge, f.svc)
    )
    for mine, theirs in zip(own.models, built_in.models, strict=True):
        assert np.array_equal(mine.coefficients, theirs.coefficients) and mine.bias == theirs.bias
    assert own.report == built_in.report


@pytest.mark.parametrize("rows", [200, 3000])
def test_a_linear_quantile_with_a_large_c_is_the_linear_programmes(rows):
    xs, values = wave(rows)
    peer = QuantileRegressor(quantile=0.8, alpha=0).fit(xs, values)
    model = quantile(f.dot, tau=0.8, C=1000, tolerance=1e-5)(xs, values)
    assert model.predict(xs) == pytest.approx(peer.predict(xs), abs=2e-3)


@pytest.mark.parametrize(("rows", "unit"), [(300, 1e-6), (300, 1e9), (6000, 1)])
def test_a_quantile_splits_its_rows_at_any_size_and_in_any_unit(rows, unit):
    xs, values = wave(rows)
    targets = unit * (values + 100)
    model = quantile(RBF, tau=0.9, C=unit)(xs, targets)
    misses = (targets - model.predict(xs)) / unit
    assert model.report.converged and np.mean(misses > 0.01) <= 0.1 <= np.mean(misses > -0.01)


def test_a_total_and_no_targets_give_libsvms_one_class():
    @f.learner_family
    def one_class(targets, weights, nu):
        return f.Dual(0, lower=0, upper=weights, total=nu * weights.sum())

    model = one_class(RBF, nu=0.2, tolerance=1e-7)(XS)
    peer = OneClassSVM(gamma=0.25, nu=0.2, tol=1e-7).fit(XS)
    assert model.predict(XS) == pytest.approx(peer.decision_function(XS), abs=1e-4)


def test_two_variables_for_each_point_give_libsvms_svr():
    tube = family_of(
        targets=np.append(VALUES - 0.1, VALUES + 0.1),
        lower=np.repeat([0, -1], 120),
        upper=np.repeat([1, 0], 120),
        rows=np.tile(np.arange(120), 2),
    )
    peer = SVR(gamma=0.25, tol=1e-7).fit(XS, VALUES)
    assert tube(RBF, tolerance=1e-7)(XS, VALUES).predict(XS) == pytest.approx(
        peer.predict(XS), abs=1e-4
    )


def test_it_is_searched_nested_saved_and_pickled(tmp_path):
    search = f.grid_search(lambda tau: quantile(RBF, tau=tau), {"tau": [0.02, 0.5]}, XS, VALUES)
    assert search.best_parameters == {"tau": 0.5}
    learn = f.conformal(f.standardized(f.low_rank(quantile(tau=0.5)(RBF), rank=30), targets=True))
    model = pickle.loads(pickle.dumps(learn))(XS, VALUES)
    f.save(model, tmp_path / "model")
    assert np.array_equal(f.interval(f.load(tmp_path / "model"), XS), f.interval(model, XS))
    assert "<quantile model" in repr(model)
    assert repr(quantile(RBF, tau=0.5, time_limit=9)).endswith("time_limit=9, tau=0.5, C=1.0)")
    peer_search = GridSearchCV(estimator(quantile(RBF, tau=0.1)), {"tau": [0.02, 0.5]})
    assert peer_search.fit(XS, VALUES).best_params_ == {"tau": 0.5}


def test_a_classifier_is_calibrated_and_stored_with_many_classes(tmp_path):
    xs, labels = blobs(90, 3)
    model = f.calibrated(hinge(f.dot))(xs, labels)
    expected = f.calibrated(f.svc(f.dot))(xs, labels).probability(xs)
    f.save(model, tmp_path / "saved")
    io.write_libsvm_model(model, tmp_path / "text")
    for each in f.load(tmp_path / "saved"), io.read_libsvm_model(tmp_path / "text"):
        assert each.probability(xs) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (family_of(lower=np.arange(120) - 3), "cross: in row 5, lower is 2 and upper is 1"),
        (family_of(total=121), "cannot reach the total 121: they allow from -120 to 120"),
        (family_of(lower=0.5), "cannot reach the total 0"),
        (family_of(upper=[1, 2]), r"upper of shape \(2,\), for 120"),
        (family_of(targets=np.nan), "NaN in targets"),
        (family_of(rows=np.arange(120) + 1), "integers from 0 to 119"),
        (f.learner_family(lambda targets, weights: (targets, 0, 1)), "must return a Dual"),
        (quantile, "quantile: missing a required .*'tau'"),
    ],
)
def test_a_mistake_in_a_dual_is_named(family, message):
    with pytest.raises((TypeError, ValueError), match=message):
        family(RBF)(XS, VALUES)


def test_a_mistake_in_a_formulas_parameters_is_named():
    with pytest.raises(TypeError, match="quantile awaits an argument"):
        f.cross_validate(quantile(tau=0.5), XS, VALUES)
    with pytest.raises(TypeError, match="takes targets, weights"):
        f.learner_family(lambda targets: None)
    with pytest.raises(TypeError, match="tolerance is an option of every learner"):
        f.learner_family(lambda targets, weights, tolerance: None)


@pytest.mark.parametrize(("rows", "kernel"), [(100, RBF), (1500, RBF), (1500, f.dot)])
def test_solve_gives_the_state_whose_model_is_svcs(rows, kernel):
    xs, labels = blobs(rows, spread=2)
    problem = f.dual_problem(xs, labels, kernel, f.Parameters(2, tolerance=1e-6))
    state = f.solve(problem)
    assert f.identify_candidate(problem, state).value_or(None) is None
    expected = f.svc(kernel, C=2, tolerance=1e-6)(xs, labels).decision(xs)
    assert f.to_model(problem, state).decision(xs) == pytest.approx(expected, abs=1e-4)


def test_solve_says_when_there_is_no_hard_margin():
    with pytest.raises(ValueError, match="no hard margin"):
        f.solve(f.dual_problem(*blobs(60, spread=3), f.dot, f.Parameters(np.inf)))


def test_the_examples_quantile_covers_nine_fresh_rows_in_ten():
    last_line = python(ROOT / "examples" / "quantiles.py").splitlines()[-1]
    assert 0.87 <= float(last_line.split()[4]) <= 0.93
