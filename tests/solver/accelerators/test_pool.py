"""Fits on a pool near the margin, with its sizes scaled down so that 1,300 points are many."""

import warnings
from functools import cache
from itertools import count

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from support import all_coefficients, blobs, rbf_matrix, svc_gap, wave
from threadpoolctl import threadpool_limits

import fsvm as f
from fsvm._base import costs
from fsvm._base.errors import NoSolution
from fsvm.kernels.evaluation import euclid
from fsvm.matrix import pooled
from fsvm.matrix.cache import RowCache
from fsvm.solver.accelerators.pool import members, passes
from fsvm.solver.limits import Limits
from fsvm.solver.problem import state_at, state_of

COUNT = 1300
KERNEL = f.radial_bias(2.0)
GAMMA = 1 / 4
TASKS = {
    "svc": (f.svc, svm.SVC, {"C": 1.0}),
    "nu_svc": (f.nu_svc, svm.NuSVC, {"nu": 0.4}),
    "svr": (f.svr, svm.SVR, {"C": 1.0, "epsilon": 0.3}),
    "nu_svr": (f.nu_svr, svm.NuSVR, {"C": 1.0, "nu": 0.2}),
    "one_class": (f.one_class, svm.OneClassSVM, {"nu": 0.2}),
}
# This is too little memory to hold a pool's matrix.
LITTLE_MB = 0.01


@pytest.fixture(autouse=True)
def pools(monkeypatch):
    """Scales the sizes down, and lists the kind and the size of each pool. There must be some."""
    sizes = {"WORTH_A_POOL": 500, "FIRST_CHUNK": 100, "LARGEST_CHUNK": 400, "SMALL": 450}
    sizes |= {"SMALLEST_HELD_POOL": 50, "WORTH_A_TRIANGLE": 50, "WORTH_A_DUPLICATE_SEARCH": 500}
    for name, size in sizes.items():
        monkeypatch.setattr(costs, name, size)
    monkeypatch.setattr(members, "LEAST_SPARE", 20)
    seen = []
    for kind in (pooled.Held, pooled.Recomputed):

        def noted(self, chosen, change=kind.change_members):
            seen.append((type(self), len(chosen)))
            change(self, chosen)

        monkeypatch.setattr(kind, "change_members", noted)
    yield seen
    assert seen


@cache
def data_for(task):
    """Training points, their targets, and held-out points with theirs."""
    total = COUNT + 500
    xs, ys = wave(total) if "svr" in task else blobs(total, seed=1, spread=1.6)
    return xs[:COUNT], ys[:COUNT], xs[COUNT:], ys[COUNT:]


def fit(task, xs, ys, start=None, weights=None, kernel=KERNEL, **options):
    learner, _, defaults = TASKS[task]
    data = (xs,) if task == "one_class" else (xs, ys)
    return learner(kernel, **defaults | options)(*data, start=start, weights=weights)


def libsvm(task, xs, ys, weights=None, **options):
    """The decision function of LIBSVM's model."""
    _, estimator, defaults = TASKS[task]
    model = estimator(**{"gamma": GAMMA, "tol": 1e-4} | defaults | options)
    model.fit(xs, ys, sample_weight=weights)
    return model.predict if "svr" in task else model.decision_function


@cache
def expected_for(task):
    xs, ys, new, _ = data_for(task)
    return libsvm(task, xs, ys)(new)


def assert_agrees(model, points, expected):
    assert model.report.converged
    np.testing.assert_allclose(model.decision(points), expected, atol=0.01)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("cache_mb", "kind"), [(100, pooled.Held), (LITTLE_MB, pooled.Recomputed)])
def test_each_task_agrees_with_libsvm_on_each_kind_of_pool(task, cache_mb, kind, pools):
    xs, ys, new, _ = data_for(task)
    assert_agrees(fit(task, xs, ys, cache_mb=cache_mb), new, expected_for(task))
    assert {each for each, _ in pools} == {kind}
    assert len(pools) > 5
    assert max(size for _, size in pools) < 0.7 * COUNT * (2 if "svr" in task else 1)


@pytest.mark.parametrize("task", TASKS)
def test_weighted_rows_that_repeat_and_are_sorted_by_target(task):
    xs, ys, new, _ = data_for(task)
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 900, COUNT)
    rows = rows[np.argsort(ys[rows], kind="stable")]
    weights = rng.integers(1, 3, COUNT)
    model = fit(task, xs[rows], ys[rows], weights=weights)
    repeated = np.repeat(rows, weights)
    assert_agrees(model, new, libsvm(task, xs[repeated], ys[repeated])(new))


@pytest.mark.parametrize(
    ("task", "options"), [("svc", {"class_weight": {1: 200}}), ("nu_svc", {"nu": 0.004})]
)
def test_a_rare_class_that_the_first_chunks_lack(task, options):
    xs, _, new, _ = data_for(task)
    last_seen = np.random.default_rng(0).permutation(COUNT)[-4:]
    labels = np.where(np.isin(np.arange(COUNT), last_seen), 1, -1)
    xs = xs + 3 * (labels[:, None] > 0)
    expected = libsvm(task, xs, labels, tol=1e-7, **options)(new)
    assert_agrees(fit(task, xs, labels, **options), new, expected)


def gaussian(xs, ys):
    return rbf_matrix(xs, ys, GAMMA)


@pytest.mark.parametrize(
    ("kernel", "matrix", "form"),
    [
        (KERNEL, gaussian, sparse.csr_array),
        (f.vectorized(gaussian), gaussian, np.asarray),
        (KERNEL**2 + 0.1 * f.dot, lambda xs, ys: gaussian(xs, ys) ** 2 + 0.1 * xs @ ys.T, np.array),
    ],
    ids=["sparse", "vectorized", "composed"],
)
def test_other_kernels(kernel, matrix, form):
    xs, ys, new, _ = data_for("svc")
    expected = libsvm("svc", xs, ys, kernel=matrix)(new)
    assert_agrees(fit("svc", form(xs), ys, kernel=kernel), form(new), expected)


def with_many_features(xs):
    """Points at the same distances apart, whose kernel values are dear enough to be cached."""
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(300, xs.shape[1])))
    return xs @ rotation.T


@pytest.mark.parametrize(("task", "cache_mb"), [("svc", 100), ("svc", 1), ("nu_svr", 1)])
def test_cached_values_and_the_pool_stay_within_the_memory(task, cache_mb, monkeypatch):
    made = {RowCache: [], pooled.Held: []}
    for kind, instances in made.items():

        def noted(self, *arguments, make=kind.__init__, instances=instances, **options):
            make(self, *arguments, **options)
            instances.append(self)

        monkeypatch.setattr(kind, "__init__", noted)
    xs, ys, new, _ = data_for(task)
    model = fit(task, with_many_features(xs), ys, cache_mb=cache_mb)
    assert_agrees(model, with_many_features(new), expected_for(task))
    cached = sum(each.used for each in made[RowCache])
    held = max(each.buffer.nbytes for each in made[pooled.Held])
    assert 0 < cached <= cache_mb * 1e6 - held


def test_the_pool_and_the_cache_seldom_compute_the_same_value(monkeypatch):
    computed = []
    measure = type(euclid.DISTANCE)

    def counted(self, left, right, pair, block=measure.block):
        values = block(self, left, right, pair)
        computed.append(values.size if values.dtype == np.float32 else 0)
        return values

    monkeypatch.setattr(measure, "block", counted)
    monkeypatch.setattr(costs, "TILE_ROWS", 64)
    xs, ys, _, _ = data_for("svc")
    model = fit("svc", with_many_features(xs), ys, kernel=f.radial_bias(0.7))
    support = len(model.coefficients)
    # Each support vector must meet every point, and the matrix is symmetric.
    needed = support * COUNT - support**2 / 2
    assert sum(computed) < 1.6 * needed


@pytest.mark.parametrize("task", ["svc", "nu_svc", "one_class"])
def test_free_points_may_outnumber_the_largest_pool(task, monkeypatch, pools):
    monkeypatch.setattr(costs, "LARGEST_POOL", 120)
    xs, ys, new, _ = data_for(task)
    model = fit(task, xs[:600], ys[:600], kernel=f.radial_bias(1.0))
    assert_agrees(model, new, libsvm(task, xs[:600], ys[:600], gamma=1.0)(new))
    alpha = np.abs(model.coefficients)
    assert np.count_nonzero(alpha < alpha.max()) > 120 >= max(size for _, size in pools)


def test_a_hard_margin_is_found_if_there_is_one():
    xs, _, _, _ = data_for("svc")
    labels = np.where(xs[:, 0] > np.median(xs[:, 0]), 1, -1)
    xs = xs + np.outer(labels, [0.2, 0, 0])
    model = fit("svc", xs, labels, C=np.inf)
    beta = all_coefficients(model, COUNT)
    assert model.report.converged
    assert svc_gap(gaussian(xs, xs) @ beta, labels, beta, np.inf) <= 1e-3


def test_a_hard_margin_is_refused_if_there_is_none():
    xs, ys, _, _ = data_for("svc")
    with pytest.raises(NoSolution, match="no hard margin"):
        fit("svc", xs[:600, :1], ys[:600], C=np.inf)


@pytest.mark.parametrize("task", ["svc", "one_class", "nu_svc"])
def test_values_that_overflow_float32(task):
    xs, ys, _, _ = data_for(task)
    # The diagonal is ordinary, so the overflow is not foreseen.
    overflowing = f.vectorized(overflows_in_float32)
    assert_agrees(fit(task, xs, ys, kernel=overflowing), data_for(task)[2], expected_for(task))


def overflows_in_float32(xs, ys):
    values = gaussian(xs, ys).astype(xs.dtype)
    return values + (1e39 * (values < 0.01).astype(float)).astype(xs.dtype) * 0


@pytest.mark.parametrize("task", TASKS)
def test_a_start_changes_the_work_and_not_the_answer(task):
    xs, ys, new, _ = data_for(task)
    other = {"C": 3.0} if task in ("svc", "svr") else {"nu": 0.5}
    grown = fit(task, xs, ys, start=fit(task, xs[:300], ys[:300]))
    assert_agrees(grown, new, expected_for(task))
    assert_agrees(fit(task, xs, ys, start=fit(task, xs, ys, **other)), new, expected_for(task))
    again = fit(task, xs, ys, start=grown)
    assert_agrees(again, new, expected_for(task))
    assert again.report.pivots < grown.report.pivots / 2


def test_the_model_is_the_same_with_any_number_of_threads(monkeypatch):
    for name, size in {"WORTH_A_THREAD": 1, "WORTH_TILING": 1, "TILE_ROWS": 96}.items():
        monkeypatch.setattr(costs, name, size)
    xs, ys, _, _ = data_for("svc")
    models = []
    for thread_count in (1, 2):
        with threadpool_limits(thread_count):
            models.append(fit("svc", with_many_features(xs), ys))
    assert np.array_equal(*(all_coefficients(model, COUNT) for model in models))
    assert models[0].bias == models[1].bias


@pytest.mark.parametrize("task", ["svc", "nu_svr"])
@pytest.mark.parametrize("most", [0, 150])
def test_a_limit_on_pivots_gives_a_true_report(task, most):
    xs, ys, _, _ = data_for(task)
    with pytest.warns(f.ConvergenceWarning):
        model = TASKS[task][0](KERNEL).with_options(max_pivots=most)(xs, ys)
    assert (model.report.status, model.report.pivots) == ("depth", most)
    assert 1e-3 < model.report.kkt_gap < np.inf
    assert model.coefficients.sum() == pytest.approx(0, abs=1e-9)


@pytest.fixture
def stopped(monkeypatch, press_ctrl_c):
    """Fits until the clock has been read so many times, when time is up or Ctrl-C is pressed."""

    def stopped_fit(task, xs, ys, readings, ctrl_c=False, **options):
        ticks = count(1)

        def is_out_of_time(self):
            reading = next(ticks)
            if reading == readings and ctrl_c:
                press_ctrl_c()
            return reading >= readings

        with monkeypatch.context() as patch, warnings.catch_warnings(action="ignore"):
            patch.setattr(Limits, "is_out_of_time", property(is_out_of_time))
            try:
                return fit(task, xs, ys, **options)
            except f.Interrupted as interrupted:
                return interrupted.model

    return stopped_fit


def loss(task, decisions, targets):
    """The mean error of a regression, or the share of a classifier's answers that are wrong."""
    if "svr" in task:
        return np.abs(decisions - targets).mean()
    return np.mean(np.sign(decisions) != targets)


def objective(task, model, xs, ys):
    """The dual objective of the model's coefficients, by the textbook's formula."""
    beta = model.coefficients
    vectors = xs[model.support]
    linear = 0 if task in ("nu_svc", "one_class") else beta @ ys[model.support]
    tube = model.epsilon * np.abs(beta).sum() if task == "svr" else 0
    return linear - tube - beta @ gaussian(vectors, vectors) @ beta / 2


@pytest.mark.parametrize("task", TASKS)
def test_a_stopped_fit_is_about_as_good_as_an_exact_fit_to_the_rows_seen(task, stopped):
    xs, ys, new, truth = data_for(task)
    order = np.random.default_rng(0).permutation(COUNT)
    sizes = set()
    for turn, readings in enumerate([1, 4, 9, 16, 30]):
        ctrl_c = turn % 2 == 1
        model = stopped(task, xs, ys, readings, ctrl_c)
        if model.report.converged:
            break
        assert model.report.status == ("interrupted" if ctrl_c else "time_limit")
        assert model.report.kkt_gap > 1e-3
        if "svr" not in task:
            assert model.report.objective == pytest.approx(objective(task, model, xs, ys), rel=1e-3)
        last_place = np.argsort(order)[model.support].max()
        size = next(size for size in (100, 200, 400, 800, COUNT) if last_place < size)
        assert size == COUNT or f"{size / COUNT:.1%} of the rows" in model.report.advice
        sizes.add(size)
        exact = libsvm(task, xs[order[:size]], ys[order[:size]])(new)
        if task == "one_class":
            # Its decisions are nearly flat inside the boundary, so their signs are a poor test.
            assert np.abs(model.decision(new) - exact).mean() < 0.1 * abs(model.bias)
        else:
            assert loss(task, model.decision(new), truth) < loss(task, exact, truth) + 0.05
        assert np.std(model.decision(new)) == pytest.approx(np.std(exact), rel=0.35)
    assert len(sizes) >= 3


@pytest.mark.parametrize("task", ["nu_svc", "nu_svr", "one_class"])
def test_repeated_rows_are_taken_in_by_chunks_too(task, stopped):
    xs, ys, _, _ = data_for(task)
    rng = np.random.default_rng(0)
    model = stopped(task, xs[rng.integers(0, COUNT, COUNT)], ys, readings=1)
    assert 0 < len(model.support) < 150


@pytest.mark.parametrize("task", TASKS)
def test_a_stopped_fit_resumes(task, stopped):
    xs, ys, new, _ = data_for(task)
    first = stopped(task, xs, ys, readings=6)
    assert not first.report.converged
    # A task with a ν must first add weight to make up its sums, which changes the model.
    if task in ("svc", "svr"):
        at_once = stopped(task, xs, ys, readings=1, start=first)
        np.testing.assert_allclose(at_once.decision(new), first.decision(new), atol=0.1)
    assert_agrees(fit(task, xs, ys, start=first), new, expected_for(task))


@pytest.mark.parametrize("task", ["svc", "nu_svc", "one_class"])
def test_the_progress_bar_fills(task, capsys):
    fit(task, *data_for(task)[:2], progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_search_on_a_shared_matrix_finds_the_best_model(pools):
    xs, ys, _, _ = data_for("svc")
    search = f.grid_search(
        lambda C: f.svc(KERNEL, C=C, cache_mb=2), {"C": [1e-3, 1.0]}, xs, ys, folds=2
    )
    # Each of the five fits changes its pool several times.
    assert len(pools) > 20
    assert_agrees(search.model, data_for("svc")[2], expected_for("svc"))


def test_one_against_all_on_a_shared_matrix():
    xs, labels = blobs(COUNT, classes=3)
    model = f.one_vs_all(f.svc(KERNEL, cache_mb=2))(with_many_features(xs), labels)
    expected = [libsvm("svc", xs, labels == label)(xs) for label in range(3)]
    assert_agrees(model, with_many_features(xs), np.transpose(expected))


def test_weight_that_early_chunks_have_no_room_for_is_added_later():
    xs, ys, _, _ = data_for("one_class")
    weights = np.ones(COUNT)
    weights[np.random.default_rng(0).permutation(COUNT)[-300:]] = 50
    model = fit("one_class", xs, ys, weights=weights)
    assert model.report.converged
    assert model.coefficients.sum() == pytest.approx(0.2 * weights.sum())


def test_a_stopped_fit_keeps_the_classes_in_balance_if_one_is_yet_to_come(stopped):
    xs, _, _, _ = data_for("nu_svc")
    labels = np.full(COUNT, -1)
    labels[np.random.default_rng(0).permutation(COUNT)[-100:]] = 1
    model = stopped("nu_svc", xs, labels, readings=1, nu=0.1)
    assert model.report.status == "time_limit"
    assert model.coefficients.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("form", "cache_mb"), [(np.asarray, 100), (with_many_features, 0.5)])
def test_after_each_pass_every_error_is_true(task, form, cache_mb, monkeypatch):
    """The pool's own errors are not computed again, so they must have followed every move."""
    drifts = []

    def compared(problem, beta, errors, pivots):
        drifts.append(np.abs(errors - state_at(problem, beta).errors).max())
        return state_of(problem, beta, errors, pivots)

    monkeypatch.setattr(passes, "state_of", compared)
    xs, ys, _, _ = data_for(task)
    # Early chunks have no room for their share of a ν's sum, which is then added after the growth.
    weights = np.ones(COUNT)
    weights[np.random.default_rng(0).permutation(COUNT)[-300:]] = 50
    fit(task, form(xs), ys, weights=weights, cache_mb=cache_mb)
    assert 0 < max(drifts) < 0.01
