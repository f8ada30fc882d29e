import ast
import importlib
import inspect
import re

import pytest
from support import ROOT, python

LAYERS = """_base points kernels matrix solver svm fsharp layers tables selection tuning
    explanation auto io _released datasets plot lab sklearn cli __main__"""
PUBLIC = ["fsvm", "fsvm.datasets", "fsvm.io", "fsvm.plot", "fsvm.lab", "fsvm.sklearn"]


def test_each_layer_imports_only_from_those_above_it():
    order = LAYERS.split()
    for path in set((ROOT / "fsvm").rglob("*.py")) - {ROOT / "fsvm" / "__init__.py"}:
        layer = path.relative_to(ROOT / "fsvm").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fsvm"):
                for name in (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names):
                    assert name in order[: order.index(layer) + 1] or layer == "cli", (path, name)


def test_importing_fsvm_loads_no_other_interface_and_no_extra():
    loaded = python("-c", "import sys, fsvm; print(*sys.modules)").split()
    assert not {
        "fsvm.lab",
        "fsvm.sklearn",
        "fsvm.cli",
        "scipy",
        "sklearn",
        "matplotlib",
        "pandas",
    } & set(loaded)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_has_a_docstring_and_is_in_the_reference(name):
    module, reference = (
        importlib.import_module(name),
        (ROOT / "docs" / "api.md").read_text(encoding="utf-8"),
    )
    for public in module.__all__:
        assert inspect.getdoc(getattr(module, public)), public
        assert f"`{public}`" in reference or f"`{public}(" in reference, public


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_function_explains_each_argument_and_has_an_example(name):
    module = importlib.import_module(name)
    for function in filter(inspect.isfunction, map(vars(module).get, module.__all__)):
        text = inspect.getdoc(function)
        assert ">>>" in text, function
        for argument in inspect.signature(function).parameters:
            assert re.search(rf"^    \*?{argument}: ", text, re.M), (function, argument)


@pytest.mark.parametrize("name", PUBLIC)
def test_no_public_property_has_a_colon_in_its_summary(name):
    """The reference would take what comes before the colon for a type."""
    module = importlib.import_module(name)
    for kind in filter(inspect.isclass, map(vars(module).get, module.__all__)):
        for key, member in vars(kind).items():
            if isinstance(member, property) and not key.startswith("_"):
                assert ":" not in (member.__doc__ or "").partition("\n")[0], (kind, key)
