"""No write destroys a file, or shows it to more people."""

import errno
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT

import fsvm as f
from fsvm._base.files import is_stream, write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs modes, links and /dev")
NOBODY = 65534


@pytest.fixture
def ordinary_folder():
    """A folder of a user who is not root, since root may write to anything."""
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        if user == 0:
            os.chown(folder, NOBODY, -1)
            os.seteuid(NOBODY)
        try:
            yield Path(folder)
        finally:
            os.seteuid(user)


def test_a_protected_file_is_kept_even_behind_a_link(ordinary_folder):
    (kept := ordinary_folder / "ledger").write_text("precious")
    kept.chmod(0o400)
    (link := ordinary_folder / "latest").symlink_to(kept)
    for path in kept, link:
        with pytest.raises(PermissionError) as caught:
            write_text(path, "new")
        assert caught.value.filename == str(path)
    assert kept.read_text() == "precious" and len(list(ordinary_folder.iterdir())) == 2


def test_the_draft_is_private_and_the_file_keeps_its_mode_owner_and_link(tmp_path, monkeypatch):
    (path := tmp_path / "shared").write_text("old")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, NOBODY, NOBODY)
    (link := tmp_path / "link").symlink_to("shared")
    before, modes = path.stat(), []
    monkeypatch.setattr("os.fsync", lambda file: modes.append(stat.S_IMODE(os.stat(file).st_mode)))
    write_text(link, "new")
    after = path.stat()
    assert modes == [0o600] and path.read_text() == "new" and link.is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (0o100640, before.st_uid, before.st_gid)


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").write_text("")
    write_text(tmp_path / "ours", "")
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_every_error_names_the_path_that_was_given(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    (tmp_path / "loop").symlink_to("loop")
    for path in tmp_path / "absent" / "file", tmp_path, tmp_path / "loop", tmp_path / "file":
        with pytest.raises(OSError) as caught:
            write_text(path, "new")
        assert caught.value.filename == str(path) and ".part" not in str(caught.value)
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


def test_a_link_to_standard_output_is_written_in_turn_with_what_is_printed(tmp_path):
    (tmp_path / "out").symlink_to("/dev/stdout")
    program = "from fsvm._base.files import *; print(1); write_text('out', '2\\n'); print(3)"
    with open(tmp_path / "log", "w") as log:
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        subprocess.run([sys.executable, "-c", program], stdout=log, cwd=tmp_path, env=environment)
    assert (tmp_path / "log").read_text().split() == ["1", "2", "3"]


def test_an_open_file_is_added_to_and_one_open_for_reading_is_kept(tmp_path):
    model = f.svc(f.dot)([[0], [3]], ["a", "b"])
    with open(tmp_path / "model", "ab") as file:
        assert is_stream(f"/dev/fd/{file.fileno()}") and not is_stream(tmp_path / "model")
        f.save(model, f"/dev/fd/{file.fileno()}")
    with open(tmp_path / "model", "rb") as file, pytest.raises(OSError):
        write_text(f"/dev/fd/{file.fileno()}", "new")
    assert f.load(tmp_path / "model").bias == model.bias
