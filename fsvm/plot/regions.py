"""Decision regions in the plane, and regression on a line."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense
from fsvm.combinators.calibrated import Calibrated
from fsvm.models.machine import Machine
from fsvm.models.model import Fitted, as_model, decision, innermost, predict
from fsvm.plot.style import INK, axes, circle, colour, legend_below, literal, marker
from fsvm.points.forms import as_points
from fsvm.points.labels import as_labels, encode_labels
from fsvm.points.table import Table
from fsvm.points.vectors import as_matrix

RESOLUTION = 250


def _coordinates(xs: Any, width: int) -> Array:
    matrix = dense(as_matrix(as_points(xs)))
    if matrix.shape[1] != width:
        raise ValueError(f"this picture needs points with {width} features, not {matrix.shape[1]}")
    return matrix


def _support(model: Any, width: int) -> Array:
    """The support vectors of any of our models, in the caller's units."""
    if hasattr(model, "support_vectors"):
        vectors = model.support_vectors  # they lack any column that the kernel does not read
        is_partial = isinstance(vectors, Table) and vectors.shape[1] < len(vectors.names) == width
        return np.empty((0, width)) if is_partial else _coordinates(vectors, width)
    parts = [_support(part, width) for part in getattr(innermost(model), "models", [])]
    vectors = np.unique(np.vstack([np.empty((0, width)), *parts]), axis=0)
    for layer in (
        reversed([*model.layers()][:-1]) if isinstance(model, Fitted) and len(vectors) else ()
    ):
        vectors = _coordinates(layer.inverse_transform(vectors), width)
    return vectors


def _machine(model: Any) -> Machine | None:
    """The single machine whose decisions are the model's, if there is one."""
    layers = [*model.layers()] if isinstance(model, Fitted) else [model]
    is_plain = isinstance(layers[-1], Machine) and not any(
        isinstance(x, Calibrated) for x in layers
    )
    return layers[-1] if is_plain else None


def _span(values: Array) -> tuple[float, float]:
    room = 0.08 * float(np.ptp(values)) or 1.0
    return float(values.min()) - room, float(values.max()) + room


def plane(ax: Axes, resolution: int = RESOLUTION) -> tuple[Array, Array, Array]:
    """A grid over the axes' limits: its x, its y, and its points as rows."""
    x, y = np.meshgrid(
        np.linspace(*ax.get_xlim(), resolution), np.linspace(*ax.get_ylim(), resolution)
    )
    return x, y, np.column_stack([x.ravel(), y.ravel()])


def shade_sides(
    ax: Axes, x: Array, y: Array, scores: Array, colours: tuple[str, str], line: str, margins: bool
) -> None:
    """Tint the negative and positive sides, and draw the boundary and perhaps the margins."""
    far = float(np.abs(scores).max()) + 2
    ax.contourf(x, y, scores, [-far, 0, far], colors=colours, alpha=0.16, zorder=0)
    if margins:
        ax.contourf(x, y, scores, [-1, 1], colors="black", alpha=0.09, zorder=0)
    for level in (-1, 0, 1) if margins else (0,):
        if scores.min() < level < scores.max():
            style = (INK, "dashed", 1.0) if level else (line, "solid", 2.0)
            ax.contour(
                x, y, scores, [level], colors=style[0], linestyles=style[1], linewidths=style[2]
            )


def _name_axes(ax: Axes, xs: Any) -> None:
    if isinstance(table := as_points(xs), Table):
        ax.set(**dict(zip(("xlabel", "ylabel"), map(literal, table.columns), strict=False)))


def boundary(
    model: Any, xs: Any = None, labels: Any = None, *, support: bool = True, ax: Axes | None = None
) -> Axes:
    """The regions of a classifier or a one-class model on two features, with the points on top.

    A two-class machine shows its margins. Without `labels`, points are marked as predicted.

    Args:
        model: A trained model.
        xs: The points to draw. By default, the support vectors.
        labels: Their labels.
        support: Whether to circle the support vectors.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Raises:
        ValueError: For a regression, or points that do not have two features.

    Examples:
        >>> from fsvm import dot, svc
        >>> xs, labels = [[0, 0], [1, 1], [3, 2]], list("aab")
        >>> ax = boundary(svc(dot)(xs, labels), xs, labels)
    """
    ax, vectors, machine = axes(ax), _support(as_model(model), 2), _machine(model)
    points = vectors if xs is None else _coordinates(xs, 2)
    classes = getattr(model, "classes", None)
    if classes is None and (machine is None or machine.task != "one_class"):
        raise ValueError(
            "boundary draws classifiers and one-class models; for regression, use tube"
        )
    if ax.get_autoscale_on() and len(points):
        ax.set(xlim=_span(points[:, 0]), ylim=_span(points[:, 1]))
    x, y, grid = plane(ax)
    names = [1, -1] if classes is None else np.asarray(classes).tolist()
    if len(names) == 2:
        scores = decision(model, grid).reshape(x.shape) - (machine.threshold if machine else 0)
        sides = ("white", colour(0)) if classes is None else (colour(0), colour(1))
        shade_sides(ax, x, y, scores, sides, INK, margins=bool(machine) and classes is not None)
    else:
        x, y, grid = plane(ax, 2 * RESOLUTION)
        winners = predict(model, grid).reshape(x.shape)
        for position, name in enumerate(names):
            if (region := winners == name).any() and not region.all():
                ax.contour(x, y, region, [0.5], colors=INK, linewidths=1.0)
            ax.contourf(x, y, region, [0.5, 2], colors=colour(position), alpha=0.18, zorder=0)
    found, codes = encode_labels(predict(model, points) if labels is None else as_labels(labels))
    names += [label for label in found.tolist() if label not in names]
    size, legend = float(np.clip(6000 / max(len(points), 1), 6, 30)), {}
    for code, label in enumerate(found.tolist()):
        at, text = (
            names.index(label),
            {1: "inlier", -1: "outlier"}.get(label) if classes is None else None,
        )
        marks = ax.scatter(
            points[codes == code, 0],
            points[codes == code, 1],
            s=size,
            color=colour(at),
            marker=marker(at),
            edgecolors="white",
            linewidths=0.3,
            zorder=3,
        )
        legend[marks] = text or literal(label)
    if support and len(vectors):
        legend[circle(ax, vectors[:, 0], vectors[:, 1], 3.6 * size)] = "support vector"
    _name_axes(ax, points if xs is None else xs)
    legend_below(ax, list(legend), list(legend.values()))
    return ax


def tube(model: Any, xs: Any, targets: Any, *, ax: Axes | None = None) -> Axes:
    """A regression on one feature: the points, the prediction, and the tube of free errors.

    Args:
        model: A trained model.
        xs: The points.
        targets: Their values.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Raises:
        ValueError: For a classifier, or points that do not have one feature.

    Examples:
        >>> from fsvm import dot, svr
        >>> xs, values = [[0], [1], [2]], [0.0, 1.2, 1.9]
        >>> ax = tube(svr(dot)(xs, values), xs, values)
    """
    ax, inputs, values = axes(ax), _coordinates(xs, 1), as_labels(targets).astype(float)
    if getattr(model, "classes", None) is not None:
        raise ValueError("tube draws regression; for a classifier, use boundary")
    line = np.linspace(*_span(inputs), 2 * RESOLUTION)
    curve, epsilon = predict(model, line[:, None]), getattr(_machine(model), "epsilon", None)
    if epsilon:
        ax.fill_between(
            line,
            curve - epsilon,
            curve + epsilon,
            color=colour(1),
            alpha=0.25,
            linewidth=0,
            label=f"tube, ±{epsilon:.3g}",
        )
    ax.plot(line, curve, color=INK, linewidth=2, label="prediction")
    ax.scatter(inputs[:, 0], values, s=18, color=colour(0), zorder=3, label="data")
    rows = getattr(_machine(model), "support", np.arange(0))
    if len(rows) and rows.max() < len(inputs) and np.allclose(inputs[rows], _support(model, 1)):
        circle(ax, inputs[rows, 0], values[rows], 70).set_label("support vector")
    ax.set_xlim(line[0], line[-1])
    _name_axes(ax, xs)
    legend_below(ax, *ax.get_legend_handles_labels())
    return ax
