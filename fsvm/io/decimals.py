"""Converting many numbers from text at once, to the very floats that `float` gives.

`float` takes several times as long as splitting a file does. But a number such as -12.75 is the
integer -1275 over 100. If floats hold both of those exactly, one division rounds correctly, and
numpy can do that for all the numbers together.

A *token* is the text of one number. Tokens come as bytes, with a `SEPARATOR` on both sides of each.
"""

from contextlib import suppress

import numpy as np

from fsvm._base.arrays import Array, spans

SEPARATOR = "\r"
# A float holds every integer of this many digits exactly, and every power of ten among them.
EXACT_DIGITS = 15
# The arrays for this many tokens fit in the processor's cache.
TOKENS_AT_ONCE = 16_384

_POWERS_OF_TEN = np.array([float(10**power) for power in range(EXACT_DIGITS + 1)])


class Tokens:
    """Pieces of text, and where each starts and stops among the bytes."""

    def __init__(self, content: bytes) -> None:
        self.bytes = np.frombuffer(content, np.uint8)
        separators = np.flatnonzero(self.bytes == ord(SEPARATOR))
        self.stops = separators[1:]
        self.lengths = np.diff(separators) - 1

    def chosen(self, where: Array) -> bytes:
        """Some of the tokens, with a separator between each two."""
        kept = self.bytes[1:] if where.all() else self.bytes[1:][np.repeat(where, self.lengths + 1)]
        return kept[:-1].tobytes()


def read_decimals(tokens: Tokens, mark: str = ".") -> Array:
    """The value of each token that is a plain number with this decimal mark. Others get NaN.

    Beside such others, a number that is long or has an exponent may be left as NaN too.

    >>> read_decimals(Tokens(b"\\r-12.75\\rcat\\r1e3\\r")).tolist()
    [-12.75, nan, 1000.0]
    """
    values = np.full(len(tokens.stops), np.nan)
    last_bytes = tokens.bytes[tokens.stops - 1]
    ends_in_digit = (last_bytes >= ord("0")) & (last_bytes <= ord("9"))
    is_short = ends_in_digit & (tokens.lengths <= EXACT_DIGITS)
    for span in spans(len(values), TOKENS_AT_ONCE):
        if is_short[span].any():
            # A token of no length has no digits, so it gets NaN.
            lengths = np.where(is_short[span], tokens.lengths[span], 0)
            values[span] = _by_division(tokens.bytes, tokens.stops[span], lengths, mark)
    are_left = ends_in_digit & np.isnan(values)
    if are_left.any():
        rest = tokens.chosen(are_left)
        if not rest.translate(None, f"0123456789+-eE{mark}{SEPARATOR}".encode()):
            texts = rest.replace(mark.encode(), b".").split(SEPARATOR.encode())
            with suppress(ValueError):
                values[are_left] = np.fromiter(map(float, texts), float)
    return values


def _by_division(content: Array, stops: Array, lengths: Array, mark: str) -> Array:
    """The values of short tokens that are digits, with perhaps a sign and a mark, or else NaN."""
    count = len(stops)
    integers = np.zeros(count)
    digit_count, mark_count, decimals = np.zeros((3, count), np.uint8)
    short_lengths = lengths.astype(np.uint8)
    # The tokens are aligned at their ends, and read together from left to right.
    for to_go in range(int(lengths.max()), 0, -1):
        characters = content.take(stops - to_go, mode="clip") * (short_lengths >= to_go)
        # Bytes wrap around, so whatever is below "0" becomes large.
        digits = characters - np.uint8(ord("0"))
        is_digit, is_mark = digits <= 9, characters == ord(mark)
        # A digit shifts its integer one place, and is added to it. Any other byte changes nothing.
        # Multiplying by a mask does that for all the tokens at once.
        integers *= 1 + np.uint8(9) * is_digit
        integers += digits * is_digit
        digit_count += is_digit
        mark_count += is_mark
        decimals += is_mark * np.uint8(to_go - 1)
    first = content.take(stops - lengths)
    is_negative = first == ord("-")
    has_sign = is_negative | (first == ord("+"))
    is_plain = (digit_count + mark_count + has_sign == short_lengths) & (mark_count <= 1)
    values: Array = integers / _POWERS_OF_TEN.take(decimals, mode="clip")
    values = np.where(is_negative, -values, values)
    values[~is_plain | (digit_count == 0)] = np.nan
    return values
