"""What a model or range file remembers of the table that it was made from.

With it, a later command can find the label and the features in another table. It is one line of
JSON: the comment of a model in fsvm's format, which is a zip file, or the last line of a text file.
"""

import json
import zipfile
from dataclasses import dataclass

from fsvm._base.errors import FormatError
from fsvm._base.files import read_text
from fsvm.io.saved.saving import is_saved_model

# LIBSVM's programs stop reading before a last line that begins like this.
RECORD_PREFIX = "# fsvm columns "


@dataclass(frozen=True)
class ColumnRecord:
    """The columns of a table.

    Attributes:
        label_position: The label's position among itself and the features, if it was there.
        label_name: The label's name, if there was a label and a header.
        width: The number of features.
        feature_names: Their names, if there was a header.
        skipped: The positions in the file of the columns that were neither features nor the label.
    """

    label_position: int | None
    label_name: str | None
    width: int
    feature_names: tuple[str, ...]
    skipped: tuple[int, ...] = ()


def record_line(record: ColumnRecord | None) -> str:
    """The line to write. There is none if the data was not a table."""
    if record is None:
        return ""
    fields: dict[str, object] = {
        "label": record.label_position,
        "label_name": record.label_name,
        "width": record.width,
        "names": record.feature_names,
    }
    if record.skipped:
        fields["skipped"] = record.skipped
    return f"{RECORD_PREFIX}{json.dumps(fields)}\n"


def read_record(path: str) -> ColumnRecord | None:
    """The record in a model or range file, if it has one."""
    try:
        line = _line_with_record(path)
        if not line.startswith(RECORD_PREFIX):
            return None
        return _from_json(json.loads(line.removeprefix(RECORD_PREFIX)))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise FormatError(f"{path} has a damaged note of its table's columns") from None


def _line_with_record(path: str) -> str:
    """The text that holds the record if there is one: a zip file's comment, or the last line."""
    if is_saved_model(path):
        with zipfile.ZipFile(path) as archive:
            return archive.comment.decode()
    _, _, last_line = read_text(path).rstrip().rpartition("\n")
    return last_line


def _from_json(fields: object) -> ColumnRecord:
    match fields:
        case {
            "label": int() | None as label_position,
            "label_name": str() | None as label_name,
            "width": int(width),
            "names": list(names),
            "skipped": list(skipped),
        } if all(isinstance(column, int) for column in skipped):
            return ColumnRecord(label_position, label_name, width, tuple(names), tuple(skipped))
        case dict() if "skipped" not in fields:
            # The field is written only if some column was skipped.
            return _from_json({**fields, "skipped": []})
    raise ValueError("a field is absent, or has the wrong type")
