"""The assignment's solution passes, its stubs fail politely, and each slip gets its own hint."""

import runpy
import sys

import numpy as np
import pytest
from support import ROOT, blobs

import fsvm

FOLDER = ROOT / "examples" / "functional_assignment"
SOLUTION_FILE = ROOT / "examples" / "solutions" / "core.py"
SOLUTION = SOLUTION_FILE.read_text(encoding="utf-8")
SUM = "return lambda x: lambda z: sum(factor * kernel(x)(z) for factor, kernel in terms)"
LATE_LIST = """parts = [lambda x, z: factor * kernel(x)(z) for factor, kernel in terms]
    return lambda x: lambda z: sum(part(x, z) for part in parts)"""
LATE_TOTAL = """total = lambda x: lambda z: 0
    for factor, kernel in terms:
        total = lambda x: lambda z: total(x)(z) + factor * kernel(x)(z)
    return total"""
CHAIN = "identify_candidate(problem, state).bind(pivot_pair(problem, state))"
UNCHAINED = """(Nothing if (pair := identify_candidate(problem, state)) == Nothing
        else pivot_pair(problem, state, pair.value))"""
CLIP = "min(lead / curvature, room_to_rise, room_to_fall)"
MOVE = "beta[i] += amount\n    beta[j] -= amount"
ERRORS = "errors = state.errors + amount * (K[i] - K[j])"
FLOOR = "max(K[i, i] + K[j, j] - 2 * K[i, j], LEAST_CURVATURE)"
RISING = "rising = np.where(state.beta < problem.upper, state.errors, np.inf)"

SLIPS = {
    "Maybe": [
        ("return function(self.value)", "return Some(function(self.value))", "bind wraps twice"),
        ("return Some(function(self.value))", "return function(self.value)", "map returned a bare"),
        ("return function(self.value)", "function(self.value)", "bind returned None"),
        ("return self\n", "return function(None)\n", "never call the function"),
        ("return self\n", "return NothingType\n", "not its class"),
        ("function(self.value)\n", "function(self.value) if self.value else Nothing\n", "Some(0)"),
    ],
    "radial_bias": [
        ("def radial_bias(sigma)", "def radial_bias(sigma, x, z)", "not curried"),
        ("def kernel(x)", "def kernel(x, z)", "not curried"),
        ("return likeness", "likeness", "Return the inner function"),
        ("exp(-(", "exp((", "wrong sign"),
        ("sigma**2", "(2 * sigma**2)", "not by 2σ²"),
        ("difference = x - z", "difference = z; difference -= x", "changed a point"),
        ("x - z", "x - w", "NameError at line"),
        ("sigma**2", "(sigma^2)", "written **"),
        ("difference @ difference", "sum(difference^2)", "written **"),
    ],
    "weighted_sum": [
        (SUM, LATE_LIST, "loop's last values"),
        (SUM, LATE_TOTAL, "loop's last values"),
        (SUM, f"terms = iter(terms); {SUM}", "second call"),
        ("lambda x: lambda z:", "lambda x, z:", "not curried"),
        ("kernel(x)(z)", "kernel(x, z)", "one call at a time"),
        ("factor * kernel", "kernel", "by its factor"),
    ],
    "identify_candidate": [
        ("Candidate(i, j)", "Candidate(j, i)", "swapped"),
        ("Some(Candidate(i, j))", "Candidate(i, j)", "Wrap it in Some"),
        ("Candidate(i, j)", "(i, j)", "must hold a Candidate"),
        ("@curried\ndef identify", "def identify", "@curried, and then"),
        ("falling[j] - rising[i]", "rising[i] - falling[j]", "Mind the sign"),
        ("> problem.tolerance", "> 0", "within a tolerance"),
        ("j))\n    return Nothing", "j))", "returned None"),
        (RISING, "rising = state.errors", "where beta < upper"),
        ("rising.argmin()", "state.errors[rising < np.inf].argmin()", "within the mask"),
        ("j))\n    return Nothing", "j))\n    return Nothing()", "no brackets"),
        (RISING, "rising = state.errors[:]; rising[1] = np.inf", "`a = b[:]`"),
        (RISING, "rising = state.errors; rising[1] = np.inf", "changed state.errors"),
    ],
    "pivot_pair": [
        ("state.beta.copy()", "state.beta", "changed state.beta"),
        (ERRORS, "errors = state.errors; errors += amount * (K[i] - K[j])", "changed state.errors"),
        (ERRORS, f"{ERRORS}; K[i] -= K[j]", "changed problem.K"),
        (ERRORS, f"state.{ERRORS}", "frozen"),
        ("@curried\ndef pivot_pair", "def pivot_pair", "@curried, and then"),
        (", candidate: Candidate", "", "pivot_pair(problem, state, candidate)"),
        ("i, j = candidate.i", "j, i = candidate.i", "swapped"),
        ("lead / curvature", "-lead / curvature", "The lead is"),
        (MOVE, "beta[i] -= amount; beta[j] += amount", "weights move the wrong way"),
        ("- 2 * K[i, j]", "+ 2 * K[i, j]", "Check the lead and the curvature"),
        (CLIP, "lead / curvature", "Clip the amount, so that"),
        (CLIP, "min(lead / curvature, room_to_rise)", "Clip for j too"),
        (MOVE, "beta[i] += amount; beta[j] -= lead / curvature", "not each weight"),
        ("problem.lower[j]", "problem.lower.min()", "A bound may be zero"),
        (ERRORS, "errors = state.errors", "stale"),
        ("(K[i] - K[j])", "(K[j] - K[i])", "errors move the wrong way"),
        ("amount * (K", "lead / curvature * (K", "with the clipped amount"),
        (FLOOR, "K[i, i] + K[j, j] - 2 * K[i, j]", "zero curvature"),
        ("amount <= 0", "amount <= 0 or curvature < 1e-9", "zero curvature"),
        ("amount <= 0", "amount < 0", "no lead, or no room"),
    ],
    "step": [(").bind(", ").map(", "wraps twice"), (CHAIN, UNCHAINED, "with bind")],
    "solve": [
        ("state = after.value", "return solve(problem, after.value)", "no tail calls"),
        ("state = after.value", "pass", "never ends"),
        ("state = after.value", "state = after", "Read its .value"),
        ("while (after", "if (after", "stopped short"),
        ("    return state\n", "    return after\n", "not a Maybe"),
    ],
}


@pytest.fixture
def check(monkeypatch, capsys, tmp_path):
    """Runs the checker on this text, or on the stubs. Gives its exit code and each part's line."""
    monkeypatch.syspath_prepend(FOLDER)

    def run(text=None):
        (tmp_path / "mine.py").write_text(text or "", encoding="utf-8")
        files = [str(tmp_path / "mine.py")] if text else []
        monkeypatch.setattr(sys, "argv", ["check.py", *files])
        with pytest.raises(SystemExit) as caught:
            runpy.run_path(str(FOLDER / "check.py"), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()[:-1]
        return caught.value.code, dict(line[len("1. ") :].split(": ", 1) for line in lines)

    return run


def test_the_solution_passes_and_scores_what_the_page_says(check):
    code, said = check(SOLUTION)
    assert code == 0
    assert said["the sevens"] in (ROOT / "docs" / "assignment.md").read_text(encoding="utf-8")


def test_the_stubs_are_reported_as_unwritten(check):
    code, said = check()
    assert code == 1
    assert [words[:9] for words in said.values()] == ["not writt"] * 5 + ["waits for"] * 3


def test_a_file_that_does_not_load_gets_one_line(check):
    code, said = check("def broken(:")
    assert "does not load. SyntaxError" in code and not said


@pytest.mark.parametrize(
    ("part", "right", "wrong", "hint"),
    [(part, *slip) for part, slips in SLIPS.items() for slip in slips],
    ids=[f"{part}-{slip[2]}" for part, slips in SLIPS.items() for slip in slips],
)
def test_each_slip_gets_its_hint(check, part, right, wrong, hint):
    # The check of solve is the slow one, so it runs only for its own slips.
    unwritten = "" if part == "solve" else "\ndef solve(*_): raise NotImplementedError"
    assert right in SOLUTION
    code, said = check(SOLUTION.replace(right, wrong) + unwritten)
    assert code == 1 and hint in said.pop(part)
    assert all(words.startswith(("ok", "waits", "not written")) for words in said.values())


@pytest.mark.parametrize(("seed", "C"), [(0, 0.01), (1, 1.0), (2, 30.0)])
def test_the_solution_reaches_our_optimum(monkeypatch, seed, C):
    monkeypatch.syspath_prepend(FOLDER)
    given, work = (runpy.run_path(str(path)) for path in (FOLDER / "given.py", SOLUTION_FILE))
    xs, labels = blobs(40, seed=seed, spread=2)
    xs[-5:] = xs[:5]
    K = given["kernel_matrix"](work["radial_bias"](2.0), xs)
    problem = given["make_problem"](K, np.where(labels > 0, 1, -1), C, 1e-7)
    beta = work["solve"](problem, given["initial_state"](problem)).beta
    ours = fsvm.svc(fsvm.radial_bias(2.0), C=C, tolerance=1e-7)(xs, labels)
    assert beta @ problem.y - beta @ K @ beta / 2 == pytest.approx(ours.report.objective)
