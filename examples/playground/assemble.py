"""Put the playground's files into one folder, which needs nothing from anywhere else.

index.html, *.js, style.css    copied from page/
fsvm.zip                       this checkout's fsvm, and views/
sizes.json                     the bytes to download, for the progress bar
parts/                         Pyodide, and the packages that fsvm needs; fetched only once
"""

import json
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from configparser import ConfigParser
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# Pyodide is Python compiled for browsers. numpy's wheel must be for the same Python and platform,
# so these three change together.
PYODIDE = "pyodide@314.0.7"
PYTHON = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"

# These are the files that Pyodide needs, and their names here. Many web servers give a .mjs file
# a type that browsers will not run.
PYODIDE_FILES = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide-lock.json": "pyodide-lock.json",
    "python_stdlib.zip": "python_stdlib.zip",
}
LARGE_FILES = [
    "parts/pyodide.asm.wasm",
    "parts/python_stdlib.zip",
    "parts/packages.zip",
    "fsvm.zip",
]
UNWANTED_FOLDERS = {"__pycache__", "tests"}


def assemble(folder: Path) -> None:
    """Build the playground in this folder, or bring the one that is there up to date."""
    record = folder / "parts" / "versions.txt"
    if folder.exists() and any(folder.iterdir()) and not record.exists():
        raise FileExistsError(f"{folder} holds other files; choose an empty folder with --out")

    versions = "\n".join([PYODIDE, *_requirements()])
    if not record.exists() or record.read_text(encoding="utf-8") != versions:
        # A download that fails leaves the folder as it was.
        with TemporaryDirectory() as scratch:
            parts = _fetched_parts(Path(scratch))
            (parts / record.name).write_text(versions, encoding="utf-8")
            shutil.copytree(parts, record.parent, dirs_exist_ok=True)

    shutil.copytree(HERE / "page", folder, dirs_exist_ok=True)
    _zip([ROOT / "fsvm", ROOT / "LICENSE", HERE / "views"], folder / "fsvm.zip")
    sizes = {name: (folder / name).stat().st_size for name in LARGE_FILES}
    (folder / "sizes.json").write_text(json.dumps(sizes), encoding="utf-8")


def _requirements() -> list[str]:
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    return setup["options"]["install_requires"].split()


def _fetched_parts(scratch: Path) -> Path:
    """A new folder, within `scratch`, of all that comes from other projects."""
    npm = shutil.which("npm")
    if npm is None:
        raise FileNotFoundError("fetching Pyodide needs npm, which comes with Node.js")
    parts = scratch / "parts"
    parts.mkdir()

    _run("Pyodide", [npm, "pack", PYODIDE, "--pack-destination", str(scratch)])
    with tarfile.open(next(scratch.glob("*.tgz"))) as package:
        for name, name_here in PYODIDE_FILES.items():
            (parts / name_here).write_bytes(package.extractfile(f"package/{name}").read())

    pip = [sys.executable, "-m", "pip", "download", "--dest", str(scratch)]
    for_pyodide = ["--platform", PLATFORM, "--python-version", PYTHON, "--only-binary=:all:"]
    _run("the wheels", [*pip, *for_pyodide, *_requirements()])
    packages = scratch / "packages"
    for wheel in scratch.glob("*.whl"):
        shutil.unpack_archive(wheel, packages, "zip")
    _zip(packages.iterdir(), parts / "packages.zip")
    return parts


def _run(what: str, command: list[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise OSError(f"could not fetch {what}:\n{result.stderr.strip()}")


def _zip(sources: Iterable[Path], target: Path) -> None:
    """Put these files and folders side by side in an archive."""
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for source in sources:
            for path in [source, *sorted(source.rglob("*"))]:
                name = path.relative_to(source.parent)
                if path.is_file() and UNWANTED_FOLDERS.isdisjoint(name.parts):
                    archive.write(path, name)
