"""scikit-learn's scorers and metrics as `score=`, and the warnings for a mistaken score."""

import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as m
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC
from support import python

import fsvm as f
from fsvm.sklearn import estimator

XS = np.random.default_rng(0).normal(size=(60, 2))
SIGNAL = XS[:, 0] + np.random.default_rng(1).normal(size=60) / 2
TWO = (SIGNAL > 0).astype(int)
WORDS = np.array(["no", "yes"])[TWO]
THREE = np.digitize(SIGNAL, [-0.4, 0.4])
AMOUNTS = SIGNAL + 6
FOLDS = KFold(2)
PLAIN = f.svc(f.radial_bias(2.0), tolerance=1e-8)
CALIBRATED = f.calibrated(PLAIN, folds=2)
REGRESSION = f.svr(f.radial_bias(2.0))

pytestmark = pytest.mark.filterwarnings("error:.*(is a loss|gets predicted labels)")


def ours(learn, y, score):
    return f.cross_validate(learn, XS, y, folds=FOLDS, score=score)


def theirs(learn, y, scoring):
    return cross_val_score(estimator(learn), XS, y, cv=FOLDS, scoring=scoring, error_score="raise")


def search(learn, y, score):
    grid = {"C": [1.0]}
    return f.grid_search(learn.with_options, grid, XS, y, folds=FOLDS, score=score).best_score


@pytest.mark.filterwarnings("ignore:::sklearn")
@pytest.mark.parametrize(
    ("learn", "y"), [(PLAIN, TWO), (CALIBRATED, TWO), (CALIBRATED, THREE), (REGRESSION, AMOUNTS)]
)
def test_every_named_scorer_that_applies(learn, y):
    model = learn(XS, y)
    fitted = estimator(learn).fit(XS, y)
    count = 0
    for scorer in map(m.get_scorer, m.get_scorer_names()):
        try:
            scorer(fitted, XS, y)
        except (ValueError, AttributeError):
            continue
        count += 1
        expected = theirs(learn, y, scorer)
        assert ours(learn, y, scorer) == pytest.approx(expected, abs=1e-6, nan_ok=True), scorer
        if np.isfinite(expected).all():
            assert search(learn, y, scorer) == pytest.approx(expected.mean(), abs=1e-6), scorer
            assert set(f.importance(model, XS, y, score=scorer, repeats=1)) == {0, 1}
    assert count > 10


def test_a_scorer_on_processes_agrees_with_libsvm():
    scorer = m.make_scorer(
        m.average_precision_score, response_method="decision_function", pos_label="no"
    )
    expected = cross_val_score(SVC(gamma=0.25, tol=1e-8), XS, WORDS, cv=FOLDS, scoring=scorer)
    with ProcessPoolExecutor(1) as pool:
        found = f.cross_validate(PLAIN, XS, WORDS, folds=FOLDS, score=scorer, executor=pool)
    assert found == pytest.approx(expected)


def test_a_scorer_gets_the_callers_own_points():
    def on_the_left(fitted, X, y):
        return fitted.score(X[X["a"] < 0], y[X["a"] < 0])

    frame = pd.DataFrame(XS, columns=["a", "b"])
    expected = cross_val_score(estimator(PLAIN), frame, TWO, cv=FOLDS, scoring=on_the_left)
    found = f.cross_validate(PLAIN, frame, TWO, folds=FOLDS, score=on_the_left)
    assert found == pytest.approx(expected)


def test_a_scorer_of_a_detector():
    learn = f.one_class(f.radial_bias(2.0), tolerance=1e-8)
    y = np.where(np.abs(XS[:, 0]) < 1, 1, -1)
    assert ours(learn, y, m.get_scorer("roc_auc")) == pytest.approx(theirs(learn, y, "roc_auc"))


@pytest.mark.parametrize(
    ("y", "score", "scoring"),
    [
        (THREE, m.roc_auc_score, "roc_auc_ovr"),
        (THREE, partial(m.roc_auc_score, average="weighted"), "roc_auc_ovr_weighted"),
        (THREE, partial(m.roc_auc_score, multi_class="ovo"), "roc_auc_ovo"),
        (THREE, lambda y, y_proba: m.roc_auc_score(y, y_proba), "roc_auc_ovr"),
        (WORDS, lambda y, y_proba: m.roc_auc_score(y, y_proba), "roc_auc"),
        (WORDS, lambda y, y_proba: m.roc_auc_score(y, y_proba[:, 1]), "roc_auc"),
        (TWO + 1, m.average_precision_score, "average_precision"),
        (WORDS, m.f1_score, m.make_scorer(m.f1_score, pos_label="yes")),
    ],
)
def test_metrics_agree_with_their_scorers(y, score, scoring):
    assert search(CALIBRATED, y, score) == pytest.approx(theirs(CALIBRATED, y, scoring).mean())


def test_three_classes_are_ranked_without_calibration():
    assert ours(PLAIN, THREE, m.roc_auc_score) == pytest.approx(ours(PLAIN, THREE, f.roc_auc))
    for score in (m.get_scorer("neg_log_loss"), partial(m.roc_auc_score, multi_class="ovo")):
        with pytest.raises((TypeError, ValueError), match="calibrated"):
            ours(PLAIN, THREE, score)


def test_a_fold_may_lack_a_class():
    splits = [(np.arange(60), np.flatnonzero(THREE > 0))]
    run = partial(f.cross_validate, CALIBRATED, XS, THREE, folds=splits)
    assert run(score=m.log_loss) == pytest.approx(-run(score=f.log_likelihood))


@pytest.mark.parametrize(
    ("learn", "y", "loss"),
    [
        (REGRESSION, AMOUNTS, m.mean_gamma_deviance),
        (REGRESSION, AMOUNTS, partial(m.mean_tweedie_deviance, power=1.5)),
        (REGRESSION, AMOUNTS, lambda y, p: np.abs(y - p).mean()),
        (PLAIN, WORDS, lambda y, p: np.mean(y != p)),
        (PLAIN, THREE, m.hinge_loss),
        (CALIBRATED, WORDS, m.log_loss),
        (CALIBRATED, TWO, m.brier_score_loss),
    ],
)
def test_a_loss_earns_a_warning_whose_advice_works(learn, y, loss):
    with pytest.warns(UserWarning, match="is a loss"):
        f.importance(learn(XS, y), XS, y, score=loss, repeats=1)
    with pytest.warns(UserWarning, match="is a loss") as caught:
        found = search(learn, y, loss)
    advice = re.search("score=(lambda.*)", str(caught[0].message))[1]
    assert search(learn, y, eval(advice, vars(m) | {"loss": loss})) == pytest.approx(-found)


def test_a_scorer_may_be_a_loss_and_a_name_may_mislead():
    def negated_error(truth, predicted):
        return -m.mean_squared_error(truth, predicted)

    search(REGRESSION, AMOUNTS, negated_error)
    with pytest.warns(UserWarning, match="greater_is_better=False"):
        search(REGRESSION, AMOUNTS, m.make_scorer(m.mean_squared_error))


@pytest.mark.parametrize("y", [TWO, WORDS, THREE])
@pytest.mark.parametrize(
    "metric", [lambda y, p: -m.log_loss(y, p), lambda y, p: m.roc_auc_score(y, p)]
)
def test_a_score_of_probabilities_that_gets_labels_earns_a_warning(y, metric):
    for run in (ours, search):
        with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="gets pred"):
            run(CALIBRATED, y, metric)
    search(CALIBRATED, y, lambda y, probabilities: metric(y, probabilities))


@pytest.mark.parametrize("y", [TWO, THREE])
def test_scores_of_labels_earn_none(y):
    search(PLAIN, y, lambda y, p: np.mean(y == p))
    search(PLAIN, y, lambda y, p: -np.abs(y - p).mean())
    search(PLAIN, y, lambda y, p: m.f1_score(y, p, average="macro"))


def test_importance_warns_if_accuracy_cannot_move():
    rare = SIGNAL > 1.2
    model = f.svc(f.radial_bias(2.0), C=0.01)(XS, rare)
    with pytest.warns(UserWarning, match="score=roc_auc"):
        f.importance(model, XS, rare)
    assert f.importance(model, XS, rare, score=f.roc_auc)[0] > 0.1


def test_f1_takes_labels_with_no_order():
    expected = m.f1_score([0, 1, 1], [1, 1, 1])
    assert f.f1([1, "a", "a"], [1, "a", 1], classes=["a", 1]) == pytest.approx(2 / 3)
    assert f.f1([1, "a", "a"], ["a", "a", "a"]) == pytest.approx(expected)


def test_r_squared_takes_iterators():
    assert f.r_squared(iter([0, 4]), iter([1, 3])) == m.r2_score([0, 4], [1, 3])


def test_scikit_learn_is_not_imported():
    python("-c", "import fsvm, sys; assert 'sklearn' not in sys.modules")
