"""Pictures of a model with its data: decision regions in the plane, and regression on a line."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from fsvm._base.arrays import Array
from fsvm.layers.layered import layers_of
from fsvm.plot.plane import RESOLUTION, mesh_over, shade_classes, shade_sides
from fsvm.plot.style import INK, axes, circle, colour, legend_below, literal, marker
from fsvm.plot.support import coordinates, deciding_machine, support_coordinates
from fsvm.points.forms import Points, PointsLike, as_points, column_names
from fsvm.points.labels import LabelsLike, as_labels, encode_labels
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model, as_model, classes_of, decision, predict

# The axes reach this share of the data's range past each end, so that no mark is cut off.
PADDING = 0.08

# The marks share this area, in points squared, so that a crowd of them does not hide the regions.
TOTAL_MARK_AREA = 6000

# Between these areas, a mark's shape can still be told, and it covers few of its neighbours.
SMALLEST_MARK_AREA = 6
LARGEST_MARK_AREA = 30

# A ring with this many times the area of a mark clears the corners of any marker.
RING_TO_MARK_AREA = 3.6

# These are the predictions of a one-class model, and what the legend calls them.
ONE_CLASS_NAMES: dict[object, str] = {1: "inlier", -1: "outlier"}


def boundary(
    model: Model,
    xs: PointsLike | None = None,
    labels: LabelsLike | None = None,
    *,
    support: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The regions of a classifier or a one-class model on two features, with the points on top.

    A two-class machine shows its margins. Without `labels`, points are marked as predicted.

    Args:
        model: A trained model.
        xs: The points to draw. By default, the support vectors.
        labels: Their labels.
        support: Whether to circle the support vectors.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Raises:
        ValueError: For a regression, or points that do not have two features.

    Examples:
        >>> from fsvm import dot, svc
        >>> xs, labels = [[0, 0], [1, 1], [3, 2]], list("aab")
        >>> ax = boundary(svc(dot)(xs, labels), xs, labels)
    """
    ax = axes(ax)
    vectors = support_coordinates(as_model(model), width=2)
    points = vectors if xs is None else coordinates(xs, width=2)
    classes = classes_of(model)
    is_one_class = classes is None
    machine = deciding_machine(model)
    # A model without classes is either a one-class model or a regression.
    if is_one_class and (machine is None or machine.task != "one_class"):
        raise ValueError(
            "boundary draws classifiers and one-class models; for regression, use tube"
        )
    model_labels = list(ONE_CLASS_NAMES) if classes is None else classes.tolist()

    # The regions fill the axes, so the limits must be settled first. A user's own limits stay.
    if ax.get_autoscale_on() and len(points) > 0:
        ax.set(xlim=_padded_range(points[:, 0]), ylim=_padded_range(points[:, 1]))
    if len(model_labels) == 2:
        _shade_two_sides(ax, model, machine, is_one_class)
    else:
        # Labels cannot be interpolated as decisions can, so smooth edges need a finer grid.
        mesh = mesh_over(ax, 2 * RESOLUTION)
        shade_classes(ax, mesh, predict(model, mesh.points), model_labels)

    point_labels = predict(model, points) if labels is None else as_labels(labels)
    area = np.clip(TOTAL_MARK_AREA / max(len(points), 1), SMALLEST_MARK_AREA, LARGEST_MARK_AREA)
    entries = _scatter_by_label(ax, points, point_labels, model_labels, area, is_one_class)
    if support and len(vectors) > 0:
        rings = circle(ax, vectors[:, 0], vectors[:, 1], RING_TO_MARK_AREA * area)
        entries[rings] = "support vector"
    _name_axes(ax, points if xs is None else xs)
    legend_below(ax, list(entries.keys()), list(entries.values()))
    return ax


def _shade_two_sides(ax: Axes, model: Model, machine: Machine | None, is_one_class: bool) -> None:
    """Shade the regions of two classes, or the region of a one-class model's inliers."""
    mesh = mesh_over(ax)
    # Predictions change at the machine's threshold, so the boundary is drawn there.
    threshold = 0 if machine is None else machine.threshold
    shade_sides(
        ax,
        mesh,
        decision(model, mesh.points) - threshold,
        side_colours=("white", colour(0)) if is_one_class else (colour(0), colour(1)),
        boundary_colour=INK,
        margins=machine is not None and not is_one_class,
    )


def _scatter_by_label(
    ax: Axes,
    points: Array,
    point_labels: Array,
    model_labels: Sequence[object],
    area: float,
    is_one_class: bool,
) -> dict[Artist, str]:
    """Mark each point in the style of its label, and return the legend's entry for each label."""
    distinct, codes = encode_labels(point_labels)
    # The model's labels come first, so that a point has the colour of its class's region.
    unknown_labels = [label for label in distinct.tolist() if label not in model_labels]
    style_order = [*model_labels, *unknown_labels]
    entries: dict[Artist, str] = {}
    for code, label in enumerate(distinct.tolist()):
        position = style_order.index(label)
        members = points[codes == code]
        marks = ax.scatter(
            members[:, 0],
            members[:, 1],
            s=area,
            color=colour(position),
            marker=marker(position),
            edgecolors="white",
            linewidths=0.3,
            zorder=3,
        )
        has_own_name = is_one_class and label in ONE_CLASS_NAMES
        entries[marks] = ONE_CLASS_NAMES[label] if has_own_name else literal(label)
    return entries


def tube(model: Model, xs: PointsLike, targets: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """A regression on one feature: the points, the prediction, and the ε-tube around it.

    Args:
        model: A trained model.
        xs: The points.
        targets: Their values.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Raises:
        ValueError: For a classifier, or points that do not have one feature.

    Examples:
        >>> from fsvm import dot, svr
        >>> xs, values = [[0], [1], [2]], [0.0, 1.2, 1.9]
        >>> ax = tube(svr(dot)(xs, values), xs, values)
    """
    ax = axes(ax)
    inputs = coordinates(xs, width=1)
    values = as_labels(targets).astype(float)
    if classes_of(model) is not None:
        raise ValueError("tube draws regression; for a classifier, use boundary")
    line = np.linspace(*_padded_range(inputs), 2 * RESOLUTION)
    curve = predict(model, line[:, None])
    machine = deciding_machine(model)
    if machine is not None and machine.epsilon:
        _shade_tube(ax, line, model, machine, machine.epsilon)
    ax.plot(line, curve, color=INK, linewidth=2, label="prediction")
    ax.scatter(inputs[:, 0], values, s=18, color=colour(0), zorder=3, label="data")
    if machine is not None and _holds_support_vectors(inputs, model, machine):
        rows = machine.support
        circle(ax, inputs[rows, 0], values[rows], area=70).set_label("support vector")
    ax.set_xlim(line[0], line[-1])
    _name_axes(ax, xs)
    marks, names = ax.get_legend_handles_labels()
    legend_below(ax, marks, names)
    return ax


def _shade_tube(ax: Axes, line: Array, model: Model, machine: Machine, epsilon: float) -> None:
    """Shade the band within ε of the machine's prediction, where an error costs nothing.

    The machine may have learnt standardised targets, or their logarithms, and ε is in those units.
    """
    layers = layers_of(model)
    points: Points = line[:, None]
    for layer in layers:
        points = layer.transform(points)
    machine_edges = machine.decision(points) + np.array([[-epsilon], [epsilon]])
    edges = machine_edges
    for layer in reversed(layers):
        if layer.step.values:
            edges = layer.step.values(layer.learnt, edges)
    label = f"tube, ±{epsilon:.3g}" if np.array_equal(edges, machine_edges) else "tube"
    ax.fill_between(line, *edges, color=colour(1), alpha=0.25, linewidth=0, label=label)


def _holds_support_vectors(inputs: Array, model: Model, machine: Machine) -> bool:
    """Whether the rows `machine.support` of these inputs are known to be the support vectors.

    A model keeps no targets, so a ring gets its height from the caller's row. That is right only
    if the caller is drawing the training data.
    """
    rows = machine.support
    if len(rows) == 0 or rows.max() >= len(inputs):
        return False
    vectors = support_coordinates(model, width=1)
    return len(vectors) > 0 and np.allclose(inputs[rows], vectors)


def _padded_range(values: Array) -> tuple[float, float]:
    """Limits for an axis that shows all these values, even if they are all equal."""
    padding = PADDING * float(np.ptp(values))
    if padding == 0:
        padding = 1.0
    return float(values.min()) - padding, float(values.max()) + padding


def _name_axes(ax: Axes, xs: PointsLike) -> None:
    """Name the axes after the columns, if they have names. One column names only the x axis."""
    names = column_names(as_points(xs))
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=False):
        axis.set_label_text(literal(name))
