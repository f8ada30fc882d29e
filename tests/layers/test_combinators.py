"""The combinators agree with scikit-learn, with each other, and with the same work done by hand."""

import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import toolz
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import blobs, wave

import fsvm as f

KERNEL = f.radial_bias(2)
LEARN = f.svc(KERNEL, tolerance=1e-6)
SKLEARN_SVC = SVC(gamma=1 / 4, tol=1e-7)


@pytest.mark.parametrize("count", [90, 2700], ids=["stored matrix", "shared cache"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(f.one_vs_all, OneVsRestClassifier), (f.one_vs_one, OneVsOneClassifier)]
)
def test_multiclass_schemes_agree_with_scikit_learn(count, kernel, ours, theirs):
    xs, labels = blobs(count, 5, features=6)
    xs = xs + 2
    our_kernel = KERNEL if kernel == "rbf" else f.dot
    model = ours(f.svc(our_kernel, C=0.3, tolerance=1e-6))(xs, labels)
    expected = theirs(SVC(kernel=kernel, C=0.3, gamma=1 / 4, tol=1e-6)).fit(xs, labels)
    np.testing.assert_allclose(f.decision(model, xs), expected.decision_function(xs), atol=5e-3)
    assert len(set(model.support)) == len(model.support)
    np.testing.assert_array_equal(model.support_vectors, xs[model.support])


@pytest.mark.parametrize("scheme", [f.one_vs_all, f.one_vs_one])
def test_the_kernel_is_evaluated_once_for_each_support_vector(scheme):
    calls = []

    def counted_dot(x, y):
        calls.append((x, y))
        return x @ y

    xs, labels = blobs(40, 4)
    model = scheme(f.svc(counted_dot))(xs, labels)
    calls.clear()
    f.predict(model, xs[:3])
    assert len(calls) == 3 * len(model.support)


def test_one_vs_all_reads_class_weights_by_the_original_labels():
    xs, labels = blobs(90, 3, spread=2)
    weighted = f.one_vs_all(f.svc(KERNEL, class_weight={1: 4}))(xs, labels)
    by_hand = f.one_vs_all(f.svc(KERNEL))(xs, labels, np.where(labels == 1, 4, 1))
    np.testing.assert_allclose(f.decision(weighted, xs), f.decision(by_hand, xs))


@dataclass
class Centroids:
    """A user's own model of two classes, which works only on a data frame."""

    classes: np.ndarray
    centres: np.ndarray

    def decision(self, xs):
        to_negative = np.linalg.norm(xs.to_numpy() - self.centres[0], axis=1)
        to_positive = np.linalg.norm(xs.to_numpy() - self.centres[1], axis=1)
        return to_negative - to_positive


def nearest_centroid(xs, labels, weights=None):
    classes = np.unique(labels)
    return Centroids(classes, np.array([xs[labels == each].mean().to_numpy() for each in classes]))


@pytest.mark.parametrize("scheme", [f.one_vs_all, f.one_vs_one])
def test_a_users_learner_goes_through_every_combinator_and_gets_its_data_frame(scheme):
    xs, labels = blobs(90, 3, features=8, spread=0.4)
    frame = pd.DataFrame(xs, columns=list("abcdefgh"))
    learn = toolz.pipe(nearest_centroid, scheme, f.calibrated, f.standardized)
    model = pickle.loads(pickle.dumps(learn(frame, labels)))
    np.testing.assert_array_equal(f.predict(model, frame), labels)
    assert f.cross_validate(learn, frame, labels, folds=3).min() == 1


def test_two_class_probabilities_are_scikit_learns():
    xs, labels = blobs(200, spread=2)
    peer = CalibratedClassifierCV(SKLEARN_SVC, cv=f.folds(labels), ensemble=False).fit(xs, labels)
    np.testing.assert_allclose(
        f.probability(f.calibrated(LEARN)(xs, labels), xs), peer.predict_proba(xs), atol=1e-3
    )


@pytest.mark.parametrize("learn", [LEARN, f.one_vs_all(LEARN), f.standardized(LEARN)], ids=repr)
def test_many_class_probabilities_sum_to_one_and_decide_the_prediction(learn):
    xs, labels = blobs(400, 4, spread=1.5)
    model = f.calibrated(learn)(xs[:200], labels[:200])
    chances = f.probability(model, xs[200:])
    predicted = f.predict(model, xs[200:])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1), predicted)
    accuracy = np.mean(predicted == labels[200:])
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kernel", [f.dot, f.radial_bias(0.1), KERNEL])
def test_probabilities_from_four_points_are_never_inverted(seed, kernel):
    xs, labels = blobs(4, seed=seed, spread=3)
    model = f.calibrated(f.svc(kernel))(xs, labels)
    chances = f.probability(model, xs)[:, 1]
    by_decision = np.argsort(f.decision(model.model, xs))
    assert (np.diff(chances[by_decision]) >= -1e-12).all()
    np.testing.assert_array_equal(f.predict(model, xs), np.where(chances > 0.5, 1, -1))


def test_what_cannot_be_calibrated():
    with pytest.raises(ValueError, match="'a' has one"):
        f.calibrated(LEARN)([0, 1], ["a", "b"])
    with pytest.raises(TypeError, match="classifier"):
        f.calibrated(f.svr(KERNEL))([0, 1, 2, 3], [0, 0, 1, 1])


@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_array, pd.DataFrame, lambda xs: list(map(tuple, xs))]
)
def test_standardized_is_a_scaler_fitted_to_the_training_part(form):
    xs, targets = wave()
    xs = np.column_stack([xs * [1e3, 1e-3], np.full(len(xs), 0.1)])
    scaled = StandardScaler().fit(xs[:80]).transform(xs)
    learn = f.svr(KERNEL, tolerance=1e-8)
    model = f.standardized(learn)(form(xs[:80]), targets[:80])
    np.testing.assert_allclose(
        f.predict(model, form(xs)), f.predict(learn(scaled[:80], targets[:80]), scaled), atol=1e-5
    )


def test_only_the_chosen_columns_are_standardized():
    xs, labels = blobs()
    by_hand = np.column_stack([xs[:, 0], StandardScaler().fit_transform(xs[:, 1:])])
    expected = f.decision(LEARN(by_hand, labels), by_hand)
    for points, columns in ((xs, [1, 2]), (pd.DataFrame(xs, columns=list("abc")), ["b", "c"])):
        model = f.standardized(columns=columns)(LEARN)(points, labels)
        np.testing.assert_allclose(f.decision(model, points), expected, atol=1e-5)


def test_a_learner_prints_as_its_expression():
    learn = toolz.pipe(f.svc(KERNEL, C=5.0), f.one_vs_all, f.calibrated, f.standardized)
    assert repr(learn) == "standardized(calibrated(one_vs_all(svc(radial_bias(2.0), C=5.0))))"
    assert pickle.loads(pickle.dumps(learn)) == learn


@pytest.mark.parametrize("scheme", [f.one_vs_all, f.one_vs_one])
def test_with_two_classes_a_users_learner_still_gets_signs(scheme):
    xs, signs = blobs()
    model = scheme(lambda xs, labels: f.smo(xs, labels, KERNEL, f.Parameters(1)))(xs, signs > 0)
    expected = f.decision(f.svc(KERNEL)(xs, signs), xs)
    np.testing.assert_allclose(f.decision(model, xs), expected)
    np.testing.assert_array_equal(f.predict(model, xs), expected > 0, strict=True)


def test_one_vs_all_of_two_classes_keeps_the_class_weights_under_calibration():
    xs, labels = blobs(spread=2)
    learn = f.calibrated(f.svc(f.dot, class_weight={1: 20}))
    np.testing.assert_allclose(
        f.probability(f.one_vs_all(learn)(xs, labels), xs), f.probability(learn(xs, labels), xs)
    )


def test_a_class_of_weight_zero_is_left_out():
    xs, labels = blobs(classes=3)
    assert f.calibrated(f.svc(f.dot, class_weight={0: 0}))(xs, labels).classes.tolist() == [1, 2]
    search = f.grid_search(lambda w: f.svc(f.dot, class_weight={0: w}), {"w": [0, 1]}, xs, labels)
    assert search.best_parameters == {"w": 1}


@pytest.mark.parametrize("learn", [f.svc(f.dot), f.standardized(f.svc(f.dot))], ids=repr)
def test_a_wild_row_with_no_weight_upsets_nothing(learn):
    xs, labels = blobs(classes=3)
    model = learn(np.vstack([xs, [1e200, 0, 0]]), [*labels, 0], [1] * len(xs) + [0])
    np.testing.assert_allclose(f.decision(model, xs), f.decision(learn(xs, labels), xs), atol=2e-3)
