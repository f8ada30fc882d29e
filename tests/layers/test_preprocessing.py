"""Categories and gaps, from a data frame to a saved model."""

import io

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, SVR

import fsvm
from fsvm import columns, decision, dot, gram, hamming, imputed, overlap, standardized, svc, svr
from fsvm.io import read_table

KERNEL = fsvm.radial_bias(2.0).on(columns("age", "fare")) + overlap.on(
    columns("sex", "port", "vip")
)


def people(count=90, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": pd.array(random.integers(1, 80, count), "Int64"),
            "fare": random.lognormal(3, 1, count),
            "sex": pd.Categorical(random.choice(["f", "m"], count)),
            "port": pd.array(random.choice(["S", "7", "Q"], count), "string"),
            "vip": pd.array(random.random(count) < 0.3, "boolean"),
        }
    )
    labels = np.where((frame.sex == "f") ^ (frame.fare > 40), "yes", "no")
    return frame.mask(random.random(frame.shape) < 0.1), labels


def test_overlap_and_hamming_equal_their_one_hot_forms():
    frame = people()[0][["sex", "port", "vip"]]
    hot = OneHotEncoder(sparse_output=False).fit_transform(
        frame.map(str, na_action=None).astype(str)
    )
    np.testing.assert_allclose(gram(overlap, frame), hot @ hot.T / 3)
    np.testing.assert_allclose(gram(hamming(2.0), frame), np.exp((hot @ hot.T - 3) / 2))
    rows = frame.to_dict("records")
    assert [overlap(rows[0], row) for row in rows] == pytest.approx(hot @ hot[0] / 3)


def test_an_unseen_level_matches_nothing_and_a_gap_is_a_level():
    known = [("a", "x"), (None, "y")]
    found = gram(overlap, known, [("b", "x"), (np.nan, "z"), (pd.NA, None)])
    assert found.tolist() == [[0.5, 0, 0], [0, 0.5, 0.5]]


def test_thousands_of_levels_and_hundreds_of_fields():
    ids = np.arange(40_000).astype(str).astype(object)
    assert gram(overlap, ids, ["39999", "x"]).sum(axis=0).tolist() == [1, 0]
    assert gram(overlap, np.zeros((2, 300))).tolist() == [[1, 1], [1, 1]]


def test_the_whole_pipeline_is_scikit_learns():
    frame, labels = people()
    amounts = SimpleImputer(strategy="median").fit_transform(frame[["age", "fare"]].astype(float))
    amounts = (amounts - amounts.mean(axis=0)) / amounts.std(axis=0)
    matrix = gram(fsvm.radial_bias(2.0), amounts) + gram(overlap, frame[["sex", "port", "vip"]])
    expected = SVC(kernel="precomputed", tol=1e-8).fit(matrix, labels).decision_function(matrix)
    model = imputed(standardized(svc(KERNEL, tolerance=1e-8)))(frame, labels)
    np.testing.assert_allclose(decision(model, frame), expected, atol=1e-5)


@pytest.mark.parametrize(
    "wrap", [lambda x: imputed(standardized(x)), lambda x: standardized(imputed(x))]
)
def test_a_saved_model_takes_frames_dicts_and_csv_in_any_order(tmp_path, wrap):
    (frame, labels), fresh = people(), people(seed=1)[0]
    model = wrap(svc(KERNEL))(frame, labels)
    fsvm.save(model, tmp_path / "model")
    loaded, backwards = fsvm.load(tmp_path / "model"), fresh[fresh.columns[::-1]]
    (tmp_path / "t.csv").write_text(text := backwards.to_csv(index=False))
    ours = read_table(tmp_path / "t.csv", label=None, gaps=True)[0]
    for xs in backwards, backwards.to_dict("records"), pd.read_csv(io.StringIO(text)), ours:
        np.testing.assert_allclose(decision(loaded, xs), decision(model, fresh), atol=1e-12)
    for at in range(10):  # a lone row's gap may be its whole column
        alone = decision(loaded, backwards[at : at + 1].to_dict("records"))
        assert alone == pytest.approx(decision(model, fresh)[at])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array, pd.DataFrame])
def test_gaps_are_filled_from_training_alone(form):
    model = imputed(svc(dot))(form([[1.0], [3], [np.nan], [8]]), [0, 0, 1, 1])
    found = decision(model, form([[np.nan], [100], [100], [3]]))
    assert found[0] == found[3]


def test_a_weight_counts_as_copies_in_a_median():
    xs, labels = np.array([[1.0], [3], [np.nan], [8], [20]]), np.array([0, 0, 1, 1, 1])
    for counts in [1, 1, 1, 3, 0], [1, 1, 5, 1, 1], [2, 0, 1, 1, 1]:
        found = imputed(svc(dot))(xs, labels, counts).medians
        assert found == np.nanmedian(xs.repeat(counts))


def test_odd_columns_get_a_result_or_an_error_that_names_them():
    frame, labels = people()
    frame = frame.assign(
        empty=np.nan, same=5, day=pd.Timestamp("2020-01-01"), mixed=[1, "x", 2.5] * 30
    )

    def fit(kernel, name):
        return imputed(standardized(svc(kernel.on(columns("fare", name)))))(frame, labels)

    with pytest.warns(UserWarning, match="'empty'"):
        model = fit(fsvm.gaussian(1.0), "empty")
    expected = decision(fit(fsvm.gaussian(1.0), "same"), frame)
    np.testing.assert_allclose(decision(model, frame.assign(empty=9.0)), expected, atol=1e-9)
    for name in "day", "mixed", "port":
        with pytest.raises(ValueError, match=f"'{name}'"):
            fit(dot, name)
        assert fit(overlap, name).report.converged
    with pytest.raises(ValueError, match=r"'age'.*imputed"):
        svc(KERNEL)(frame, labels)
    with pytest.raises(ValueError, match="overlap"):
        imputed(svc(dot))(frame[["fare", "port"]], labels)


def test_standardised_targets_make_c_and_epsilon_free_of_units(tmp_path):
    xs = np.random.default_rng(0).normal(size=(60, 2))
    xs, values = (xs - xs.mean(axis=0)) / xs.std(axis=0), np.sin(xs[:, 0]) * 1e5 + 3e5
    reference = SVR(gamma=1, tol=1e-7).fit(xs, (values - values.mean()) / values.std())
    learn = standardized(svr(fsvm.radial_bias(1.0), tolerance=1e-7), targets=True)
    fsvm.save(learn(xs, values), tmp_path / "model")
    found = fsvm.predict(fsvm.load(tmp_path / "model"), xs)
    np.testing.assert_allclose(
        found, reference.predict(xs) * values.std() + values.mean(), rtol=1e-5
    )
    line = standardized(svr(dot, C=100, epsilon=0), targets=True)(xs, 500 * xs[:, 1])
    np.testing.assert_allclose(fsvm.weights(line), [0, 500], atol=1)
    with pytest.raises(ValueError, match="regression"):
        standardized(svc(dot), targets=True)
