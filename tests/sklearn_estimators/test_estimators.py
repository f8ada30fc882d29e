import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs, python, wave

import fsvm as f
from fsvm import sklearn as drop_in

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
REASON = (
    "it wants seven digits, and the default tol gives three; the next test runs it at tol=1e-10"
)
EXPECTED = {
    f"check_sample_weight_equivalence_on_{form}_data": REASON for form in ("dense", "sparse")
}


def expected_failures(estimator):
    lopsided = {
        "check_class_weight_classifiers": "weights of 1000 to 0.0001 make nu=0.5 infeasible"
    }
    return EXPECTED | (lopsided if isinstance(estimator, drop_in.NuSVC) else {})


@parametrize_with_checks(
    [getattr(drop_in, name)() for name in NAMES],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("check", EXPECTED)
def test_weights_equal_repeats_at_a_tight_tolerance(name, check):
    from sklearn.utils import estimator_checks

    options = {"nu": 0.2} if name == "NuSVC" else {}
    getattr(estimator_checks, check)(name, getattr(drop_in, name)(tol=1e-10, gamma=0.3, **options))


def plain(value):
    return value.toarray() if sparse.issparse(value) else value


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(
    ("name", "classes"), [*((name, 2) for name in NAMES), ("SVC", 4), ("NuSVC", 4)]
)
def test_attributes_and_signs_are_scikit_learns(name, classes, kernel, form):
    xs, y = wave(50) if "SVR" in name else blobs(50, classes, features=6, spread=1.5)
    xs = form(np.column_stack([xs, np.cos(np.arange(50.0)[:, None] * [1, 2, 3]) + 2]))
    assert getattr(drop_in, name)().get_params() == getattr(svm, name)().get_params()
    ours, theirs = (
        getattr(module, name)(kernel=kernel, tol=1e-8).fit(xs, y) for module in (drop_in, svm)
    )
    for attribute in dir(theirs):
        public = attribute.endswith("_") and not attribute.startswith(("_", "prob"))
        if public and attribute != "n_iter_" and hasattr(theirs, attribute):
            found, expected = (plain(getattr(model, attribute)) for model in (ours, theirs))
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=2e-3, err_msg=attribute)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    for shape in ("ovr", "ovo"):
        ours.decision_function_shape = theirs.decision_function_shape = shape
        method = "predict" if "SVR" in name else "decision_function"
        np.testing.assert_allclose(
            getattr(ours, method)(xs), getattr(theirs, method)(xs), rtol=1e-3, atol=2e-3
        )


def test_callable_and_precomputed_kernels_mean_what_they_do_there():
    xs, y = blobs(classes=3, spread=2)
    expected = cross_val_score(svm.SVC(kernel="linear"), xs, y)
    np.testing.assert_array_equal(
        cross_val_score(drop_in.SVC(kernel=lambda a, b: a @ b.T), xs, y), expected
    )
    np.testing.assert_array_equal(
        cross_val_score(drop_in.SVC(kernel="precomputed"), xs @ xs.T, y), expected
    )


def test_an_fsvm_kernel_is_tuned_by_name():
    xs, y = blobs(spread=2)
    ours = GridSearchCV(
        drop_in.SVC(kernel=f.radial_bias(1) + 0 * f.dot), {"kernel__sigma": [0.1, 2]}
    ).fit(xs, y)
    theirs = GridSearchCV(svm.SVC(), {"gamma": [100, 0.25]}).fit(xs, y)
    np.testing.assert_allclose(
        ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"]
    )
    assert ours.best_estimator_.kernel == f.radial_bias(2) + 0 * f.dot
    assert drop_in.SVC(kernel=f.spectrum(1)).fit(["aa", "ab", "cc", "cd"], [0, 0, 1, 1]).predict(
        ["ccc"]
    ) == [1]


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_close_to_libsvms(classes):
    xs, y = blobs(400, classes, spread=1.5)
    ours, theirs = (
        module.SVC(probability=True, random_state=0).fit(xs, y) for module in (drop_in, svm)
    )
    np.testing.assert_allclose(ours.predict_proba(xs), theirs.predict_proba(xs), atol=0.06)
    np.testing.assert_allclose(
        [ours.probA_, ours.probB_], [theirs.probA_, theirs.probB_], atol=0.25
    )
    assert not hasattr(drop_in.SVC(), "predict_proba")


def test_max_iter():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        model = drop_in.SVC(max_iter=3).fit(*blobs())
    assert (model.fit_status_, model.n_iter_.tolist()) == (1, [3])


@pytest.mark.parametrize("seed", [0, 1])
def test_class_weights_do_not_shift_probabilities(seed):
    xs, _ = blobs(500)
    y = xs[:, 0] + np.random.default_rng(seed).normal(size=500)
    model = drop_in.SVC(class_weight="balanced", probability=True).fit(xs, y > np.quantile(y, 0.9))
    assert model.predict_proba(xs)[:, 1].mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_class_of_one_has_probabilities(classes):
    xs, y = blobs(30, classes)
    y = np.where(y == y.max(), y.min(), y)
    y[0] = 9
    chances = drop_in.SVC(probability=True).fit(xs, y).predict_proba(xs)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("kernel", "form"),
    [
        (chi2_kernel, np.array),
        (lambda a, b: np.outer(a["x"], b["x"]), lambda xs: pd.DataFrame(xs, columns=[*"xyz"])),
        (lambda a, b: np.eye(9)[a[:, 0]] @ np.eye(9)[b[:, 0]].T, lambda xs: xs.astype(int)),
        (
            lambda a, b: np.array([[s.count(t[0]) * t.count(s[0]) for t in b] for s in a]),
            lambda xs: [str(int(x[0])) for x in xs],
        ),
    ],
)
def test_a_function_gets_what_scikit_learn_would_give_it(kernel, form):
    xs, y = blobs(40, 3)
    xs = form(np.abs(xs))
    ours, theirs = (module.SVC(kernel=kernel, tol=1e-8).fit(xs, y) for module in (drop_in, svm))
    ours.decision_function_shape = theirs.decision_function_shape = "ovo"
    np.testing.assert_allclose(ours.decision_function(xs), theirs.decision_function(xs), atol=1e-4)


def test_a_precomputed_matrix_is_not_kept():
    model = drop_in.SVC(kernel="precomputed", probability=True).fit(np.eye(400), np.arange(400) % 2)
    assert len(pickle.dumps(model)) < 200_000


def test_coef_is_read_only_and_as_sparse_as_the_data():
    xs, y = blobs()
    coef = drop_in.SVC(kernel=f.dot).fit(xs, y).coef_
    np.testing.assert_allclose(coef, drop_in.SVC(kernel="linear").fit(xs, y).coef_)
    assert not coef.flags.writeable
    rows, three = blobs(60, 3)
    ours = drop_in.SVC(kernel="linear", tol=1e-8).fit(sparse.csr_array(rows), three).coef_
    theirs = svm.SVC(kernel="linear", tol=1e-8).fit(rows, three).coef_
    np.testing.assert_allclose(ours.toarray(), theirs, atol=1e-4)
    wide = sparse.csr_array(([1.0, 1, 1], ([0, 1, 2], [0, 5, 10**8 - 1])))
    assert drop_in.SVC(kernel="linear").fit(wide, [0, 1, 2]).coef_.nnz == 6


@pytest.mark.parametrize("count", [2, 3])
def test_an_exact_zero_is_settled_as_scikit_learn_settles_it(count):
    xs, y, asked = [[-1], [1], [5]][:count], range(count), [[0], [3]]
    ours, theirs = (module.SVC(kernel="linear").fit(xs, y) for module in (drop_in, svm))
    np.testing.assert_array_equal(ours.predict(asked), theirs.predict(asked))


@pytest.mark.parametrize("setting", [{"gamma": 0.1}, {"degree": 2}, {"coef0": 1.0}])
def test_a_parameter_that_cannot_act_is_refused(setting):
    with pytest.raises(ValueError, match=r"has no effect.*kernel__sigma"):
        drop_in.SVR(kernel=f.radial_bias(1.0), **setting).fit(*blobs())
    with pytest.raises(ValueError, match="has no effect"):
        drop_in.NuSVC(kernel=lambda a, b: a @ b.T, **setting).fit(*blobs())


@pytest.mark.parametrize("kernel", [np.dot, lambda a, b: np.abs(a - b).sum()])
def test_a_function_of_two_points_is_sent_to_as_kernel(kernel):
    with pytest.raises(ValueError, match="as_kernel"):
        drop_in.SVC(kernel=kernel).fit(*blobs())


def test_a_fit_forgets_the_columns_of_the_one_before():
    xs, labels = blobs()
    machine = drop_in.SVR().fit(pd.DataFrame(xs).add_prefix("x"), labels)
    machine.set_params(kernel=f.spectrum(1)).fit(["ab", "cd", "ac"], [0, 1, 2])
    assert not {"feature_names_in_", "n_features_in_"} & set(vars(machine))


def test_negative_weights_earn_a_warning():
    with pytest.warns(UserWarning, match="negative weights are left out"):
        drop_in.SVC().fit(*blobs(), sample_weight=np.arange(120) - 5)


def test_probability_outlives_its_removal_from_scikit_learn():
    python(
        "-c",
        """
import inspect
from sklearn import base, svm
old = svm.SVC.__init__
def new(self, **options):
    assert "probability" not in options
    old(self, **options)
    del self.probability
kept = [p for p in inspect.signature(old).parameters.values() if p.name != "probability"]
new.__signature__, svm.SVC.__init__ = inspect.Signature(kept), new
del svm.SVC._parameter_constraints["probability"]
from fsvm.sklearn import SVC
model = base.clone(SVC(probability=True)).fit([[0], [1], [5], [6]], [0, 0, 1, 1])
assert model.predict_proba([[9]])[0, 1] > 0.5 and not hasattr(SVC(), "predict_proba")
""",
    )
