"""Which class a score judges, and scores of labels that are given something else."""

import numpy as np
import pytest
from sklearn import metrics

import fsvm as f

RANDOM = np.random.default_rng(3)
IS_BAD = RANDOM.random(200) < 0.25
TRUTH = np.where(IS_BAD, "bad", "good")
DECISIONS = RANDOM.normal(size=200) + np.where(IS_BAD, -0.5, 0.5)
PREDICTED = np.where(DECISIONS > 0, "good", "bad")


@pytest.mark.parametrize(("label", "sign"), [("bad", -1), ("good", 1)])
def test_the_named_class_is_judged_as_scikit_learn_judges_it(label, sign):
    assert f.f1(positive=label)(TRUTH, PREDICTED) == pytest.approx(
        metrics.f1_score(TRUTH, PREDICTED, pos_label=label)
    )
    assert f.average_precision(TRUTH, DECISIONS, positive=label) == pytest.approx(
        metrics.average_precision_score(TRUTH, sign * DECISIONS, pos_label=label)
    )


def test_one_of_many_classes_is_judged_against_the_rest():
    truth, outputs = np.arange(60) % 3, np.random.default_rng(0).random((60, 3))
    predicted = outputs.argmax(axis=1)
    assert f.f1(truth, predicted, positive=0) == metrics.f1_score(truth == 0, predicted == 0)
    assert f.average_precision(truth, outputs, positive=0) == pytest.approx(
        metrics.average_precision_score(truth == 0, outputs[:, 0])
    )


@pytest.mark.parametrize("truth", [TRUTH, np.where(IS_BAD, 2, 4)])
def test_a_common_class_is_never_assumed(truth):
    for score, outputs in (f.f1, truth), (f.average_precision, DECISIONS):
        with pytest.raises(ValueError, match=r"much commoner.*positive="):
            score(truth, outputs)
        with pytest.raises(ValueError, match="not among the classes"):
            score(truth, outputs, positive="Bad")


@pytest.mark.parametrize("truth", [~IS_BAD, 1 - IS_BAD, np.where(IS_BAD, -1.0, 1.0)])
def test_true_and_one_are_positive_however_common(truth):
    expected = metrics.average_precision_score(truth, DECISIONS)
    assert f.average_precision(truth, DECISIONS) == pytest.approx(expected)


@pytest.mark.parametrize("score", [f.accuracy, f.f1, f.balanced_accuracy])
def test_a_score_of_labels_refuses_amounts_but_not_classes_with_fractions(score):
    with pytest.raises(ValueError, match="compares labels"):
        score(1 - IS_BAD, DECISIONS)
    assert 0 < score([0.5, 1.5, 2.5, 3.5], [0.5, 1.5, 2.5, 4.5]) < 1


def test_a_label_is_scored_however_it_is_spelt_but_codes_stay_apart():
    untidy = np.where(np.arange(200) % 7 == 0, np.char.title(TRUTH), TRUTH)
    for score in f.accuracy, f.balanced_accuracy, f.f1(positive="bad"):
        assert score(untidy, PREDICTED) == score(TRUTH, PREDICTED)
    assert f.roc_auc(untidy, DECISIONS) == f.roc_auc(TRUTH, DECISIONS)
    assert f.accuracy(["A", "a", "b", "b"], ["a", "a", "b", "b"]) == 0.75
