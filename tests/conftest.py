import os
import shutil
import signal
from pathlib import Path

import pytest

from fsvm import datasets

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def data():
    """The path of a public data file. The test is skipped if it is not there."""

    def find(name):
        path = Path(os.environ.get("FSVM_DATA", "no such folder")).resolve() / name
        if not path.exists():
            pytest.skip(f"{name} is not in the folder FSVM_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def sevens(data):
    """(training points, labels), (validation points, labels)."""
    pixels, digits = datasets.semeion(data("semeion.data"))
    labels = 2 * (digits == 7) - 1
    return (pixels[:600], labels[:600]), (pixels[600:], labels[600:])


@pytest.fixture
def press_ctrl_c():
    """Sends this process a real SIGINT, under the handler that a terminal's Python has."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def libsvm_tools():
    if not shutil.which("svm-train"):
        pytest.skip("Debian's libsvm-tools is not installed")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
