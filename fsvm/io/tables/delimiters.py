"""Finding the character between a file's cells."""

from functools import cached_property
from itertools import islice

from fsvm.io.tables.cells import spells_number
from fsvm.io.tables.rows import Row, Source, usual_width
from fsvm.tables.amounts import taken_apart

# The space comes last, because it loses any tie.
DELIMITERS = "\t;|, "
# This many rows are enough to tell the delimiter, so a long file is split in full only once.
ROWS_TO_JUDGE = 200
# If spaces give a smaller share of numbers than this, they are probably the spaces between words.
LEAST_NUMBERS_BETWEEN_SPACES = 0.5


class _Split:
    """The first rows of a text, as one delimiter splits them.

    Attributes:
        width: The usual number of cells.
        regular: The rows that have that many.
        regularity: Their share of the rows.
    """

    def __init__(self, text: str, delimiter: str, quotes: bool | None) -> None:
        rows = list(islice(Source(text, delimiter, quotes).filled_rows(), ROWS_TO_JUDGE))
        self.width = usual_width([len(row.cells) for row in rows])
        self.regular = [row for row in rows if len(row.cells) == self.width]
        self.regularity = len(self.regular) / max(len(rows), 1)

    @property
    def is_plausible(self) -> bool:
        return self.width > 1 and self.regularity >= 1 / 2

    @cached_property
    def numbers(self) -> float:
        """The share of the regular rows' cells that are numbers."""
        count = sum(spells_number(cell) for row in self.regular for cell in row.cells)
        return count / len(self.regular) / self.width


def find_delimiter(text: str, quotes: bool | None) -> str:
    """The delimiter that gives the largest share of the rows the same number of cells.

    Of two that do equally well, it is the one that makes more of the cells numbers.
    """
    present = [delimiter for delimiter in DELIMITERS if delimiter in text]
    splits = {each: split for each in present if (split := _Split(text, each, quotes)).is_plausible}
    if not splits:
        # Any delimiter that occurs will do, so that reading can go on to name the faulty row.
        return next((delimiter for delimiter in present if delimiter != " "), ",")
    if "\t" in splits:
        # A tab is hardly ever part of a text.
        return "\t"
    if len(splits) > 1 and " " in splits and _are_spaces_within_cells(splits):
        del splits[" "]
    if len(splits) == 1:
        return next(iter(splits))
    merits = {delimiter: (split.regularity, split.numbers) for delimiter, split in splits.items()}
    best, *tied = (each for each, merit in merits.items() if merit == max(merits.values()))
    rivals = _rivals_of_spaces(splits) if best == " " else [each for each in tied if each != " "]
    if rivals:
        raise ValueError(
            f"both {best!r} and {rivals[0]!r} split it evenly; say which with delimiter"
        )
    return best


def _are_spaces_within_cells(splits: dict[str, _Split]) -> bool:
    """Whether the spaces only part words, or part a number from its unit, as in `3 m,£20,yes`."""
    spaces = splits[" "]
    if spaces.numbers < LEAST_NUMBERS_BETWEEN_SPACES:
        return True
    rivals = tuple(_rivals_of_spaces(splits))
    # In `3 m, 4 kg, 5`, the spaces merely follow the commas.
    follow_rival = all(any(cell.endswith(rivals) for cell in row.cells) for row in spaces.regular)
    return bool(rivals) and (follow_rival or spaces.numbers == LEAST_NUMBERS_BETWEEN_SPACES)


def _rivals_of_spaces(splits: dict[str, _Split]) -> list[str]:
    """The delimiters that do as well as the space, and that it leaves unexplained in most rows."""
    spaces = splits[" "]
    return [
        delimiter
        for delimiter, split in splits.items()
        if delimiter != " "
        and split.regularity >= spaces.regularity
        and sum(_has_bare(delimiter, row) for row in spaces.regular) > len(spaces.regular) / 2
    ]


def _is_within_digits(mark: str, cell: str) -> bool:
    written = taken_apart(cell)
    return written is not None and mark not in "".join(written.unit)


def _has_bare(mark: str, row: Row) -> bool:
    """Whether a cell holds the mark, and is neither an amount such as 1,5 nor in quote marks."""
    words = [cell for cell in row.cells if mark in cell and not _is_within_digits(mark, cell)]
    return any(f'"{word}"' not in row.source and f"'{word}'" not in row.source for word in words)
