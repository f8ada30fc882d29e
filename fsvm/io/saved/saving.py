"""`save` and `load`: one versioned zip file, with no pickle in it.

The zip holds a *manifest*, which describes the model in JSON, and a numbered file for each array. A
user's function is stored only by name. So the manifest also has *probes*: a few values that depend
on it, which `load` computes again to check that it was handed the same function.
"""

import json
import os
import zipfile
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, BinaryIO

from fsvm._base.errors import FormatError, KernelError
from fsvm._base.files import PathLike, replacing
from fsvm._base.schema import expect
from fsvm.io.saved.decoding import ModelDecoder, Node
from fsvm.io.saved.encoding import ModelEncoder
from fsvm.io.saved.probes import compare_probes, kernel_probes, step_probes, try_out
from fsvm.svm.model import Fitted, Model, as_model

VERSION = 4
MANIFEST = "model.json"
# Parsing more bytes of JSON than this would take gigabytes of memory.
LARGEST_MANIFEST = 2**28


def save(model: Model, path: PathLike) -> None:
    """Write any of fsvm's models to one file, atomically. A user's function is stored by name.

    The model is read back before anything is written, so a file that `save` wrote will load. Folds
    of your own are not kept, since a splitter is code.

    A file that is replaced keeps its mode, and one that is write-protected raises PermissionError.
    A device or a pipe is written to, and never replaced.

    Args:
        model: A model that fsvm trained.
        path: The file.

    Raises:
        TypeError: If the model holds your own model or objects, for which there is `pickle`.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> from fsvm import dot, load, svc
        >>> path = Path(mkdtemp(), "model.fsvm")
        >>> save(svc(dot)([[0], [2]], ["a", "b"]), path)
        >>> load(path).classes.tolist()
        ['a', 'b']
    """
    write_model(model, path, comment="")


def write_model(model: Model, path: PathLike, comment: str) -> None:
    """`save`, with a comment on the zip file, in which the command line records the columns."""
    if not isinstance(model, Fitted):
        found = type(as_model(model)).__name__
        raise TypeError(f"save takes one of fsvm's models, not a {found}; use pickle")
    encoder = ModelEncoder()
    node = encoder.node(model)
    probes = kernel_probes(model) if encoder.functions else []
    manifest = {
        "format": "fsvm",
        "version": VERSION,
        "model": node,
        "functions": sorted(encoder.functions),
        "probes": [values.tolist() for values in probes],
        "steps": step_probes(model),
    }
    text = json.dumps(manifest, allow_nan=False)
    if len(text) > LARGEST_MANIFEST:
        raise ValueError(
            f"the model's strings and records exceed {LARGEST_MANIFEST} bytes; use pickle"
        )
    with replacing(path) as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = comment.encode()
            # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(MANIFEST), text)
            for number, array in enumerate(encoder.arrays):
                archive.writestr(zipfile.ZipInfo(f"{number}.bin"), array.tobytes())
        try:
            _read_model(file, path, encoder.functions)
        except Exception as error:
            raise ValueError(f"this model would not load again ({error}); use pickle") from error


def is_saved_model(path: PathLike) -> bool:
    """Whether the file begins as every zip file does, and so as `save` begins one."""
    with open(path, "rb") as file:
        return file.read(2) == b"PK"


def load(path: PathLike, *, functions: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """The model that `save` wrote.

    Loading imports and runs nothing that the file names. It reads no more bytes than the file
    holds, at most 256 MiB of them as JSON, nested at most 100 deep.

    Args:
        path: The file.
        functions: A dict from names to the functions of your own that the model uses.

    Returns:
        The model.

    Raises:
        ValueError: If the file is damaged or too new, or a function is missing or gives other
            values.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> from fsvm import dot, save, svc
        >>> path = Path(mkdtemp(), "model.fsvm")
        >>> save(svc(dot.on(abs))([0, 2], ["a", "b"]), path)
        >>> load(path, functions={"abs": abs}).predict([-3]).tolist()
        ['b']
    """
    if not is_saved_model(path):
        raise FormatError(f"{path} is not a saved fsvm model, or is empty")
    try:
        with open(path, "rb") as file:
            return _read_model(file, path, functions or {})
    except (FormatError, KernelError, ImportError):
        raise
    except zipfile.BadZipFile as error:
        raise FormatError(f"{path} is cut short or damaged: {error}") from None
    except Exception as error:
        # A damaged manifest can break any assumption, and so raise anything.
        raise FormatError(f"{path} is not a valid fsvm model: {error!r:.200}") from error


def _read_model(
    file: BinaryIO, path: PathLike, functions: Mapping[str, Callable[..., Any]]
) -> Model:
    """The model in the zip file, checked so that damage or a wrong function shows at once."""
    read = _member_reader(zipfile.ZipFile(file), budget=file.seek(0, os.SEEK_END))
    manifest = json.loads(read(MANIFEST))
    expect(manifest["format"] == "fsvm" and manifest["version"] >= 1)
    if manifest["version"] > VERSION:
        found = f"version {manifest['version']}, and this fsvm reads up to {VERSION}"
        raise FormatError(f"{path} is of a later version: it is {found}")
    if absent := [name for name in manifest["functions"] if name not in functions]:
        raise FormatError(f"{path} needs your functions {absent}: pass them in functions=")
    decoder = ModelDecoder(
        lambda number: read(f"{number}.bin"), functions, _upgrade_from(manifest["version"])
    )
    model = decoder.value(manifest["model"])
    if not isinstance(model, Fitted):
        raise ValueError("its parts do not fit together")
    if manifest["functions"]:
        compare_probes(model, manifest)
    try_out(model)
    return model


def _upgrade_from(version: int) -> Callable[[str, Node], Node]:
    """How to bring a kind's fields up to date. That code is loaded only for an earlier format."""
    if version == VERSION:
        return lambda kind, fields: fields
    upgrade: Callable[[str, Node], Node] = import_module("fsvm._released.formats").upgraded
    return upgrade


def _member_reader(archive: zipfile.ZipFile, budget: int) -> Callable[[str], bytes]:
    """How to read the archive's members, so that a small file cannot fill the memory.

    They must be uncompressed, and together no larger than `budget` bytes.
    """

    def read(name: str) -> bytes:
        nonlocal budget
        member = archive.getinfo(name)
        budget -= member.file_size
        is_too_large = budget < 0 or (name == MANIFEST and member.file_size > LARGEST_MANIFEST)
        if is_too_large or member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed, or beyond the limit on size")
        return archive.read(member)

    return read
