"""Named numbers that print as a table."""

from collections.abc import Iterable
from typing import Any

# With its number, a name this long still fits a line of a terminal.
WIDEST_NAME = 70


def shortened(name: object) -> str:
    """A name on one line, shortened if it is long."""
    text = " ".join(str(name).split())
    return text if len(text) <= WIDEST_NAME else f"{text[: WIDEST_NAME - 1]}…"


class Amounts(dict[Any, float]):
    """A dict from names to numbers, such as the parts of a decision, whose `str` is a table."""

    def lines(self, most: int, prefix: str = "") -> list[str]:
        """A line for each of the first `most` amounts, and then one for the sum of the rest."""
        if len(self) == most + 1:
            # The last one's own name takes no more room.
            most += 1
        first = list(self.items())[:most]
        items = [(f"{prefix}{shortened(name)}", value) for name, value in first]
        if rest := list(self.values())[most:]:
            items.append((f"the other {len(rest)}", sum(rest)))
        return [f"{value:+11.4g}  {name}" for name, value in items]

    def __str__(self) -> str:
        return "\n".join(self.lines(len(self)))


def largest_first(items: Iterable[tuple[object, float]]) -> Amounts:
    """The amounts in order of their size, whatever their sign."""
    return Amounts(sorted(items, key=lambda item: -abs(item[1])))
