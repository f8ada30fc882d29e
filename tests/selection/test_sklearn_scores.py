"""scikit-learn's scorers and metrics as `score=`, and the refusal of a mistaken score."""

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
    assert ours(learn, y, None) == pytest.approx(theirs(learn, y, "accuracy"))
    with pytest.raises(ValueError, match="each outlier -1"):
        ours(learn, y < 0, None)


@pytest.mark.parametrize(
    ("y", "score", "scoring"),
    [
        (THREE, m.roc_auc_score, "roc_auc_ovr"),
        (THREE, partial(m.roc_auc_score, average="weighted"), "roc_auc_ovr_weighted"),
        (THREE, partial(m.roc_auc_score, multi_class="ovo"), "roc_auc_ovo"),
        (WORDS, lambda y, y_proba: m.roc_auc_score(y, y_proba[:, 1]), "roc_auc"),
        (TWO + 1, m.average_precision_score, "average_precision"),
        (WORDS, m.f1_score, m.make_scorer(m.f1_score, pos_label="yes")),
    ],
)
def test_metrics_agree_with_their_scorers(y, score, scoring):
    assert search(CALIBRATED, y, score) == pytest.approx(theirs(CALIBRATED, y, scoring).mean())


def test_three_classes_are_ranked_without_calibration():
    assert ours(PLAIN, THREE, m.roc_auc_score) == pytest.approx(ours(PLAIN, THREE, f.roc_auc))
    with pytest.raises(TypeError, match="calibrated"):
        ours(PLAIN, THREE, m.get_scorer("neg_log_loss"))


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
        (REGRESSION, AMOUNTS, m.max_error),
        (REGRESSION, AMOUNTS, m.median_absolute_error),
        (REGRESSION, AMOUNTS, f.mean_squared_error),
        (REGRESSION, AMOUNTS, m.make_scorer(m.mean_squared_error)),
        (PLAIN, WORDS, lambda y, p: 100 * np.sum((y == "yes") & (p == "no"))),
    ],
)
def test_a_loss_may_be_measured_but_may_not_choose(learn, y, loss):
    assert (ours(learn, y, loss) >= 0).all()
    with pytest.raises(ValueError, match="is a loss"):
        f.importance(learn(XS, y), XS, y, score=loss, repeats=1)
    with pytest.raises(ValueError, match="is a loss"):
        search(learn, y, loss)


def test_a_name_does_not_make_a_loss():
    def negated_error(truth, predicted):
        return -m.mean_squared_error(truth, predicted)

    assert search(REGRESSION, AMOUNTS, negated_error) < 0


def test_a_detector_may_be_scored_on_labels_that_mark_the_outliers():
    is_outlier = np.hypot(*XS.T) > 1.5
    learn = f.one_class(f.radial_bias(2.0))

    def score(y, decisions):
        return f.roc_auc(y, -decisions)

    grid = {"nu": [0.3]}
    assert f.grid_search(learn.with_options, grid, XS, is_outlier, score=score).best_score > 0.8


def test_trying_a_score_neither_warns_nor_changes_the_warning_filters():
    filters_seen = []

    def precision(truth, predicted):
        filters_seen.append(list(warnings.filters))
        return m.precision_score(truth, predicted)

    with warnings.catch_warnings(record=True, action="always") as caught:
        for score in precision, m.get_scorer("positive_likelihood_ratio"):
            f.importance(PLAIN(XS, TWO), XS, TWO, score=score, repeats=1)
        assert all(filters == warnings.filters for filters in filters_seen)
    assert not caught


RARE = np.where(SIGNAL > 0.7, "fraud", "ok")


@pytest.mark.parametrize(
    ("score", "option"),
    [
        (f.f1, "positive"),
        (f.average_precision, "positive"),
        (m.recall_score, "pos_label"),
        (m.average_precision_score, "pos_label"),
    ],
)
def test_a_score_of_one_class_must_be_told_of_a_rare_one(score, option):
    with pytest.raises(ValueError, match="much commoner"):
        ours(PLAIN, RARE, score)
    named = ours(PLAIN, RARE, partial(score, **{option: "fraud"}))
    assert named == pytest.approx(ours(PLAIN, RARE == "fraud", score))


def test_no_class_need_be_named_where_either_gives_the_same_score():
    for score in f.roc_auc, m.roc_auc_score, m.brier_score_loss:
        expected = ours(CALIBRATED, RARE == "ok", score)
        assert ours(CALIBRATED, RARE, score) == pytest.approx(expected)


def test_all_the_rows_decide_the_positive_class_and_not_one_fold():
    mostly_yes = np.flatnonzero((WORDS == "yes") | (np.arange(60) < 8))
    [found] = f.cross_validate(PLAIN, XS, WORDS, folds=[(range(60), mostly_yes)], score=f.f1)
    assert found > 0.8


@pytest.mark.parametrize("y", [TWO, WORDS, THREE])
@pytest.mark.parametrize(
    "metric",
    [
        lambda y, p: -m.log_loss(y, p),
        lambda y, p: m.roc_auc_score(y, p, multi_class="ovr"),
    ],
)
def test_a_score_of_probabilities_is_not_given_labels(y, metric):
    for run in (ours, search):
        with pytest.raises(ValueError, match="needs probabilities"):
            run(CALIBRATED, y, metric)


def test_a_log_loss_written_by_hand_is_not_given_labels():
    def likelihood(y, p):
        return np.log(np.where(y == 1, p, 1 - p).clip(1e-7)).mean()

    with pytest.raises(ValueError, match="needs probabilities"):
        ours(CALIBRATED, TWO, likelihood)


@pytest.mark.parametrize("y", [TWO, THREE])
@pytest.mark.parametrize(
    "score",
    [
        lambda y, p: np.mean(y == p),
        lambda y, p: -np.abs(y - p).mean(),
        lambda y, p: m.f1_score(y, p, average="macro"),
        lambda y, p: np.corrcoef(y, p)[0, 1],
        lambda y, p: p[y == 1].mean() - p[y == 0].mean(),
    ],
)
def test_a_score_of_labels_is_not_refused(y, score):
    assert np.isfinite(search(PLAIN, y, score))


def test_importance_ranks_the_rows_if_accuracy_cannot_move():
    rare = SIGNAL > 1.2
    model = f.svc(f.radial_bias(2.0), C=0.01)(XS, rare)
    assert f.importance(model, XS, rare) == f.importance(model, XS, rare, score=f.roc_auc)
    assert f.importance(model, XS, rare)[0] > 0.1


def test_f1_takes_labels_with_no_order():
    expected = m.f1_score([0, 1, 1], [1, 1, 1])
    assert f.f1([1, "a", "a"], [1, "a", 1], classes=["a", 1]) == pytest.approx(2 / 3)
    assert f.f1([1, "a", "a"], ["a", "a", "a"]) == pytest.approx(expected)


def test_r_squared_takes_iterators():
    assert f.r_squared(iter([0, 4]), iter([1, 3])) == m.r2_score([0, 4], [1, 3])


def test_scikit_learn_is_not_imported():
    python("-c", "import fsvm, sys; assert 'sklearn' not in sys.modules")
