"""The playground in Chromium. Its numbers are checked against fsvm's, in this process.

These tests download nothing. They take Pyodide from the built folder that FSVM_PLAYGROUND names,
and all the rest from this checkout.
"""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from assemble import assemble
from driving import CHROMIUM, address, browsing, fields_of, follow, pixel_of, settle
from toolz import nth

import fsvm
from fsvm import datasets

if CHROMIUM is None:
    pytest.skip("Chromium is not installed", allow_module_level=True)
if "FSVM_PLAYGROUND" not in os.environ:
    pytest.skip("FSVM_PLAYGROUND does not name a built playground", allow_module_level=True)
expect = pytest.importorskip("playwright.sync_api", reason="it needs the browser extra").expect
expect.set_options(timeout=60_000)

POINTS = (datasets.noisy(seed=3)[0][:48] / 25).round(2)
LABELS = datasets.noisy(seed=3)[1][:48]
TRAINING = POINTS[:36], LABELS[:36]
HELD_OUT = range(36, 48)
FOUR = [[1, 1], [1, 2], [3, 2], [3, 3]], [-1, -1, 1, 1]
RULES = {"gain": fsvm.identify_candidate, "platt": fsvm.platt_rule(), "simple": fsvm.simple_rule()}


def scene(**settings):
    return address(POINTS, LABELS, HELD_OUT, **settings)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A browser, and the playground's address, which is deep in a site as a teacher's would be."""
    root = tmp_path_factory.mktemp("site")
    folder = root / "my course" / "svm"
    shutil.copytree(Path(os.environ["FSVM_PLAYGROUND"], "parts"), folder / "parts")
    assemble(folder)
    with browsing(root) as (browser, origin):
        yield browser, f"{origin}my%20course/svm/"


class Visit:
    """A window of its own, with a record of all that it requested and of all its errors."""

    def __init__(self, site, **options):
        browser, self.home = site
        self.requests, self.errors = [], []
        self.context = browser.new_context(**options)
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.page.on("pageerror", self.errors.append)
        self.page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def check(self):
        assert self.requests and all(each.startswith(self.home) for each in self.requests)
        assert not self.errors


@pytest.fixture(scope="module")
def loaded(site):
    visit = Visit(site)
    visit.page.goto(visit.home)
    settle(visit.page)
    return visit


@pytest.fixture
def page(loaded):
    """A page with Python loaded. After every test, nothing must have left the site or failed."""
    loaded.errors.clear()
    loaded.page.set_viewport_size({"width": 1280, "height": 900})
    follow(loaded.page, scene())
    loaded.page.get_by_label("Add +1").check()
    yield loaded.page
    loaded.check()


@pytest.fixture
def phone(site):
    visit = Visit(site, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    yield visit
    visit.context.close()


def number(page, selector):
    return float(page.locator(selector).text_content().replace("−", "-").removesuffix("%"))


def expect_address(page, name, value):
    """The address is written a moment after a quick series of changes."""
    expect(page).to_have_url(re.compile(f"[#&]{name}={re.escape(value)}(&|$)"))


def classes_drawn(page, places):
    """The class whose colour each place has: +1 for orange, and −1 for blue."""
    script = """(places) => places.map(([x, y]) => {
        const canvas = document.getElementById("regions");
        const at = [(x / 4) * canvas.width, (1 - y / 4) * canvas.height];
        const [red, , blue] = canvas.getContext("2d").getImageData(...at, 1, 1).data;
        return Math.abs(red - blue) < 10 ? 0 : Math.sign(red - blue);
    })"""
    return np.array(page.evaluate(script, places.tolist()))


def assert_draws(page, model):
    places = np.random.default_rng(0).uniform(0.05, 3.95, (300, 2))
    decisions = model.decision(places)
    is_clear_of_lines = np.abs(np.abs(decisions)[:, None] - [0, 1]).min(axis=1) > 0.1
    assert is_clear_of_lines.sum() > 50
    drawn = classes_drawn(page, places[is_clear_of_lines])
    assert drawn.tolist() == np.sign(decisions[is_clear_of_lines]).tolist()


def assert_shows(page, kernel, C=1.0):
    model = fsvm.svc(kernel, C=C)(*TRAINING)
    expect(page.locator("#program")).to_contain_text(f"svc({kernel}, C={float(C)})")
    accuracy = fsvm.accuracy(LABELS[36:], model(POINTS[36:]))
    assert number(page, "#accuracy") == pytest.approx(100 * accuracy, abs=0.05)
    assert number(page, "#width") == pytest.approx(fsvm.margin(model), abs=2e-3)
    assert number(page, "#support") == page.locator("#over .ring").count() == len(model.support)
    assert page.locator("#over .cross").count() == round(12 * (1 - accuracy))
    assert_draws(page, model)


def drag(page, start, end):
    page.mouse.move(*pixel_of(page, *start))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, *end), steps=5)
    page.mouse.up()
    settle(page)


def type_into(page, label, text):
    page.get_by_role("spinbutton" if "typed" in label else "textbox", name=label).fill(str(text))
    page.keyboard.press("Enter")


def test_all_that_python_needs_comes_from_the_pages_own_folder(loaded):
    """The worker's requests are seen too, so one for another host would be."""
    names = {each.removeprefix(loaded.home) for each in loaded.requests}
    assert {"worker.js", "parts/pyodide.asm.wasm", "parts/packages.zip", "fsvm.zip"} <= names
    loaded.check()


def test_a_line_by_hand_and_the_optimum(page):
    follow(page, scene(view="margin", C=3))
    for name, value in (("w₁", 0.8), ("w₂", 1.1), ("b", -3.5)):
        type_into(page, f"{name}, typed", value)
    settle(page)
    points, labels = TRAINING
    slacks = np.maximum(0, 1 - labels * (points @ [0.8, 1.1] - 3.5))
    yours, best = (f"[data-number=objective] td:nth-of-type({column})" for column in (1, 2))
    assert number(page, yours) == pytest.approx(1.85 / 2 + 3 * slacks.sum(), abs=1e-3)
    tags = page.locator("#under .tag").all_text_contents()
    assert list(map(float, tags)) == pytest.approx(slacks[slacks > 0], abs=0.0051)

    expect(page.locator(best)).to_be_hidden()
    page.get_by_label("Compare with the optimum").check()
    model = fsvm.svc(fsvm.dot, C=3, tolerance=1e-8)(*TRAINING)
    assert number(page, best) == pytest.approx(model.report.objective, abs=1e-3)
    page.get_by_role("button", name="Move my line").click()
    settle(page)
    assert number(page, yours) == number(page, best)
    assert_draws(page, model)


def test_the_diamonds_move_and_turn_the_line(page):
    follow(page, address(*FOUR, view="margin", w1=2, w2=0, b=-4))
    drag(page, (2, 2), (1.5, 3))
    drag(page, (2, 3), (1.5, 3.5))
    line = [number(page, f"[data-number={name}] td >> nth=0") for name in ("w1", "w2", "b")]
    assert line == pytest.approx([0, 2, -6], abs=0.15)


def test_a_typed_kernel_its_sliders_and_its_python(page, capsys):
    assert_shows(page, fsvm.radial_bias(1.0))
    type_into(page, "Kernel", "polynomial(2,gamma=.2)+2*gaussian(1)")
    kernel = fsvm.polynomial(2, gamma=0.2) + 2 * fsvm.gaussian(1)
    assert_shows(page, kernel)
    assert page.locator("#kernel-sliders label").all_text_contents() == list(kernel.parameters)

    page.get_by_role("slider", name="sigma").fill("-0.3")
    page.get_by_role("slider", name="degree").press("ArrowRight")
    page.get_by_role("slider", name="C", exact=True).fill("0.5")
    moved = kernel.replace(sigma=0.5, degree=3)
    assert_shows(page, moved, C=3.2)
    expect(page.locator("#expression")).to_have_value(repr(moved))
    exec(page.locator("#program").text_content(), {})
    assert f"support vectors {number(page, '#support'):.0f} " in capsys.readouterr().out


def test_tuning_finds_what_fsvm_does_on_the_training_points_and_back_undoes_it(page):
    follow(page, scene(kernel="radial_bias(0.05)"))
    page.get_by_role("button", name="Tune").click()
    expect(page.locator("#tuning")).to_contain_text("loss fell")
    tuning = fsvm.tune(fsvm.svc(fsvm.radial_bias(0.05)), *TRAINING)
    fields = fields_of(page.url)
    sigma = float(re.fullmatch(r"radial_bias\((.*)\)", fields["kernel"])[1])
    assert {"sigma": sigma, "C": float(fields["C"])} == pytest.approx(tuning.parameters, rel=0.1)
    assert_shows(page, fsvm.radial_bias(sigma), float(fields["C"]))
    page.go_back()
    expect(page.locator("#expression")).to_have_value("radial_bias(0.05)")


@pytest.mark.parametrize("rule", RULES)
def test_steps_go_forwards_and_backwards_through_fsvms_own_states(page, rule):
    follow(page, scene(view="steps", C=0.5))
    page.get_by_label("Rule").select_option(rule)
    task = *TRAINING, fsvm.radial_bias(1.0), fsvm.Parameters(0.5)
    problem = fsvm.dual_problem(*task)
    for button, step in [("Start", 0), ("Step", 1), ("Step", 2), ("Step", 3), ("Back", 2)]:
        page.get_by_role("button", name=button, exact=True).click(force=True)
        settle(page)
        state = nth(step, fsvm.steps(*task, select=RULES[rule]))
        candidate = RULES[rule](problem, state)
        assert page.locator("#candidate").text_content() == repr(candidate)
        after = candidate.bind(fsvm.pivot_pair(problem, state))
        assert page.locator("#pivoted").text_content() == repr(after)
        objective = state.beta @ (TRAINING[1] - state.errors) / 2
        assert number(page, "#dual") == pytest.approx(objective, abs=1e-3)
        assert page.locator("#over .ring").count() == np.count_nonzero(state.beta)
    expect(page.locator("#rule-source")).to_contain_text("return Some(Candidate(i, ")

    page.get_by_role("button", name="End").click()
    expect(page.locator("#candidate")).to_have_text("<Nothing>")
    model = fsvm.smo(*task)
    assert number(page, "#dual") == pytest.approx(model.report.objective, abs=2e-3)
    assert_draws(page, model)
    last = number(page, "#pivots")
    page.get_by_role("button", name="Back").click()
    expect(page.locator("#pivots")).to_have_text(f"{last - 1:.0f}")


def test_clicks_that_come_before_an_answer_all_count(page):
    follow(page, scene(view="steps", step=10**6))
    last = number(page, "#pivots")
    click_at_once = "(ids) => ids.forEach((id) => document.getElementById(id).click())"
    page.evaluate(click_at_once, ["first", "next", "next"])
    expect(page.locator("#pivots")).to_have_text("2")
    page.evaluate(click_at_once, ["last", "back", "back"])
    expect(page.locator("#pivots")).to_have_text(f"{last - 2:.0f}")


def test_tune_takes_a_kernel_that_was_typed_but_not_entered(page):
    page.locator("#expression").fill("laplacian(50)")
    page.get_by_role("button", name="Tune").click()
    expect(page.locator("#tuning")).to_contain_text("loss fell")
    assert fields_of(page.url)["kernel"].startswith("laplacian(")


def test_play_runs_to_the_optimum_and_stops(page):
    follow(page, scene(view="steps"))
    page.get_by_label("Speed of play").select_option("100")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#story")).to_contain_text("this state is optimal")
    expect(page.locator("#play")).to_have_text("Play")


def test_a_pointer_adds_drags_and_removes(page):
    follow(page, address(*FOUR, kernel="dot", C=100))
    page.get_by_label("Add −1").check()
    page.mouse.click(*pixel_of(page, 0.5, 3.5))
    drag(page, (1, 2), (2, 2))
    page.get_by_label("Remove", exact=True).check()
    page.mouse.click(*pixel_of(page, 3, 3))
    settle(page)
    expect_address(page, "points", "n1_1n2_2p3_2n0.5_3.5")
    assert_draws(page, fsvm.svc(fsvm.dot, C=100)([[1, 1], [2, 2], [3, 2]], [-1, -1, 1]))


def test_the_keyboard_alone_does_the_same(page):
    follow(page, address(*FOUR))
    page.locator("#plane").focus()
    keys = ["n", "Escape", "ArrowRight", "ArrowRight", "Enter"]  # adds one beside the first
    keys += ["n", "n", "ArrowUp", "Shift+ArrowLeft", "h"]  # moves the second, and holds it out
    keys += ["n", "f", "n", "Delete", "p"]  # flips the third, and removes the fourth
    for key in keys:
        page.keyboard.press(key)
    # This does not wait, since a reload could come at once.
    assert fields_of(page.evaluate("location.href"))["points"] == "n1_1N0.99_2.1n3_2p1.2_1"
    expect(page.locator("#readout")).to_contain_text("Point 2: (1.2, 1), class +1; weight α = ")
    page.get_by_role("radio", name="Kernel").press("ArrowRight")
    expect_address(page, "view", "steps")


def test_a_set_replaces_the_points_and_back_restores_them(page):
    page.locator("#count").select_option("20")
    page.get_by_role("button", name="circle").click()
    expect(page.locator("#points path")).to_have_count(20)
    expect(page.locator("#points .held-out")).to_have_count(5)
    page.get_by_role("button", name="Hold out none").click()
    expect(page.locator("#training")).to_have_text("of 20 training points")
    page.get_by_role("button", name="Hold out a quarter").click()
    expect(page.locator("#training")).to_have_text("of 15 training points")
    for _ in range(3):
        page.go_back()
    expect(page.locator("#points path")).to_have_count(48)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("radial_bias(", "never closed"),
        ("spectrum(2)", "compares strings"),
        ("<img src=x>", "'<img src=x>': invalid syntax"),
        ("print('ran')", "print is unknown"),
    ],
)
def test_a_bad_expression_gets_a_message_and_the_scene_stays(page, text, words):
    link = page.url
    type_into(page, "Kernel", text)
    expect(page.locator("#kernel-error")).to_contain_text(words)
    assert page.url == link and page.locator("#kernel-error *").count() == 0
    expect(page.locator("#expression")).to_have_value(text)
    assert_shows(page, fsvm.radial_bias(1.0))
    type_into(page, "Kernel", "dot")
    expect(page.locator("#kernel-error")).to_be_hidden()


def test_a_slider_that_leaves_the_true_kernels_brings_a_caution(page):
    follow(page, scene(kernel="polynomial(2)"))
    page.get_by_role("slider", name="coef0").fill("-4")
    expect(page.locator("#caution")).to_contain_text("not a true kernel")
    page.get_by_role("slider", name="coef0").fill("1")
    expect(page.locator("#caution")).to_be_hidden()


def test_a_number_that_cannot_be_used_is_refused(page):
    link = page.url
    for text in ("0", "-1", "", "1e99"):
        type_into(page, "C, typed", text)
        expect(page.locator("#notice")).to_contain_text("C must be")
        expect(page.get_by_label("C, typed")).to_have_value("1")
        assert page.url == link


@pytest.mark.parametrize("view", ["margin", "kernel", "steps"])
def test_no_points_and_one_class_get_a_message_and_the_points_stay(page, view):
    follow(page, scene(view=view))
    page.get_by_role("button", name="Remove all").click()
    expect(page.locator("#message")).to_contain_text("no points")
    expect(page.locator(".results:visible")).to_have_count(0)
    page.mouse.click(*pixel_of(page, 3, 3))
    expect(page.locator("#message")).to_contain_text("one class")
    page.get_by_label("Add −1").check()
    page.mouse.click(*pixel_of(page, 1, 1))
    expect(page.locator("#message")).to_be_hidden()
    expect(page.locator("#points path")).to_have_count(2)


def test_a_point_too_many_is_refused(page):
    points = np.random.default_rng(0).uniform(0, 2, (301, 2)).round(2)
    labels = np.sign(points[:, 0] - 1.005)
    follow(page, address(points[:300], labels[:300]))
    page.mouse.click(*pixel_of(page, 3, 3))
    expect(page.locator("#notice")).to_contain_text("at most 300 points")
    follow(page, address(points, labels))
    expect(page.locator("#notice")).to_contain_text("and it has 301")
    expect(page.locator("#points path")).to_have_count(300)


@pytest.mark.parametrize(
    "fragment",
    [
        "nonsense%",
        address([[1, 5]], [1]),
        address(*FOUR).replace("n1_2", "n1_2.2.2"),
        address(*FOUR).replace("n1_2", "x1_2"),
        address(*FOUR, C=0),
        address(*FOUR, b="NaN"),
        address(*FOUR, w1=""),
        address(*FOUR, step=1.5),
        address(*FOUR, rule="toString"),
        address(*FOUR, view="<b>"),
    ],
)
def test_a_broken_link_gets_a_message_and_the_scene_stays(page, fragment):
    follow(page, fragment)
    expect(page.locator("#notice")).to_contain_text("This link could not be opened")
    assert page.url.endswith(fragment)
    assert_shows(page, fsvm.radial_bias(1.0))


def test_back_finds_a_broken_link_again_and_a_plus_in_a_link_is_a_sum(page):
    follow(page, "points=p1")
    page.mouse.click(*pixel_of(page, 2, 4 - 0.02))
    expect(page.locator("#points path")).to_have_count(49)
    page.go_back()
    expect_address(page, "points", "p1")
    follow(page, scene(kernel="SUM").replace("SUM", "dot+cosine"))
    assert_shows(page, fsvm.dot + fsvm.cosine)


def test_a_link_is_broken_wherever_it_is_cut_short(page):
    script = """async (address) => {
        const { sceneFrom, addressOf } = await import("./scene.js");
        function reread(text) {
            try { return addressOf(sceneFrom(text)); } catch { return null; }
        }
        return [...address].map((_, last) => reread(address.slice(0, last + 1)));
    }"""
    whole = address(*FOUR, [2], kernel="dot + 2", step=120)
    assert page.evaluate(script, whole) == [None] * (len(whole) - 1) + [whole]


def test_a_link_with_a_bad_kernel_keeps_its_points_and_its_text(page):
    follow(page, address(*FOUR, kernel="<b>dot</b>"))
    expect(page.locator("#message")).to_contain_text("Cannot read the kernel '<b>dot</b>'")
    expect(page.locator("#expression")).to_have_value("<b>dot</b>")
    expect(page.locator("#points path")).to_have_count(4)


def test_a_reload_keeps_the_whole_scene(page):
    page.get_by_role("radio", name="Margin").check()
    type_into(page, "b, typed", -3.25)
    page.get_by_label("Compare with the optimum").check()
    page.get_by_role("radio", name="Steps").check()
    type_into(page, "Kernel", "dot + laplacian(2)")
    type_into(page, "C, typed", 7)
    page.get_by_label("Rule").select_option("platt")
    # The speed is no part of a scene, and another test may have changed it.
    page.get_by_label("Speed of play").select_option("2")
    drag(page, POINTS[0], (2, 2))
    for _ in range(3):
        page.get_by_role("button", name="Step", exact=True).click()
    expect(page.locator("#pivots")).to_have_text("3")
    expect_address(page, "step", "3")
    before = page.locator("#panel").aria_snapshot(), page.locator("#program").text_content()
    page.reload()
    settle(page)
    expect(page.get_by_role("slider", name="gamma")).to_be_visible()
    after = page.locator("#panel").aria_snapshot(), page.locator("#program").text_content()
    assert after == before
    page.get_by_role("radio", name="Margin").check()
    expect(page.locator("[data-number=b] td >> nth=0")).to_have_text("−3.250")
    expect(page.get_by_label("Compare with the optimum")).to_be_checked()


def test_points_can_be_dragged_while_python_is_stuck_and_it_then_starts_afresh(page):
    # Aligning two series of 800 values, for each pair of trial points, would take minutes.
    type_into(page, "Kernel", f"global_alignment(1).on(columns({'0,1,' * 400}))")
    page.mouse.move(*pixel_of(page, *POINTS[0]))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, 2, 2))
    page.mouse.up()
    expect(page.locator("#readout")).to_contain_text("(2, 2)")
    expect(page.locator("#working")).to_be_visible()
    expect(page.locator("dl.results")).to_have_css("opacity", "0.3")
    expect(page.locator("#kernel-error")).to_contain_text("so it was stopped")
    expect(page.locator("#program")).to_contain_text("svc(radial_bias(1.0), ")
    expect(page.locator("#program")).to_contain_text("points = [[2.0, 2.0], ")
    expect(page.locator("#message")).to_be_hidden()


def test_a_phone_sees_progress_and_then_the_plane_beside_each_views_sliders(phone):
    page = phone.page
    # Python cannot start until this file is let through.
    held_back = []
    phone.context.route("**/fsvm.zip", lambda route: held_back.append(route))
    page.goto(f"{phone.home}#{scene(compare='true')}")
    expect(page.locator("#stage")).to_have_text(re.compile(r"Loading Python: [1-9]\d* of \d+ MB"))
    expect(page.locator("#points path")).to_have_count(48)
    held_back[0].continue_()
    settle(page)
    expect(page.locator("#loading")).to_be_hidden()
    for view in ("Margin", "Steps", "Kernel"):
        page.get_by_role("radio", name=view).tap()
        settle(page)
        page.locator("details").evaluate_all("(all) => all.forEach((each) => (each.open = true))")
        for width, height in [(320, 568), (667, 375), (360, 640)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            page.get_by_role("slider", name="C", exact=True).focus()
            page.get_by_role("slider", name="C", exact=True).scroll_into_view_if_needed()
            expect(page.locator("#plane")).to_be_in_viewport(ratio=0.99)
    phone.check()


def test_a_finger_drags_a_point_and_scrolls_past_the_rest(phone):
    page = phone.page
    page.goto(f"{phone.home}#{address(*FOUR)}")
    settle(page)
    session = phone.context.new_cdp_session(page)

    def swipe(start, end):
        places = np.linspace(pixel_of(page, *start), pixel_of(page, *end), 8)
        kinds = ["touchStart"] + ["touchMove"] * 7
        for kind, (x, y) in zip(kinds, places.tolist(), strict=True):
            touch = {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", touch)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.touchscreen.tap(*pixel_of(page, 3.5, 0.5))
    expect(page.locator("#points path")).to_have_count(5)
    swipe((1, 2), (1, 3.5))
    expect(page.locator("#program")).to_contain_text("[[1.0, 1.0], [1.0, 3.5], ")
    assert page.evaluate("scrollY") == 0
    swipe((2, 0.3), (2, 1.5))
    assert page.evaluate("scrollY") > 0 and page.locator("#points path").count() == 5


def test_a_choice_that_is_made_while_it_loads_is_kept_with_the_first_points(phone):
    phone.page.goto(phone.home)
    phone.page.get_by_role("radio", name="Steps").tap()
    settle(phone.page)
    expect(phone.page).to_have_url(re.compile(r"#points=([pnPN][\d._]+){40}&.*view=steps$"))


@pytest.mark.parametrize("name", ["fsvm.zip", "pyodide.asm.wasm", "pyodide.js"])
def test_a_file_that_did_not_reach_the_server_gets_a_message(phone, name):
    phone.context.route(f"**/{name}", lambda route: route.fulfill(status=404))
    phone.page.goto(phone.home)
    expect(phone.page.locator("#stage")).to_contain_text("Python could not start")
