import enum
import itertools

import numpy as np
import pytest
from sklearn import svm
from support import blobs, dense_file, wave

import fsvm as f

KERNEL = f.radial_bias(2)  # gamma = 1/4
TASKS = [
    (f.svc, svm.SVC, {"C": 3}),
    (f.nu_svc, svm.NuSVC, {"nu": 0.4}),
    (f.svr, svm.SVR, {"C": 3, "epsilon": 0.2}),
    (f.nu_svr, svm.NuSVR, {"C": 3, "nu": 0.3}),
    (f.one_class, svm.OneClassSVM, {"nu": 0.2}),
]
every_task = pytest.mark.parametrize(
    ("task", "peer", "options"), TASKS, ids=lambda v: getattr(v, "__name__", "")
)


def problem_for(task, count, seed=0):
    return wave(count, seed) if task in (f.svr, f.nu_svr) else blobs(count, seed=seed, spread=2)


@every_task
@pytest.mark.parametrize("count", [50, 500, 1400])
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_libsvm(task, peer, options, count, weighted):
    xs, targets = problem_for(task, count, seed=count)
    weights = np.random.default_rng(0).uniform(0.2, 3, count) if weighted else None
    ours = task(KERNEL, tolerance=1e-6, **options)(xs, targets, weights)
    theirs = peer(gamma=1 / 4, tol=1e-7, **options).fit(xs, targets, weights)
    expected = getattr(theirs, "decision_function", theirs.predict)(xs)
    np.testing.assert_allclose(f.decision(ours, xs), expected, atol=5e-4)


@every_task
@pytest.mark.parametrize("count", [40, 1300])
def test_whole_weights_are_repeats_and_zero_is_absence(task, peer, options, count):
    (xs, targets), learn = problem_for(task, count), task(KERNEL, tolerance=1e-7, **options)
    weights = np.random.default_rng(0).integers(0, 4, count)
    repeated = learn(xs.repeat(weights, axis=0), targets.repeat(weights))
    np.testing.assert_allclose(
        f.decision(learn(xs, targets, weights), xs), f.decision(repeated, xs), atol=1e-5
    )


@pytest.mark.parametrize(
    ("name", "task", "options", "support", "bias", "figure"),
    [
        ("heart_scale", f.svc, {}, 132, -0.4245, 234 / 270),
        ("heart_scale", f.nu_svc, {}, 145, -0.2267, 229 / 270),
        ("heart_scale", f.one_class, {"nu": 0.1}, 37, -8.7132, None),
        ("housing_scale", f.svr, {"C": 10}, 489, 28.132, 16.675),
        ("housing_scale", f.nu_svr, {"C": 10}, 268, 29.674, 16.884),
    ],
)
def test_libsvms_figures(data, name, task, options, support, bias, figure):
    xs, targets = dense_file(data(f"libsvm/{name}"))
    model = task(f.radial_bias(13**0.5), **options)(xs, targets)
    assert (len(model.support), model.bias) == (support, pytest.approx(bias, abs=2e-3))
    metric = f.mean_squared_error if name == "housing_scale" else f.accuracy
    assert figure is None or metric(targets, f.predict(model, xs)) == pytest.approx(
        figure, abs=1e-3
    )


def test_a_zero_weight_shifts_no_row_number():
    model = f.svc(f.dot, C=10)([-9, -2, -1, 1, 2], [-1, -1, -1, 1, 1], [0, 1, 1, 1, 1])
    assert model.support.tolist() == [2, 3]
    np.testing.assert_allclose(f.decision(model, [-3, 0.5]), [-3, 0.5])


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("wrap", [lambda learn: learn, f.one_vs_all, f.calibrated, f.standardized])
def test_a_class_with_no_weight_is_absent(classes, wrap):
    (xs, labels), learn = blobs(80, classes), wrap(f.svc(KERNEL, tolerance=1e-7))
    weighted, absent = learn(xs, labels, labels != 1), learn(xs[labels != 1], labels[labels != 1])
    assert weighted.classes.tolist() == absent.classes.tolist()
    np.testing.assert_allclose(f.decision(weighted, xs), f.decision(absent, xs), atol=1e-4)


Colour = enum.Enum("Colour", "RED GREEN")


@pytest.mark.parametrize(
    "pair", [(1.2, 1.7), ("no", "yes"), (False, True), (1, "1"), ((0, 1), (1, 0)), tuple(Colour)]
)
def test_labels_keep_their_type(pair):
    predicted = f.predict(
        f.svc(f.dot)([0, 1, 5, 6], [pair[0]] * 2 + [pair[1]] * 2), [0, 6]
    ).tolist()
    assert predicted == list(pair) and list(map(type, predicted)) == list(map(type, pair))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5.0, 2: 0.3}])
def test_class_weights_and_votes_agree_with_libsvm(class_weight):
    xs, labels = blobs(200, 5, spread=2)
    labels = np.minimum(labels, 3)
    ours = f.svc(KERNEL, class_weight=class_weight, tolerance=1e-6)(xs, labels)
    theirs = svm.SVC(gamma=1 / 4, class_weight=class_weight, tol=1e-7).fit(xs, labels)
    np.testing.assert_array_equal(f.predict(ours, xs), theirs.predict(xs))
    np.testing.assert_allclose(f.decision(ours, xs), theirs.decision_function(xs), atol=1e-4)
    np.testing.assert_array_equal(ours.support, theirs.support_)
    with pytest.raises(ValueError, match="names 'zero'"):
        f.svc(KERNEL, class_weight={"zero": 2})(xs, labels)


def test_a_tie_of_votes_does_not_depend_on_row_order():
    xs, labels = (
        np.array([[0, 0], [0, 4], [3, -1], [7, 0], [5, 5], [2, 7]]),
        np.array(list("aabbcc")),
    )
    grid = np.array(list(itertools.product(np.linspace(0, 7, 90), repeat=2)))
    scores = f.decision(f.svc(f.dot, C=100, tolerance=1e-9)(xs, labels), grid)
    tied = (scores.round() == 1).all(axis=1)
    assert tied.any()
    for order in ([0, 1, 2, 3, 4, 5], [5, 3, 1, 4, 2, 0]):
        plain, broken = (
            f.svc(f.dot, C=100, tolerance=1e-9, break_ties=b)(xs[order], labels[order])
            for b in (False, True)
        )
        assert set(f.predict(plain, grid[tied])) == {"a"}
        np.testing.assert_array_equal(
            f.predict(broken, grid[tied]), plain.classes[scores[tied].argmax(axis=1)]
        )


def test_an_infeasible_nu_gives_the_largest_feasible_one():
    xs, labels = np.arange(14.0), [0] * 4 + [1] * 2 + [2] * 8
    with pytest.raises(ValueError, match=r"largest feasible nu here is 0\.4$"):
        f.nu_svc(KERNEL, nu=0.9)(xs, labels)
    assert f.nu_svc(KERNEL, nu=0.4)(xs, labels).report.converged


@pytest.mark.parametrize("task", [f.svr, f.nu_svr])
@pytest.mark.parametrize("kernel", [KERNEL, f.dot])
def test_a_constant_target(task, kernel, tmp_path):
    xs = wave(20)[0]
    f.save(task(kernel)(xs, np.full(20, 4.2)), tmp_path / "model")
    np.testing.assert_allclose(f.predict(f.load(tmp_path / "model"), xs + 1), 4.2)


def test_the_mean_of_three_nearly_equal_points_is_an_inlier():
    xs = np.array([[1, 1], [1 + 1e-7, 1], [1, 1 + 1e-7]])
    assert f.predict(f.one_class(KERNEL)(xs), [xs.mean(axis=0), *xs, [9, 9]]).tolist() == [
        1,
        1,
        1,
        1,
        -1,
    ]


def test_nu_svr_finds_the_tube_that_svr_would_need():
    xs, targets = wave()
    found = f.nu_svr(KERNEL, tolerance=1e-7)(xs, targets)
    given = f.svr(KERNEL, epsilon=found.epsilon, tolerance=1e-7)(xs, targets)
    np.testing.assert_allclose(f.predict(found, xs), f.predict(given, xs), atol=1e-5)


@pytest.mark.parametrize("kernel", [KERNEL, f.dot])
@pytest.mark.parametrize("classes", [2, 3])
def test_prediction_for_none_and_for_many(kernel, classes):
    xs, labels = blobs(60, classes)
    model = f.standardized(f.calibrated(f.svc(kernel)))(xs, labels)
    assert f.predict(model, np.empty((0, 3))).shape == f.predict(model, []).shape == (0,)
    np.testing.assert_allclose(
        f.probability(model, np.tile(xs, (150, 1)))[-60:], f.probability(model, xs)
    )
