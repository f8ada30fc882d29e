"""Parsing the rows that LIBSVM's data files and model files share.

Files can have millions of entries, so no Python code runs for each one. A regular expression checks
the syntax of a whole line, and numpy then converts and checks all the entries at once. An error
names the file, the line and the token.
"""

import re
from collections.abc import Iterator, Sequence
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
    path: PathLike, lines: Sequence[NumberedLine], *, leading_count: int, zero_based: bool
) -> ParsedRows:
    """The rows in some lines of the file `path`. Each begins with `leading_count` numbers."""
    # Without scipy this import fails, and it is better to learn that before the parsing.
    from fsvm.points.open_rows import OpenRows

    halves = [_split_line(path, line, leading_count) for line in lines]
    leading_tokens = [tokens for tokens, _ in halves]
    entry_texts = [text for _, text in halves]
    leading_numbers = np.array(leading_tokens, dtype=float).reshape(-1, leading_count)

    # Without its colons, the text is a list of numbers: index, value, index, value...
    numbers = np.fromstring("".join(entry_texts).replace(":", " "), sep=" ")
    columns = numbers[0::2].astype(np.int64) - first_index(zero_based)
    values = numbers[1::2].copy()
    row_starts = np.cumsum([0, *(text.count(":") for text in entry_texts)])
    _check_entries(path, lines, columns, values, row_starts)
    _check_leading_numbers(path, lines, leading_numbers)

    width = int(columns.max(initial=0)) + 1
    # Indices of 32 bits take half the memory, so they are used wherever they suffice.
    fits_32_bits = max(width, len(values)) <= np.iinfo(np.int32).max
    index_type = np.int32 if fits_32_bits else np.int64
    arrays = values, columns.astype(index_type), row_starts.astype(index_type)
    # This is a CSR array whose columns beyond the last count as zeros, as a file's do.
    points = OpenRows(arrays, shape=(len(lines), width))
    points.sort_indices()
    return ParsedRows(points, leading_numbers)


def _split_line(path: PathLike, line: NumberedLine, leading_count: int) -> tuple[list[str], str]:
    """A line's leading numbers and its entries, still as text, if the syntax of both is sound."""
    line_number, text = line
    tokens = text.split(maxsplit=leading_count)
    if len(tokens) < leading_count:
        _refuse(path, line_number, text, f"has fewer than {leading_count} coefficients")
    # The final space keeps this row's entries apart from the next row's when they are joined.
    entry_text = tokens.pop() + " " if len(tokens) > leading_count else ""
    if entry_text.startswith("qid:"):
        entry_text = _QUERY_ID.sub("", entry_text)

    for token in tokens:
        if not _NUMBER.fullmatch(token):
            _refuse_leading_token(path, line_number, token, has_entries=":" in entry_text)
    if not _ENTRIES.fullmatch(entry_text):
        # If every token is sound, then the spacing is at fault, and the whole text is quoted.
        malformed = (token for token in entry_text.split() if not _ENTRY.fullmatch(token))
        _refuse(path, line_number, next(malformed, entry_text), "is not index:value")
    return tokens, entry_text


def _check_entries(
    path: PathLike, lines: Sequence[NumberedLine], columns: Array, values: Array, row_starts: Array
) -> None:
    """Refuse an index before the first, an index that a row repeats, and a value that overflows."""
    rows = np.repeat(np.arange(len(lines)), np.diff(row_starts))

    def refuse_any(faulty_entries: Array, reason: str) -> None:
        if len(faulty_entries) > 0:
            entry = faulty_entries[0]
            line_number, text = lines[rows[entry]]
            # The entries end their line, so they are counted back from the next row's first.
            token = text.split()[entry - row_starts[rows[entry] + 1]]
            _refuse(path, line_number, token, reason)

    advice = "if yours start at 0, pass zero_based=True"
    refuse_any(np.flatnonzero(columns < 0), f"has index 0, but indices start at 1; {advice}")
    refuse_any(_repeats(rows, columns), "repeats an index")
    refuse_any(np.flatnonzero(~np.isfinite(values)), "is too large a number")


def _repeats(rows: Array, columns: Array) -> Array:
    """The positions of the entries that have the row and the column of an earlier one."""
    is_in_same_row = np.diff(rows) == 0
    # Most files are sorted already, and finding that out is far quicker than sorting.
    if not (is_in_same_row & (np.diff(columns) <= 0)).any():
        return np.arange(0)
    order = np.lexsort((columns, rows))
    repeats_previous = is_in_same_row & (np.diff(columns[order]) == 0)
    return order[np.flatnonzero(repeats_previous) + 1]


def _check_leading_numbers(path: PathLike, lines: Sequence[NumberedLine], numbers: Array) -> None:
    """Refuse a number that overflows, and two labels that round to the same float."""
    for row, place in np.argwhere(np.isinf(numbers)):
        line_number, text = lines[row]
        _refuse(path, line_number, text.split()[place], "is too large a number")

    # Long integers, such as ids, may differ only in digits that a float drops. Their classes would
    # merge unnoticed, so each is compared exactly with the first label that gave the same float.
    first_label_of: dict[float, Decimal] = {}
    for row in np.flatnonzero(np.abs(numbers[:, 0]) >= EXACT_INTEGERS).tolist():
        line_number, text = lines[row]
        token = text.split()[0]
        if first_label_of.setdefault(float(token), Decimal(token)) != Decimal(token):
            _refuse(path, line_number, token, "cannot be told from another label as a float")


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
    # A comma or a semicolon suggests a spreadsheet's export.
    has_separator = "," in token or ";" in token
    if has_separator and ":" in token:
        reason += "; numbers take a decimal point, and spaces between them"
    elif has_separator:
        reason += "; if this is a table, use read_table, or give the command a name in .csv"
    raise FormatError(f"{path}, line {line_number}: {quoted(token)} {reason}")
