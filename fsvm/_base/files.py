"""Reading text, and writing a file atomically. A name in .gz, .bz2 or .xz is compressed."""

import bz2
import gzip
import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, TypeAlias

from fsvm._base.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]

_COMPRESSORS: dict[str, ModuleType] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def read_text(path: PathLike) -> str:
    """A file's UTF-8 text, without any byte-order mark."""
    content = Path(path).read_bytes()
    compressor = _COMPRESSORS.get(Path(path).suffix.lower())
    try:
        if compressor:
            content = compressor.decompress(content)
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError(
            f"{path} is not UTF-8 text; save it as UTF-8 (a workbook, as CSV)"
        ) from None
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise FormatError(f"{path} is damaged or cut short: {error}") from None


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    content = text.encode()
    compressor = _COMPRESSORS.get(Path(path).suffix.lower())
    with replacing(path) as file:
        file.write(compressor.compress(content) if compressor else content)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():
        # A device or a pipe, such as /dev/null, cannot be replaced, so it is written directly.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        # The caller has never heard of the draft, so the error names the file that they asked for.
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
