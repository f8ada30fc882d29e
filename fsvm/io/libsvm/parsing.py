"""Parsing the rows that LIBSVM's data files and model files share.

A row is a line such as `-1 3:0.5 7:2`. It begins with some *leading numbers*: the label in a data
file, or a support vector's coefficients in a model file. Then come its *entries*, each of which is
`index:value`. A column that has no entry holds 0.

Files can have millions of entries, so no Python code runs for each one. A regular expression checks
the syntax of a whole line, and numpy then converts and checks all the entries at once. An error
names the file, the line and the token.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike
from fsvm._base.matrices import Sparse
from fsvm.points.cells import EXACT_INTEGERS

# A line's number in its file, counted from 1, and its text.
NumberedLine: TypeAlias = tuple[int, str]

# An error quotes no more of a token than this, since a file of the wrong kind may be one long word.
LONGEST_QUOTE = 40
# Indices are parsed as floats, which hold every integer of this many digits exactly.
INDEX_DIGITS = 15

# The quantifiers `?+`, `*+` and `++` are possessive: they never backtrack, so a match takes linear
# time. A number is a decimal with an optional exponent, which rules out "nan" and "inf".
_NUMBER = re.compile(r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+")
_ENTRY = re.compile(rf"[0-9]{{1,{INDEX_DIGITS}}}+:{_NUMBER.pattern}")
_ENTRIES = re.compile(rf"(?:{_ENTRY.pattern}(?:[ \t]++|\Z))*+")
_SEVERAL_LABELS = re.compile(r"[-+]?[0-9]+(,[-+]?[0-9]+)+")
# SVMlight's files for ranking give each row a query id, for which fsvm has no use.
_QUERY_ID = re.compile(r"^qid:[0-9]+\s+")


class ParsedRows(NamedTuple):
    """The entries as a CSR array, and the leading numbers as a matrix, with a row per line."""

    points: Sparse
    leading_numbers: Array


class _SplitLines(NamedTuple):
    """Lines whose syntax is sound, but which are still text. Each list has an item for each row.

    Attributes:
        path: The file, for errors to name.
        line_numbers: Where each row is in the file.
        leading_tokens: Each row's leading numbers.
        entry_texts: Each row's entries, as one string that is empty or ends in a space.
    """

    path: PathLike
    line_numbers: list[int]
    leading_tokens: list[list[str]]
    entry_texts: list[str]


class _ParsedEntries(NamedTuple):
    """All the entries of a file, sorted by row and then by column.

    Attributes:
        rows: The row of each entry.
        columns: Its column, counted from 0.
        values: Its value.
        file_positions: Its position among the entries as the file listed them.
        row_starts: The position of each row's first entry, and lastly the number of entries.
    """

    rows: Array
    columns: Array
    values: Array
    file_positions: Array
    row_starts: Array


def numbered_lines(text: str) -> Iterator[NumberedLine]:
    """The lines that hold anything, without their comments."""
    # `splitlines` would also split at form feeds, and so count lines as no editor does.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        content = line.partition("#")[0].strip()
        if content:
            yield number, content


def first_index(zero_based: bool) -> int:
    """The index by which a file knows column 0."""
    return 0 if zero_based else 1


def quoted(token: str) -> str:
    """A piece of a file, as an error shows it."""
    return repr(token[:LONGEST_QUOTE])


def parse_rows(
    path: PathLike, lines: Iterable[NumberedLine], *, leading_count: int, zero_based: bool
) -> ParsedRows:
    """The rows in some lines of the file `path`. Each begins with `leading_count` numbers."""
    # Without scipy this import fails, and it is better to learn that before the parsing.
    from fsvm.points.open_rows import OpenRows

    split = _split_lines(path, lines, leading_count)
    entries = _parse_entries(split.entry_texts, zero_based)
    leading_numbers = np.array(split.leading_tokens, dtype=float).reshape(-1, leading_count)
    _check_entries(split, entries)
    _check_leading_numbers(split, leading_numbers)

    width = int(entries.columns.max(initial=0)) + 1
    # Indices of 32 bits take half the memory, so they are used wherever they suffice.
    fits_32_bits = max(width, len(entries.values)) <= np.iinfo(np.int32).max
    index_type = np.int32 if fits_32_bits else np.int64
    indices = entries.columns.astype(index_type)
    indptr = entries.row_starts.astype(index_type)
    # This is a CSR array whose columns beyond the last count as zeros, as a file's do.
    points = OpenRows((entries.values, indices, indptr), shape=(len(leading_numbers), width))
    return ParsedRows(points, leading_numbers)


def _split_lines(path: PathLike, lines: Iterable[NumberedLine], leading_count: int) -> _SplitLines:
    """Separate each line's leading numbers from its entries, and check the syntax of both."""
    line_numbers = []
    leading_tokens = []
    entry_texts = []
    for line_number, line in lines:
        tokens = line.split(maxsplit=leading_count)
        if len(tokens) < leading_count:
            _refuse(path, line_number, line, f"has fewer than {leading_count} coefficients")
        # The final space keeps this row's entries apart from the next row's when they are joined.
        entry_text = tokens.pop() + " " if len(tokens) > leading_count else ""
        if entry_text.startswith("qid:"):
            entry_text = _QUERY_ID.sub("", entry_text)

        for token in tokens:
            if not _NUMBER.fullmatch(token):
                _refuse_leading_token(path, line_number, token, has_entries=":" in entry_text)
        if not _ENTRIES.fullmatch(entry_text):
            _refuse(path, line_number, _first_malformed(entry_text), "is not index:value")

        line_numbers.append(line_number)
        leading_tokens.append(tokens)
        entry_texts.append(entry_text)
    return _SplitLines(path, line_numbers, leading_tokens, entry_texts)


def _first_malformed(entry_text: str) -> str:
    """The first token that is not an entry, or the whole text if only its spacing is at fault."""
    malformed = (token for token in entry_text.split() if not _ENTRY.fullmatch(token))
    return next(malformed, entry_text)


def _parse_entries(entry_texts: Sequence[str], zero_based: bool) -> _ParsedEntries:
    """Convert the entries of all the rows in one call of numpy, and sort them within each row."""
    entry_counts = [text.count(":") for text in entry_texts]
    row_starts = np.cumsum([0, *entry_counts])
    rows = np.repeat(np.arange(len(entry_texts)), np.diff(row_starts))

    # Without its colons, the text is a list of numbers: index, value, index, value...
    numbers = np.fromstring("".join(entry_texts).replace(":", " "), sep=" ")
    columns = numbers[0::2].astype(np.int64) - first_index(zero_based)
    values = numbers[1::2]

    # Most files are sorted already, and finding that out is far quicker than sorting.
    is_out_of_order = (np.diff(columns) <= 0) & (np.diff(rows) == 0)
    order = np.lexsort((columns, rows)) if is_out_of_order.any() else np.arange(len(rows))
    return _ParsedEntries(
        rows=rows,
        columns=columns[order],
        values=values[order],
        file_positions=order,
        row_starts=row_starts,
    )


def _check_entries(split: _SplitLines, entries: _ParsedEntries) -> None:
    """Refuse an index before the first, an index that a row repeats, and a value that overflows."""

    def refuse_any(is_faulty: Array, reason: str) -> None:
        if not is_faulty.any():
            return
        entry = is_faulty.argmax()
        row = entries.rows[entry]
        place_in_line = entries.file_positions[entry] - entries.row_starts[row]
        token = split.entry_texts[row].split()[place_in_line]
        _refuse(split.path, split.line_numbers[row], token, reason)

    advice = "if yours start at 0, pass zero_based=True"
    refuse_any(entries.columns < 0, f"has index 0, but indices start at 1; {advice}")
    repeats_previous = (np.diff(entries.columns) == 0) & (np.diff(entries.rows) == 0)
    refuse_any(np.append(False, repeats_previous), "repeats an index")
    refuse_any(~np.isfinite(entries.values), "is too large a number")


def _check_leading_numbers(split: _SplitLines, leading_numbers: Array) -> None:
    """Refuse a number that overflows, and two labels that round to the same float."""
    overflows = np.argwhere(np.isinf(leading_numbers))
    if len(overflows):
        row, place = overflows[0]
        token = split.leading_tokens[row][place]
        _refuse(split.path, split.line_numbers[row], token, "is too large a number")

    # Long integers, such as ids, may differ only in digits that a float drops. Their classes would
    # merge unnoticed, so each is compared exactly with the first label that gave the same float.
    first_label_of: dict[float, Decimal] = {}
    for row in np.flatnonzero(np.abs(leading_numbers[:, 0]) >= EXACT_INTEGERS):
        token = split.leading_tokens[row][0]
        label = Decimal(token)
        if first_label_of.setdefault(float(token), label) != label:
            reason = "cannot be told from another label as a float"
            _refuse(split.path, split.line_numbers[row], token, reason)


def _refuse_leading_token(
    path: PathLike, line_number: int, token: str, *, has_entries: bool
) -> NoReturn:
    """Raise the error for a token that should have been a leading number."""
    # With no entries after it, "1,2" is more likely a row of a CSV file than a list of labels.
    if has_entries and _SEVERAL_LABELS.fullmatch(token):
        reason = "is several labels, and multilabel is not supported (or a decimal comma)"
        raise FormatError(f"{path}, line {line_number}: {quoted(token)} {reason}")
    _refuse(path, line_number, token, "is not a number, with which a line must begin")


def _refuse(path: PathLike, line_number: int, token: str, reason: str) -> NoReturn:
    raise FormatError(f"{path}, line {line_number}: {quoted(token)} {reason}{_hint(token)}")


def _hint(token: str) -> str:
    """Advice for a token with a comma or a semicolon, which suggests a spreadsheet's export."""
    if "," not in token and ";" not in token:
        return ""
    if ":" in token:
        return "; numbers take a decimal point, and spaces between them"
    return "; if this is a table, use read_table, or give the command a name in .csv"
