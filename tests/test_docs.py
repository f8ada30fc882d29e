"""Every snippet in the README and the docs runs."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, blobs, python

from fsvm import io

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


RUNNER = ROOT / "docs" / "snippets.py"
snippets = runpy.run_path(str(RUNNER))["snippets"]
README, *MANUAL = PAGES


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if snippets(page, "python", "pycon")], ids=lambda x: x.name
)
def test_a_pages_snippets_print_what_they_show_in_a_fresh_process(page, tmp_path):
    python(RUNNER, page, cwd=tmp_path)


@pytest.mark.parametrize("number", range(len(snippets(README, "python", "pycon"))))
def test_each_block_of_the_readme_runs_by_itself(number, tmp_path):
    python(RUNNER, README, number, cwd=tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
def test_the_commands_run(tmp_path):
    xs, labels = blobs(60, 3)
    for name in ("train", "test"):
        io.write_libsvm(xs, labels, tmp_path / name)
    sizes = xs - xs.min() + 1
    rows = [f"{x[0]},{x[1]},{'abc'[label]}\n" for x, label in zip(sizes, labels, strict=True)]
    (tmp_path / "plants.csv").write_text("".join(["width,height,species\n", *rows]))
    lines = [
        line for page in PAGES for code in snippets(page, "console") for line in code.splitlines()
    ]
    script = "\n".join(line.removeprefix("$ ") for line in lines)
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | path, check=True)
    assert len((tmp_path / "predictions").read_text().split()) == 60


def test_the_install_commands_name_what_exists():
    """These download packages, so `.ci/run` runs them in their place."""
    example, tests, *playground = (
        line for page in PAGES for code in snippets(page, "sh") for line in code.splitlines()
    )
    assert all((ROOT / line.split()[-1]).is_file() for line in [example, *playground])
    assert '".[test]"' in tests and tests.endswith("pytest -n 2")


def test_a_users_strict_mypy_passes_the_readme_and_catches_each_planted_mistake(tmp_path):
    pytest.importorskip("mypy")
    examples = doctest.DocTestParser().get_examples("\n".join(snippets(README, "pycon")))
    code = "".join(example.source for example in examples)
    (tmp_path / "readme.py").write_text(code, encoding="utf-8")
    # The README's own function has no annotations, to keep it short.
    arguments = ["--strict", "--allow-untyped-defs", "--allow-untyped-calls"]
    arguments += ["--follow-imports=silent", "--cache-dir", ROOT / ".mypy_cache" / "user"]
    # Each mistake is marked to be ignored, and --strict fails on a mark that ignores nothing.
    programs = ["readme.py", ROOT / "tests" / "typed_program.py"]
    assert "Success" in python(
        "-m", "mypy", *arguments, *programs, cwd=tmp_path, MYPYPATH=str(ROOT)
    )


@every_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@every_page
def test_no_page_has_an_unfilled_placeholder(page):
    prose = re.sub(r"```.*?```|`.*?`|\$\$.*?\$\$|\$.*?\$", "", page.read_text("utf-8"), flags=re.S)
    assert not re.findall(r"(?<!:::)\{.*?\}", prose.replace("{download}", ""))


def test_the_path_of_the_sevens_names_twelve_files_and_what_they_define():
    text = (ROOT / "docs" / "code.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| \d+ \| \[`(.*?)`\].*? \| (.*?) \|", text, re.M)
    assert len(rows) == 12
    for path, cell in rows:
        source = (ROOT / "fsvm" / path).read_text(encoding="utf-8")
        for name in re.findall(r"(\w+)`", cell):
            assert re.search(rf"(def|class) {name}\b", source), (path, name)
