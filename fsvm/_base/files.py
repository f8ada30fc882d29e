"""Reading text, and the one way in which fsvm writes a file.

A file is replaced whole or not at all, and only if it may be written. A stream is added to. Text
whose name ends in .gz, .bz2 or .xz is compressed.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, TypeAlias

from fsvm._base.errors import FormatError

PathLike: TypeAlias = str | os.PathLike[str]

COMPRESSORS: dict[str, ModuleType] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
# These folders list the files that a process has open, on macOS and on Linux.
_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/\d+(/task/\d+)?/fd")
# Linux follows no more symbolic links than this, and so never goes round a loop of them.
MOST_LINKS = 40


def read_text(path: PathLike) -> str:
    """A file's UTF-8 text, without any byte-order mark."""
    content = Path(path).read_bytes()
    compressor = COMPRESSORS.get(Path(path).suffix.lower())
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


def with_plain_line_ends(text: str) -> str:
    """The text with the line endings of Windows and of old Macs made into those of Unix."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, as `write_bytes` does."""
    content = text.encode()
    compressor = COMPRESSORS.get(Path(path).suffix.lower())
    write_bytes(path, compressor.compress(content) if compressor else content)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file in memory, which goes to `write_bytes` once it is complete."""
    buffer = io.BytesIO()
    yield buffer
    write_bytes(path, buffer.getvalue())


def write_bytes(path: PathLike, content: bytes) -> None:
    """Add to a stream, or replace a file atomically. An error names `path`."""
    try:
        if is_stream(path):
            with _opened_stream(path) as stream:
                stream.write(content)
        else:
            _replace(path, content)
    except OSError as error:
        if error.errno is None:
            raise
        # The caller has never heard of the draft, and a full disk's error names no file at all.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def is_stream(path: PathLike) -> bool:
    """Whether this is a device, a pipe, or a file that is already open, as /dev/stdout is."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or _descriptor_behind(path) is not None


def _descriptor_behind(path: PathLike) -> Path | None:
    """The entry such as /dev/fd/1 through which the path's links lead, if there is one."""
    link = Path(path)
    for _ in range(MOST_LINKS):
        if _DESCRIPTOR_FOLDER.fullmatch(os.path.realpath(link.parent)) and link.name.isdecimal():
            return link
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def _opened_stream(path: PathLike) -> BinaryIO:
    """The stream, ready to write after whatever it has been sent so far."""
    descriptor = _descriptor_behind(path)
    if descriptor is None or not descriptor.parent.samefile("/dev/fd"):
        return open(path, "ab")
    # Opening it afresh would give a second position in the file, and the two writers would clash.
    sys.stdout.flush()
    return open(int(descriptor.name), "wb", closefd=False)


def _replace(path: PathLike, content: bytes) -> None:
    """Write a draft beside the file, and then rename it."""
    old = _status_if_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    # A new file gets the usual permissions. Otherwise the draft is private until it is complete.
    mode = 0o666 if old is None else 0o600
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            _give_permissions(draft, old)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _status_if_writable(path: PathLike) -> os.stat_result | None:
    """The file's status, or None if there is no file. It raises if the file is protected.

    A rename needs only the folder's permission, so the file's own is tried by opening it.
    """
    try:
        os.close(os.open(path, os.O_WRONLY))
    except FileNotFoundError:
        return None
    return os.stat(path)


def _give_permissions(draft: Path, old: os.stat_result) -> None:
    """Give the draft the old file's group, owner and mode, as far as we are allowed to."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    mode = stat.S_IMODE(old.st_mode)
    # What was granted to one group must not pass to another.
    draft.chmod(mode if draft.stat().st_gid == old.st_gid else mode & ~stat.S_IRWXG)
