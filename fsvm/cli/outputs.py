"""Where a command may write: never over an input, or over a file that is not its own output.

LIBSVM's commands take their files by position, so a slip in the order could destroy the data.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from fsvm._base.errors import FormatError
from fsvm._base.files import is_stream, read_text


def check_output(
    name: str, *, kind: str, is_own_kind: Callable[[Path], object], inputs: Iterable[str]
) -> None:
    """Raise ValueError unless the command may write there.

    Args:
        name: The file to write.
        kind: What will be written, such as "a model", for the error.
        is_own_kind: Whether an existing file is of that kind. It may raise FormatError for no.
        inputs: The files that the command reads.
    """
    path = Path(name)
    if path.is_dir():
        raise ValueError(f"cannot write {kind}: {path} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {kind}: there is no folder {path.parent}")
    if is_stream(path):
        return
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"cannot write {kind}: {path} is write-protected")
    if not path.exists():
        return
    if any(Path(given).exists() and path.samefile(given) for given in inputs):
        raise ValueError(f"{kind} would overwrite an input, {path}")
    if not _may_overwrite(path, is_own_kind):
        raise ValueError(
            f"{path} does not look like {kind}, so fsvm will not overwrite it; "
            "delete it, or choose another name"
        )


def backed_up(name: str, *, unless: Callable[[Path], object]) -> Path | None:
    """The copy, such as name.~1~, that this makes of a file that is about to be replaced."""
    path = Path(name)
    if is_stream(path) or not path.exists() or _may_overwrite(path, unless):
        return None
    numbered = (Path(f"{name}.~{number}~") for number in count(1))
    backup = next(each for each in numbered if not os.path.lexists(each))
    # The copy is private, since the file may have been.
    backup.touch(mode=0o600, exist_ok=False)
    return shutil.copyfile(path, backup)


def is_list_of_scores(path: Path) -> bool:
    """Whether every line is one that `grid` writes, such as "log2c=-1 log2g=3 rate=96.5"."""
    lines = read_text(path).splitlines()
    return all(re.fullmatch(r"(log2[cg]=\S+ )+rate=\S+", line) for line in lines)


def _may_overwrite(path: Path, is_own_kind: Callable[[Path], object]) -> bool:
    try:
        return path.stat().st_size == 0 or bool(is_own_kind(path))
    except FormatError:
        return False
