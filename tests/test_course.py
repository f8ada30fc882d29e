"""The course has one signature for each step, and hands out no answers."""

import ast
import re
import runpy
import shutil

import numpy as np
import pytest
from support import ROOT, python

import fsvm

EXAMPLES = ROOT / "examples"
SOLUTIONS = EXAMPLES / "solutions"
STEPS = ("identify_candidate", "pivot_pair")
CHAIN = "identify_candidate(problem, state).bind(pivot_pair(problem, state))"
PAGES = ["tutorial", "maths", "assignment", "solutions", "class", "laws"]
# For each folder that is handed out, these are its stubs and then all its other files.
HANDOUTS = {
    "functional_assignment": ["core.py", "check.py", "given.py"],
    "assignment": ["svm.py", "check.py", "cases.npz"],
}
every_handout = pytest.mark.parametrize("folder", HANDOUTS)


def text(path):
    return path.read_text(encoding="utf-8")


def functions(path):
    return [node for node in ast.walk(ast.parse(text(path))) if isinstance(node, ast.FunctionDef)]


def signatures(path):
    """The two steps' parameters and results, with their types, if the file defines them."""
    return {
        node.name: (ast.unparse(node.args), node.returns and ast.unparse(node.returns))
        for node in functions(path)
        if node.name in STEPS
    }


def test_every_example_that_defines_the_steps_has_fsvms_signatures():
    ours = signatures(ROOT / "fsvm" / "solver" / "steps.py")
    paths = [*EXAMPLES.glob("*.py"), *EXAMPLES.glob("*/*.py")]
    found = {path.relative_to(EXAMPLES).as_posix(): signatures(path) for path in paths}
    expected = ["textbook_smo.py", "functional_assignment/core.py", "solutions/core.py"]
    assert {name: each for name, each in found.items() if each} == dict.fromkeys(expected, ours)


@pytest.mark.parametrize(
    "name", ["textbook_smo.py", "functional_assignment/core.py", "solutions/core.py"]
)
def test_the_steps_are_curried_and_share_a_candidate(monkeypatch, name):
    monkeypatch.syspath_prepend(EXAMPLES / "functional_assignment")
    names = runpy.run_path(str(EXAMPLES / name))
    assert callable(names["identify_candidate"]("problem"))
    assert callable(names["pivot_pair"]("problem", "state"))
    assert names["Candidate"]._fields == fsvm.Candidate._fields[:2]


def test_the_steps_are_chained_in_one_way():
    written_out = [EXAMPLES / "textbook_smo.py", SOLUTIONS / "core.py", ROOT / "docs/tutorial.md"]
    assert all(CHAIN in text(path) for path in written_out)
    for path in [*written_out, *(ROOT / "docs" / f"{page}.md" for page in PAGES)]:
        assert set(re.findall(r"identify_candidate\S*\(.*\)\.bind\(.*\)", text(path))) <= {CHAIN}


@pytest.mark.parametrize("page", PAGES)
def test_the_pages_give_the_steps_no_other_parameters(page):
    written = re.findall(
        rf"`((?:{'|'.join(STEPS)})\([\w, ]*\))", text(ROOT / "docs" / f"{page}.md")
    )
    assert set(written) <= {
        "identify_candidate(problem, state)",
        "pivot_pair(problem, state)",
        "pivot_pair(problem, state, candidate)",
    }


@every_handout
def test_a_handout_has_only_its_own_files_and_its_stubs_are_empty(folder):
    files = {path.name for path in (EXAMPLES / folder).iterdir() if path.name[0] not in "._"}
    assert files == set(HANDOUTS[folder])
    for stub in functions(EXAMPLES / folder / HANDOUTS[folder][0]):
        code = stub.body[1:] if ast.get_docstring(stub) else stub.body
        assert list(map(ast.unparse, code)) == ["raise NotImplementedError"], stub.name


@every_handout
def test_a_handout_neither_quotes_nor_points_to_a_solution(folder):
    stubs = HANDOUTS[folder][0]
    handed_out = "".join(map(text, (EXAMPLES / folder).glob("*.py")))
    pointers = r"solutions|solution\.py|textbook_smo|steps\.py|fsvm\.solver|import lab|\blab\.\w"
    assert not re.search(pointers, handed_out)
    for function in functions(SOLUTIONS / stubs):
        for node in ast.walk(function):
            if isinstance(node, ast.Assign | ast.Return):
                formula = ast.get_source_segment(text(SOLUTIONS / stubs), node.value)
                assert len(formula) < 25 or formula not in handed_out


def test_the_labs_handout_marks_a_solution_away_from_the_checkout(tmp_path):
    shutil.copytree(EXAMPLES / "assignment", tmp_path / "copy")
    assert "5 of 5 pass" in python("check.py", SOLUTIONS / "svm.py", cwd=tmp_path / "copy")


def test_the_labs_recorded_cases_are_what_fsvm_gives():
    recorder = runpy.run_path(str(SOLUTIONS / "record_cases.py"))
    with np.load(recorder["FILE"]) as recorded:
        fresh = recorder["results"](recorded)
        assert set(recorded) == {*fresh, *recorder["inputs"]()}
        for name, value in fresh.items():
            assert recorded[name] == pytest.approx(value, abs=1e-3), name
