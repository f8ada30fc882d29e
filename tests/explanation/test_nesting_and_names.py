"""`explain` through any nesting of wrappers, and the names that it gives to columns."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import sparse

import fsvm as f

RNG = np.random.default_rng(0)
XS = RNG.normal(size=(24, 3)) * [1, 5, 2] + 3
YS = (XS[:, 0] + RNG.normal(size=24) > 3).astype(int)
CALIBRATED = partial(f.calibrated, folds=2)
WRAPPERS = {"c": CALIBRATED, "s": f.standardized, "i": f.imputed, "a": f.one_vs_all}
NESTINGS = [*map("".join, product(WRAPPERS, repeat=2)), "ccc", "csc", "cic", "cac", "acc", "scsc"]


def checked_terms(model, xs):
    why = f.explain(model, xs[[0]] if sparse.issparse(xs) else xs[0])
    expected = f.decision(model, xs[:1])[0]
    assert why.decision == pytest.approx(expected)
    assert why.bias + sum(why.terms.values()) == pytest.approx(expected)
    assert why.bias + sum(why.rows.values()) == pytest.approx(expected)
    return why.terms


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("inner", [f.svc(f.dot), f.low_rank(f.svc(f.gaussian(3)), rank=5)])
def test_the_explanation_is_of_the_decision(nesting, inner):
    learner = inner
    for letter in reversed(nesting):
        learner = WRAPPERS[letter](learner)
    checked_terms(learner(XS, YS), XS)


def test_a_regression_that_classifies_keeps_its_units_under_calibration():
    learner = CALIBRATED(CALIBRATED(f.one_vs_one(f.standardized(f.svr(f.dot), targets=True))))
    checked_terms(learner(XS, YS), XS)


@pytest.mark.parametrize("scheme", [f.one_vs_one, f.one_vs_all])
def test_calibrating_again_changes_no_explanation_of_three_classes(scheme):
    once = CALIBRATED(scheme(f.svc(f.dot)))
    labels = np.argsort(np.argsort(XS[:, 0])) // 8
    first, second = (f.explain(each(XS, labels), XS[0]) for each in (once, CALIBRATED(once)))
    assert second.decision == pytest.approx(first.decision)


@pytest.mark.parametrize("wrapper", [f.standardized, f.imputed, CALIBRATED])
@pytest.mark.parametrize("kernel", [f.dot, f.cosine + f.gaussian(1)])
def test_a_billion_sparse_columns(kernel, wrapper):
    cells = np.repeat(np.arange(24), 3), RNG.choice([5, 7, 10**8, 10**9 - 1], 72)
    xs = sparse.csr_array((XS.ravel(), cells), shape=(24, 10**9))
    assert set(xs[[0]].indices) <= set(checked_terms(wrapper(f.svc(kernel))(xs, YS), xs))


RECORDS = [{"v": row[:2], "a": row[2]} for row in XS]
ENTRIES = {"v[0]": 0, "v[1]": 1, "a": 2}


@pytest.mark.parametrize(
    ("kernel", "xs", "columns"),
    [
        (f.dot, RECORDS, ENTRIES),
        (f.dot.on(f.columns("v", "a")), RECORDS, ENTRIES),
        (f.dot.on(f.columns("a", "v")), RECORDS, ENTRIES),
        (f.dot.on(f.scaled(1)).on(f.columns("a", "v")), RECORDS, ENTRIES),
        (f.dot.on(f.scaled({"v": 1})), RECORDS, {"v[0]": 0, "v[1]": 1}),
        (f.dot.on(f.scaled({1: 1})).on(f.columns("v")), RECORDS, {"v[1]": 1}),
        (f.dot.on(f.scaled({0: 1})).on(f.columns(2, 1)), XS, {2: 2}),
        (f.dot.on(f.columns(0)).on(f.scaled({2: 1, 1: 1})), XS, {2: 2}),
    ],
)
def test_each_term_has_the_name_of_the_callers_column(kernel, xs, columns):
    model = f.svc(kernel)(xs, YS)
    amounts = model.coefficients @ XS[model.support] * XS[0]
    expected = {name: amounts[column] for name, column in columns.items()}
    assert dict(checked_terms(model, xs)) == pytest.approx(expected)
