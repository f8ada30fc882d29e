"""What a model or a range file cannot know of the table that it was made from.

The record is one line of JSON: the comment of a model in fsvm's format, which is a zip file, or the
last line of a text file.
"""

import json
import zipfile
from typing import NamedTuple

from fsvm._base.errors import FormatError
from fsvm._base.files import read_text
from fsvm.io.saved.saving import is_saved_model

# LIBSVM's programs stop reading before a last line that begins like this.
RECORD_PREFIX = "# fsvm columns "


class Record(NamedTuple):
    """The fields have the names that they have in the file.

    Attributes:
        label: The label's position among itself and the features, if there was a label.
        label_name: Its name, if there was a header too.
        width: The number of features.
        names: Their names, if there was a header. A model in fsvm's format keeps those itself.
        skipped: The positions in the file of the columns that were neither features nor the label.
        positive: Of two sorted classes, the position of the one that a threshold is to detect.
    """

    label: int | None
    label_name: str | None
    width: int
    names: tuple[str, ...] = ()
    skipped: tuple[int, ...] = ()
    positive: int | None = None


def record_line(record: Record | None) -> str:
    """The line to write. There is none if the data was not a table."""
    return "" if record is None else f"{RECORD_PREFIX}{json.dumps(record._asdict())}\n"


def read_record(path: str) -> Record | None:
    """The record in a model or a range file, if it has one."""
    try:
        line = _line_with_record(path)
        if not line.startswith(RECORD_PREFIX):
            return None
        match Record(**json.loads(line.removeprefix(RECORD_PREFIX))):
            case Record(int() | None, str() | None, int(), names, skipped, 0 | 1 | None) as record:
                return record._replace(names=tuple(names), skipped=tuple(map(int, skipped)))
        raise ValueError("a field has the wrong type")
    except (ValueError, TypeError, RecursionError):
        raise FormatError(f"{path} has a damaged note of its table's columns") from None


def _line_with_record(path: str) -> str:
    """The text that holds the record if there is one: a zip file's comment, or the last line."""
    if is_saved_model(path):
        with zipfile.ZipFile(path) as archive:
            return archive.comment.decode()
    _, _, last_line = read_text(path).rstrip().rpartition("\n")
    return last_line
