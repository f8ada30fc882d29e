"""Where a command may write: never over an input, or over a file of another kind.

LIBSVM's commands take their files by position, so a slip in the order could destroy the data.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from fsvm._base.errors import FormatError


def checked_output(
    name: str, *, kind: str, is_own_kind: Callable[[Path], bool], inputs: Iterable[str]
) -> Path:
    """The path, if the command may write there. It is called before the work, so none is wasted.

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
    if not path.is_file():
        return path
    if any(given and Path(given).exists() and path.samefile(given) for given in inputs):
        raise ValueError(f"{kind} would overwrite an input, {path}")
    if not _may_overwrite(path, is_own_kind):
        raise ValueError(f"{path} is not {kind}, so fsvm will not overwrite it")
    return path


def _may_overwrite(path: Path, is_own_kind: Callable[[Path], bool]) -> bool:
    try:
        return path.stat().st_size == 0 or is_own_kind(path)
    except FormatError:
        return False
