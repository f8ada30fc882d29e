"""The page of advice quotes the warnings as the source words them, and leaves none out."""

import ast
import re

from support import ROOT

WARNINGS = (ROOT / "docs" / "advice.md").read_text(encoding="utf-8").split("\n## Warnings")[1]
FIRST_CELLS = re.findall(r'^\| (".*?") \|', WARNINGS, re.M)
QUOTED = [words for cell in FIRST_CELLS for words in re.findall(r'"(.*?)"', cell)]
SOURCES = [path.read_text(encoding="utf-8") for path in (ROOT / "fsvm").rglob("*.py")]
TREES = [ast.parse(source) for source in SOURCES if "warn(" in source]


def texts_in(tree):
    """The strings of some code. The parser joins those that are split over lines."""
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return "\n".join(value for value in constants if isinstance(value, str))


def test_each_quoted_fragment_is_in_a_module_that_warns():
    texts = "\n".join(map(texts_in, TREES))
    assert QUOTED
    assert [words for words in QUOTED if words not in texts] == []


def test_each_warning_that_is_worded_in_its_call_is_quoted():
    calls = [node for tree in TREES for node in ast.walk(tree) if isinstance(node, ast.Call)]
    messages = [texts_in(call) for call in calls if ast.unparse(call.func) == "warn"]
    assert any(messages)
    assert [text for text in messages if text and not any(words in text for words in QUOTED)] == []
