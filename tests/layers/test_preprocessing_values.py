"""The numbers that standardising, filling, scaling and calibrating come to."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import fsvm
import fsvm.io

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal([5, -20], [1, 10], (40, 2))
VALUES = 100 + 30 * POINTS[:, 0] + POINTS[:, 1] + RANDOM.normal(0, 10, 40)
WEIGHTS = np.where(POINTS[:, 0] > 5.3, 5.0, 1.0)
LABELS = VALUES + RANDOM.normal(0, 20, 40) > 245


def test_columns_and_targets_are_standardised_by_their_weighted_moments():
    columns = StandardScaler().fit(POINTS, sample_weight=WEIGHTS)
    target = StandardScaler().fit(VALUES[:, None], sample_weight=WEIGHTS)
    xs = columns.transform(POINTS)
    ys = target.transform(VALUES[:, None])[:, 0]
    reference = SVR(gamma=0.5, epsilon=0.2, tol=1e-8).fit(xs, ys, sample_weight=WEIGHTS)
    expected = target.inverse_transform(reference.predict(xs)[:, None])[:, 0]

    regression = fsvm.svr(fsvm.gaussian(1.0), epsilon=0.2, tolerance=1e-8)
    learn = fsvm.standardized(regression, targets=True)
    model = learn(POINTS, VALUES, WEIGHTS)
    assert fsvm.predict(model, POINTS) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("values", "weights", "median"),
    [
        pytest.param([1, 2, 4, 50], [1, 1, 1, 1], 3, id="even"),
        pytest.param([1, 2, 4, 50], [1, 1, 1, 4], 50, id="weighted"),
        pytest.param([0, 0, 2, 4, 50], [1, 1, 1, 1, 1], 2, id="zeros"),
    ],
)
def test_a_gap_is_filled_with_the_weighted_median(form, values, weights, median):
    # The model learns to predict its one column, so it tells what a gap was filled with.
    learn = fsvm.imputed(fsvm.svr(fsvm.dot, C=100, epsilon=0, tolerance=1e-8))
    model = learn(form(np.array(values, float)[:, None]), values, weights)
    assert fsvm.predict(model, form([[np.nan]])) == pytest.approx([median], abs=1e-3)


def test_an_unseen_level_is_unlike_every_known_level():
    kernel = fsvm.dot.on(fsvm.scaled({"age": 1.0}, categories={"town": 2.0}))
    rows = [{"age": -1, "town": "Ayr"}, {"age": 1, "town": "Ely"}]
    model = fsvm.svc(kernel, C=100)(rows, [0, 1])
    # The rows are √12 apart, so the decision is (2·age + 4·[Ely] − 4·[Ayr]) / 6.
    probes = [{"age": 6, "town": town} for town in ("Ayr", "Rye", "Ely")]
    assert fsvm.decision(model, probes) == pytest.approx([8 / 6, 12 / 6, 16 / 6])


def test_a_libsvm_column_past_the_last_factor_keeps_its_size(tmp_path):
    (tmp_path / "train").write_text("0 1:1\n1 2:1\n")
    (tmp_path / "probes").write_text("1 2:1\n1 2:1 3:0.5\n")
    kernel = fsvm.radial_bias(1.0).on(fsvm.scaled([2.0, 3.0]))
    model = fsvm.svc(kernel, C=100)(*fsvm.io.read_libsvm(tmp_path / "train"))
    probes, _ = fsvm.io.read_libsvm(tmp_path / "probes")
    # The third column adds 0.5² to the squared distance from every support vector.
    assert fsvm.decision(model, probes) == pytest.approx([1, np.exp(-0.25)], abs=1e-4)


@pytest.mark.parametrize("weights", [np.ones(40), WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("seed", [0, 1])
def test_probabilities_are_platts_sigmoid_of_held_out_decisions(weights, seed):
    xs = StandardScaler().fit_transform(POINTS)
    learn = fsvm.svc(fsvm.gaussian(1.0), tolerance=1e-8)
    held_out = np.zeros(40)
    for train, test in fsvm.folds(LABELS, 5, seed=seed):
        held_out[test] = fsvm.decision(learn(xs[train], LABELS[train], weights[train]), xs[test])

    # A soft target is the same as one row of each class, with the weight shared between them.
    ones, zeros = weights[LABELS].sum(), weights[~LABELS].sum()
    soft = np.where(LABELS, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    shares = np.concatenate([weights * soft, weights * (1 - soft)])
    sigmoid = LogisticRegression(C=1e9, tol=1e-10)
    sigmoid.fit(np.tile(held_out, 2)[:, None], np.repeat([1, 0], 40), sample_weight=shares)
    decisions = fsvm.decision(learn(xs, LABELS, weights), xs)
    expected = sigmoid.predict_proba(decisions[:, None])

    model = fsvm.calibrated(learn, seed=seed)(xs, LABELS, weights)
    assert fsvm.probability(model, xs) == pytest.approx(expected, abs=1e-4)


def test_ctrl_c_in_a_calibrations_folds_gives_a_model_of_the_callers_points(press_ctrl_c):
    xs = np.arange(20.0)[:, None] + 1000
    labels = xs[:, 0] > 1009

    def pressed_in_the_folds(points, targets):
        if len(points) < len(xs):
            press_ctrl_c()
        return fsvm.svc(fsvm.dot)(points, targets)

    with pytest.raises(fsvm.Interrupted) as caught:
        fsvm.standardized(fsvm.calibrated(pressed_in_the_folds))(xs, labels)
    assert (caught.value.model.predict(xs) == labels).all()
