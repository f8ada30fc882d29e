"""The playground's Python, outside the browser, against closed forms and LIBSVM."""

import json
import re

import numpy as np
import pytest
import views
from sklearn.svm import SVC
from views.scene import GRID

import fsvm
from fsvm import datasets

RULES = ["gain", "platt", "simple"]
SETTINGS = {"C": 2, "kernel": "radial_bias(1.5)", "w1": 1, "w2": 0.3, "b": -2.5, "rule": "gain"}


def ask(question, points, details=None, **settings):
    scene = {"points": points, "step": 0} | SETTINGS | settings
    request = {"question": question, "scene": scene, "details": details or {}}
    return views.answer(json.dumps(request))


def taken(name, count):
    return ask("take", [], {"name": name, "count": count})["points"]


def arrays(points, held_out=False):
    chosen = [each for each in points if each["heldOut"] == held_out]
    xs = np.array([[each["x"], each["y"]] for each in chosen])
    return xs, np.array([each["label"] for each in chosen])


def printed_by(program, capsys):
    exec(program, {})
    return capsys.readouterr().out


def numbers_in(text):
    return [float(each) for each in re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?", text)]


NOISY = taken("noisy", 40)


@pytest.mark.parametrize("name", ["tight", "loose", "noisy", "circle"])
def test_the_sets_are_the_posts_with_a_quarter_of_each_class_held_out(name):
    points = taken(name, 100)
    xs, labels = (part[:100] for part in getattr(datasets, name)())
    assert np.allclose([[each["x"], each["y"]] for each in points], xs / 25, atol=0.005)
    assert [each["label"] for each in points] == labels.tolist()
    _, held_out = arrays(points, held_out=True)
    assert all(abs((held_out == each).sum() - (labels == each).sum() / 4) < 1 for each in (-1, 1))


@pytest.mark.parametrize("seed", range(5))
def test_a_line_by_hand_has_the_textbooks_objective_and_never_beats_libsvm(seed, capsys):
    w1, w2, b, C = np.random.default_rng(seed).uniform([-2, -2, -6, 0.1], [2, 2, 6, 20]).tolist()
    answer = ask("margin", NOISY, w1=w1, w2=w2, b=b, C=C)
    xs, labels = arrays(NOISY)

    def primal(w, b):
        slacks = np.maximum(0, 1 - labels * (xs @ w + b))
        return slacks, w @ w / 2 + C * slacks.sum()

    yours, best = answer["yours"], answer["optimum"]
    slacks, objective = primal(np.array([w1, w2]), b)
    assert yours["slacks"] == pytest.approx(slacks)
    assert yours["objective"] == pytest.approx(objective)
    assert yours["margin"] == pytest.approx(2 / np.hypot(w1, w2))
    assert answer["decisions"] == pytest.approx(GRID @ [w1, w2] + b)
    peer = SVC(kernel="linear", C=C, tol=1e-9).fit(xs, labels)
    assert best["objective"] == pytest.approx(primal(peer.coef_[0], peer.intercept_[0])[1], 1e-4)
    assert best["objective"] < objective
    shown = [each[name] for each in (yours, best) for name in ("margin", "objective")]
    assert numbers_in(printed_by(answer["program"], capsys)) == pytest.approx(shown)


def test_the_kernel_view_is_libsvms_model_of_the_training_points_alone(capsys):
    answer = ask("kernel", NOISY)
    peer = SVC(gamma=1.5**-2, C=2, tol=1e-8).fit(*arrays(NOISY))
    assert answer["decisions"] == pytest.approx(peer.decision_function(GRID), abs=5e-3)
    assert np.flatnonzero(answer["alphas"]).tolist() == sorted(peer.support_)
    score = answer["heldOut"]
    assert 0 < score["accuracy"] == peer.score(*arrays(NOISY, held_out=True)) < 1
    for place in score["wrong"]:
        point = NOISY[place]
        assert point["heldOut"] and peer.predict([[point["x"], point["y"]]]) != point["label"]
    shown = [len(peer.support_), answer["margin"], score["right"] / score["count"]]
    assert numbers_in(printed_by(answer["program"], capsys)) == pytest.approx(shown)


@pytest.mark.parametrize("question", ["tune", "margin", "steps"])
def test_held_out_points_reach_no_fit_and_no_tuning(question):
    spoilt = [
        each | {"label": -each["label"], "x": 0} if each["heldOut"] else each for each in NOISY
    ]
    answers = (ask(question, points, kernel="radial_bias(0.05)") for points in (NOISY, spoilt))
    np.testing.assert_equal(*answers)


def test_tuning_mends_a_width_that_is_far_too_small():
    points = taken("circle", 100)
    tuned = ask("tune", points, kernel="radial_bias(0.02)")
    before = ask("kernel", points, kernel="radial_bias(0.02)")
    after = ask("kernel", points, kernel=tuned["kernel"], C=tuned["C"])
    assert after["heldOut"]["accuracy"] > before["heldOut"]["accuracy"] + 0.1


@pytest.mark.parametrize("rule", RULES)
def test_a_run_rises_pair_by_pair_to_libsvms_optimum_and_can_be_walked_back(rule, capsys):
    end = ask("steps", NOISY, rule=rule, step=10**6)
    assert (end["candidate"], end["pivoted"], end["pair"]) == ("<Nothing>", None, None)
    assert np.diff(end["objectives"]).min() > 0 and len(end["objectives"]) == end["step"] + 1
    xs, labels = arrays(NOISY)
    peer = SVC(gamma=1.5**-2, C=2, tol=1e-8).fit(xs, labels)
    assert np.array(end["betas"])[peer.support_] == pytest.approx(peer.dual_coef_[0], abs=0.05)
    assert printed_by(end["program"], capsys).endswith("<Nothing>\n<Nothing>\n")
    assert end["optimum"] == pytest.approx(end["objectives"][-1], 1e-4)

    later, earlier = (ask("steps", NOISY, rule=rule, step=step) for step in (4, 3))
    assert earlier["nextBetas"] == later["betas"]
    moved = np.flatnonzero(np.subtract(later["betas"], earlier["betas"]))
    assert moved.tolist() == sorted(earlier["pair"])
    objective, *results = printed_by(earlier["program"], capsys).splitlines()
    assert numbers_in(objective) == pytest.approx(earlier["objectives"][-1:])
    assert results == [earlier["candidate"], earlier["pivoted"]]


def test_a_run_that_would_be_very_long_is_cut_short(monkeypatch):
    monkeypatch.setattr(views.steps, "MOST_PIVOTS", 7)
    answer = ask("steps", NOISY, step=10**6)
    assert answer["step"] == answer["mostPivots"] == 7 and answer["pair"]


@pytest.mark.parametrize("rule", RULES)
def test_the_source_that_is_shown_is_the_packages_own(rule):
    sources = ask("steps", NOISY, rule=rule)["sources"]
    solver = fsvm.solver
    package = "".join(map(views.steps.inspect.getsource, [solver.steps, solver.rules]))
    for source in sources.values():
        lines = [line for line in source.splitlines() if not line.startswith("# fsvm.solver.")]
        assert all(line.strip() in package for line in lines)
    assert "return Some(Candidate(" in sources["rule"] and ".bind(" in sources["pivot"]


@pytest.mark.parametrize(
    "kernel",
    [
        "polynomial(2) + 2 * laplacian(0.5).named('far') + 1",
        "matern(1, nu=inf) * periodic(periodicity=3) ** 2",
        "normalized(sigmoid(0.1, coef0=3)).on(scaled([1, 2])) + chi_squared().on(columns(0))",
        "rational_quadratic().on(polynomial(2))",
    ],
)
def test_every_parameter_has_a_slider_that_sets_it(kernel, capsys):
    sliders = ask("sliders", [], {"changes": {}}, kernel=kernel)["sliders"]
    names = list(views.settings.kernel_in(kernel).parameters)
    assert [each["name"] for each in sliders] == names
    for slider in sliders:
        value = 10 ** slider["high"] if slider.get("logarithmic") else slider["high"]
        changed = ask("sliders", [], {"changes": {slider["name"]: value}}, kernel=kernel)
        assert views.settings.kernel_in(changed["expression"]).parameters[slider["name"]] == value
    assert "held out" in printed_by(ask("kernel", NOISY, kernel=kernel)["program"], capsys)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        ("radial_bias(", "never closed"),
        ("radial_bias(-1)", "sigma must be positive"),
        ("spectrum(2)", "compares strings"),
        ("dot - cosine", "not a kernel"),
        ("exponential(exponential(dot))", "overflows"),
        ("__import__('pathlib').Path('ran').touch()", "not allowed"),
        ("dot + " * 1000, "longer than 2000 characters"),
    ],
)
def test_a_bad_kernel_gets_a_sentence_and_is_never_run(kernel, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answer = ask("sliders", NOISY, {"changes": {}}, kernel=kernel)
    assert list(answer) == ["error"] and cause in answer["error"]
    assert not list(tmp_path.iterdir())


def test_typed_text_never_reaches_a_program():
    for view in ("kernel", "steps"):
        assert "surprise" not in ask(view, NOISY, kernel="dot # surprise")["program"]


@pytest.mark.parametrize("question", ["margin", "kernel", "steps", "tune"])
def test_no_points_and_one_class_say_what_to_add(question):
    assert "no points to train on" in ask(question, [])["error"]
    one_class = [each | {"heldOut": each["label"] < 0} for each in NOISY]
    assert "Add a point of −1" in ask(question, one_class)["error"]


def test_too_few_points_to_hold_out_are_refused():
    assert "at least 4" in ask("hold_out", NOISY[:5])["error"]


def test_a_fit_that_stopped_short_says_so():
    circle = taken("circle", 40)
    assert "Try a smaller C" in ask("margin", circle, C=1e12)["warning"]
    # Steps shows no such fit, and so has no optimum to draw and nothing to warn of.
    answer = ask("steps", circle, kernel="dot", C=1e16)
    assert (answer["optimum"], answer["warning"]) == (None, "")


def test_where_no_line_helps_the_best_w_is_zero():
    best = ask("margin", taken("circle", 100))["optimum"]
    assert (best["w1"], best["w2"], best["margin"]) == (0, 0, np.inf)


@pytest.mark.parametrize(
    ("kernel", "is_true"),
    [("polynomial(2, coef0=-4)", False), ("sigmoid(1)", False), ("dot**5 + gaussian(99)", True)],
)
def test_a_function_that_is_no_true_kernel_gets_a_caution(kernel, is_true):
    assert (ask("sliders", [], {"changes": {}}, kernel=kernel)["caution"] == "") == is_true
