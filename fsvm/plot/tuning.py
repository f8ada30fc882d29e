"""How a tuning went. Round 0 is the learner as it was given, before any parameter moved."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from fsvm.plot.style import INK, axes, colour, legend, literal, marker
from fsvm.tuning.tune import Tuning

# A legend of more parameters than this would hide their paths. Those that moved less are grey.
MOST_NAMED = 6


def history(tuning: Tuning, *, parameters: bool = False, ax: Axes | None = None) -> Axes:
    """The held-out loss after each round of a tuning, or the parameters' paths.

    Args:
        tuning: What `tune` gave.
        parameters: Whether to draw each parameter, as a multiple of its start, and not the loss.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Returns:
        The axes. A dotted line marks the round that was chosen.

    Examples:
        >>> from fsvm import radial_bias, svc, tune
        >>> tuning = tune(svc(radial_bias(9.0)), [[x] for x in range(20)], list("aaaaabbbbb" * 2))
        >>> ax = history(tuning)
    """
    ax = axes(ax)
    rounds = [each["parameters"] for each in tuning.history]
    if parameters:
        lines, names = _draw_paths(ax, _relative_paths(rounds))
        ax.set(yscale="log", ylabel="value, as a multiple of its start")
    else:
        losses = [each["loss"] for each in tuning.history]
        lines = ax.plot(losses, marker="o", color=colour(0))
        names = ["cross-validated loss"]
        ax.set(ylabel="held-out log loss")
    chosen = ax.axvline(rounds.index(tuning.parameters), linestyle=":", color=INK)
    ax.set(xlabel="round")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, [*lines, chosen], [*names, "chosen"])
    return ax


def _relative_paths(rounds: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    """Each parameter's value in every round, as a multiple of its start.

    A parameter that starts at zero or at infinity has no such multiples, and is left out.
    """
    return {
        name: [values[name] / start for values in rounds]
        for name, start in rounds[0].items()
        if 0 < abs(start) < np.inf
    }


def _draw_paths(ax: Axes, paths: Mapping[str, list[float]]) -> tuple[list[Line2D], list[str]]:
    """Draw every path, and return the lines and the names of those that moved furthest."""

    def distance_moved(name: str) -> float:
        # On a log scale, halving is as large a move as doubling.
        final_multiple = paths[name][-1]
        return float(abs(np.log(final_multiple)))

    furthest_first = sorted(paths, key=distance_moved, reverse=True)
    named = furthest_first[:MOST_NAMED]
    # The grey paths are drawn first, so that they lie under the others.
    for name in furthest_first[MOST_NAMED:]:
        ax.plot(paths[name], color="0.8", linewidth=0.8)
    lines: list[Line2D] = []
    for position, name in enumerate(named):
        lines += ax.plot(paths[name], color=colour(position), marker=marker(position), markersize=4)
    return lines, [literal(name) for name in named]
