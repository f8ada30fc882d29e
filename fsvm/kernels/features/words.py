"""Splitting text into words, in any script."""

import re
import unicodedata
from functools import cache

_ASCII_WORD = re.compile(r"\w+", re.ASCII)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, so each letter is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
# A word in those scripts has about this many letters.
LETTERS_PER_WORD = 2
# Combining marks, such as accents and vowel signs, are looked for among these code points.
_POSSIBLE_MARKS = range(0x300, 0x20000)


def _combining_mark() -> str:
    """A pattern for one combining mark. It lists ranges, which match faster than single letters."""
    marks = {code for code in _POSSIBLE_MARKS if unicodedata.category(chr(code)).startswith("M")}
    firsts = sorted(code for code in marks if code - 1 not in marks)
    lasts = sorted(code for code in marks if code + 1 not in marks)
    ranges = (f"{chr(first)}-{chr(last)}" for first, last in zip(firsts, lasts, strict=True))
    return f"[{''.join(ranges)}]"


@cache
def _word_pattern() -> re.Pattern[str]:
    """A pattern for a word in any script. It is slow to build, so that waits until it is needed.

    To `re`, a combining mark is no part of a word. That would cut Hindi at each vowel.
    """
    mark = _combining_mark()
    spaced_letter = f"[^\\W{_UNSPACED}]"
    spaced_word = f"{spaced_letter}+(?:{mark}+{spaced_letter}*)*"
    single_letter = f"\\w{mark}*"
    return re.compile(f"{spaced_word}|{single_letter}")


def words(text: str) -> list[str]:
    """The lower-case words of a text."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    # An accented letter has two spellings in Unicode, which NFC makes into one.
    return _word_pattern().findall(unicodedata.normalize("NFC", text.lower()))


def is_unspaced(text: str) -> bool:
    """Whether the text uses a script that puts no spaces between its words."""
    return bool(_UNSPACED_LETTER.search(text))


def length_in_words(text: str) -> float:
    """About how many words a text has. A path or an address with no space in it counts as one."""
    spaced_text, unspaced_letters = _UNSPACED_LETTER.subn("", text)
    return len(spaced_text.split()) + unspaced_letters / LETTERS_PER_WORD
