"""Recognising the formats that look enough like tables to be misread as one."""

import re

from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike

# Only blank lines and comments, which begin with %, may come before the name of the relation.
_ARFF_OPENING = re.compile(r"(?:\s|%.*+)*+@relation\s", re.IGNORECASE)
# This is a label and some entries. One entry would not be enough, since 10:30 may be a time.
_LIBSVM_OPENING = re.compile(r"\s*+[-+.\de]++(?: ++\d++:[-+.\de]++){2,}+ *+(?:[\r\n#]|\Z)")


def refuse_arff(path: PathLike, text: str) -> None:
    if _ARFF_OPENING.match(text):
        raise FormatError(f"{path} is in Weka's ARFF format; open it in Weka, and save it as CSV")


def refuse_libsvm(path: PathLike, text: str) -> None:
    if _LIBSVM_OPENING.match(text):
        raise FormatError(f"{path} is in LIBSVM's format, and is no table; use read_libsvm")
