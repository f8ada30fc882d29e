"""Parsing the rows that LIBSVM's data files and model files share.

Files can have millions of entries, so no Python code runs for each one. Regular expressions check
the syntax of each *shape* of line once: a shape is a line with all its digits made 0. numpy then
converts and checks all the entries at once. An error names the file, the line and the token.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, with_plain_line_ends
from fsvm._base.matrices import Sparse
from fsvm.io.decimals import SEPARATOR, Tokens, read_decimals
from fsvm.points.cells import EXACT_INTEGERS

# A line's number in its file, counted from 1, and its text.
NumberedLine: TypeAlias = tuple[int, str]

# An error quotes no more of a token than this, since a file of the wrong kind may be one long word.
LONGEST_QUOTE = 40
# Indices are parsed as floats, which hold every integer of this many digits exactly.
INDEX_DIGITS = 15
# Converting this many lines at a time keeps the arrays small.
LINES_AT_ONCE = 1024

_TO_SHAPE = bytes.maketrans(b"123456789", b"000000000")
_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_TO_SEPARATORS = bytes.maketrans(b":" + _SPACES, SEPARATOR.encode() * (1 + len(_SPACES)))

# The quantifiers `?+`, `*+` and `++` are possessive: they never backtrack, so a match takes linear
# time. A number is a decimal with an optional exponent, which rules out "nan" and "inf".
_NUMBER = re.compile(r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+")
_ENTRY = re.compile(rf"[0-9]{{1,{INDEX_DIGITS}}}+:{_NUMBER.pattern}")
_ENTRIES = re.compile(rf"(?:{_ENTRY.pattern}(?:[ \t]++|\Z))*+")
_SEVERAL_LABELS = re.compile(r"[-+]?[0-9]+(,[-+]?[0-9]+)+")
# SVMlight's files for ranking give each row a query id, for which fsvm has no use.
_QUERY_ID = re.compile(r"qid:[0-9]+(?:\s+|\Z)")


class ParsedRows(NamedTuple):
    """The entries as a CSR array, and the leading numbers as a matrix, with a row per line."""

    points: Sparse
    leading_numbers: Array


def numbered_lines(text: str) -> Iterator[NumberedLine]:
    """The lines that hold anything, without their comments."""
    # `splitlines` would also split at form feeds, and so count lines as no editor does.
    lines = re.sub("#.*", "", with_plain_line_ends(text)).split("\n")
    return filter(itemgetter(1), enumerate(map(str.strip, lines), start=1))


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

    # The empty batch gives the arrays their shapes, even if there are no lines.
    batches = [(), *toolz.partition_all(LINES_AT_ONCE, lines)]
    parts = [_parse_batch(path, batch, leading_count) for batch in batches]
    leading_numbers, indices, values, counts = map(np.concatenate, zip(*parts, strict=True))
    columns = indices - first_index(zero_based)
    row_starts = np.concatenate([[0], np.cumsum(counts)])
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


def _parse_batch(
    path: PathLike, lines: Sequence[NumberedLine], leading_count: int
) -> tuple[Array, Array, Array, Array]:
    """The lines' leading numbers, the indices, the values, and each line's count of entries."""
    text = "\n".join(map(itemgetter(1), lines))
    shapes = text.encode().translate(_TO_SHAPE).splitlines()
    first_of_each_shape = dict(zip(reversed(shapes), reversed(lines), strict=True))
    for line in sorted(first_of_each_shape.values()):
        _check_syntax(path, line, leading_count)

    count_of = {shape: shape.count(b":") - shape.count(b"qid") for shape in first_of_each_shape}
    counts = np.fromiter(map(count_of.get, shapes), np.int64)
    numbers = _numbers_in(_QUERY_ID.sub("", text) if "q" in text else text)
    # A line has its leading numbers, and then an index and a value for each entry.
    lengths = leading_count + 2 * counts
    leading = (np.cumsum(lengths) - lengths)[:, None] + np.arange(leading_count)
    entries = np.delete(numbers, leading)
    return numbers[leading], entries[0::2].astype(np.int64), entries[1::2].copy(), counts


def _numbers_in(text: str) -> Array:
    """All the numbers in some lines whose syntax is sound."""
    # In such lines, whatever is not ASCII is some kind of space.
    content = f" {text} ".encode("ascii", "replace").replace(b"?", b" ")
    tokens = Tokens(content.translate(_TO_SEPARATORS))
    numbers = read_decimals(tokens)
    # Each space after another leaves an empty token. Only a number such as "1." is still unread.
    is_number = tokens.lengths > 0
    are_left = is_number & np.isnan(numbers)
    if are_left.any():
        numbers[are_left] = list(map(float, tokens.chosen(are_left).split()))
    return numbers[is_number]


def _check_syntax(path: PathLike, line: NumberedLine, leading_count: int) -> None:
    """Refuse a line that is not some leading numbers, and then entries."""
    line_number, text = line
    tokens = text.split(maxsplit=leading_count)
    if len(tokens) < leading_count:
        _refuse(path, line_number, text, f"has fewer than {leading_count} coefficients")
    entry_text = tokens.pop() if len(tokens) > leading_count else ""
    if query_id := _QUERY_ID.match(entry_text):
        entry_text = entry_text[query_id.end() :]

    for token in tokens:
        if not _NUMBER.fullmatch(token):
            _refuse_leading_token(path, line_number, token, has_entries=":" in entry_text)
    if not _ENTRIES.fullmatch(entry_text):
        # If every token is sound, then the spacing is at fault, and the whole text is quoted.
        malformed = (token for token in entry_text.split() if not _ENTRY.fullmatch(token))
        _refuse(path, line_number, next(malformed, entry_text), "is not index:value")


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
