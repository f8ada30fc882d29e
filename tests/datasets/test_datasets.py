"""The data sets, and the download of Semeion's file from a server on this machine."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from sklearn.datasets import load_digits

from fsvm import datasets
from fsvm.datasets import download, handwriting

PIXELS = np.random.default_rng(0).integers(0, 2, (3, 256))
DIGITS = [7, 0, 9]


def semeion_line(pixels, digit):
    """One image, exactly as the original file spells it."""
    values = [f"{pixel}.0000" for pixel in pixels]
    flags = ["1" if flag == digit else "0" for flag in range(10)]
    return " ".join(values + flags) + " \r\n"


CLEAN = "".join(semeion_line(pixels, digit) for pixels, digit in zip(PIXELS, DIGITS, strict=True))


def is_the_sample(loaded):
    pixels, digits = loaded
    return (pixels == PIXELS).all() and digits.tolist() == DIGITS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(".0000", "").replace(" \r\n", "\n\n"),
        "\ufeffSemeion digits, 2008\n" + CLEAN.replace(" ", ","),
        CLEAN.replace(".", ",").replace(" ", ";") + ";;;\n",
        " ".join(f"V{n}" for n in range(266)) + "\n" + CLEAN.replace(".", ",").replace(" ", "\t"),
    ],
    ids=["original", "blank lines", "title and commas", "semicolons", "heading and tabs"],
)
def test_semeion_as_people_save_it(tmp_path, text):
    (tmp_path / "copy").write_bytes(text.encode())
    assert is_the_sample(datasets.semeion(tmp_path / "copy"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN[:-30], "line 3: expected 256"),
        ("x" + CLEAN, "line 1"),
        ("5" + CLEAN, "pixel"),
        ("<html>", "no line"),
    ],
    ids=["cut short", "a letter", "too bright", "a web page"],
)
def test_a_faulty_semeion_file_is_refused(tmp_path, text, message):
    (tmp_path / "copy").write_text(text, newline="")
    with pytest.raises(ValueError, match=message):
        datasets.semeion(tmp_path / "copy")


def test_parse_and_render():
    pixels, digit = datasets.parse(CLEAN.splitlines()[0])
    lines = datasets.render(pixels).split("\n")
    blocks = [[mark == "■" for mark in line] for line in lines]
    assert digit == 7
    assert blocks == PIXELS[0].reshape(16, 16).tolist()


@pytest.fixture
def uci(monkeypatch):
    """A loopback server in UCI's place. Set its `fault`, and read its `requests`."""
    released = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            if server.fault == "silent":
                released.wait(10)
                return
            self.send_response(404 if server.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(CLEAN)))
            self.end_headers()
            damaged = {"cut": CLEAN[:99], "changed": CLEAN[::-1]}
            self.wfile.write(damaged.get(server.fault, CLEAN).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests = 0
    server.fault = None
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("FSVM_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(handwriting, "SEMEION_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(handwriting, "SEMEION_SHA256", hashlib.sha256(CLEAN.encode()).hexdigest())
    yield server
    released.set()
    server.shutdown()
    server.server_close()


def test_it_downloads_once_and_only_if_allowed(uci):
    with pytest.raises(FileNotFoundError):
        datasets.semeion(download=False)
    assert is_the_sample(datasets.semeion())
    assert is_the_sample(datasets.semeion())
    assert uci.requests == 1


@pytest.mark.parametrize("fault", ["missing", "cut", "changed", "silent"])
def test_a_failed_download_leaves_nothing(uci, fault, tmp_path, monkeypatch):
    uci.fault = fault
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.3)
    with pytest.raises(OSError, match="download"):
        datasets.semeion()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_checksum_is_the_real_files(data):
    content = data("semeion.data").read_bytes()
    assert hashlib.sha256(content).hexdigest() == handwriting.SEMEION_SHA256


def test_the_embedded_digits_are_scikit_learns():
    pixels, digits = datasets.digits()
    theirs = load_digits()
    assert (pixels * 8 == theirs.data).all()
    assert (digits == theirs.target).all()


def test_the_demo_sets():
    assert (datasets.noisy()[1] != datasets.tight()[1]).sum() == 10
    assert np.abs(datasets.loose()[0].sum(axis=1) - 100).min() > 10
    assert datasets.large()[0].shape == (5000, 10)
    assert datasets.circle()[0].shape == (1000, 2)
