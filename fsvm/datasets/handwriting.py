"""Handwritten digits: Semeion's 16×16 scans, and the 8×8 set that ships with fsvm.

Each line of Semeion's file is one image: 256 pixels from 0 to 1, row after row, and then ten
*flags*, of which only the digit's own is 1. The original has spaces between its values. Copies have
often been through a spreadsheet, so other separators, decimal commas and headings are read too.
"""

import math
import re
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, read_text
from fsvm.datasets.download import cache_folder, fetch, locate

SEMEION_URL = "https://archive.ics.uci.edu/ml/machine-learning-databases/semeion/semeion.data"
SEMEION_SHA256 = "f43228ae3da5ea6a3c95069d53450b86166770e3b719dcc333182128fe08d4b1"
SEMEION_FILE = "semeion.data"
PIXELS = 16 * 16
CLASSES = 10

# A title may hold a few numbers, such as a year. A line with this many is a damaged image instead.
FEWEST_NUMBERS_IN_AN_IMAGE = PIXELS // 8
# The 8×8 set's pixels are counts up to 16. Divided by this, they suit Semeion's kernel widths.
COUNT_DIVISOR = 8


def parse(line: str) -> tuple[Array, int]:
    """The 256 pixels and the digit of one line of Semeion's file.

    Args:
        line: The line.

    Raises:
        ValueError: If the line is not 256 pixels and ten flags.

    Examples:
        >>> parse("0 " * 256 + "0 0 0 0 0 0 0 1 0 0")[1]
        7
    """
    fields = _fields(line)
    if len(fields) != PIXELS + CLASSES:
        raise FormatError(f"expected {PIXELS} pixels and {CLASSES} flags, not {len(fields)} values")
    try:
        values = np.array(fields, dtype=float)
    except ValueError as error:
        raise FormatError(str(error)) from None

    pixels = values[:PIXELS]
    if not ((pixels >= 0) & (pixels <= 1)).all():
        raise FormatError("a pixel is not between 0 and 1")
    flags = values[PIXELS:]
    is_one_hot = flags[flags != 0].tolist() == [1]
    if not is_one_hot:
        raise FormatError(f"exactly one of the last {CLASSES} values must be 1, and the others 0")
    return pixels, int(flags.argmax())


def _fields(line: str) -> list[str]:
    """The values in a line, with decimal points, whatever separated them."""
    line = line.replace('"', "").strip()
    if _commas_separate_fields(line):
        return line.replace(",", " ").split()
    return line.replace(",", ".").replace(";", " ").split()


def _commas_separate_fields(line: str) -> bool:
    """Whether this is like `0,1` or `0, 1`. In `0,5;1` and `0,5 1` the comma is a decimal one."""
    if ";" in line:
        return False
    has_spaces = re.search(r"\s", line) is not None
    has_space_after_comma = re.search(r",\s", line) is not None
    return has_space_after_comma or not has_spaces


def semeion(path: PathLike | None = None, *, download: bool = True) -> tuple[Array, Array]:
    """The Semeion Research Center's 1,593 digits, as rows of 256 pixels and their digits.

    Args:
        path: A copy of semeion.data. By default it is looked for in the folder FSVM_DATA, and then
            in the user's cache.
        download: Whether to fetch it from UCI into that cache, if it is in neither.

    Raises:
        OSError: If the file cannot be had.
        ValueError: If it is faulty.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> path = Path(mkdtemp(), "data")
        >>> _ = path.write_text("0 " * 256 + "0 0 0 0 0 0 0 1 0 0")
        >>> semeion(path)[1].tolist()
        [7]
    """
    source = locate(SEMEION_FILE) if path is None else Path(path)
    if source is None:
        if not download:
            raise FileNotFoundError(f"{SEMEION_FILE} is in neither FSVM_DATA nor the cache")
        source = fetch(SEMEION_URL, SEMEION_SHA256, cache_folder() / SEMEION_FILE)
    images: list[Array] = []
    labels: list[int] = []
    for number, line in enumerate(read_text(source).splitlines(), start=1):
        try:
            pixels, digit = parse(line)
        except FormatError as error:
            if _may_be_skipped(line, is_before_images=not images):
                continue
            raise FormatError(f"{source}, line {number}: {error}") from None
        images.append(pixels)
        labels.append(digit)
    if not images:
        raise FormatError(f"{source} holds no line of {PIXELS} pixels and {CLASSES} flags")
    return np.array(images), np.array(labels)


def _may_be_skipped(line: str, is_before_images: bool) -> bool:
    """Whether a line that is no image is harmless: blank, a comment, or a heading at the top."""
    fields = _fields(line)
    if not fields or line.startswith("#"):
        return True
    return is_before_images and _is_heading(fields)


def _is_heading(fields: list[str]) -> bool:
    """Whether a line is mostly words, or just numbers the columns."""
    numbers = [field for field in fields if re.fullmatch(r"[-+]?[\d.]+", field)]
    # The columns may be numbered from 0 or from 1, so the second to fourth are 1 2 3 or 2 3 4.
    numbers_the_columns = numbers[1:4] in (["1", "2", "3"], ["2", "3", "4"])
    has_words = len(numbers) < len(fields)
    return numbers_the_columns or (has_words and len(numbers) < FEWEST_NUMBERS_IN_AN_IMAGE)


def digits() -> tuple[Array, Array]:
    """Alpaydin and Kaynak's 1,797 digits from UCI, as rows of 64 pixels and their digits.

    Pixels are counts divided by 8. They run from 0 to 2, so Semeion's kernel widths suit them.

    Examples:
        >>> digits()[0].shape
        (1797, 64)
    """
    resource = files("fsvm.datasets") / "digits.npz"
    with resource.open("rb") as file, np.load(file) as archive:
        return archive["pixels"] / COUNT_DIVISOR, archive["digits"].astype(int)


def render(pixels: ArrayLike) -> str:
    """A square image as text, with a block wherever a pixel is over half the brightest.

    Args:
        pixels: The image, row after row.

    Raises:
        ValueError: If the pixels do not make a square.

    Examples:
        >>> render([0, 1, 1, 1]).splitlines()
        [' ■', '■■']
    """
    flat = np.ravel(pixels).astype(float)
    side = math.isqrt(len(flat))
    if side == 0 or side * side != len(flat):
        raise ValueError(f"{len(flat)} pixels do not make a square image")
    marks = np.where(flat > flat.max() / 2, "■", " ").reshape(side, side)
    return "\n".join("".join(row) for row in marks)
