"""Draw the pictures in these docs: python docs/pictures.py"""

import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import fsvm
from fsvm import datasets, plot

HERE = Path(__file__).resolve().parent
FOLDER, EXAMPLES = HERE / "pictures", HERE.parent / "examples"
# PURPLE is dark, so that it is like neither the blue class nor the orange one.
BLUE, RED, PURPLE = "#0072B2", "#D55E00", "#7B1FA2"
xs, labels = (part[:200] for part in datasets.circle())
xs = xs / 50 - 1


def kernels() -> plt.Figure:
    figure, row = plt.subplots(1, 3, figsize=(12, 3.7), layout="constrained")
    examples = fsvm.dot, fsvm.polynomial(2), fsvm.radial_bias(0.4) + 0.1 * fsvm.dot
    for ax, kernel in zip(row, examples, strict=True):
        # Unbalanced, the best line would be none at all: w = 0, and the larger class everywhere.
        model = fsvm.svc(kernel, C=20, class_weight="balanced")(xs, labels)
        plot.boundary(model, xs, labels, ax=ax).set_title(repr(kernel))
    for ax in row[:2]:
        ax.get_legend().remove()
    return figure


def gallery() -> plt.Figure:
    figure, grid = plt.subplots(2, 4, figsize=(17, 7.6), layout="constrained")
    ax, rng, kernel = iter(grid.flat), np.random.default_rng(0), fsvm.radial_bias(1.5)
    kinds = np.repeat(["ash", "elm", "oak"], 30)
    trees = rng.normal(0, 0.7, (90, 2)) + np.repeat([[0, 0], [2.6, 0.4], [1, 2.5]], 30, axis=0)
    line = np.linspace(0, 7, 60)
    wave = np.sin(line) + rng.normal(0, 0.2, 60)
    pixels, digits = datasets.digits()
    search = fsvm.grid_search(
        lambda C, sigma: fsvm.svc(fsvm.radial_bias(sigma), C=C),
        {"C": [0.1, 1, 10], "sigma": [1, 3, 10, 30]},
        pixels[:300],
        digits[:300],
    )
    panels = {
        "boundary: two classes": plot.boundary(
            fsvm.svc(kernel)(trees[:60], kinds[:60]), trees[:60], kinds[:60], ax=next(ax)
        ),
        "boundary: three": plot.boundary(fsvm.svc(kernel)(trees, kinds), trees, kinds, ax=next(ax)),
        "boundary: one class": plot.boundary(
            fsvm.one_class(kernel, nu=0.15)(trees), trees, ax=next(ax)
        ),
        "tube": plot.tube(fsvm.svr(kernel, epsilon=0.3)(line, wave), line, wave, ax=next(ax)),
        "montage": plot.montage(pixels[:36], ax=next(ax)),
        "kernel_matrix": plot.kernel_matrix(
            fsvm.radial_bias(5), pixels[:150], digits[:150], ax=next(ax)
        ),
        "heat_map": plot.heat_map(search, ax=next(ax)),
        "confusion": plot.confusion(
            digits[300:], fsvm.predict(search.model, pixels[300:]), ax=next(ax)
        ),
    }
    for title, panel in panels.items():
        panel.set_title(title)
    return figure


def tables() -> plt.Figure:
    figure, grid = plt.subplots(2, 3, figsize=(14, 8), layout="constrained")
    people, survived = runpy.run_path(str(EXAMPLES / "table_data.py"))["generated"]()
    training, test = (people[:400], survived[:400]), (people[400:], survived[400:])
    amounts = fsvm.radial_bias(3.0).on(fsvm.columns("pclass", "age", "fare")).named("amounts")
    kernel = amounts + (1.0 * fsvm.overlap.on(fsvm.columns("sex", "embarked"))).named("levels")
    learn = fsvm.imputed(fsvm.standardized(fsvm.calibrated(fsvm.svc(kernel))))
    tuning = fsvm.tune(learn, *training)
    model, ax = tuning.model, iter(grid.flat)
    panels = {
        "importances": plot.importances(
            fsvm.importance(model, *test, score=fsvm.roc_auc), ax=next(ax)
        ),
        "explanation": plot.explanation(fsvm.explain(model, test[0][0]), ax=next(ax)),
        "history": plot.history(tuning, ax=next(ax)),
        "roc": plot.roc(test[1], model.decision(test[0]), ax=next(ax)),
        "calibration": plot.calibration(test[1], model.probability(test[0]), bins=6, ax=next(ax)),
        "history: parameters": plot.history(tuning, parameters=True, ax=next(ax)),
    }
    for title, panel in panels.items():
        panel.set_title(title)
    return figure


def _two_clusters() -> tuple[np.ndarray, np.ndarray]:
    signs = np.repeat([-1, 1], 14)
    return np.random.default_rng(5).normal(0, 0.9, (28, 2)) + np.outer(signs, [1.1, 0.7]), signs


def margin() -> plt.Figure:
    figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.6), layout="constrained")
    points, signs = _two_clusters()
    model = fsvm.svc(fsvm.dot, tolerance=1e-9)(points, signs)
    w, slacks = fsvm.weights(model), fsvm.slacks(model, points, signs)
    left.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")
    plot.boundary(model, points, signs, ax=left).set_title(
        "the margin, with each slack as an arrow"
    )
    ends = points + np.outer(signs * slacks, w / (w @ w))
    arrow = {"arrowstyle": "-|>", "color": PURPLE, "linewidth": 2, "shrinkB": 0}
    has_slack = slacks > 1e-6
    for point, end in zip(points[has_slack], ends[has_slack], strict=True):
        left.annotate("", end, point, arrowprops=arrow)
    line = np.linspace(-2, 3, 501)
    hinge = np.maximum(0, 1 - line)
    right.plot(line, hinge, color=PURPLE, linewidth=2, label="hinge loss: the slack")
    right.plot(line, line < 0, "--", color="0.3", label="1 for a wrong label")
    right.axvspan(-1, 1, color="black", alpha=0.08, label="within the margin")
    right.set(xlabel="y·f(x)", ylabel="loss", title="what a point costs")
    right.legend()
    return figure


def pivot() -> plt.Figure:
    """The objective over two weights of opposite labels, with all the others held."""
    figure, row = plt.subplots(1, 2, figsize=(9, 5.4), layout="constrained")
    a, b = np.meshgrid(*[np.linspace(-0.25, 1.55, 200)] * 2)
    start = np.array([0.1, 0.35])
    for ax, (x, y), title in zip(
        row, [(0.65, 0.55), (1.35, 1.05)], ["a free step", "a clipped step"], strict=True
    ):
        ax.contour(a, b, (a - x) ** 2 + (b - y) ** 2 - 0.8 * (a - x) * (b - y), 12, colors="0.82")
        best = start + ((x, y) - start).mean()
        end = start + min((best - start)[0], 1 - start.max())
        ax.fill([0, 1, 1, 0], [0, 0, 1, 1], color=BLUE, alpha=0.12, label="the box: 0 ≤ α ≤ C")
        ax.axline(start, slope=1, color=BLUE, linestyle="--", label="Σ y·α stays 0")
        ax.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": RED, "lw": 2.5})
        ax.plot(*start, "o", color="black", label="before")
        ax.plot(*best, "*", color="#E69F00", markersize=17, label="best on the line")
        ax.plot(*end, "s", color=RED, markersize=6, label="after")
        ax.set(xlabel=r"$\alpha_i$", ylabel=r"$\alpha_j$", title=title, aspect="equal")
        ax.set_xticks([0, 1], ["0", "C"])
        ax.set_yticks([0, 1], ["0", "C"])
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def run() -> plt.Figure:
    figure, grid = plt.subplots(2, 4, figsize=(14, 6.4), layout="constrained", height_ratios=[2, 1])
    points, signs = _two_clusters()
    task = points, signs, fsvm.radial_bias(2.5), fsvm.Parameters(3.0)
    states = list(fsvm.steps(*task))
    for (top, bottom), state in zip(
        grid.T, [*(states[at] for at in (1, 4, 10)), states[-1]], strict=True
    ):
        with warnings.catch_warnings(action="ignore", category=fsvm.ConvergenceWarning):
            model = fsvm.to_model(fsvm.dual_problem(*task), state)
        plot.boundary(model, points, signs, ax=top).get_legend().remove()
        top.set_title(f"pivot {state.pivots}: KKT gap {model.report.kkt_gap:.3f}")
        bottom.bar(range(len(signs)), state.alpha, color=np.where(signs > 0, "#E69F00", BLUE))
        bottom.axhline(3.0, color="0.3", linestyle=":")
        bottom.set(xlabel="point", ylabel="α", ylim=(0, 3.3))
        bottom.set_yticks([0, 3], ["0", "C"])
    return figure


def c_and_sigma() -> plt.Figure:
    figure, grid = plt.subplots(2, 3, figsize=(12, 7), layout="constrained")
    noisy = np.where(np.arange(len(labels)) % 14 == 0, -labels, labels)
    for ax, (C, sigma) in zip(grid.flat, product([1, 100], [0.12, 0.5, 2.0]), strict=True):
        model = fsvm.svc(fsvm.radial_bias(sigma), C=C, class_weight="balanced")(xs, noisy)
        plot.boundary(model, xs, noisy, support=False, ax=ax).get_legend().remove()
        ax.set_title(f"C = {C}, σ = {sigma}: {len(model.support)} support vectors")
    return figure


def from_snippets() -> None:
    """Run each page whose snippets save a picture, so that it shows what they really draw."""
    for page in sorted(HERE.glob("*.md")):
        text = page.read_text(encoding="utf-8")
        names = re.findall(r'savefig\("([\w.]+)"', text)
        shown = [name for name in names if f"pictures/{name}" in text]
        if not shown:
            continue
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, HERE / "snippets.py", page], cwd=folder, check=True)
            for name in shown:
                shutil.copy(Path(folder, name), FOLDER)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for draw in (kernels, gallery, tables, margin, pivot, run, c_and_sigma):
        draw().savefig(FOLDER / f"{draw.__name__}.png", dpi=85)
    runpy.run_path(str(EXAMPLES / "watch_smo.py"))["convergence"](FOLDER / "convergence.png")
    from_snippets()
