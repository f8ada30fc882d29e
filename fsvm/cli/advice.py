"""The library's advice, put in the command's terms.

The library's errors and warnings advise arguments and calls in Python, which are of no use in a
shell. Each has a flag that does the same.
"""

import re

# Each pattern for the library's words is followed by the command's words.
_TRANSLATIONS = (
    (r"say which with header$", "say which with --header or --no-header"),
    (r"say so with quotes$", "say so with --no-quotes"),
    (r"its cells with quotes$", "its cells with --quotes or --no-quotes"),
    (r"(with|give) (delimiter|decimal|label)$", r"\1 --\2"),
    (r"name it in categories$", "name it in --categories, or leave it out with --ignore"),
    (r"name the column in categories", "name the column in --categories"),
    (r"make the column a category", "name the column in --categories"),
    (r"use read_libsvm$", "give it a name without .csv, and no flag for tables"),
    (r"use read_table, or give the command a name in \.csv", "name it .csv, or give --label"),
    (r"imputed\(learner\)", "train --impute"),
    (r"check that the labels are not ids", "check that --label does not name ids"),
    (r"train a regression \(svr\)", "add -s 3"),
    (r"give day_first=", "write dates as 2024-01-31"),
    (r"; drop them", "; drop them with --ignore"),
)


def in_terms_of_flags(message: str) -> str:
    """The message, with any advice naming the command's own flag."""
    for pattern, replacement in _TRANSLATIONS:
        message = re.sub(pattern, replacement, message)
    return message
