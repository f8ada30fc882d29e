import inspect
import math
import pickle

import numpy as np
import pytest
from returns.maybe import Some
from support import blobs

import fsvm as f

XS, LABELS = blobs(40)
POST = f.Parameters(C=5.0, tolerance=0.001, depth=20)


def test_the_sevens(sevens):
    kernel = f.radial_bias(10.0)
    model = f.smo(*sevens[0], kernel, POST)
    classify = f.classifier(kernel, model)
    assert f.evaluate(classify, sevens[0]) == (1, 1)
    assert f.evaluate(classify, sevens[1]) == (85 / 98, 885 / 895)
    assert len(model.support) == 150 and abs(model.coefficients).max() < 5
    assert model.bias == pytest.approx(-1.12843, abs=1e-3)
    assert model.report.objective == pytest.approx(84.23385, abs=5e-5)


def test_everything_curries_and_shows_its_signature():
    model = f.smo(XS)(LABELS)(f.dot)(POST)
    assert model.report == f.smo(XS, LABELS)(kernel=f.dot, parameters=POST).report
    classify = pickle.loads(pickle.dumps(f.classifier(f.dot)(model)))
    assert classify(XS[0]) == f.classifier(f.dot, model, XS[0])
    assert classify(list(XS[0])) == pytest.approx(f.weights(model) @ XS[0] + model.bias)
    right = f.accuracy(LABELS)(pickle.loads(pickle.dumps(f.predict(model)))(XS))
    assert f.quality(classify)(zip(XS, LABELS, strict=True)) == right
    assert list(inspect.signature(f.smo).parameters) == [
        "dataset",
        "labels",
        "kernel",
        "parameters",
    ]


def test_a_plain_function_gives_the_built_ins_model():
    def kernel(x, y):
        return f.rbf(4, f.dist(x, y))

    ours, built_in = (
        f.smo(XS.tolist(), LABELS.tolist(), k, POST) for k in (kernel, f.radial_bias(2))
    )
    assert f.classifier(kernel, ours)(XS[0]) == pytest.approx(
        f.decision(built_in, XS[:1])[0], abs=2e-3
    )


def test_depth_limits_passes_and_the_run_says_so():
    with pytest.warns(f.ConvergenceWarning, match="depth") as caught:
        report = f.smo(*blobs(200, spread=4), f.dot, f.Parameters(1000, depth=1)).report
    assert (report.converged, report.status, report.pivots) == (False, "depth", 200)
    assert caught[0].filename == __file__


def test_the_callers_arrays_stay_their_own():
    xs, labels = XS.copy(), LABELS.copy()
    model = f.smo(xs, labels, f.radial_bias(2), POST)
    np.testing.assert_array_equal(xs, XS)
    xs[:], labels[:] = 0, 0
    np.testing.assert_array_equal(model.support_vectors, XS[model.support])
    for copy in (model, pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match="read-only"):
            copy.coefficients[0] = 1


def test_margin_and_slacks_give_the_primal_cost():
    for kernel in (f.dot, f.radial_bias(2)):
        model = f.svc(kernel, C=2, tolerance=1e-8)(XS, LABELS)
        cost = 2 / f.margin(model) ** 2 + 2 * f.slacks(model, XS, LABELS).sum()
        assert cost == pytest.approx(model.report.objective)


def trained(kernel=f.dot):
    return f.smo(XS, LABELS, kernel, POST)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: f.smo([[0], [math.nan]], [1, -1], f.dot, POST), "NaN.*row 1"),
        (lambda: f.smo([[0, 1], [1]], [1, -1], f.dot, POST), "ragged"),
        (lambda: f.smo([[0], [1]], [1, -1, 1], f.dot, POST), "2 points, but 3 labels"),
        (lambda: f.smo([], [], f.dot, POST), "no points"),
        (lambda: f.smo([[0], [1]], [1, 1], f.dot, POST), "two classes"),
        (lambda: f.smo([[0], [1]], [0, 1], f.dot, POST), r"\+1 or -1, not 0"),
        (lambda: f.smo([[0], [1]], ["a", "b"], f.dot, POST), r"\+1 or -1, not 'a'"),
        (lambda: f.smo([[0], [1]], [1, math.nan], f.dot, POST), "NaN"),
        (lambda: f.smo(XS, LABELS, f.dot, 5.0), "Parameters"),
        (lambda: f.Parameters(0), "C must be positive"),
        (lambda: f.Parameters(1, depth=0), "depth"),
        (lambda: trained(f.radial_bias), "missing its parameter"),
        (lambda: trained(f.rbf(0.5)), "not a kernel; use radial_bias"),
        (lambda: trained("rbf"), "function of two points"),
        (lambda: trained(lambda x: 1.0), "two points"),
        (lambda: f.classifier(f.dot, trained())([1, 2]), "3 features, but got 2"),
        (lambda: f.predict(trained(f.gaussian(1)), [1, 2, 3]), "wrap it in a list"),
        (lambda: f.predict(trained(), [[1, 2, math.inf]]), "infinity"),
        (lambda: f.classifier(f.cosine, trained()), "trained with the kernel dot"),
        (lambda: f.weights(trained(f.cosine)), "dot"),
        (lambda: f.predict(f.svc(f.dot), XS), "trained model"),
        (lambda: f.one_vs_all(f.svc), "expected a learner"),
        (lambda: f.probability(trained(), XS), "calibrated"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_rule_need_not_know_when_to_stop_but_must_return_a_maybe():
    task = *blobs(80, spread=2), f.radial_bias(2.0), f.Parameters(1.0)

    def widest(problem, state):
        return f.Candidate(state.rising.argmin(), state.falling.argmax())

    *_, last = f.steps(*task, select=lambda *both: Some(widest(*both)))
    assert last.pivots < 500 and f.to_model(f.dual_problem(*task), last).report.converged
    with pytest.raises(TypeError, match=r"must return Some\(Candidate"):
        list(f.steps(*task, select=widest))


def test_simple_smo_says_why_it_gave_up(sevens):
    with pytest.warns(f.ConvergenceWarning, match="20 points in a row"):
        f.simple_smo(*sevens[0], f.radial_bias(10.0), f.Parameters(5.0, depth=20))
