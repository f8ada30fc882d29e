"""The metrics against scikit-learn's, and what cross-validation gives to each kind of score."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_val_score
from sklearn.svm import SVC

import fsvm
from fsvm import calibrated, cross_validate, radial_bias, svc

LEARN = svc(radial_bias(1.0), tolerance=1e-7)


def sample(classes, count=90, seed=0):
    """Overlapping clouds of points, labelled "a", "b" and so on."""
    random = np.random.default_rng(seed)
    codes = random.permutation(count) % classes
    return random.normal(size=(count, 2)) + codes[:, None] / 2, np.array(["a", "b", "c", "d"])[
        codes
    ]


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_scikit_learns_ties_included(classes, seed):
    truth = sample(classes, seed=seed)[1]
    chances = np.random.default_rng(seed).integers(1, 4, (90, classes)) * 1.0
    chances /= chances.sum(axis=1, keepdims=True)
    guess = np.array(["a", "b", "c", "d"])[chances.argmax(axis=1)]
    if classes == 2:
        ranks = chances[:, 1]
        options = {"pos_label": "b"}
    else:
        ranks = chances
        options = {"average": "macro"}
    for ours, theirs in [
        (fsvm.roc_auc(truth, ranks), metrics.roc_auc_score(truth, ranks, multi_class="ovr")),
        (
            fsvm.average_precision(truth)(ranks),
            metrics.average_precision_score(truth, ranks, **options),
        ),
        (fsvm.log_likelihood(truth, chances), -metrics.log_loss(truth, chances)),
        (fsvm.f1(truth, guess), metrics.f1_score(truth, guess, **options)),
    ]:
        assert ours == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("score", [fsvm.roc_auc, metrics.roc_auc_score])
def test_ranking_scores_get_decisions(score):
    xs, labels = sample(2)
    splitter = StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_score(SVC(gamma=1, tol=1e-7), xs, labels, cv=splitter, scoring="roc_auc")
    assert cross_validate(LEARN, xs, labels, folds=splitter, score=score) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_probability_scores_get_probabilities(classes):
    run = partial(cross_validate, calibrated(LEARN), *sample(classes), folds=2)
    assert run(score=fsvm.log_likelihood) == pytest.approx(-run(score=metrics.log_loss))
    theirs = run(score=partial(metrics.roc_auc_score, multi_class="ovr"))
    assert run(score=fsvm.roc_auc) == pytest.approx(theirs)
    assert run(score=lambda truth, probabilities: probabilities.shape[1]).tolist() == [classes] * 2
    with pytest.raises(TypeError, match="calibrated"):
        cross_validate(LEARN, *sample(classes), score=fsvm.log_likelihood)


def test_groups_stay_together():
    xs, labels = sample(2)
    groups = np.arange(90) // 7
    splits = fsvm.folds(labels, 4, groups=groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(90))
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert 20 <= len(test) <= 28
    run = partial(cross_validate, LEARN, xs, labels)
    assert run(folds=4, groups=groups).tolist() == run(folds=splits).tolist()
    theirs = run(folds=GroupKFold(3).split(xs, labels, groups))
    assert run(folds=GroupKFold(3), groups=groups).tolist() == theirs.tolist()
    with pytest.raises(ValueError, match="both sides"), pytest.warns(UserWarning):
        run(folds=KFold(4), groups=groups)


def test_a_list_of_candidates_may_be_conditional():
    def make(C=1.0, sigma=None):
        return svc(fsvm.dot if sigma is None else radial_bias(sigma), C=C)

    candidates = [{"C": 2.0}, {"sigma": 0.01}, {"C": 0.5, "sigma": 3.0}]
    search = fsvm.grid_search(make, candidates, *sample(2), score=fsvm.roc_auc)
    each = [cross_validate(make(**c), *sample(2), score=fsvm.roc_auc).mean() for c in candidates]
    assert [row["score"] for row in search.table] == pytest.approx(each, abs=0.01)
    assert str(search).split()[:3] == ["C", "sigma", "score"]
