"""Run a page's Python snippets in order, and check that they print what the page shows.

    python snippets.py PAGE [NUMBER]

With a number, only that snippet runs. The files that snippets write go to the current folder.
"""

import doctest
import re
import sys
from pathlib import Path

LANGUAGES = {"python", "pycon", "sh", "console", "text"}


def snippets(page: Path, *languages: str) -> list[str]:
    """The code blocks of a Markdown page that are in these languages."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    if unknown := {language for language, _ in blocks} - LANGUAGES:
        raise ValueError(f"{page.name} has blocks in {unknown}, which nothing would run")
    return [code for language, code in blocks if language in languages]


def run(codes: list[str], title: str) -> bool:
    """Whether the snippets, which share their names, all print what they show."""
    names = {"__name__": "snippet"}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for code in codes:
        if not code.startswith(">>>"):
            exec(compile(code, title, "exec"), names)
            continue
        session = doctest.DocTestParser().get_doctest(code, names, title, title, 0)
        runner.run(session, clear_globs=False)
        names = session.globs
    return not runner.failures


if __name__ == "__main__":
    page = Path(sys.argv[1])
    codes = snippets(page, "python", "pycon")
    if len(sys.argv) > 2:
        codes = [codes[int(sys.argv[2])]]
    sys.exit(0 if run(codes, page.name) else 1)
