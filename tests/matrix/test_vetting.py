"""What is plainly no kernel is refused on every way to a fit, and all else still trains."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, cityblock
from sklearn import svm
from sklearn.gaussian_process import kernels as gaussian_process
from sklearn.metrics import pairwise
from support import blobs

import fsvm as f
from fsvm.matrix import binding
from fsvm.sklearn import SVC

XS, LABELS = blobs(70)
THREE_CLASSES = np.arange(70) % 3
ROWS = np.arange(70)
MATRIX = pairwise.laplacian_kernel(XS)
DNA = ["".join(row) for row in np.random.default_rng(3).choice(list("ACGT"), (70, 30))]

WAYS_TO_TRAIN = {
    "svc": lambda kernel, xs: f.svc(kernel)(xs, LABELS),
    "svr": lambda kernel, xs: f.svr(kernel)(xs, XS[:, 0]),
    "one_class": lambda kernel, xs: f.one_class(kernel)(xs),
    "many classes": lambda kernel, xs: f.svc(kernel)(xs, THREE_CLASSES),
    "calibrated": lambda kernel, xs: f.calibrated(f.svc(kernel))(xs, LABELS),
    "cross_validate": lambda kernel, xs: f.cross_validate(f.svc(kernel), xs, LABELS),
    "low_rank": lambda kernel, xs: f.low_rank(f.svc(kernel), rank=50)(xs, LABELS),
    "tuned": lambda kernel, xs: f.tuned(f.svc(kernel))(xs, LABELS),
    "estimator": lambda kernel, xs: SVC(kernel=kernel).fit(xs, LABELS),
    "dual_problem": lambda kernel, xs: f.dual_problem(xs, LABELS, kernel, f.Parameters(1)),
}


@f.kernel_family
def bare_distance(pair, weight: float):
    return weight * pair.squared_distance


@pytest.mark.parametrize("way", WAYS_TO_TRAIN)
@pytest.mark.parametrize(
    ("kernel", "xs", "cause"),
    [
        (f.as_kernel(cityblock), XS, "distance"),
        (f.precomputed(np.triu(MATRIX)), ROWS, "not symmetric"),
        (f.cosine.on(f.ngrams(2, 4)), DNA, "same value.*spectrum"),
    ],
)
def test_every_way_to_a_fit_looks_at_the_kernel(way, kernel, xs, cause):
    with pytest.raises(ValueError, match=cause):
        WAYS_TO_TRAIN[way](kernel, xs)


@pytest.mark.parametrize(
    ("kernel", "xs", "cause"),
    [
        (f.vectorized(pairwise.cosine_distances) + 2, XS, "distance"),
        (f.vectorized(lambda xs, ys: -xs @ ys.T), XS, "distance"),
        (f.precomputed(1 + 1e-8 * cdist(XS, XS, "chebyshev")), ROWS, "distance"),
        (bare_distance(2.0), XS, "distance"),
        (f.exponential(f.precomputed(cdist(XS, XS))), ROWS, "distance"),
        (f.precomputed(MATRIX[:, ::-1]), ROWS, "not symmetric"),
        (f.precomputed(np.tril(pairwise.rbf_kernel(XS, gamma=20))), ROWS, "not symmetric"),
        (lambda x, y: x @ x, XS, "not symmetric"),
        (lambda x, y: 1 / (1 + np.abs(x + y).sum()), XS - XS.mean(axis=0), "signs"),
        (lambda x, y: np.mean(x + y), XS, "never compares"),
        (f.precomputed(3 * np.eye(70)), ROWS, "in common.*matrix"),
        (lambda x, y: len(x), XS, "same value, 3,"),
        (f.radial_bias(1).on(len), XS, "same value, 1,"),
        (f.gaussian(1).on(f.ngrams(2, 2)), DNA, "same value"),
        (f.spectrum(31), DNA, "same value, 0,"),
        (f.cosine.on(f.ngrams(1, 3)), DNA, "in common.*spectrum"),
    ],
)
def test_each_fault_is_named(kernel, xs, cause):
    with pytest.raises(ValueError, match=cause):
        f.svc(kernel)(xs, LABELS)


def test_the_estimators_look_at_matrices_and_plain_functions():
    with pytest.raises(ValueError, match="distance"):
        SVC(kernel="precomputed").fit(cdist(XS, XS), LABELS)
    with pytest.raises(ValueError, match="as_kernel"):
        SVC(kernel=lambda x, y: np.cos((x - y) @ (x - y).T)).fit(XS, LABELS)


def test_the_rows_that_only_prediction_reads_must_be_symmetric_too():
    matrix = MATRIX.copy()
    matrix[:50, 50:] = 0
    with pytest.raises(ValueError, match="not symmetric"):
        f.svc(f.precomputed(matrix))(ROWS[:50], LABELS[:50])


@pytest.mark.parametrize(
    "matrix",
    [
        -cdist(XS, XS),
        pairwise.rbf_kernel(XS) - np.eye(70),
        pairwise.sigmoid_kernel(XS, gamma=0.2, coef0=-1),
        (cdist(XS, XS) < 2.5).astype(float),
        MATRIX + np.random.default_rng(0).normal(0, 0.005, MATRIX.shape),
        pairwise.rbf_kernel(XS.astype("float32")),
        pairwise.linear_kernel(XS + 30),
    ],
)
def test_indefinite_and_noisy_matrices_still_train_as_in_libsvm(matrix):
    ours = f.predict(f.svc(f.precomputed(matrix))(ROWS, LABELS), ROWS)
    theirs = svm.SVC(kernel="precomputed").fit(matrix, LABELS).predict(matrix)
    assert np.mean(ours == theirs) > 0.95


@pytest.mark.parametrize("kernel", [f.dot.on(np.abs), f.as_kernel(np.dot)])
@pytest.mark.parametrize("rare_row", [0, 1, 299])
def test_a_feature_that_few_points_have_is_no_constant(kernel, rare_row):
    xs = np.column_stack([np.arange(300) == rare_row]).astype(float)
    kernel = kernel.on(lambda x: x[:1])
    xs = np.column_stack([xs, np.arange(300)])
    assert f.svr(kernel, C=100)(xs, xs[:, 0]).predict([[1, 0]])[0] > 0.8


def test_texts_that_seldom_share_a_word_still_train():
    texts = [f"word{row}" for row in range(400)] + ["word0"]
    model = f.svc(f.cosine.on(f.ngrams(1, 1)), C=10)(texts, np.arange(401) % 2)
    assert model.predict(["word0", "word1"]).tolist() == [0, 1]


def test_equal_points_are_no_fault_of_the_kernel():
    assert f.one_class(lambda x, y: x @ y)(np.ones((5, 2))).report.converged


@pytest.mark.filterwarnings("ignore:.*same value")
def test_a_search_passes_over_a_setting_that_makes_the_kernel_constant():
    labels = [text.count("A") > 7 for text in DNA]
    search = f.grid_search(lambda k: f.svc(f.spectrum(k)), {"k": [1, 40]}, DNA, labels)
    assert search.best_parameters == {"k": 1}


def test_tuning_looks_before_it_computes_a_matrix():
    calls = []
    with pytest.raises(ValueError, match="distance"):
        f.tune(f.svc(lambda x, y: calls.append(1) or cityblock(x, y)), XS, LABELS)
    assert len(calls) < 200


def test_built_in_kernels_on_numbers_are_not_looked_at(monkeypatch):
    monkeypatch.setattr(binding, "refuse_if_no_kernel", None)
    for kernel in (f.sigmoid(9) + f.cosine, f.dot.on(f.columns(0)), f.periodic(1).on(f.scaled(2))):
        assert len(f.svc(kernel)(XS, LABELS).support)


FORMS_OF_A_MASK = {
    "array": np.array,
    "list": list,
    "series": pd.Series,
    "objects": lambda mask: mask.astype(object),
    "frame": pd.DataFrame,
    "nullable frame": lambda mask: pd.DataFrame({"test": mask}, dtype="boolean"),
    "column": lambda mask: mask[:, None],
    "column of objects": lambda mask: mask[:, None].astype(object),
    "rows": lambda mask: mask[:, None].tolist(),
}


@pytest.mark.parametrize("form", FORMS_OF_A_MASK.values(), ids=FORMS_OF_A_MASK)
def test_a_mask_is_no_list_of_row_numbers(form):
    model = f.svc(f.precomputed(MATRIX))(ROWS, LABELS)
    with pytest.raises(ValueError, match="flatnonzero"):
        model.predict(form(ROWS % 2 == 0))
    with pytest.raises(ValueError, match="flatnonzero"):
        f.svc(f.precomputed(MATRIX))(form(ROWS % 2 == 0), LABELS)


def test_a_mask_is_refused_before_its_repeats_are_merged(monkeypatch):
    monkeypatch.setattr(binding.costs, "WORTH_A_DUPLICATE_SEARCH", 10)
    with pytest.raises(ValueError, match="flatnonzero"):
        binding.bind(f.precomputed(MATRIX), (ROWS % 2.0)[:, None], cache_mb=1)


@pytest.mark.parametrize("rows", [[1], [0, 1], [1, 0, 2], [0, 1, 1, 0, 1]])
def test_row_numbers_in_a_column_are_no_mask(rows):
    values = f.gram(f.precomputed(MATRIX[:3, :3]), np.array(rows)[:, None])
    assert np.array_equal(values, MATRIX[np.ix_(rows, rows)])


def test_compiled_functions_of_blocks_work_and_cannot_change_the_points():
    xs = np.abs(XS)
    chi_squared = f.vectorized(pairwise.chi2_kernel)
    np.testing.assert_allclose(f.gram(chi_squared, xs), f.gram(f.chi_squared(), xs))

    def careless(xs, ys):
        xs *= 2
        return xs @ ys.T

    for points in (xs, sparse.csr_array(xs)):
        np.testing.assert_allclose(f.gram(f.vectorized(careless), points), 2 * xs @ xs.T)
    np.testing.assert_array_equal(xs, np.abs(XS))


@pytest.mark.parametrize(
    ("kernel", "cure"),
    [
        (pairwise.polynomial_kernel, "vectorized"),
        (f.dot + gaussian_process.Matern(), "vectorized"),
        (lambda xs, ys: np.outer(xs, ys), "vectorized"),
        (f.vectorized(cityblock), "as_kernel"),
    ],
)
def test_a_function_of_the_other_kind_is_told_its_wrapper(kernel, cure):
    with pytest.raises(ValueError, match=cure):
        f.svc(kernel)(XS, LABELS)


def test_normalizing_again_and_again_takes_little_work():
    calls = []
    kernel = f.as_kernel(lambda x, y: calls.append(1) or x @ y)
    for _ in range(10):
        kernel = f.normalized(kernel.on(f.scaled(2)))
    assert kernel(XS[0], XS[1]) == pytest.approx(f.cosine(XS[0], XS[1]))
    assert len(calls) < 300
    for _ in range(40):
        kernel = f.normalized(kernel)
    np.testing.assert_allclose(f.gram(kernel, XS[:2]), f.gram(f.cosine, XS[:2]))


def test_rows_that_each_hold_a_text_are_refused_but_tokens_with_spaces_are_not():
    learn = f.svc(f.dot.on(f.ngrams(1, 1)))
    with pytest.raises(ValueError, match=r"columns\(0\)"):
        learn([["fine wine"], [None], ["sour"]], [1, 0, 0])
    with pytest.raises(ValueError, match=r"columns\(0\)"):
        learn(["fine wine", "sour"], [1, 0]).predict([["fine wine"]])
    places = learn([["New York", "Ohio"], ["Peru", "Chad"]], ["us", "other"])
    assert places.predict([["New York"]]) == ["us"]
