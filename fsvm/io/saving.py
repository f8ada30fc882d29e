"""`save` and `load`: one versioned zip file, with no pickle in it."""

import json
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError, KernelError
from fsvm._base.files import PathLike, replacing
from fsvm._base.schema import expect
from fsvm.combinators.preprocessing import Preprocessed
from fsvm.combinators.preprocessor import UserState
from fsvm.io.codec import Encoder, decode
from fsvm.matrix.binding import gram
from fsvm.models.machine import Machine
from fsvm.models.model import Fitted, Model, as_model, innermost
from fsvm.models.multiclass import Multiclass
from fsvm.models.parts import Fused, Separate
from fsvm.models.wrapper import wrappers_of

VERSION = 3
MANIFEST = "model.json"
LARGEST_MANIFEST = 2**28  # bytes
PROBES = 6  # support vectors whose kernel values are stored, to recognise the kernel by


def _banks(model: Fitted) -> Iterator[Machine | Fused]:
    """Every set of support vectors in a model."""
    inner = innermost(model)
    parts = getattr(inner, "parts", inner)
    if isinstance(parts, Separate):
        yield from toolz.mapcat(_banks, parts.models)
    else:
        yield parts


def _try_out(model: Any) -> None:
    """Predict for a support vector. Whatever would crash later crashes now."""
    repr(model)
    if _user_preprocessed(model):
        # Its support vectors may have no way back, and its stored decisions have tried it already.
        return
    if isinstance(parts := getattr(innermost(model), "parts", None), Separate):
        for part in parts.models:
            _try_out(part)
    elif len(model.support):
        expect(np.isfinite(model.decision(model.support_vectors[:1])).all())


def _user_preprocessed(model: Model) -> list[Preprocessed]:
    """Every model within this one that applies a preprocessor of the user's own."""
    found = [
        layer
        for layer in wrappers_of(model)
        if isinstance(layer, Preprocessed) and not layer.preprocessor.is_built_in
    ]
    inner = innermost(model)
    if isinstance(inner, Multiclass) and isinstance(inner.parts, Separate):
        found += toolz.mapcat(_user_preprocessed, inner.parts.models)
    return found


def _example_decisions(model: Preprocessed) -> Array:
    """Its decisions for the few training points that it keeps."""
    assert isinstance(model.fitted, UserState)
    return model.part_decisions(model.fitted.examples)


def _probe(bank: Machine | Fused) -> Array:
    count = bank.support_vectors.shape[0]
    rows = np.unique(np.linspace(0, count - 1, min(count, PROBES)).astype(int))
    return gram(bank.kernel, bank.support_vectors[rows])


def save(model: Any, path: PathLike) -> None:
    """Write any of fsvm's models to one file, atomically. A user's function is stored by name.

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


def write_model(model: Any, path: PathLike, comment: str) -> None:
    """`save`, with a comment on the zip file."""
    if not isinstance(model, Fitted):
        found = type(as_model(model)).__name__
        raise TypeError(f"save takes one of fsvm's models, not a {found}; use pickle")
    encode = Encoder()
    manifest = {"format": "fsvm", "version": VERSION, "model": encode(model)}
    manifest["functions"] = sorted(encode.functions)
    manifest["probes"] = (
        [_probe(bank).tolist() for bank in _banks(model)] if encode.functions else []
    )
    manifest["decisions"] = [_example_decisions(x).tolist() for x in _user_preprocessed(model)]
    text = json.dumps(manifest, allow_nan=False)
    if len(text) > LARGEST_MANIFEST:
        raise ValueError(
            f"the model's strings and records exceed {LARGEST_MANIFEST} bytes; use pickle"
        )
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.comment = comment.encode()
        archive.writestr(zipfile.ZipInfo(MANIFEST), text)
        for number, array in enumerate(encode.blobs):
            archive.writestr(zipfile.ZipInfo(f"{number}.bin"), array.tobytes())


def is_saved_model(path: PathLike) -> bool:
    """Whether the file begins as `save` begins one."""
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
    supplied = dict(functions or {})
    try:
        with zipfile.ZipFile(path) as archive:
            read = _reader(archive, os.path.getsize(path))
            manifest = json.loads(read(MANIFEST))
            expect(manifest["format"] == "fsvm" and manifest["version"] >= 1)
            if manifest["version"] > VERSION:
                found = f"version {manifest['version']}, and this fsvm reads up to {VERSION}"
                raise FormatError(f"{path} is of a later version: it is {found}")
            if missing := [name for name in manifest["functions"] if name not in supplied]:
                raise FormatError(f"{path} needs your functions {missing}: pass them in functions=")
            model = decode(manifest["model"], lambda number: read(f"{number}.bin"), supplied)
            expect(isinstance(model, Fitted))
            if manifest["functions"]:
                _compare(model, manifest["probes"])
                _compare_decisions(model, manifest.get("decisions", []))
            _try_out(model)
    except (FormatError, KernelError, ImportError):
        raise
    except zipfile.BadZipFile as error:
        raise FormatError(f"{path} is cut short or damaged: {error}") from None
    except Exception as error:  # a damaged manifest can break any assumption
        raise FormatError(f"{path} is not a valid fsvm model: {error!r:.200}") from error
    return model


def _compare(model: Fitted, probes: list[Any]) -> None:
    for bank, stored in zip(_banks(model), probes, strict=True):
        if not np.allclose(_probe(bank), stored, 1e-7, 1e-9 * np.abs(stored).max(initial=0)):
            wrong = "gave other values when it was saved; is a function wrong?"
            raise KernelError(f"{bank.kernel} {wrong}")


def _compare_decisions(model: Fitted, decisions: list[Any]) -> None:
    for layer, stored in zip(_user_preprocessed(model), decisions, strict=True):
        if not np.allclose(_example_decisions(layer), stored, 1e-7, 1e-9 * np.abs(stored).max()):
            wrong = "gave other values when it was saved; is a function wrong?"
            raise KernelError(f"{layer.preprocessor} {wrong}")


def _reader(archive: zipfile.ZipFile, budget: int) -> Callable[[str], bytes]:
    """Reads members, which must be uncompressed and together no larger than the file."""

    def read(name: str) -> bytes:
        nonlocal budget
        member = archive.getinfo(name)
        budget -= member.file_size
        too_large = budget < 0 or (name == MANIFEST and member.file_size > LARGEST_MANIFEST)
        if too_large or member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed, or beyond the limit on size")
        return archive.read(member)

    return read
