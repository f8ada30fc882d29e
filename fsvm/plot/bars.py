"""Horizontal bar charts: of each column's importance, and of what makes up one decision."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Literal, NamedTuple, TypeVar

from matplotlib.axes import Axes

from fsvm._base import checks
from fsvm.explanation.amounts import shortened
from fsvm.explanation.explain import Explanation
from fsvm.plot.style import GREY, INK, axes, colour, literal

Name = TypeVar("Name")

# A name wraps after this many characters, so that it leaves most of the width to the bars.
NAME_WIDTH = 36


class Bar(NamedTuple):
    """One bar of a chart. A negative length reaches to the left."""

    name: object
    length: float
    colour: str


def wrapped(name: object) -> str:
    """A name as the label of a tick."""
    return literal(fill(shortened(name), NAME_WIDTH))


def draw_bars(ax: Axes, bars: Sequence[Bar]) -> None:
    """Draw the bars from the top down, with names at the left and values at the right."""
    positions = range(len(bars))
    names = [wrapped(bar.name) for bar in bars]
    ax.barh(positions, [bar.length for bar in bars], color=[bar.colour for bar in bars])
    ax.set_yticks(positions, names)
    # The limits run backwards, which puts the first bar at the top.
    ax.set_ylim(len(bars) - 0.4, -0.6)
    # Every value is written to the right of zero. At the left it could run into the frame or the
    # names, which would hide its minus sign.
    for position, bar in enumerate(bars):
        ax.annotate(
            f"{bar.length:.3g}".replace("-", "\N{MINUS SIGN}"),
            (max(bar.length, 0), position),
            xytext=(3, 0),
            textcoords="offset points",
            verticalalignment="center",
            fontsize="small",
        )
    ax.axvline(0, color=INK, linewidth=0.8)
    # The values need room at the right, and matplotlib would leave none beyond zero.
    ax.use_sticky_edges = False
    ax.margins(x=0.2)


def importances(losses: Mapping[Name, float], *, most: int = 15, ax: Axes | None = None) -> Axes:
    """A bar for each column's importance.

    Args:
        losses: What `importance` returned.
        most: The number of columns to show. The axis says if there are more.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> ax = importances({"sex": 0.21, "age": 0.04})
    """
    ax = axes(ax)
    shown = list(losses.items())[: checks.whole("most", most)]
    draw_bars(ax, [Bar(name, loss, colour(0)) for name, loss in shown])
    caption = "loss of score when the column is shuffled"
    if len(shown) < len(losses):
        caption += f" (the first {len(shown)} of {len(losses)})"
    ax.set_xlabel(caption)
    return ax


def explanation(
    why: Explanation,
    *,
    by: Literal["terms", "rows"] = "terms",
    most: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Bars that add up to one decision.

    Args:
        why: What `explain` returned.
        by: "terms" gives a bar for each summand of the kernel, or each column if that is linear.
            "rows" gives a bar for each support vector, named by its training row.
        most: The number of parts to show. The rest are summed in one bar.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> from fsvm import dot, explain, svc
        >>> ax = explanation(explain(svc(dot)([[0], [2]], ["no", "yes"]), [3]))
    """
    if by not in ("terms", "rows"):
        raise ValueError(f'by must be "terms" or "rows", not {by!r}')
    ax = axes(ax)
    if by == "rows":
        bars = signed_bars([(f"row {row}", amount) for row, amount in why.rows.items()], most)
    else:
        bars = signed_bars(list(why.terms.items()), most)
    draw_bars(ax, [*bars, Bar("bias", why.bias, GREY)])
    ax.set_xlabel("part of the decision")
    ax.set_title(literal(why.headline), fontsize="medium")
    return ax


def signed_bars(amounts: Sequence[tuple[object, float]], most: int) -> list[Bar]:
    """A bar for each of the first `most` named amounts, and then one for the sum of the rest."""
    most = checks.whole("most", most)
    shown = list(amounts[:most])
    if rest := [amount for _, amount in amounts[most:]]:
        shown.append((f"the other {len(rest)}", sum(rest)))
    # A bar has the colour that `boundary` gives to the class that its sign favours.
    return [Bar(name, amount, colour(1) if amount > 0 else colour(0)) for name, amount in shown]
