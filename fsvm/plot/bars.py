"""Pictures of importances and explanations."""

from collections.abc import Mapping
from textwrap import fill
from typing import Any, Literal

from matplotlib.axes import Axes

from fsvm._base import checks
from fsvm.explanation.amounts import shortened
from fsvm.explanation.explain import Explanation
from fsvm.plot.style import INK, axes, colour, literal


def _bars(ax: Axes, items: list[tuple[Any, float]], colours: list[str]) -> None:
    names = [literal(fill(shortened(name), 36)) for name, _ in items]
    bars = ax.barh(range(len(items)), [value for _, value in items], color=colours)
    ax.set_yticks(range(len(items)), names)
    ax.set_ylim(len(items) - 0.4, -0.6)
    ax.bar_label(bars, fmt="%.3g", padding=3, fontsize="small")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)


def importances(losses: Mapping[Any, float], *, most: int = 15, ax: Axes | None = None) -> Axes:
    """A bar for each column's importance.

    Args:
        losses: What `importance` returned.
        most: The number of columns to show. The axis says if there are more.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Examples:
        >>> ax = importances({"sex": 0.21, "age": 0.04})
    """
    ax, items = axes(ax), list(losses.items())[: checks.whole("most", most)]
    _bars(ax, items, [colour(0)] * len(items))
    cut = f" (the first {len(items)} of {len(losses)})" if len(items) < len(losses) else ""
    ax.set_xlabel(f"loss of score when the column is shuffled{cut}")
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
        by: Whether to split the decision by its "terms" or by training "rows".
        most: The number of parts to show. The rest are summed in one bar.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Examples:
        >>> from fsvm import dot, explain, svc
        >>> ax = explanation(explain(svc(dot)([[0], [2]], ["no", "yes"]), [3]))
    """
    if by not in ("terms", "rows"):
        raise ValueError(f'by must be "terms" or "rows", not {by!r}')
    ax, parts = axes(ax), list(getattr(why, by).items())
    items, rest = parts[: checks.whole("most", most)], parts[most:]
    items = [(f"row {name}" if by == "rows" else name, value) for name, value in items]
    if rest:
        items.append((f"the other {len(rest)}", sum(value for _, value in rest)))
    colours = [colour(int(value > 0)) for _, value in items]
    _bars(ax, [*items, ("bias", why.bias)], [*colours, colour(9)])
    ax.set_xlabel("part of the decision")
    ax.set_title(literal(why.headline), fontsize="medium")
    return ax
