import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.inspection import permutation_importance
from sklearn.svm import SVC

import fsvm
from fsvm import calibrated, columns, dot, explain, imputed, overlap, standardized, svc, svr

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.normal(50, 9, (80, 3)), columns=[*"abc"]).assign(kind=[*"xy"] * 40)
VALUES = (FRAME.a + 0.3 * FRAME.b + 5 * (FRAME.kind == "x")).to_numpy()
TWO, THREE = np.where(VALUES > 67, "hi", "lo"), np.digitize(VALUES, [63, 71])
KERNEL = 0.5 * (dot + fsvm.gaussian(1.0).named("near")).on(columns("a", "b")) + overlap.on(
    columns("kind")
)


def assert_adds_up(why, expected):
    assert why.decision == pytest.approx(expected, rel=1e-9)
    assert why.bias + sum(why.terms.values()) == pytest.approx(expected, rel=1e-9)
    assert why.bias + sum(why.rows.values()) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("learn", "targets"),
    [
        (imputed(standardized(svc(KERNEL))), TWO),
        (calibrated(imputed(standardized(svc(KERNEL)))), TWO),
        (imputed(standardized(svr(KERNEL), targets=True)), VALUES),
        (imputed(standardized(fsvm.one_class(KERNEL))), None),
    ],
)
def test_both_splits_are_exact_through_wrappers(learn, targets):
    model, x = learn(FRAME, targets), {"kind": "x", "b": None, "a": 61.0}
    why = explain(model, x)
    assert_adds_up(why, fsvm.decision(model, [x])[0])
    assert why.terms.keys() == {"a", "b", "near", "overlap.on(columns('kind'))"}
    assert sorted(why.rows) == sorted(model.support) and "near" in str(why)
    assert explain(model, FRAME.iloc[3]).terms == explain(model, FRAME[3:4]).terms


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_linear_models_terms_are_weight_times_value(form):
    xs = FRAME[[*"abc"]].to_numpy() - 50
    w = SVC(kernel="linear", tol=1e-8).fit(xs, TWO).coef_[0]
    why = explain(
        svc(dot, tolerance=1e-8)(form(xs), TWO), form(xs[:1]) if form != np.array else xs[0]
    )
    assert [why.terms[at] for at in range(3)] == pytest.approx(w * xs[0], abs=1e-3)


@pytest.mark.parametrize("kernel", [dot, fsvm.cosine + 1, 2 * dot.on(fsvm.scaled(3.0))])
def test_bags_are_explained_by_key(kernel):
    model = svc(kernel)([Counter(["good", "fun"]), Counter(["bad", "dull"])], [1, 0])
    x = Counter(["good", "bad", "bad", "unheard"])
    assert_adds_up(why := explain(model, x), fsvm.decision(model, [x])[0])
    assert why.terms["bad"] == pytest.approx(-2 * why.terms["good"]) and "fun" not in why.terms


def test_many_classes_explain_a_pair_or_a_class_in_the_callers_rows():
    weights = np.arange(80) % 7 > 0
    for learn in standardized(svc(KERNEL)), fsvm.one_vs_one(standardized(svc(KERNEL))):
        model = learn(FRAME, THREE, weights)
        why = explain(model, FRAME.iloc[0], label=1, against=2)
        assert set(THREE[list(why.rows)]) == {1, 2}
        assert weights[list(why.rows)].all()
        assert_adds_up(explain(model, FRAME.iloc[0], label=2, against=1), -why.decision)
        assert explain(model, FRAME.iloc[0]).label == fsvm.predict(model, FRAME[:1])[0]
    model = standardized(fsvm.one_vs_all(svc(KERNEL)))(FRAME, THREE)
    assert_adds_up(explain(model, FRAME.iloc[0], label=1), fsvm.decision(model, FRAME[:1])[0, 1])


def test_importance_is_scikit_learns_in_every_form():
    xs = FRAME[[*"abc"]] - 50
    reference = SVC(kernel="linear").fit(xs, TWO)
    expected = permutation_importance(reference, xs, TWO, n_repeats=40, random_state=0)
    bags = [Counter(row) for row in xs.to_dict("records")]
    results = [
        fsvm.importance(svc(dot)(points, TWO), points, TWO, repeats=40)
        for points in (xs, xs.to_numpy(), scipy.sparse.csr_array(xs), bags)
    ]
    assert list(results[0]) == list(results[3]) == [*"abc"] and list(results[1]) == [0, 1, 2]
    for result in results:
        assert list(result.values()) == pytest.approx(expected.importances_mean, abs=0.03)


@pytest.mark.parametrize("kernel", [dot, 2 * fsvm.cosine + 1])
def test_very_wide_sparse_rows_need_memory_only_for_their_values(kernel):
    def rows(values, width, used):
        at, places = np.nonzero(values)
        cells = (at, np.array(used)[places])
        return scipy.sparse.csr_array((values[at, places], cells), shape=(len(values), width))

    def terms(width, used):
        # Only the point that is explained has a value in the last column.
        xs = rows(np.array([[1.0, 2, 0], [3, 0, 0], [0, 1, 0]]), width, used)
        x = rows(np.array([[2.0, 1, 5]]), width, used)
        model = svc(kernel)(xs, [0, 1, 0])
        tracemalloc.start()
        try:
            why = explain(model, x)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert peak < 10**7
        assert_adds_up(why, fsvm.decision(model, x)[0])
        return [why.terms[column] for column in used]

    wide = terms(10**9, [7, 10**8, 10**9 - 1])
    assert wide == pytest.approx(terms(3, [0, 1, 2])) and wide[2] == 0


@pytest.mark.parametrize(
    ("kernel", "names"),
    [
        (fsvm.normalized(dot).on(columns(2, 0)), {2, 0}),
        (dot.on(fsvm.scaled(2.0)).on(columns(1)), {1}),
        (dot.on(np.abs).on(columns(0, 1)), {"absolute[0]", "absolute[1]"}),
        (dot.named("all"), {"all"}),
        (fsvm.normalized(dot + 1), {"normalized(dot + 1.0)"}),
    ],
)
def test_which_linear_summands_are_split_and_what_their_terms_are_called(kernel, names):
    xs = FRAME[[*"abc"]].to_numpy() - 50
    assert explain(svc(kernel)(xs, TWO), xs[0]).terms.keys() == names
