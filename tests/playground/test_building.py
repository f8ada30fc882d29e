"""The command that builds and serves the playground, with stand-ins for what it would download."""

import json
from threading import Thread
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import assemble
import pytest
from serve import server_for


@pytest.fixture
def fetches(monkeypatch):
    """A list that grows with each download."""
    made = []

    def fetch(scratch):
        made.append(scratch)
        for name in [*assemble.PYODIDE_FILES.values(), "packages.zip"]:
            (scratch / name).write_text(name)
        return scratch

    monkeypatch.setattr(assemble, "_fetched_parts", fetch)
    return made


def test_parts_are_fetched_once_for_each_version(tmp_path, fetches, monkeypatch):
    assemble.assemble(tmp_path)
    assemble.assemble(tmp_path)
    assert len(fetches) == 1
    monkeypatch.setattr(assemble, "PYODIDE", "pyodide@1.2.3")
    assemble.assemble(tmp_path)
    assert len(fetches) == 2

    names = ZipFile(tmp_path / "fsvm.zip").namelist()
    assert {"fsvm/__init__.pyi", "fsvm/solver/steps.py", "views/steps.py", "LICENSE"} <= set(names)
    assert not any("__pycache__" in name for name in names)
    sizes = json.loads((tmp_path / "sizes.json").read_text())
    assert sizes["fsvm.zip"] == (tmp_path / "fsvm.zip").stat().st_size


def test_a_folder_of_other_files_is_left_alone(tmp_path, fetches):
    (tmp_path / "index.html").write_text("my course")
    with pytest.raises(FileExistsError, match="holds other files"):
        assemble.assemble(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my course"]


def test_without_npm_it_says_so_and_makes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="needs npm"):
        assemble.assemble(tmp_path / "site")
    assert not list(tmp_path.iterdir())


def test_it_serves_on_the_loopback_address_and_names_a_port_that_is_taken(tmp_path):
    (tmp_path / "python.wasm").write_bytes(b"")
    with server_for(tmp_path, 0) as server:
        host, port = server.server_address
        assert host == "127.0.0.1"
        Thread(target=server.handle_request, daemon=True).start()
        with build_opener(ProxyHandler({})).open(f"http://{host}:{port}/python.wasm") as response:
            assert response.headers["Content-Type"] == "application/wasm"
        with pytest.raises(OSError, match="choose another with --port"):
            server_for(tmp_path, port)
