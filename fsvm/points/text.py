"""Comparing text as a person would: not by its letter case, outer spaces or Unicode form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fsvm._base.arrays import Array, object_array

# Texts no longer than this are codes, such as the letter "A" or the genotype "Aa", and not words.
LONGEST_CODE = 2


def as_seen(text: str) -> str:
    """The text without what a reader cannot see: outer spaces, and how accents are encoded."""
    return unicodedata.normalize("NFC", text.strip() or text)


def text_key(text: str) -> str:
    """What all the spellings of one text share.

    >>> text_key("Zürich") == text_key(" ZU\\u0308RICH")
    True
    """
    return as_seen(as_seen(text).casefold())


def spelt_as(values: Array, known: Iterable[object]) -> Array:
    """The values, with each text in the spelling that it has among the known ones, if any.

    The closest spelling wins, so texts that are both known stay apart.

    >>> spelt_as(np.array(["NO", "a ", "A", "maybe"]), known=["no", "a", "A"]).tolist()
    ['no', 'a', 'A', 'maybe']
    """
    texts = [value for value in known if isinstance(value, str)]
    by_look = {as_seen(text): text for text in reversed(texts)}
    by_key = {text_key(text): text for text in reversed(texts)}
    new_texts = _texts_in(values).keys() - set(texts)
    closest = {x: by_look.get(as_seen(x), by_key.get(text_key(x), x)) for x in new_texts}
    return _replaced(values, closest)


def merged_spellings(labels: Array) -> Array:
    """The labels, with each class in its commonest spelling. Case still tells codes apart.

    >>> merged_spellings(np.array(["yes", "Yes", "yes ", "no"])).tolist()
    ['yes', 'yes', 'yes', 'no']
    >>> merged_spellings(np.array(["a", "A", "b"])).tolist()
    ['a', 'A', 'b']
    """
    texts = [text for text, _ in _texts_in(labels).most_common()]
    key = as_seen if _case_has_meaning(texts) else text_key
    commonest = {key(text): text for text in reversed(texts)}
    return _replaced(labels, {text: commonest[key(text)] for text in texts})


def _case_has_meaning(texts: list[str]) -> bool:
    """Whether these are codes, such as "Aa" or "aaBB", or differ by nothing but their case."""
    looks = set(map(as_seen, texts))
    spellings_per_key = Counter(map(text_key, looks))
    rivals = [text for text in looks if spellings_per_key[text_key(text)] > 1]
    are_short = all(len(text) <= LONGEST_CODE for text in looks)
    return are_short or not all(map(_is_cased_as_words, rivals)) or len(spellings_per_key) == 1


def _is_cased_as_words(text: str) -> bool:
    """Whether each word is in one of the usual cases. A single letter is no word."""
    words = re.findall(r"[^\W\d_]+", text)
    is_usual = (word in (word.lower(), word.upper(), word.title()) for word in words)
    return any(len(word) > 1 for word in words) and all(is_usual)


def _texts_in(values: Array) -> Counter[str]:
    """How often each text occurs."""
    if values.dtype.kind not in "UO":
        return Counter()
    return Counter(value for value in values.tolist() if isinstance(value, str))


def _replaced(values: Array, spellings: dict[str, str]) -> Array:
    """The values with these texts respelt. If that changes none, they are not copied."""
    if all(old == new for old, new in spellings.items()):
        return values
    respelt = [spellings.get(x, x) if isinstance(x, str) else x for x in values.tolist()]
    return object_array(respelt) if values.dtype == object else np.array(respelt)
